/** Sweeps a grid in a worker, and sends the page its viewport after every few sweeps. */
import { DeviceError, type GridRun, type View, type Viewport } from '../../src/index.ts';
import type { BackendChoice } from '../engine/protocol.ts';
import { pngOf, shrunk } from './bitmaps.ts';
import { type Controls, differ, type FoundNoise, type GridLink, type Measures, type Settings } from './messages.ts';

/** A picture or a lattice that is open on a device. */
export interface Subject {
  readonly run: Omit<GridRun<unknown, never, unknown>, 'set' | 'measure'>;
  readonly isLattice?: boolean;
  readonly found: FoundNoise;
  apply(settings: Settings): Promise<void>;
  measure(): Promise<Measures>;
}

const FRAME_MS = 33;
const MAX_FRAME_MS = 250;
/** Gibbs goes on refining its mean past its own schedule, up to this many sweeps. */
const GIBBS_SWEEPS = 300;
/** A grid at rest is drawn with up to so many pixels a side and then shrunk, since the kernel takes one site a pixel. */
const MAX_DRAWN_SIDE = 4096;
/** A moving one is drawn at only so many times the size of the viewport. */
const MOVING_OVERSAMPLING = 2;

/** Steps and draws a run, a frame at a time, under the page's latest controls. */
class GridAnimation {
  private readonly run: Subject['run'];
  /** The controls of the last frame. */
  private applied?: Controls;
  /** The run's count of sweeps when it was last restarted, and when its schedule last began. */
  private restartedAt = 0;
  private scheduledAt = 0;
  private batch = 1;
  /** The time for a frame's sweeps. Where drawing is slow it is longer, or the run would do little else. */
  private sweepingMs = FRAME_MS;
  /** The work and the time of the latest frames. One `step` may return before its sweeps are done, so it tells no rate. */
  private readonly recent = { updates: 0, ms: 0 };
  private nextMeasure = 0;
  /** Whether the estimate has changed since it was last measured. */
  private isStale = true;

  constructor(
    private readonly subject: Subject,
    private readonly link: GridLink,
  ) {
    this.run = subject.run;
  }

  /** Returns when the page chooses the patch prior. */
  async animate(): Promise<void> {
    const { run, recent } = this;
    for (let idle = true; ; ) {
      const controls = await this.link.commandAfter(idle ? this.applied : undefined);
      if (controls.settings.method === 'patches') return;
      const [started, updates] = [performance.now(), run.updates];
      const atStart = await this.applyControls(controls);
      const isSweeping = !atStart && !controls.paused && !this.isDone(controls);
      if (isSweeping) await this.sweep(controls);
      idle = controls.paused || this.isDone(controls);
      const swept = performance.now();
      await this.draw(controls, idle);
      await this.report(controls, atStart || idle);
      this.sweepingMs = Math.max(FRAME_MS, Math.min(MAX_FRAME_MS, 2 * (performance.now() - swept)));
      this.applied = controls;
      const rest = controls.fullSpeed || idle ? 0 : FRAME_MS - (performance.now() - started);
      await new Promise((resolve) => setTimeout(resolve, rest));
      if (!isSweeping) continue;
      recent.updates = 0.9 * recent.updates + run.updates - updates;
      recent.ms = 0.9 * recent.ms + performance.now() - started;
    }
  }

  /** Applies what has changed. Returns whether the run is now at its start, which is shown before any sweep. */
  private async applyControls(controls: Controls): Promise<boolean> {
    const { run, applied } = this;
    const restarted = controls.restarts !== applied?.restarts || controls.settings.method !== applied.settings.method;
    if (restarted || differ(controls.settings, applied.settings)) {
      await this.subject.apply(controls.settings);
      this.scheduledAt = run.sweeps;
      this.isStale = true;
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
    const [sweeps, started] = [run.sweeps, performance.now()];
    // The first sweeps change the most, so those are shown one by one.
    const maxSweepsPerFrame = this.subject.isLattice ? 2 : 1 + Math.floor((sweeps - this.scheduledAt) / 40);
    await run.step(fullSpeed ? this.batch : Math.min(this.batch, maxSweepsPerFrame));
    const fitting = ((run.sweeps - sweeps) * this.sweepingMs) / Math.max(0.1, performance.now() - started);
    this.batch = Math.max(1, Math.min(2 * this.batch, Math.floor(fitting)));
    this.isStale = true;
  }

  /** The pixels of the viewport are read back, since Firefox gives only a blank bitmap of a worker's WebGPU canvas. */
  private async drawn(view: View, viewport: Viewport): Promise<ImageBitmap> {
    return createImageBitmap(new ImageData(await this.run.draw(view, viewport), viewport.width, viewport.height));
  }

  private async bitmap(view: View, viewport: Required<Viewport>, atRest: boolean): Promise<ImageBitmap> {
    const { width, height, scale } = viewport;
    const times = Math.min(scale, atRest ? Infinity : MOVING_OVERSAMPLING, MAX_DRAWN_SIDE / Math.max(width, height));
    if (times <= 1) return this.drawn(view, viewport);
    const part = { x: 0, y: 0, width: times * width, height: times * height };
    const size = { width: Math.ceil(part.width), height: Math.ceil(part.height) };
    const large = await this.drawn(view, { ...viewport, ...size, scale: scale / times });
    const small = shrunk(large, part, width, height);
    large.close();
    return small;
  }

  private async draw({ view, viewport }: Controls, atRest: boolean): Promise<void> {
    const needsInput = !this.subject.isLattice && differ(viewport, this.applied?.viewport);
    const before = needsInput ? await this.bitmap('input', viewport, true) : undefined;
    const after = await this.bitmap(view, viewport, atRest);
    this.link.send({ type: 'frame', viewport, before, after }, before ? [before, after] : [after]);
  }

  private async report(controls: Controls, urgent: boolean): Promise<void> {
    const { run, subject, recent, link } = this;
    const started = performance.now();
    let measures: Measures | undefined;
    if (this.isStale && (urgent || started >= this.nextMeasure)) {
      measures = await subject.measure();
      // Measuring a large picture costs more than sweeping it, so it gets a fifth of the time at most.
      // The first measurement compiles a kernel, and says nothing of the next.
      if (this.applied) this.nextMeasure = started + 5 * (performance.now() - started);
      this.isStale = false;
    }
    // A run whose device fails moves to the CPU by itself, if it can soon repeat its sweeps there.
    for (const message of run.warnings) link.send({ type: 'warning', message });
    link.send({
      type: 'report',
      settings: controls.settings,
      backend: run.origin.backend,
      done: this.isDone(controls),
      found: subject.found,
      measures,
      sweeps: run.sweeps - this.restartedAt,
      updatesPerSecond: recent.ms > 0 ? (1000 * recent.updates) / recent.ms : undefined,
    });
  }
}

/** Animates a run. If its device fails and it cannot go on, it starts again on the CPU. */
export async function sweepWithFallback(
  open: (backend: BackendChoice) => Promise<Subject>,
  backend: BackendChoice,
  link: GridLink,
): Promise<void> {
  let subject: Subject | undefined;
  try {
    link.signal.throwIfAborted();
    subject = await open(backend);
    return await new GridAnimation(subject, link).animate();
  } catch (error) {
    if (!(error instanceof DeviceError) || backend === 'cpu') throw error;
    link.send({
      type: 'warning',
      message: subject?.run.warnings[0] ?? `${error.message}; the run went on with the CPU`,
    });
  } finally {
    await subject?.run.close();
  }
  return sweepWithFallback(open, 'cpu', link);
}
