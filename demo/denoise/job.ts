/** The worker's side of the Denoise view: sweeps a grid, and sends the page its viewport after every few sweeps. */
import { DeviceError, type GridRun, openDenoise, openIsing, type View, type Viewport } from '../../src/index.ts';
import type { BackendChoice, Link } from '../engine/protocol.ts';
import type { Controls, GridMessage, GridRequest, Measures, ParameterValues } from './messages.ts';
import { decoded, generated, type Kind, pngOf, withNoise } from './pictures.ts';

type Run = GridRun<ParameterValues, Controls['settings'], Measures>;

interface RunOpener {
  readonly kind: Kind | 'ising';
  open(backend: BackendChoice): Promise<Run>;
}

const FRAME_MS = 33;
const MAX_FRAME_MS = 250;
/** Gibbs goes on refining its mean past its own schedule, up to this many sweeps. */
const GIBBS_SWEEPS = 300;
const CRITICAL_TEMPERATURE = 2.27;

async function openerOf({ picture, size, kind, noise }: GridRequest): Promise<RunOpener> {
  if (picture === 'ising') {
    const setup = { size, temperature: CRITICAL_TEMPERATURE, start: 'random' } as const;
    return { kind: 'ising', open: (backend) => openIsing({ ...setup, backend }) };
  }
  const clean = typeof picture === 'string' ? generated(picture, size) : await decoded(picture, kind);
  const noisy = noise > 0 ? withNoise(clean, noise) : clean;
  const setup = { binary: clean.kind === 'binary', clean: noise > 0 ? clean : undefined };
  return { kind: clean.kind, open: (backend) => openDenoise(noisy, { ...setup, backend }) };
}

/** Steps and draws a run, a frame at a time, under the page's latest controls. */
class GridAnimation {
  private readonly canvas = new OffscreenCanvas(1, 1);
  /** The controls of the last frame. */
  private applied?: Controls;
  /** The run's count of sweeps when it was last restarted, and when its schedule last began. */
  private restartedAt = 0;
  private scheduledAt = 0;
  private batch = 1;
  /** The time for a frame's sweeps. Where drawing is slow it is longer, or the run would do little else. */
  private sweepingMs = FRAME_MS;
  private updatesPerSecond?: number;
  /** When the sweeps of the last frame ended, unless the run has rested since. */
  private sweptAt?: number;
  private nextMeasure = 0;
  private measuredAt?: number;
  private hasWarned = false;

  constructor(
    private readonly run: Run,
    private readonly kind: RunOpener['kind'],
    private readonly link: Link<GridMessage, Controls>,
  ) {}

