/** Generations of particles on a device. Steps are queued without waiting; each writes its summaries to a row of its own. */

import type { Backend, DeviceBuffer, Kernel, Shader } from '../../backends/backend.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { isContinuous } from '../../model/types.ts';
import { PARTICLE_CONSTANTS } from '../../plan/particles/layouts.ts';
import type { ParticlePlan } from '../../plan/particles/window.ts';
import { LANES, MISSING, STEP_CONSTANTS } from '../../plan/steps/layouts.ts';
import { costOf } from '../../plan/steps/program.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { type Packing, packingOf } from '../../samplers/packing.ts';
import { compileSteps, stepBuffers } from '../../samplers/step-kernel.ts';
import type { SeriesTask } from '../engine.ts';
import { type Readings, readingAt } from '../readings.ts';
import type { Centres } from './centres.ts';
import type { ParticleCounts } from './counts.ts';
import type { DispatchQueue } from './dispatch-queue.ts';

/** The most words of all the copies of a kernel's tables. Each step in a submission needs its own, if they change. */
const MAX_TABLE_WORDS = 2 ** 22;
/** Filters of different breadths take random streams so far apart. */
const STREAMS_APART = 2 ** 16;
/** In nanoseconds of a CPU core for a particle: each of the two kernels that resample, and the sum of one stratum. */
const RESAMPLING_COST = 3;
const STRATUM_COST = 0.3;
/** How often a pass backwards runs the steps of its `weigh` phase. */
const WEIGHINGS_BACK = 5;

const STEP_SHADERS: Shader[] = [
  'temporal/particles.wgsl',
  'temporal/particles-steps.wgsl',
  'temporal/gaussians.wgsl',
  'temporal/particles-summarise.wgsl',
];
const MAIN_SHADERS: Record<Direction, Shader[]> = {
  move: [...STEP_SHADERS, 'temporal/proposals.wgsl', 'temporal/particles-move.wgsl'],
  back: [...STEP_SHADERS, 'temporal/particles-back.wgsl'],
};

type Direction = 'move' | 'back';

export interface ParticleConfig extends Pick<SeriesTask, 'kind' | 'model'> {
  readonly backend: Backend;
  readonly queue: DispatchQueue;
  readonly counts: ParticleCounts;
  /** An index into `BREADTHS`. */
  readonly breadth: number;
  readonly seed: number;
  readonly centres: Centres;
  /** The most steps that are queued before their summaries are read. */
  readonly queueDepth: number;
  /** The time at which a pass backwards starts, where the particles must be resampled by their weights alone. */
  readonly turningTime?: number;
}

/** The work of a plan's own kernel for one particle, in about nanoseconds of a CPU core. */
export function particleCost({ program, summary }: ParticlePlan, direction: Direction): number {
  const steps = Object.entries(program.phases).map(
    ([phase, [part]]) => costOf(part) * (direction === 'back' && phase === 'weigh' ? WEIGHINGS_BACK : 1),
  );
  return steps.reduce((a, b) => a + b, 2 * RESAMPLING_COST + STRATUM_COST * summary.params.masses);
}

/** The kernels of one direction, with their buffers. */
export class ParticleKernel {
  readonly counts: ParticleCounts;
  /** The work of one time step. */
  readonly cost: number;
  private readonly blocks: number;
  /** In `sums`: the words of the blocks' summaries, and of each row that follows them. */
  private readonly blockWords: number;
  private readonly rowWords: number;
  private readonly packing: Packing;
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly tables: DeviceBuffer[];
  private readonly case: Uint32Array;
  /** The members of `Params`, with those that change from one dispatch to the next set to 0. */
  private readonly params: Record<string, number>;
  private queued = 0;
  private kernels!: Record<'main' | 'pool' | 'favour' | 'resample', Kernel>;

  constructor(
    private readonly config: ParticleConfig,
    private readonly direction: Direction,
    readonly plan: ParticlePlan,
  ) {
    const { model, backend, counts, queueDepth } = config;
    const { summaryWords } = plan.summary.params;
    const n = model.variables.length;
    this.counts = counts;
    this.cost = counts.particles * particleCost(plan, direction);
    this.blocks = counts.groups * counts.blocks;
    this.blockWords = this.blocks * summaryWords;
    this.rowWords = counts.groups * summaryWords + (direction === 'back' ? n * LANES : 0);
    this.case = new Uint32Array(plan.slices * (n + 1));
    this.packing = packingOf(plan.program, 1);
    this.buffers = {
      ...stepBuffers(backend, plan.program),
      sums: this.buffer(this.blockWords + queueDepth * this.rowWords),
      cases: this.buffer(queueDepth * this.case.length),
      chains: this.buffer(this.blocks * this.packing.groupWords),
      values: this.buffer(plan.summary.valueColumns * counts.stride),
    };
    this.tables = [this.buffers.tables];
    const seeksMode = Number(direction === 'back' && config.kind === 'decode');
    const layout = { ...counts, ...plan.summary.params, ...plan.matrix, variables: this.packing.variables };
    const changing = {
      time: 0,
      isFirst: 0,
      favoursRare: 0,
      firstOfCase: 0,
      firstIslandSum: 0,
      stream: 0,
      firstBlock: 0,
    };
    this.params = { ...seedParams(config.seed), ...layout, seeksMode, ...changing };
  }

