/** A picture that is restored, or a lattice that is simulated, while the user watches. */
import type { GridMethod, View as GridView } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import { byId, checkedValue, choose, chooseFile, make, showFigures, showMessages, showPhase } from '../shell/dom.ts';
import { compact, significant } from '../shell/numbers.ts';
import type { Shell, View } from '../shell/view.ts';
import type { Controls, GridMessage, GridRequest, Measures, ParameterValues } from './messages.ts';
import type { Kind } from './pictures.ts';
import { slidersFor } from './sliders.ts';
import { Stage } from './stage.ts';
import { Traces } from './traces.ts';

type MessageOf<Type> = Extract<GridMessage, { type: Type }>;

const DEFAULT_NOISE: Readonly<Record<string, number>> = { colour: 30, grey: 30, binary: 15, file: 0 };

class DenoiseView implements View {
  private readonly picture = byId<HTMLSelectElement>('denoise-picture');
  private readonly size = byId<HTMLSelectElement>('denoise-size');
  private readonly kind = byId<HTMLSelectElement>('denoise-kind');
  private readonly noise = byId<HTMLInputElement>('denoise-noise');
  private readonly fullSpeed = byId<HTMLInputElement>('denoise-full-speed');
  private readonly messages = byId('denoise-messages');
  private readonly phase = byId('denoise-phase');
  private readonly engine = new Engine('runGrid');
  private readonly stage = new Stage(() => this.sendControls());
  private readonly traces = new Traces();
  private file?: File;
  private opened?: MessageOf<'opened'>;
  private measures?: Measures;
  private moved: ParameterValues = {};
  private presses = { paused: false, restarts: 0, downloads: 0 };

  constructor(private readonly shell: Shell) {
    if (shell.devices.auto === 'gpu') this.size.value = '1024';
    this.picture.onchange = () => this.startWithDefaults();
    this.size.onchange =
      this.kind.onchange =
      this.noise.onchange =
        () => {
          this.moved = {};
          this.start();
        };
    this.noise.oninput = () => this.labelNoise();
    byId('denoise-views').onchange = this.fullSpeed.onchange = () => this.sendControls();
    byId('denoise-methods').onchange = byId('denoise-restart').onclick = () =>
      this.press({ restarts: this.presses.restarts + 1, paused: false });
    byId('denoise-pause').onclick = () => this.press({ paused: !this.presses.paused });
    byId('denoise-download').onclick = () => this.press({ downloads: this.presses.downloads + 1 });
    byId('denoise-reset').onclick = () => {
      const { parameters } = this.opened ?? {};
      this.moved = Object.fromEntries(
        Object.keys(this.moved).map((name) => [name, parameters?.[name as keyof ParameterValues]]),
      );
      this.showSliders();
      this.sendControls();
    };
  }

  show(address: URLSearchParams, file?: File): void {
    const before = this.picture.value;
    choose(this.picture, address.get('picture'));
    choose(this.size, address.get('size'));
    if (file) {
      this.file = file;
      chooseFile(this.picture, file);
    }
    if (file || this.picture.value !== before) this.startWithDefaults();
    else this.start();
  }

  hide(): void {
    this.engine.cancel();
    this.opened = undefined;
  }

  private startWithDefaults(): void {
    this.noise.valueAsNumber = DEFAULT_NOISE[this.picture.value] ?? 0;
    this.moved = {};
    this.start();
  }

  private start(): void {
    const preset = this.picture.value;
    byId('denoise').dataset.picture = preset;
    this.opened = this.measures = undefined;
    this.presses.paused = false;
    this.stage.empty('Preparing…');
    this.labelNoise();
    showMessages(this.messages, 'warning', []);
    showPhase(this.phase, 'running', 'Preparing');
    showFigures(byId('denoise-figures'), {});
    this.shell.remember(new URLSearchParams(preset === 'file' ? {} : { picture: preset, size: this.size.value }));
    const request: GridRequest = {
      picture: preset === 'file' ? (this.file as File) : (preset as Kind | 'ising'),
      size: Number(this.size.value),
      kind: (this.kind.value as Kind | '') || undefined,
      noise: this.noise.valueAsNumber,
      backend: this.shell.backend(),
    };
    this.engine.run(request, {
      onOutput: (message) => this.receive(message),
      onError: (message) => {
        this.stage.empty('No picture');
        showMessages(this.messages, 'error', [message]);
        showPhase(this.phase, 'failed', 'Failed');
      },
    });
  }

