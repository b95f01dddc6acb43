/**
 * Independent populations of chains on a device, which are weighed and resampled each within itself. A population is
 * what the Gibbs kernel calls a superchain.
 */
import type { Backend, DeviceBuffer, Kernel } from '../../backends/backend.ts';
import { BufferSet } from '../../backends/buffer-set.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { GibbsPlan } from '../../plan/gibbs/plan.ts';
import { IMPOSSIBLE_BELOW, LANES, LOG_ZERO } from '../../plan/steps/layouts.ts';
import type { ReweighPlan } from '../../plan/tempering/reweigh.ts';
import { type ChainCounts, ChainStates } from '../gibbs/chain-states.ts';
import { packingFor } from '../packing.ts';
import { compileSteps, stepBuffers } from '../step-kernel.ts';

/** The sum and the sum of squares of a population's weights, in units of exp(logUnit). */
const SUMMARY = recordLayout('SUMMARY', ['logUnit', 'sum', 'squares']);
export const MAX_LEVELS = 1024;

/** Enough for errors. A GPU gets more, if that is what it takes to fill it. */
const MIN_POPULATIONS = 32;
const MAX_POPULATIONS = 256;
/** A population is so large that one sweep of it is about this much work, within these limits. */
const POPULATION_WORK = 2 ** 16;
const MIN_SIZE = 256;
const MAX_SIZE = 2048;
const MAX_WORDS = { cpu: 2 ** 25, gpu: 2 ** 27 };
/** A chain's way through the levels should be repaid by at least this many sweeps that count. */
const MIN_SWEEPS = 8;

/** @param samples about how many sweeps of single chains the run will keep */
export function populationCountsFor(backend: Backend, { program, cost }: GibbsPlan, samples: number): ChainCounts {
  const packing = packingFor(backend, program, MIN_POPULATIONS);
  const { groupSamples, groupWords } = packing;
  const byMemory = Math.min(MAX_WORDS[backend.kind], backend.bufferWords) / groupWords;
  const maxGroups = Math.min(byMemory, samples / MIN_SWEEPS / groupSamples);
  const size = Math.max(MIN_SIZE, Math.min(MAX_SIZE, POPULATION_WORK / cost));
  const groups = 2 ** Math.max(0, Math.floor(Math.log2(Math.min(size / groupSamples, maxGroups / MIN_POPULATIONS))));
  const byWidth = backend.kind === 'gpu' ? backend.width / LANES / 8 : 0;
  const wanted = Math.floor(Math.min(byWidth, maxGroups) / groups);
  const populations = Math.max(MIN_POPULATIONS, Math.min(MAX_POPULATIONS, wanted));
  return { packing, superchains: populations, chainGroups: populations * groups };
}

/** A `ReweighPlan` on the device. */
export interface Reweigher extends Omit<ReweighPlan, 'program'> {
  readonly kernel: Kernel;
  readonly set: BufferSet;
}

/** What the weights of one level were like in one population. */
export interface LevelWeights {
  /** Without the plan's `logScale`. −∞ if no chain was possible. */
  readonly logMean: number;
  /** The effective share of the chains. */
  readonly efficiency: number;
}

export class Populations {
  readonly states: ChainStates;
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly params: Readonly<Record<string, number>>;
  private spareChains: DeviceBuffer;
  private resamplings = 0;

  /** @param random the members of `Params` that choose the random numbers */
  static async open(
    backend: Backend,
    counts: ChainCounts,
    random: Readonly<Record<string, number>>,
  ): Promise<Populations> {
    const program = { lanes: LANES, constants: { ...counts.packing.constants, ...SUMMARY.constants, LOG_ZERO } };
    const shared = 'samplers/tempering/population.wgsl';
    const [accumulate, resample] = await Promise.all([
      backend.compile({ ...program, shaders: [backend.tally, shared, 'samplers/tempering/accumulate.wgsl'] }),
      backend.compile({
        ...program,
        shaders: ['math/random.wgsl', 'plan/states.wgsl', shared, 'samplers/tempering/resample.wgsl'],
      }),
    ]);
    return new Populations(backend, counts, { accumulate, resample }, random);
  }

  private constructor(
    private readonly backend: Backend,
    counts: ChainCounts,
    private readonly kernels: Readonly<Record<'accumulate' | 'resample', Kernel>>,
    random: Readonly<Record<string, number>>,
  ) {
    const { superchains: populations, packing } = counts;
    this.states = new ChainStates(backend, counts);
    const { chains, buffer } = this.states;
    this.spareChains = backend.buffer(buffer.words);
    this.buffers = {
      chainLogWeights: backend.buffer(chains),
      cumulative: backend.buffer(chains),
      sums: backend.buffer(MAX_LEVELS * populations * SUMMARY.words),
    };
    this.params = { ...random, variables: packing.variables, populations, rows: chains / populations / LANES };
  }

  async reweigher({ program, logScale, cost }: ReweighPlan): Promise<Reweigher> {
    const { backend, states } = this;
    const kernel = await compileSteps(
      backend,
      { shaders: ['samplers/tempering/reweigh.wgsl'] },
      program,
      states.counts.packing,
    );
    return { kernel, set: new BufferSet(backend, stepBuffers(backend, program)), logScale, cost };
  }

  /** Queues the weighing of every chain for a level, which may be done again by another plan before they are resampled. */
  weigh({ kernel, set }: Reweigher, level: number): void {
    const { superchains, chainGroups } = this.states.counts;
    const { resamplings } = this;
    const buffers = { ...this.buffers, ...set.buffers, chains: this.states.buffer };
    const params = { ...this.params, start: resamplings, resamplings, firstSummary: level * superchains };
    this.backend.run([
      { kernel, buffers, params, groups: chainGroups },
      { kernel: this.kernels.accumulate, buffers, params, groups: superchains },
    ]);
  }

  /** Queues the resampling by the last weights. */
  resample(): void {
    const { states } = this;
    const [oldChains, chains] = [states.buffer, this.spareChains];
    [states.buffer, this.spareChains] = [chains, oldChains];
    const params = { ...this.params, resamplings: this.resamplings++, firstSummary: 0 };
    const buffers = { ...this.buffers, oldChains, chains };
    this.backend.run([{ kernel: this.kernels.resample, buffers, params, groups: states.counts.chainGroups }]);
  }

  /** By level, from `first` to before `end`, and then by population. */
  async weights(first: number, end: number): Promise<LevelWeights[][]> {
    const { superchains } = this.states.counts;
    const size = this.states.chains / superchains;
    const levelWords = superchains * SUMMARY.words;
    const numbers = new Float32Array(
      await this.backend.read(this.buffers.sums, first * levelWords, (end - first) * levelWords),
    );
    const weightsAt = (at: number): LevelWeights => {
      const [logUnit, sum, squares] = [SUMMARY.offsets.logUnit, SUMMARY.offsets.sum, SUMMARY.offsets.squares].map(
        (word) => numbers[at + word],
      );
      if (!(logUnit > IMPOSSIBLE_BELOW)) return { logMean: -Infinity, efficiency: 0 };
      return { logMean: logUnit + Math.log(sum / size), efficiency: (sum * sum) / (squares * size) };
    };
    return Array.from({ length: end - first }, (_, level) =>
      Array.from({ length: superchains }, (_, population) =>
        weightsAt(level * levelWords + population * SUMMARY.words),
      ),
    );
  }
}
