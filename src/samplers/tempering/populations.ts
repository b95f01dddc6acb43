/**
 * Independent populations of chains on a device, which are weighed and resampled each within itself. A population is
 * what the Gibbs kernel calls a superchain.
 */
import type { Backend, DeviceBuffer, Kernel } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import { IMPOSSIBLE_BELOW, LANES, LOG_ZERO } from '../../plan/steps/layouts.ts';
import type { Reweigher, TemperedChains } from '../gibbs/chain-kernel.ts';
import type { ChainCounts } from '../gibbs/chain-states.ts';
import type { Packing } from '../packing.ts';

const POPULATION_SHADER = 'samplers/tempering/population.wgsl';
/** For a kernel that finds the chains' ancestors. */
export const ANCESTOR_SHADERS = ['math/random.wgsl', POPULATION_SHADER, 'samplers/tempering/ancestors.wgsl'] as const;

/** The sum and the sum of squares of a population's weights, in units of exp(logUnit). */
const SUMMARY = recordLayout('SUMMARY', ['logUnit', 'sum', 'squares']);
export const MAX_LEVELS = 1024;

/** Enough for errors. A GPU gets more, if that is what it takes to fill it. */
export const MIN_POPULATIONS = 32;
const MAX_POPULATIONS = 256;
/** A population is so large that one sweep of it is about this much work, within these limits. */
const POPULATION_WORK = 2 ** 16;
const MIN_SIZE = 256;
const MAX_SIZE = 2048;
const MAX_WORDS = { cpu: 2 ** 25, gpu: 2 ** 27 };
/** A chain's way through the levels should be repaid by at least this many sweeps that count. */
const MIN_SWEEPS = 8;

/**
 * @param cost of one sweep of one chain
 * @param samples about how many sweeps of single chains the run will keep
 */
export function populationCountsFor(
  backend: Backend,
  { groupSamples, groupWords }: Pick<Packing, 'groupSamples' | 'groupWords'>,
  cost: number,
  samples: number,
): Omit<ChainCounts, 'packing'> {
  const byMemory = Math.min(MAX_WORDS[backend.kind], backend.bufferWords) / groupWords;
  const maxGroups = Math.min(byMemory, samples / MIN_SWEEPS / groupSamples);
  const size = Math.max(MIN_SIZE, Math.min(MAX_SIZE, POPULATION_WORK / cost));
  const groups = 2 ** Math.max(0, Math.floor(Math.log2(Math.min(size / groupSamples, maxGroups / MIN_POPULATIONS))));
  const byWidth = backend.kind === 'gpu' ? backend.width / LANES / 8 : 0;
  const wanted = Math.floor(Math.min(byWidth, maxGroups) / groups);
  const populations = Math.max(MIN_POPULATIONS, Math.min(MAX_POPULATIONS, wanted));
  return { superchains: populations, chainGroups: populations * groups };
}

/** What the weights of one level were like in one population. */
export interface LevelWeights {
  /** Without the reweigher's `logScale`. −∞ if no chain was possible. */
  readonly logMean: number;
  /** The effective share of the chains. */
  readonly efficiency: number;
}

export class Populations {
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly params: Readonly<Record<string, number>>;
  private resamplings = 0;

  /** @param random the members of `Params` that choose the random numbers */
  static async open(
    backend: Backend,
    tempered: TemperedChains,
    random: Readonly<Record<string, number>>,
  ): Promise<Populations> {
    const accumulate = await backend.compile({
      shaders: [backend.tally, POPULATION_SHADER, 'samplers/tempering/accumulate.wgsl'],
      lanes: LANES,
      constants: { SAMPLES: tempered.samplesPerInvocation, ...SUMMARY.constants, LOG_ZERO },
    });
    return new Populations(backend, tempered, accumulate, random);
  }

  private constructor(
    private readonly backend: Backend,
    readonly tempered: TemperedChains,
    private readonly accumulate: Kernel,
    random: Readonly<Record<string, number>>,
  ) {
    const { chains, superchains: populations } = tempered;
    this.buffers = {
      chainLogWeights: backend.buffer(chains),
      cumulative: backend.buffer(chains),
      sums: backend.buffer(MAX_LEVELS * populations * SUMMARY.words),
    };
    // Only a kernel that copies variables needs their number, and it is then given.
    this.params = { ...random, variables: 0, populations, rows: chains / populations / LANES };
  }

  /** Queues the weighing of every chain for a level, which may be done again by another plan before they are resampled. */
  weigh(reweigher: Reweigher, level: number): void {
    const { superchains } = this.tempered;
    const { resamplings, buffers } = this;
    const params = { ...this.params, start: resamplings, resamplings, firstSummary: level * superchains };
    this.backend.run([
      ...reweigher.weigh({ buffers, params }),
      { kernel: this.accumulate, buffers, params, groups: superchains },
    ]);
  }

  /** Queues the resampling by the last weights. */
  resample(): void {
    const params = { ...this.params, resamplings: this.resamplings++, firstSummary: 0 };
    this.backend.run(this.tempered.resample({ buffers: this.buffers, params }));
  }

  /** By level, from `first` to before `end`, and then by population. */
  async weights(first: number, end: number): Promise<LevelWeights[][]> {
    const { chains, superchains } = this.tempered;
    const size = chains / superchains;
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