  private labelNoise(): void {
    const binary = (this.opened?.kind ?? this.picture.value) === 'binary';
    const { value } = this.noise;
    byId('denoise-noise-reading').textContent = value === '0' ? 'none' : binary ? `${value}% flipped` : `σ = ${value}`;
  }

  private press(change: Partial<Controls>): void {
    Object.assign(this.presses, change);
    this.sendControls();
  }

  private sendControls(): void {
    if (!this.opened) return;
    const method = this.opened.kind === 'ising' ? undefined : (checkedValue('method') as GridMethod);
    const uncertainty = byId<HTMLInputElement>('denoise-uncertainty');
    uncertainty.disabled = method !== 'gibbs';
    if (uncertainty.disabled && uncertainty.checked) byId<HTMLInputElement>('denoise-estimate').checked = true;
    const view = method ? (checkedValue('view') as GridView) : 'state';
    byId('denoise-after').textContent = view === 'uncertainty' ? 'Uncertainty (bright), once warmed up' : 'After';
    byId('denoise-pause').textContent = this.presses.paused ? 'Resume' : 'Pause';
    const settings = { ...this.moved, method };
    const { viewport } = this.stage;
    this.engine.command({ settings, view, viewport, fullSpeed: this.fullSpeed.checked, ...this.presses });
  }

  private receive(message: GridMessage): void {
    if (message.type === 'frame') this.stage.show(message);
    else if (message.type === 'progress') this.showProgress(message);
    else if (message.type === 'file') this.save(message.png);
    else if (message.type === 'lost') {
      showMessages(this.messages, 'warning', [`${message.message}.`]);
      this.opened &&= { ...this.opened, backend: 'cpu' };
    } else {
      this.opened = message;
      this.labelNoise();
      this.showSliders();
      this.stage.open(message.width, message.height, message.kind !== 'ising');
      this.sendControls();
    }
  }

  private showSliders(): void {
    const sliders = slidersFor(this.opened?.parameters ?? {}, this.moved, (change) => {
      this.moved = { ...this.moved, ...change };
      this.sendControls();
    });
    byId('denoise-sliders').replaceChildren(...sliders);
  }

  private showProgress({ sweeps, done, updatesPerSecond, measures }: MessageOf<'progress'>): void {
    const { width, height, backend } = this.opened as MessageOf<'opened'>;
    if (measures) this.traces.add(sweeps, measures);
    this.measures = measures ?? this.measures;
    const { energy, accuracy, psnr, magnetisation } = this.measures as Measures;
    if (done) showPhase(this.phase, 'done', 'Done');
    else if (this.presses.paused) showPhase(this.phase, 'paused', 'Paused');
    else showPhase(this.phase, 'running', 'Running');
    showFigures(byId('denoise-figures'), {
      Size: `${width} × ${height}`,
      'Ran on': this.shell.placeOf(backend),
      Sweeps: sweeps.toLocaleString('en'),
      'Updates a second': updatesPerSecond === undefined ? '–' : compact(updatesPerSecond),
      'Energy a site': significant(energy),
      Accuracy: accuracy === undefined ? undefined : `${(100 * accuracy).toFixed(2)}%`,
      PSNR: psnr === undefined ? undefined : `${psnr.toFixed(1)} dB`,
      Magnetisation: magnetisation?.toFixed(3),
    });
  }

  private save(png: Blob): void {
    const { value } = this.picture;
    const stem = value === 'file' ? (this.file as File).name.replace(/\.[^.]*$/, '') : value;
    const href = URL.createObjectURL(png);
    make('a', { href, download: value === 'ising' ? 'ising.png' : `${stem}-${checkedValue('view')}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

export const denoiseView = (shell: Shell): View => new DenoiseView(shell);