  async animate(): Promise<void> {
    for (let idle = true; ; ) {
      const controls = await this.link.commandAfter(idle ? this.applied : undefined);
      const started = performance.now();
      const atStart = await this.applyControls(controls);
      if (!atStart && !controls.paused && !this.isDone(controls)) await this.sweep(controls);
      idle = controls.paused || this.isDone(controls);
      if (idle) this.sweptAt = undefined;
      const swept = performance.now();
      await this.draw(controls);
      await this.report(controls, atStart || idle);
      this.sweepingMs = Math.max(FRAME_MS, Math.min(MAX_FRAME_MS, 2 * (performance.now() - swept)));
      this.applied = controls;
      const rest = controls.fullSpeed || idle ? 0 : FRAME_MS - (performance.now() - started);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
  }

  /** Applies what has changed. Returns whether the run is now at its start, which is shown before any sweep. */
  private async applyControls(controls: Controls): Promise<boolean> {
    const { run, applied } = this;
    const restarted = controls.restarts !== applied?.restarts;
    if (restarted || JSON.stringify(controls.settings) !== JSON.stringify(applied.settings)) {
      await run.set(controls.settings);
      this.scheduledAt = run.sweeps;
    }
    if (applied && restarted) {
      await run.restart();
      this.restartedAt = run.sweeps;
    }
    if (applied && controls.downloads !== applied.downloads) {
      this.link.send({ type: 'file', png: await pngOf(await run.picture(controls.view)) });
    }
    return restarted;
  }

  private isDone({ settings }: Controls): boolean {
    return this.run.done && (settings.method !== 'gibbs' || this.run.sweeps - this.scheduledAt >= GIBBS_SWEEPS);
  }

  private async sweep({ fullSpeed }: Controls): Promise<void> {
    const { run } = this;
    const [sweeps, updates, started] = [run.sweeps, run.updates, performance.now()];
    // The first sweeps change the most, so those are shown one by one.
    const maxSweepsPerFrame = this.kind === 'ising' ? 2 : 1 + Math.floor((sweeps - this.scheduledAt) / 40);
    await run.step(fullSpeed ? this.batch : Math.min(this.batch, maxSweepsPerFrame));
    const elapsed = Math.max(0.1, performance.now() - started);
    if (run.sweeps === sweeps) return;
    this.batch = Math.max(1, Math.floor(((run.sweeps - sweeps) * this.sweepingMs) / elapsed));
    // On a GPU a short step may return once it is queued, so only the time from frame to frame tells the rate.
    const spent = run.device && this.sweptAt ? performance.now() - this.sweptAt : elapsed;
    this.sweptAt = performance.now();
    const rate = (1000 * (run.updates - updates)) / spent;
    this.updatesPerSecond = 0.8 * (this.updatesPerSecond ?? rate) + 0.2 * rate;
  }

  private async bitmap(view: View, viewport: Viewport): Promise<ImageBitmap> {
    const { run, canvas } = this;
    const { width, height, ...panAndZoom } = viewport;
    if (!run.device) return createImageBitmap(new ImageData(await run.draw(view, viewport), width, height));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    await run.present(view, canvas.getContext('webgpu') as GPUCanvasContext, panAndZoom);
    return canvas.transferToImageBitmap();
  }

  private async draw({ view, viewport }: Controls): Promise<void> {
    const moved = JSON.stringify(viewport) !== JSON.stringify(this.applied?.viewport);
    const before = moved && this.kind !== 'ising' ? await this.bitmap('input', viewport) : undefined;
    const after = await this.bitmap(view, viewport);
    this.link.send({ type: 'frame', viewport, before, after }, before ? [before, after] : [after]);
  }

  private async report(controls: Controls, urgent: boolean): Promise<void> {
    const { run, applied, updatesPerSecond } = this;
    const started = performance.now();
    const wasAtRest = applied && this.measuredAt === run.sweeps && controls.restarts === applied.restarts;
    let measures: Measures | undefined;
    if (!wasAtRest && (urgent || started >= this.nextMeasure)) {
      const { energy, ...others } = await run.measure();
      measures = {
        ...others,
        energy: this.kind === 'ising' ? energy : energy / (run.lattice.width * run.lattice.height),
      };
      // Measuring a large picture costs more than sweeping it, so it gets a fifth of the time at most.
      // The first measurement compiles a kernel, and says nothing of the next.
      if (applied) this.nextMeasure = started + 5 * (performance.now() - started);
      this.measuredAt = run.sweeps;
    }
    // A run whose device fails moves to the CPU by itself, if it can soon repeat its sweeps there.
    const [warning] = run.warnings;
    if (warning && !this.hasWarned) this.link.send({ type: 'lost', message: warning });
    this.hasWarned = warning !== undefined;
    const sweeps = run.sweeps - this.restartedAt;
    this.link.send({ type: 'progress', sweeps, done: this.isDone(controls), updatesPerSecond, measures });
  }
}

export async function runGrid(request: GridRequest, link: Link<GridMessage, Controls>): Promise<void> {
  const { kind, open } = await openerOf(request);
  for (let { backend } = request; ; backend = 'cpu') {
    let run: Run | undefined;
    try {
      link.signal.throwIfAborted();
      run = await open(backend);
      const { width, height } = run.lattice;
      link.send({ type: 'opened', kind, width, height, backend: run.origin.backend, parameters: run.parameters });
      await new GridAnimation(run, kind, link).animate();
    } catch (error) {
      if (!(error instanceof DeviceError) || backend === 'cpu') throw error;
      link.send({ type: 'lost', message: run?.warnings[0] ?? `${error.message}; the run went on with the CPU` });
    } finally {
      await run?.close();
    }
  }
}