  /** Room for what this kernel writes: a generation, or the paths. */
  newColumns(): DeviceBuffer {
    return this.buffer(this.plan.columns * this.config.counts.stride);
  }

  /** @param sharing plans of the same direction, for which the same kernel is to serve */
  async compile(sharing: readonly ParticlePlan[] = [this.plan]): Promise<void> {
    const { backend } = this.config;
    const programs = sharing.map(({ program }) => program);
    const phases = Object.keys(programs[0].phases).map((name) => [
      name,
      programs.flatMap(({ phases }) => phases[name]),
    ]);
    const maxScores = Math.max(...programs.map((each) => each.maxScores));
    const program = { ...programs[0], phases: Object.fromEntries(phases), maxScores };
    const constants = { ...STEP_CONSTANTS, ...PARTICLE_CONSTANTS };
    const shader = { shaders: MAIN_SHADERS[this.direction], constants };
    const compile = (...shaders: Shader[]): Promise<Kernel> =>
      backend.compile({ shaders: ['temporal/particles.wgsl', ...shaders], lanes: LANES, constants });
    const [main, pool, favour, resample] = await Promise.all([
      compileSteps(backend, shader, program, this.packing),
      compile('temporal/particles-pool.wgsl'),
      compile(backend.tally, 'temporal/particles-favour.wgsl'),
      compile('math/random.wgsl', 'temporal/particles-resample.wgsl'),
    ]);
    this.kernels = { main, pool, favour, resample };
  }

  /** Queues the step of one row, which is at `time`. */
  queue(readings: Readings, row: number, time: number, columns: Record<string, DeviceBuffer>): void {
    const { direction, kernels, blocks } = this;
    const { backend, queue, counts, breadth, turningTime } = this.config;
    const isFirst = time === (direction === 'move' ? 1 : turningTime);
    const firstOfCase = this.queued * this.case.length;
    backend.write(this.buffers.cases, this.caseOf(readings, row, direction === 'back' || isFirst), firstOfCase);
    const buffers = { ...this.buffers, ...columns, tables: this.tablesAt(readings, row, time) };
    const ofStep = {
      time,
      isFirst: Number(isFirst),
      favoursRare: Number(time !== turningTime),
      firstOfCase,
      firstIslandSum: this.blockWords + this.queued++ * this.rowWords,
    };
    const add = (kernel: Kernel, groups: number, stream: number, cost: number): void =>
      queue.add(
        { kernel, buffers, params: { ...this.params, ...ofStep, stream: stream + breadth * STREAMS_APART }, groups },
        cost,
      );
    add(
      kernels.main,
      blocks,
      direction === 'move' ? STREAMS.particleMove : STREAMS.particleBackward,
      this.cost / blocks,
    );
    add(kernels.pool, counts.groups, 0, 0);
    for (const kernel of direction === 'move' ? [kernels.favour, kernels.resample] : [])
      add(kernel, blocks, STREAMS.particleResample, (RESAMPLING_COST * counts.particles) / blocks);
  }

  /** The row of each step that was queued. */
  async collect(): Promise<Float32Array[]> {
    const { rowWords, queued } = this;
    if (queued === 0) return [];
    this.queued = 0;
    this.config.queue.submit();
    const sums = await this.config.backend.read(this.buffers.sums, this.blockWords, queued * rowWords);
    return Array.from({ length: queued }, (_, i) => new Float32Array(sums, 4 * i * rowWords, rowWords));
  }

  private buffer(words: number): DeviceBuffer {
    const { backend, counts } = this.config;
    if (words <= backend.bufferWords) return backend.buffer(words);
    throw new NoAnswerError(
      `${counts.particles} particles of this model do not fit in one buffer; ask for fewer samples`,
    );
  }

  /** The tables of the step that is being queued. */
  private tablesAt(readings: Readings, row: number, time: number): DeviceBuffer {
    const { backend, queue, centres } = this.config;
    const { program, refill } = this.plan;
    if (!refill) return this.tables[0];
    const copy = this.queued % Math.ceil(MAX_TABLE_WORDS / program.tables.length);
    // A write overtakes the dispatches that have not been submitted.
    if (copy === 0 && this.queued > 0) queue.submit();
    const { first, words } = refill({
      centresAt: (offset) => centres.at(time + offset),
      readingOf: (v) => readingAt(readings, v, row),
    });
    this.tables[copy] ??= backend.buffer(program.tables);
    backend.write(this.tables[copy], words, first);
    return this.tables[copy];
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
