/** A run that the caller steps, changes and draws, while its grid stays on the device. */
import type { Backend } from '../backends/backend.ts';
import { checkChoice, checkInteger } from '../model/checks.ts';
import { DeviceError, InputError } from '../model/errors.ts';
import { checkOptions, MONITOR_OPTIONS, type MonitorOptions } from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import {
  type Drawing,
  GridRenderer,
  PAN_AND_ZOOM_OPTIONS,
  type PanAndZoom,
  VIEWPORT_OPTIONS,
  VIEWS,
  type View,
  type Viewport,
} from './draw.ts';
import { type RunCall, RunHistory } from './history.ts';
import type { Lattice, LatticeBuffers } from './lattice.ts';
import type { Raster } from './raster.ts';
import { MAX_SWEEPS, type SweepSchedule } from './schedule.ts';
import {
  type LatticeContext,
  openForGrid,
  Stepper,
  type SweepProgress,
  type SweptModel,
  sweepCost,
} from './stepper.ts';

/** What a run needs of a model. `averaged` is always the number of sweeps that the averages hold. */
export interface GridModel<Parameters, Changes, Measures> extends SweptModel {
  /** The state of each channel. */
  readonly states: readonly LatticeBuffers[];
  readonly parameters: Parameters;
  readonly schedule: SweepSchedule;
  /** Checks the changes, and applies all of them or none. */
  change(changes: Changes): void;
  /** Sets the state that a run begins from. */
  start(): void | Promise<void>;
  measure(averaged: number): Promise<Measures>;
  drawing(view: View, averaged: number): Promise<Drawing>;
  picture(view: Exclude<View, 'uncertainty'>, averaged: number): Promise<Raster>;
}

type ModelBuilder<Parameters, Changes, Measures> = (
  backend: Backend,
) => GridModel<Parameters, Changes, Measures> | Promise<GridModel<Parameters, Changes, Measures>>;

/** A grid that stays on its device while it is stepped, changed and drawn. Calls take effect in the order made. */
export class GridRun<Parameters, Changes, Measures> {
  private stepper: Stepper;
  private renderer: GridRenderer;
  private readonly history: RunHistory<Changes>;
  /** Whether the model's device has failed, so that the model must be built again before the next call. */
  private needsRebuild = false;
  private queue: Promise<unknown> = Promise.resolve();
  private closed = false;

  /**
   * @param monitor serves the calls that bring no signal or listener of their own
   * @param build makes the model again. With it, the run goes on with the CPU if its device fails.
   */
  constructor(
    private readonly context: LatticeContext,
    private model: GridModel<Parameters, Changes, Measures>,
    private readonly monitor: MonitorOptions<SweepProgress>,
    private readonly build?: ModelBuilder<Parameters, Changes, Measures>,
  ) {
    this.history = new RunHistory(sweepCost(model.grid.lattice) * model.states.length);
    this.stepper = new Stepper(context, model, model.schedule);
    this.renderer = new GridRenderer(model.grid);
  }

  /** Where the run is now, and its seed. */
  get origin(): Pick<JobResult, 'backend' | 'adapter' | 'seed'> {
    const { kind, adapter } = this.model.grid.backend;
    return { backend: kind, adapter, seed: this.context.seed };
  }

  /** Says why, if the run has left its device for the CPU. */
  get warnings(): readonly string[] {
    return this.context.result('').warnings;
  }

  /** The grid's size, and how its sites lie in `buffers`. */
  get lattice(): Lattice {
    return this.model.grid.lattice;
  }

  /** The state, by channel, band and colour. */
  get buffers(): readonly LatticeBuffers[] {
    return this.model.states;
  }

  /** The device that holds `buffers`, on the GPU backend. */
  get device(): GPUDevice | undefined {
    return this.model.grid.backend.device;
  }

  get parameters(): Parameters {
    return this.model.parameters;
  }

  get sweeps(): number {
    return this.stepper.sweeps;
  }

  /** Site updates so far. */
  get updates(): number {
    return this.sweeps * this.lattice.width * this.lattice.height * this.buffers.length;
  }

  /** The temperature of the next sweep. */
  get temperature(): number {
    return this.stepper.nextSweep.temperature;
  }

  /** From 0 to 1 over the method's schedule. */
  get progress(): number {
    return this.stepper.fraction;
  }

  /** Whether the schedule has ended. Sampling can still be stepped further, which refines its averages. */
  get done(): boolean {
    return this.stepper.done;
  }

  step(sweeps = 1): Promise<void> {
    return this.enqueue(() => {
      checkInteger('sweeps', sweeps, 0, MAX_SWEEPS);
      this.context.setMonitor(this.monitor);
      return this.recordSweeps(() => this.stepper.step(sweeps));
    });
  }

  /** Steps until `done`. */
  finish(options: MonitorOptions<SweepProgress> = {}): Promise<void> {
    return this.enqueue(() => {
      checkOptions('finish', options, MONITOR_OPTIONS);
      const { signal = this.monitor.signal, onProgress = this.monitor.onProgress } = options;
      this.context.setMonitor({ signal, onProgress });
      return this.recordSweeps(() => this.stepper.finish());
    });
  }

