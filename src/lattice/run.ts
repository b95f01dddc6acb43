/** A run that the caller steps, changes and draws, while its grid stays on the device. */
import { checkChoice, checkInteger } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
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
import type { Lattice, LatticeBuffers } from './lattice.ts';
import type { Raster } from './raster.ts';
import { MAX_SWEEPS, type SweepSchedule } from './schedule.ts';
import { type LatticeContext, Stepper, type SweepProgress, type SweptModel } from './stepper.ts';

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

/** A grid that stays on its device while it is stepped, changed and drawn. Calls take effect in the order made. */
export class GridRun<Parameters, Changes, Measures> {
  /** Where the run is, and its seed. */
  readonly origin: Pick<JobResult, 'backend' | 'adapter' | 'seed'>;
  private readonly stepper: Stepper;
  private readonly renderer: GridRenderer;
  private queue: Promise<unknown> = Promise.resolve();
  private closed = false;

  /** @param monitor serves the calls that bring no signal or listener of their own */
  constructor(
    private readonly context: LatticeContext,
    private readonly model: GridModel<Parameters, Changes, Measures>,
    private readonly monitor: MonitorOptions<SweepProgress>,
  ) {
    const { kind, adapter } = model.grid.backend;
    this.origin = { backend: kind, adapter, seed: context.seed };
    this.stepper = new Stepper(context, model, model.schedule);
    this.renderer = new GridRenderer(model.grid);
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
      return this.stepper.step(sweeps);
    });
  }

  /** Steps until `done`. */
  finish(options: MonitorOptions<SweepProgress> = {}): Promise<void> {
    return this.enqueue(() => {
      checkOptions('finish', options, MONITOR_OPTIONS);
      const { signal = this.monitor.signal, onProgress = this.monitor.onProgress } = options;
      this.context.setMonitor({ signal, onProgress });
      return this.stepper.finish();
    });
  }

  /** Changes parameters, and begins the schedule and the averages again from the present state. */
  set(changes: Changes): Promise<void> {
    return this.enqueue(() => {
      this.model.change(changes);
      this.stepper.setSchedule(this.model.schedule);
    });
  }

  /** Begins again from the first state, with the present parameters and fresh random numbers. */
  restart(): Promise<void> {
    return this.enqueue(() => {
      this.stepper.setSchedule(this.model.schedule);
      return this.model.start();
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
  present(view: View, context: GPUCanvasContext, options: PanAndZoom = {}): Promise<void> {
    return this.enqueue(async () => {
      checkOptions('present', options, PAN_AND_ZOOM_OPTIONS);
      return this.renderer.present(await this.drawing(view), context, options);
    });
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
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    return result;
  }
}

/** Builds a model and starts it. The run then owns the context. If that fails, the context is closed. */
export async function openRun<Parameters, Changes, Measures>(
  context: LatticeContext,
  monitor: MonitorOptions<SweepProgress>,
  build: () => GridModel<Parameters, Changes, Measures>,
): Promise<GridRun<Parameters, Changes, Measures>> {
  try {
    const model = build();
    await model.start();
    return new GridRun(context, model, monitor);
  } catch (error) {
    context.close();
    throw error;
  }
}
