/** The worker's side of the Denoise view: sweeps a grid, and sends the page its viewport after each few. */
import { DeviceError, type GridRun, openDenoise, openIsing, type View, type Viewport } from '../../src/index.ts';
import type { BackendChoice, Link } from '../engine/protocol.ts';
import type { GridNews, Knobs, Measures, Subject, Wishes } from './messages.ts';
import { decoded, generated, type Kind, pngOf, withNoise } from './pictures.ts';

type Run = GridRun<Knobs, Wishes['settings'], Measures>;

interface Opener {
  readonly kind: Kind | 'ising';
  open(backend: BackendChoice): Promise<Run>;
}

const FRAME_MS = 33;
const SLOWEST_FRAME_MS = 250;
/** Gibbs goes on refining its mean past its own schedule, up to this many sweeps. */
const GIBBS_SWEEPS = 300;
const CRITICAL_TEMPERATURE = 2.27;

async function openerOf({ picture, size, kind, noise }: Subject): Promise<Opener> {
  if (picture === 'ising') {
    const setup = { size, temperature: CRITICAL_TEMPERATURE, start: 'random' } as const;
    return { kind: 'ising', open: (backend) => openIsing({ ...setup, backend }) };
  }
  const clean = typeof picture === 'string' ? generated(picture, size) : await decoded(picture, kind);
  const noisy = noise > 0 ? withNoise(clean, noise) : clean;
  const setup = { binary: clean.kind === 'binary', clean: noise > 0 ? clean : undefined };
  return { kind: clean.kind, open: (backend) => openDenoise(noisy, { ...setup, backend }) };
}

/** A run, and how far it has followed the page's wishes. */
class Session {
  private readonly canvas = new OffscreenCanvas(1, 1);
  private granted?: Wishes;
  /** The run's count of sweeps when it was last restarted, and when its schedule last began. */
  private restartedAt = 0;
  private scheduledAt = 0;
  private batch = 1;
  /** The time for a frame's sweeps. Where drawing is slow it is longer, or the run would do little else. */
  private sweepingMs = FRAME_MS;
  private updatesPerSecond?: number;
  private nextMeasure = 0;
  private measuredAt?: number;

  constructor(
    private readonly run: Run,
    private readonly kind: Opener['kind'],
    private readonly link: Link<GridNews, Wishes>,
  ) {}

  async follow(): Promise<void> {
    for (let idle = true; ; ) {
      const wishes = await this.link.commandAfter(idle ? this.granted : undefined);
      const started = performance.now();
      const fresh = await this.obey(wishes);
      if (!fresh && !wishes.paused && !this.isDone(wishes)) await this.sweep(wishes);
      idle = wishes.paused || this.isDone(wishes);
      const swept = performance.now();
      await this.draw(wishes);
      await this.report(wishes, fresh || idle);
      this.sweepingMs = Math.max(FRAME_MS, Math.min(SLOWEST_FRAME_MS, 2 * (performance.now() - swept)));
      this.granted = wishes;
      const rest = wishes.fullSpeed || idle ? 0 : FRAME_MS - (performance.now() - started);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
  }

  /** Whether the run is now at its very start, which is shown before any sweep. */
  private async obey(wishes: Wishes): Promise<boolean> {
    const { run, granted } = this;
    const restarted = wishes.restarts !== granted?.restarts;
    if (restarted || JSON.stringify(wishes.settings) !== JSON.stringify(granted.settings)) {
      await run.set(wishes.settings);
      this.scheduledAt = run.sweeps;
    }
    if (granted && restarted) {
      await run.restart();
      this.restartedAt = run.sweeps;
    }
    if (granted && wishes.downloads !== granted.downloads) {
      this.link.send({ type: 'file', png: await pngOf(await run.picture(wishes.view)) });
    }
    return restarted;
  }

  private isDone({ settings }: Wishes): boolean {
    return this.run.done && (settings.method !== 'gibbs' || this.run.sweeps - this.scheduledAt >= GIBBS_SWEEPS);
  }

  private async sweep({ fullSpeed }: Wishes): Promise<void> {
    const { run } = this;
    const [sweeps, updates, started] = [run.sweeps, run.updates, performance.now()];
    // The first sweeps change the most, so those are shown one by one.
    const watchable = this.kind === 'ising' ? 2 : 1 + Math.floor((sweeps - this.scheduledAt) / 40);
    await run.step(fullSpeed ? this.batch : Math.min(this.batch, watchable));
    const elapsed = Math.max(0.1, performance.now() - started);
    if (run.sweeps === sweeps) return;
    this.batch = Math.max(1, Math.floor(((run.sweeps - sweeps) * this.sweepingMs) / elapsed));
    const rate = (1000 * (run.updates - updates)) / elapsed;
    this.updatesPerSecond = 0.8 * (this.updatesPerSecond ?? rate) + 0.2 * rate;
  }

  private async bitmap(view: View, viewport: Viewport): Promise<ImageBitmap> {
    const { run, canvas } = this;
    const { width, height } = viewport;
    if (!run.device) return createImageBitmap(new ImageData(await run.draw(view, viewport), width, height));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    await run.present(view, canvas.getContext('webgpu') as GPUCanvasContext, viewport);
    return canvas.transferToImageBitmap();
  }

  private async draw({ view, viewport }: Wishes): Promise<void> {
    const moved = JSON.stringify(viewport) !== JSON.stringify(this.granted?.viewport);
    const before = moved && this.kind !== 'ising' ? await this.bitmap('input', viewport) : undefined;
    const after = await this.bitmap(view, viewport);
    this.link.send({ type: 'frame', viewport, before, after }, before ? [before, after] : [after]);
  }

  private async report(wishes: Wishes, urgent: boolean): Promise<void> {
    const { run, granted, updatesPerSecond } = this;
    const started = performance.now();
    const wasAtRest = granted && this.measuredAt === run.sweeps && wishes.restarts === granted.restarts;
    let measures: Measures | undefined;
    if (!wasAtRest && (urgent || started >= this.nextMeasure)) {
      const { energy, ...others } = await run.measure();
      measures = {
        ...others,
        energy: this.kind === 'ising' ? energy : energy / (run.lattice.width * run.lattice.height),
      };
      // Measuring a large picture costs more than sweeping it, so it gets a fifth of the time at most.
      // The first measurement compiles a kernel, and says nothing of the next.
      if (granted) this.nextMeasure = started + 5 * (performance.now() - started);
      this.measuredAt = run.sweeps;
    }
    const sweeps = run.sweeps - this.restartedAt;
    this.link.send({ type: 'progress', sweeps, done: this.isDone(wishes), updatesPerSecond, measures });
  }
}

export async function runGrid(subject: Subject, link: Link<GridNews, Wishes>): Promise<void> {
  const { kind, open } = await openerOf(subject);
  for (let { backend } = subject; ; backend = 'cpu') {
    let run: Run | undefined;
    try {
      link.signal.throwIfAborted();
      run = await open(backend);
      const { width, height } = run.lattice;
      link.send({ type: 'opened', kind, width, height, backend: run.origin.backend, knobs: run.parameters });
      await new Session(run, kind, link).follow();
    } catch (error) {
      if (!(error instanceof DeviceError) || backend === 'cpu') throw error;
      link.send({ type: 'lost', message: error.message });
    } finally {
      await run?.close();
    }
  }
}
