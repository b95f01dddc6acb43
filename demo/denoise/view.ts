/** A picture that is restored, or a lattice that is simulated, while the user watches. */
import type { View as GridView } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import { byId, download } from '../shell/dom.ts';
import { formatNumber } from '../shell/numbers.ts';
import type { ViewState } from '../shell/state.ts';
import { type Phase, Status } from '../shell/status.ts';
import type { Shell, View, ViewDefinition } from '../shell/view.ts';
import { figuresOf } from './figures.ts';
import {
  differ,
  type GridMessage,
  type Kind,
  type LatticeRequest,
  type Measures,
  type Opened,
  type PictureRequest,
  type Report,
  type Settings,
} from './messages.ts';
import { Stage } from './stage.ts';
import { Traces } from './traces.ts';

const DEFAULT_NOISE: Readonly<Record<string, string>> = { colour: '30', grey: '30', binary: '15' };
/** So many steps of its slider double the strength. */
const STEPS_PER_DOUBLING = 4;

const METHODS: Readonly<Record<string, string>> = {
  patches: 'Patch prior: the best quality',
  gibbs: 'Gibbs: the mean of samples',
  anneal: 'Annealing: the lowest energy',
  icm: 'ICM: the nearest minimum',
};
const PICTURES: Readonly<Record<string, string>> = {
  estimate: 'Estimate',
  sample: 'Sample',
  uncertainty: 'Uncertainty',
};

/** What a method has to show. */
function picturesOf(method: string): string[] {
  if (method === 'gibbs') return ['estimate', 'sample', 'uncertainty'];
  return method === 'patches' ? ['estimate', 'uncertainty'] : ['estimate'];
}

class DenoiseView implements View {
  private readonly status = new Status('denoise');
  private readonly engine = new Engine('runGrid');
  private readonly stage = new Stage(() => this.sendControls());
  private readonly traces = new Traces();
  private opened?: Opened;
  /** Those that the worker was last sent. */
  private settings?: Settings;
  private measures?: Measures;
  private readonly presses = { restarts: 0, downloads: 0 };
  private isPaused = false;
  private isHidden = false;

  constructor(
    private readonly state: ViewState,
    private readonly shell: Shell,
  ) {
    const onPress = (name: string, act: () => void): void => {
      byId(`denoise-${name}`).onclick = () => {
        act();
        this.render();
      };
    };
    onPress('pause', () => {
      this.isPaused = !this.isPaused;
    });
    onPress('restart', () => {
      this.presses.restarts++;
      this.isPaused = false;
    });
    onPress('download', () => this.presses.downloads++);
    byId('denoise-reset').onclick = () =>
      state.change({ strength: undefined, temperature: undefined, field: undefined });
  }

  render(): void {
    this.isHidden = false;
    const source = this.state.source('picture');
    byId('denoise').dataset.picture = typeof source === 'string' ? source : 'file';
    const { request } = this;
    if (!this.engine.hasRun(request)) this.start(request);
    if (this.opened && this.opened.kind !== 'ising') {
      const methods = Object.keys(METHODS).slice(this.opened.kind === 'binary' ? 1 : 0);
      const method = this.state.offer('method', methods, { labelOf: (name) => METHODS[name] });
      this.state.offer('show', picturesOf(method), { labelOf: (name) => PICTURES[name] });
    }
    this.labelSliders();
    this.sendControls();
  }

  /** The run is paused and not closed, so that it is there to come back to. */
  hide(): void {
    this.isHidden = true;
    this.sendControls();
  }

  private get request(): PictureRequest | LatticeRequest {
    const { state } = this;
    const [source, size, backend] = [state.source('picture'), state.number('size'), this.shell.backend()];
    if (source === 'ising') return { size, start: state.get('start') === 'ordered' ? 'up' : 'random', backend };
    const kind = state.get('kind') === 'auto' ? undefined : (state.get('kind') as Kind);
    const picture = typeof source === 'string' ? { kind: source as Kind, size } : { ...source, kind };
    return { picture, noise: state.number('noise'), backend };
  }

  private get strength(): number {
    return 2 ** (this.state.number('strength') / STEPS_PER_DOUBLING);
  }

  private get view(): GridView {
    const shown = this.state.get('show');
    return this.opened?.kind === 'ising' || shown === 'sample' ? 'state' : (shown as GridView);
  }

