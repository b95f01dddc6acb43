/** Generations of particles on a device. Steps are queued without waiting; each writes its sums to a row of its own. */

import random from '../../../shaders/math/random.wgsl?raw';
import shared from '../../../shaders/temporal/particles.wgsl?raw';
import back from '../../../shaders/temporal/particles-back.wgsl?raw';
import move from '../../../shaders/temporal/particles-move.wgsl?raw';
import resample from '../../../shaders/temporal/particles-resample.wgsl?raw';
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../../backends/backend.ts';
import { NoAnswerError } from '../../model/errors.ts';
import type { ParticlePlan } from '../../plan/particles.ts';
import { LANES, MISSING } from '../../plan/steps/layouts.ts';
import { seedParams } from '../../runtime/seed.ts';
import { type KernelChoice, StepKernel } from '../../samplers/step-kernel.ts';
import { type Readings, readingAt } from '../series.ts';
import type { Centres } from './centres.ts';

/** The independent groups. Fewer would make the errors noisy, and more would make each group small and biased. */
export const GROUPS = 32;
const MAX_BLOCKS = 128;
/** A lane takes so many particles where it can, to repay the seeding of its generator. */
const ROUNDS = 32;
/** Columns a power of two apart would all fall in the same cache sets. */
const PADDING = 5 * LANES;
const STREAMS = { move: 4, resample: 5, back: 6 };

export interface Shape {
  readonly particles: number;
  /** The words from one column of a generation to the next. */
  readonly stride: number;
  /** In a group. */
  readonly blocks: number;
  readonly rounds: number;
}

export function shapeOf(wanted: number): Shape {
  const rows = Math.ceil(wanted / GROUPS / LANES);
  const few = Math.min(ROUNDS, 2 ** Math.floor(Math.log2(Math.max(1, rows / 2))));
  const rounds = Math.max(few, 2 ** Math.ceil(Math.log2(rows / MAX_BLOCKS)));
  const blocks = Math.ceil(rows / rounds);
  const particles = GROUPS * blocks * rounds * LANES;
  return { particles, stride: particles + PADDING, blocks, rounds };
}

export interface Fleet {
  readonly backend: Backend;
  readonly shape: Shape;
  readonly seed: number;
  readonly centres: Centres;
  /** The columns of variables in a generation. */
  readonly kept: number;
  /** The most steps that are queued before their sums are read. */
  readonly depth: number;
}

/** The kernel of one direction, with its buffers. */
export class Pass {
  /** The words of sums of one step. */
  readonly words: number;
  private readonly steps: StepKernel;
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly row: Uint32Array;
  private queued: Promise<void>[] = [];
  private kernels?: { main: Kernel; resample?: Kernel };

  constructor(
    private readonly fleet: Fleet,
    private readonly direction: 'move' | 'back',
    readonly plan: ParticlePlan,
    choice: KernelChoice,
  ) {
    const { backend, shape, depth, centres } = fleet;
    const n = centres.scales.length;
    const blocks = GROUPS * shape.blocks;
    const source = `${shared}\n${direction === 'move' ? move : back}`;
    this.steps = new StepKernel(
      backend,
      { shaders: [{ name: `particles-${direction}.wgsl`, source }] },
      plan.program,
      choice,
    );
    this.words = direction === 'move' ? blocks * (plan.slots + 2) : blocks * plan.slots + n * LANES;
    this.row = new Uint32Array(plan.slices * (n + 1));
    this.buffers = {
      ...this.steps.buffers,
      sums: backend.buffer(depth * this.words),
      cases: backend.buffer(this.row.length),
      chains: backend.buffer(this.steps.stateIsStored ? blocks * plan.program.variables * LANES : 1),
    };
  }

  /** @param secondsLeft about how long the run will go on, which decides whether the model gets a shader of its own */
  async prepare(secondsLeft: number): Promise<void> {
    const shaders = [
      { name: 'random.wgsl', source: random },
      { name: 'particles-resample.wgsl', source: resample },
    ];
    const { backend } = this.fleet;
    const second =
      this.direction === 'move' ? (this.kernels?.resample ?? backend.compile({ shaders, lanes: LANES })) : undefined;
    const [main, resampler] = await Promise.all([this.steps.kernel(secondsLeft), second]);
    this.kernels = { main, resample: resampler };
  }

  /** Queues the step of one row, which is at `time`. */
  queue(readings: Readings, row: number, time: number, generations: Record<string, DeviceBuffer>): void {
    const { plan, direction } = this;
    const { backend, shape, seed, centres, kept } = this.fleet;
    const opening = direction === 'move' ? time === 1 : row === readings.count - 1;
    const tables = plan.reframe((offset) => centres.at(time + offset));
    if (tables) backend.write(this.buffers.tables, tables.words, tables.first);
    backend.write(this.buffers.cases, this.caseOf(readings, row, direction === 'back' || opening));
    const firstSum = this.queued.length * this.words;
    const sizes = { ...shape, kept, slots: plan.slots, variables: plan.program.variables };
    const params = { ...seedParams(seed), ...sizes, time, firstSum, opening: Number(opening) };
    const buffers = { ...this.buffers, ...generations };
    const dispatch = (kernel: Kernel, stream: number): Dispatch => ({
      kernel,
      buffers,
      params: { ...params, stream },
      groups: GROUPS * shape.blocks,
    });
    const { main, resample: second } = this.kernels as { main: Kernel; resample?: Kernel };
    const done = backend.run([
      dispatch(main, STREAMS[direction]),
      ...(second ? [dispatch(second, STREAMS.resample)] : []),
    ]);
    // A step may fail before `collect` waits for it.
    done.catch(() => undefined);
    this.queued.push(done);
  }

  /** The sums of each step that was queued. */
  async collect(): Promise<Float32Array[]> {
    const { words, queued } = this;
    this.queued = [];
    const [sums] = await Promise.all([this.fleet.backend.read(this.buffers.sums, 0, queued.length * words), ...queued]);
    return queued.map((_, i) => new Float32Array(sums, 4 * i * words, words));
  }

  private caseOf(readings: Readings, row: number, flag: boolean): Uint32Array {
    const n = this.fleet.centres.scales.length;
    this.row.fill(MISSING);
    for (let slice = 0; slice < this.plan.slices && row + slice < readings.count; slice++) {
      if (flag) this.row[slice * (n + 1) + n] = 0;
      for (let v = 0; v < n; v++) {
        const reading = readingAt(readings, v, row + slice);
        // A continuous reading is its own centre, so its offset is 0.
        if (!Number.isNaN(reading)) this.row[slice * (n + 1) + v] = this.plan.discrete[v] ? reading : 0;
      }
    }
    return this.row;
  }
}

/** The words of one generation. */
export function generationWords({ shape, kept, backend }: Fleet): number {
  const words = (kept + 3) * shape.stride;
  if (words <= backend.bufferWords) return words;
  throw new NoAnswerError(`${shape.particles} particles of this model do not fit in one buffer; ask for fewer samples`);
}
