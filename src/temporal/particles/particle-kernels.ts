/** Generations of particles on a device. Steps are queued without waiting; each writes its sums to a row of its own. */

import type { Backend, DeviceBuffer, Dispatch, Kernel, Program, Shader } from '../../backends/backend.ts';
import { type DynamicNetwork, isContinuous } from '../../model/types.ts';
import { GENERATION, type ParticlePlan } from '../../plan/particles.ts';
import { LANES, MISSING, WEIGHTS } from '../../plan/steps/layouts.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { type Packing, packingOf } from '../../samplers/packing.ts';
import { compileSteps, type MainShader, stepBuffers } from '../../samplers/step-kernel.ts';
import { type Readings, readingAt } from '../readings.ts';
import type { Centres } from './centres.ts';

/** The independent groups. Fewer would make the errors noisy, and more would make each group small and biased. */
export const GROUPS = 32;
const MAX_BLOCKS = 128;
/** A lane takes so many particles where it can, to repay the seeding of its generator. */
const ROUNDS = 32;
/** Columns a power of two apart would all fall in the same cache sets. */
const PADDING = 5 * LANES;

const RESAMPLE: Program = {
  shaders: ['math/random.wgsl', 'temporal/particles.wgsl', 'temporal/particles-resample.wgsl'],
  lanes: LANES,
  constants: { ...GENERATION.constants, ...WEIGHTS.constants },
};

export interface ParticleCounts {
  readonly particles: number;
  /** The words from one column of a generation to the next. */
  readonly stride: number;
  /** The workgroups of one group of particles. */
  readonly blocks: number;
  /** The particles of one lane; a power of two. */
  readonly rounds: number;
}

export function particleCounts(wanted: number): ParticleCounts {
  const rows = Math.ceil(wanted / GROUPS / LANES);
  const preferred = Math.min(ROUNDS, 2 ** Math.floor(Math.log2(Math.max(1, rows / 2))));
  const rounds = Math.max(preferred, 2 ** Math.ceil(Math.log2(rows / MAX_BLOCKS)));
  const blocks = Math.ceil(rows / rounds);
  const particles = GROUPS * blocks * rounds * LANES;
  return { particles, stride: particles + PADDING, blocks, rounds };
}

export interface ParticleConfig {
  readonly model: DynamicNetwork;
  readonly backend: Backend;
  readonly counts: ParticleCounts;
  readonly seed: number;
  readonly centres: Centres;
  /** The most steps that are queued before their sums are read. */
  readonly queueDepth: number;
}

/** The kernel of one direction, with its buffers. */
export class ParticleKernel {
  /** The words of sums of one step. */
  private readonly words: number;
  private readonly shader: MainShader;
  private readonly packing: Packing;
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly case: Uint32Array;
  private queued: Promise<void>[] = [];
  private main!: Kernel;
  private resampler?: Kernel;

  constructor(
    private readonly config: ParticleConfig,
    private readonly direction: 'move' | 'back',
    readonly plan: ParticlePlan,
  ) {
    const { model, backend, counts, queueDepth } = config;
    const n = model.variables.length;
    const blocks = GROUPS * counts.blocks;
    const main = direction === 'move' ? 'temporal/particles-move.wgsl' : 'temporal/particles-back.wgsl';
    const shaders: Shader[] = ['temporal/particles.wgsl', 'temporal/particles-steps.wgsl', main];
    this.shader = { shaders, constants: GENERATION.constants };
    this.packing = packingOf(plan.program, 1);
    this.words = direction === 'move' ? blocks * (plan.slots + WEIGHTS.words) : blocks * plan.slots + n * LANES;
    this.case = new Uint32Array(plan.slices * (n + 1));
    this.buffers = {
      ...stepBuffers(backend, plan.program),
      sums: backend.buffer(queueDepth * this.words),
      cases: backend.buffer(this.case.length),
      chains: backend.buffer(blocks * this.packing.groupWords),
    };
  }

  async prepare(): Promise<void> {
    if (this.main) return;
    const { backend } = this.config;
    [this.main, this.resampler] = await Promise.all([
      compileSteps(backend, this.shader, this.plan.program, this.packing),
      this.direction === 'move' ? backend.compile(RESAMPLE) : undefined,
    ]);
  }

  /** Queues the step of one row, which is at `time`. */
  queue(readings: Readings, row: number, time: number, generations: Record<string, DeviceBuffer>): void {
    const { plan, direction } = this;
    const { backend, counts, seed, centres } = this.config;
    const isFirst = direction === 'move' ? time === 1 : row === readings.count - 1;
    const tables = plan.recentre((offset) => centres.at(time + offset));
    if (tables) backend.write(this.buffers.tables, tables.words, tables.first);
    backend.write(this.buffers.cases, this.caseOf(readings, row, direction === 'back' || isFirst));
    const firstSum = this.queued.length * this.words;
    const sizes = { ...counts, slots: plan.slots, variables: this.packing.variables };
    const params = { ...seedParams(seed), ...sizes, time, firstSum, isFirst: Number(isFirst) };
    const buffers = { ...this.buffers, ...generations };
    const dispatch = (kernel: Kernel, stream: number): Dispatch => ({
      kernel,
      buffers,
      params: { ...params, stream },
      groups: GROUPS * counts.blocks,
    });
    const done = backend.run(
      this.resampler
        ? [dispatch(this.main, STREAMS.particleMove), dispatch(this.resampler, STREAMS.particleResample)]
        : [dispatch(this.main, STREAMS.particleBackward)],
    );
    // A step may fail before `collect` waits for it.
    done.catch(() => undefined);
    this.queued.push(done);
  }

  /** The sums of each step that was queued. */
  async collect(): Promise<Float32Array[]> {
    const { words, queued } = this;
    this.queued = [];
    const [sums] = await Promise.all([
      this.config.backend.read(this.buffers.sums, 0, queued.length * words),
      ...queued,
    ]);
    return queued.map((_, i) => new Float32Array(sums, 4 * i * words, words));
  }

  /** The readings of the slices from `row` on, as the plan's case. */
  private caseOf(readings: Readings, row: number, flag: boolean): Uint32Array {
    const { variables } = this.config.model;
    const n = variables.length;
    this.case.fill(MISSING);
    for (let slice = 0; slice < this.plan.slices && row + slice < readings.count; slice++) {
      if (flag) this.case[slice * (n + 1) + n] = 0;
      for (let v = 0; v < n; v++) {
        const reading = readingAt(readings, v, row + slice);
        // A continuous reading is its own centre, so its offset is 0.
        if (!Number.isNaN(reading)) this.case[slice * (n + 1) + v] = isContinuous(variables[v]) ? 0 : reading;
      }
    }
    return this.case;
  }
}