  private start(request: PictureRequest | LatticeRequest): void {
    this.opened = this.settings = this.measures = undefined;
    this.stage.empty('Preparing…');
    this.traces.clear();
    this.status.begin('Preparing');
    this.showPhase('running', 'Preparing');
    this.engine.run(request, {
      onOutput: (message) => this.receive(message),
      onError: (message) => {
        this.opened = this.measures = undefined;
        // Restart, or any other change, then tries again.
        this.engine.cancel();
        this.stage.empty('No picture');
        this.traces.clear();
        this.status.showFigures({});
        this.showPhase('failed', 'No answer');
        this.status.fail(message);
      },
    });
  }

  private labelSliders(): void {
    const { state } = this;
    const noise = state.get('noise');
    const isBinary = (this.opened?.kind ?? state.get('picture')) === 'binary';
    const readings = {
      noise: noise === '0' ? 'none' : isBinary ? `${noise}% flipped` : `σ = ${noise}`,
      strength: `× ${formatNumber(this.strength, 2)}`,
      temperature: state.get('temperature'),
      field: state.get('field'),
    };
    for (const [name, words] of Object.entries(readings)) byId(`denoise-${name}-reading`).textContent = words;
  }

  private sendControls(): void {
    const { state, opened, strength, view } = this;
    // A picture that was opened while the view was hidden has no method until the view is shown.
    if (!opened || (this.isHidden && !this.settings)) return;
    const method = (opened.kind === 'ising' ? 'gibbs' : state.get('method')) as Settings['method'];
    const settings = { method, strength, temperature: state.number('temperature'), field: state.number('field') };
    // New settings begin the estimate again, and a paused run would be left with a single sample for it.
    if (differ(settings, this.settings)) this.isPaused = false;
    if (this.settings && method !== this.settings.method) {
      this.measures = undefined;
      this.traces.clear();
      this.status.showFigures({});
      this.showPhase('running', 'Preparing');
    }
    this.settings = settings;
    byId('denoise-after').textContent = view === 'estimate' ? 'After' : PICTURES[state.get('show')];
    const paused = this.isPaused || this.isHidden;
    const fullSpeed = state.get('fullSpeed') === 'yes';
    this.engine.command({ settings, view, viewport: this.stage.viewport, paused, fullSpeed, ...this.presses });
  }

  private receive(message: GridMessage): void {
    if (message.type === 'frame') this.stage.show(message);
    else if (message.type === 'report') this.showReport(message);
    else if (message.type === 'file') download(message.png, this.fileName);
    else if (message.type === 'warning') this.status.warn([message.message]);
    else if (message.type === 'restoring')
      this.showPhase('running', `Restoring ${10 * Math.floor(10 * message.fraction)}%`);
    else {
      this.stage.open(message.width, message.height, message.kind !== 'ising');
      this.opened = message;
      if (!this.isHidden) this.render();
    }
  }

  /** A button can be pressed only when it would do something. */
  private showPhase(phase: Phase, words: string): void {
    this.status.showPhase(phase, words);
    const isSweeping = this.measures !== undefined && this.settings?.method !== 'patches';
    const usable = {
      pause: isSweeping && phase !== 'done',
      restart: isSweeping || phase === 'failed',
      download: this.measures !== undefined,
    };
    for (const [name, isUsable] of Object.entries(usable))
      byId<HTMLButtonElement>(`denoise-${name}`).disabled = !isUsable;
    byId('denoise-pause').textContent = phase === 'paused' ? 'Resume' : 'Pause';
  }

  private showReport(report: Report): void {
    if (report.settings.method !== this.settings?.method) return;
    const { width, height, kind, unmeasured } = this.opened as Opened;
    if (report.measures) this.traces.add(report, report.measures, unmeasured);
    this.measures = report.measures ?? this.measures;
    if (report.done) this.showPhase('done', 'Done');
    else if (this.isPaused) this.showPhase('paused', 'Paused');
    else this.showPhase('running', 'Running');
    this.status.showFigures({
      Size: `${width} × ${height}`,
      'Ran on': this.shell.placeOf(report.backend),
      ...figuresOf(report, this.measures ?? {}, kind === 'ising' || this.view === 'estimate'),
    });
  }

  private get fileName(): string {
    const source = this.state.source('picture');
    const stem = typeof source === 'string' ? source : source.file.name.replace(/\.[^.]*$/, '');
    return source === 'ising' ? 'ising.png' : `${stem}-${this.state.get('show')}.png`;
  }
}

export const denoiseView: ViewDefinition = {
  rules: {
    resets: { picture: /^(kind|noise|strength)$/ },
    defaultOf: (name, state) => (name === 'noise' ? (DEFAULT_NOISE[state.get('picture')] ?? '0') : undefined),
  },
  create: (state, shell) => new DenoiseView(state, shell),
};