  /** Changes parameters, and begins the schedule and the averages again from the present state. */
  set(changes: Changes): Promise<void> {
    return this.enqueue(() => {
      this.change(changes);
      this.history.add({ changes: { ...changes } });
    });
  }

  /** Begins again from the first state, with the present parameters and fresh random numbers. */
  restart(): Promise<void> {
    return this.enqueue(async () => {
      await this.startAgain();
      this.history.add({ restart: true });
    });
  }

  /** The energy of the estimate, and the model's other measures of it. */
  measure(): Promise<Measures> {
    return this.enqueue(() => this.model.measure(this.stepper.averaged));
  }

  /** A view of the whole grid, a pixel a site. */
  picture(view: View = 'estimate'): Promise<Raster> {
    return this.enqueue(async () => {
      checkChoice('view', view, VIEWS);
      if (view === 'uncertainty') return this.renderer.wholeGrid(await this.drawing(view));
      return this.model.picture(view, this.stepper.averaged);
    });
  }

  /** The RGBA bytes of a viewport, on either backend. */
  draw(view: View, viewport: Viewport): Promise<Uint8ClampedArray<ArrayBuffer>> {
    return this.enqueue(async () => {
      checkOptions('draw', viewport, VIEWPORT_OPTIONS);
      return this.renderer.bytes(await this.drawing(view), viewport);
    });
  }

  /** Draws straight from the GPU's buffers into a canvas, which it configures. Only where there is a `device`. */
  async present(view: View, context: GPUCanvasContext, options: PanAndZoom = {}): Promise<void> {
    const presented = await this.enqueue(async () => {
      checkOptions('present', options, PAN_AND_ZOOM_OPTIONS);
      if (!this.device) return false;
      await this.renderer.present(await this.drawing(view), context, options);
      return true;
    });
    if (presented) return;
    const advice = 'this run is on the CPU, which has no WebGPU canvas; use draw()';
    const [failure] = this.warnings;
    throw failure ? new DeviceError(`${advice} (${failure})`) : new InputError(advice);
  }

  /** Frees the device's buffers once the calls made so far have ended. */
  close(): Promise<void> {
    this.closed = true;
    return this.queue.then(() => this.context.close());
  }

  private drawing(view: View): Promise<Drawing> {
    checkChoice('view', view, VIEWS);
    return this.model.drawing(view, this.stepper.averaged);
  }

  private enqueue<Value>(task: () => Value | Promise<Value>): Promise<Value> {
    if (this.closed) return Promise.reject(new InputError('this run is closed'));
    const result = this.queue.then(() => this.withFallback(task));
    this.queue = result.catch(() => undefined);
    return result;
  }

  private change(changes: Changes): void {
    this.model.change(changes);
    this.stepper.setSchedule(this.model.schedule);
  }

  private async startAgain(): Promise<void> {
    this.stepper.setSchedule(this.model.schedule);
    await this.model.start();
  }

  /** The sweeps of a call that was aborted count too. Those of a device that failed do not: the call is made again. */
  private async recordSweeps(call: () => Promise<void>): Promise<void> {
    const before = this.sweeps;
    try {
      await call();
    } catch (error) {
      if (!(error instanceof DeviceError)) this.history.add({ sweeps: this.sweeps - before });
      throw error;
    }
    this.history.add({ sweeps: this.sweeps - before });
  }

  /** A device takes the state with it when it fails, so the CPU first repeats the calls so far. */
  private async withFallback<Value>(task: () => Value | Promise<Value>): Promise<Value> {
    const { build } = this;
    const { calls } = this.history;
    if (!build || !calls) return task();
    return this.context.withCpuFallback(async () => {
      if (this.needsRebuild) await this.rebuild(build, calls);
      try {
        return await task();
      } catch (error) {
        this.needsRebuild = error instanceof DeviceError;
        throw error;
      }
    });
  }

  private async rebuild(
    build: ModelBuilder<Parameters, Changes, Measures>,
    calls: readonly RunCall<Changes>[],
  ): Promise<void> {
    const { width, height, sitesPerWord } = this.lattice;
    this.model = await build(await openForGrid(this.context, (this.buffers.length * width * height) / sitesPerWord));
    this.stepper = new Stepper(this.context, this.model, this.model.schedule);
    this.renderer = new GridRenderer(this.model.grid);
    this.context.setMonitor(this.monitor);
    await this.model.start();
    for (const call of calls) {
      if ('sweeps' in call) await this.stepper.step(call.sweeps);
      else if ('changes' in call) this.change(call.changes);
      else await this.startAgain();
    }
    this.needsRebuild = false;
  }
}

/** Builds a model on the context's backend, and starts it. The run then owns the context. If that fails, the context is closed. */
export async function openRun<Parameters, Changes, Measures>(
  context: LatticeContext,
  monitor: MonitorOptions<SweepProgress>,
  build: ModelBuilder<Parameters, Changes, Measures>,
): Promise<GridRun<Parameters, Changes, Measures>> {
  try {
    return await context.withCpuFallback(async () => {
      const model = await build(await context.anyBackend());
      await model.start();
      return new GridRun(context, model, monitor, build);
    });
  } catch (error) {
    context.close();
    throw error;
  }
}
