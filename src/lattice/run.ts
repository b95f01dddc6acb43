import type { Backend } from '../backends/backend.ts';
import type { Raster } from '../images/picture.ts';
import { checkInteger } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { checkView, Painter, type Scene, type View, type Viewport } from './draw.ts';
import type { Board, Lattice } from './lattice.ts';
import { MAX_SWEEPS, type Progress, type Schedule, Stepper, type Sweeper } from './stepper.ts';

/** A model whose state is on a device. `Changes` are what a user may alter while it runs. */
export interface GridModel<Parameters, Changes, Measures> {
  readonly lattice: Lattice;
  /** The state of each channel. */
  readonly boards: readonly Board[];
  /** The most sweeps that its averages hold. */
  readonly capacity: number;
  readonly sweep: Sweeper;
  parameters(): Parameters;
  /** Applies all of the changes, or throws and applies none. */
  change(changes: Changes): void;
  schedule(): Schedule;
  /** Puts the state where a run begins. */
  start(): Promise<void>;
  measure(averaged: number): Promise<Measures>;
  scene(view: View, averaged: number): Promise<Scene>;
  picture(view: Exclude<View, 'uncertainty'>, averaged: number): Promise<Raster>;
}

/** Where a job ran. */
export interface Origin {
  readonly backend: 'gpu' | 'cpu';
  readonly adapter: string | null;
  readonly seed: number;
}

export function originOf({ kind, adapter }: Backend, seed: number): Origin {
  return { backend: kind, adapter, seed };
}

/** A grid that stays on its device while it is stepped, changed and drawn. Calls take effect in the order made. */
export class GridRun<Parameters, Changes, Measures> {
  readonly origin: Origin;
  private readonly stepper: Stepper;
  private readonly painter: Painter;
  private queue: Promise<unknown> = Promise.resolve();
  private closed = false;

  constructor(
    private readonly backend: Backend,
    private readonly model: GridModel<Parameters, Changes, Measures>,
    seed: number,
  ) {
    this.origin = originOf(backend, seed);
    this.stepper = new Stepper(backend, model.sweep, model.schedule(), model.capacity);
    this.painter = new Painter(backend, model.lattice);
  }

  /** The grid's size, and how its sites lie in `buffers`. */
  get lattice(): Lattice {
    return this.model.lattice;
  }

  /** The state, by channel, band and colour. */
  get buffers(): readonly Board[] {
    return this.model.boards;
  }

  /** The device that holds `buffers`, on the GPU backend. */
  get device(): GPUDevice | undefined {
    return this.backend.device;
  }

  get parameters(): Parameters {
    return this.model.parameters();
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
    return this.stepper.temperature;
  }

  /** From 0 to 1 over the method's schedule. */
  get progress(): number {
    return this.stepper.progress;
  }

  /** Whether the schedule is through. Sampling can still be stepped further, which refines its averages. */
  get done(): boolean {
    return this.stepper.done;
  }

  step(sweeps = 1): Promise<void> {
    return this.inTurn(() => {
      checkInteger('sweeps', sweeps, 0, MAX_SWEEPS);
      return this.stepper.step(sweeps);
    });
  }

  /** Steps until `done`. */
  finish(progress: Progress = {}): Promise<void> {
    return this.inTurn(() => this.stepper.finish(progress));
  }

  /** Changes parameters, and begins the schedule and the averages again from the present state. */
  set(changes: Changes): Promise<void> {
    return this.inTurn(() => {
      this.model.change(changes);
      this.stepper.follow(this.model.schedule());
    });
  }

  /** Begins again from the first state, with the present parameters and fresh random numbers. */
  restart(): Promise<void> {
    return this.inTurn(() => {
      this.stepper.follow(this.model.schedule());
      return this.model.start();
    });
  }

  /** Figures for the estimate. */
  measure(): Promise<Measures> {
    return this.inTurn(() => this.model.measure(this.stepper.averaged));
  }

  /** A view of the whole grid, a pixel a site. */
  picture(view: View = 'estimate'): Promise<Raster> {
    if (view !== 'uncertainty') return this.viewing(view, (averaged) => this.model.picture(view, averaged));
    const { width, height } = this.lattice;
    const channels = this.buffers.length;
    return this.viewing(view, async (averaged) => {
      const data = await this.painter.whole(await this.model.scene(view, averaged), view, averaged, channels);
      return { width, height, channels, data };
    });
  }

  /** The RGBA bytes of a viewport, on either backend. */
  draw(view: View, viewport: Viewport): Promise<Uint8ClampedArray<ArrayBuffer>> {
    return this.viewing(view, async (averaged) =>
      this.painter.bytes(await this.model.scene(view, averaged), view, averaged, viewport),
    );
  }

  /** Draws straight from the GPU's buffers into a canvas, which it configures. Only where there is a `device`. */
  present(view: View, context: GPUCanvasContext, part: Omit<Viewport, 'width' | 'height'> = {}): Promise<void> {
    return this.viewing(view, async (averaged) =>
      this.painter.present(await this.model.scene(view, averaged), view, averaged, context, part),
    );
  }

  /** Frees the device's buffers once the calls made so far are through. */
  close(): Promise<void> {
    this.closed = true;
    return this.queue.then(() => this.backend.close());
  }

  private viewing<T>(view: View, task: (averaged: number) => Promise<T>): Promise<T> {
    return this.inTurn(() => {
      checkView(view);
      return task(this.stepper.averaged);
    });
  }

  private inTurn<T>(task: () => T | Promise<T>): Promise<T> {
    if (this.closed) return Promise.reject(new InputError('this run is closed'));
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    return result;
  }
}

/** Builds a model on an open backend and starts it. The run then owns the backend. */
export async function startRun<Parameters, Changes, Measures>(
  backend: Backend,
  seed: number,
  build: () => GridModel<Parameters, Changes, Measures>,
): Promise<GridRun<Parameters, Changes, Measures>> {
  try {
    const model = build();
    await model.start();
    return new GridRun(backend, model, seed);
  } catch (error) {
    backend.close();
    throw error;
  }
}

/** The options that were given, without those that are `undefined`. */
export function given<T extends object>(options: T): T {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T;
}
