/** The states of a set of Gibbs chains on a device. They outlast any one plan, so a set can go on at another temperature. */
import type { Backend, DeviceBuffer } from '../../backends/backend.ts';
import type { GibbsPlan } from '../../plan/gibbs/plan.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { ColumnCopier, type KernelColumn } from '../column-copier.ts';
import { type Packing, packingFor } from '../packing.ts';
import type { SamplerSettings } from '../sampler.ts';

/** Enough for errors and diagnostics. A model so large that its sweep has stages gets fewer on a small device. */
export const SUPERCHAINS = 64;
export const MIN_SUPERCHAINS = 16;
const MAX_WORDS = 2 ** 28;
/** Every chain pays for its own warm-up, so each should then make about this many sweeps that count. */
export const MIN_SWEEPS = 16;
const VARIABLES_PER_GROUP = 256;

/** A run that has only a tolerance is taken to need this many times the samples that independent draws would. */
const EXPECTED_AUTOCORRELATION = 16;

/** This shard's part of the samples that were asked for. */
export function samplesOfShard({ samples, shard }: SamplerSettings): number {
  return Math.ceil((samples - shard.index) / shard.count);
}

/** About how many sweeps of single chains a run will keep. */
export function expectedChainSamples(settings: SamplerSettings): number {
  return Math.min(samplesOfShard(settings), EXPECTED_AUTOCORRELATION / settings.tolerance ** 2);
}

export interface ChainCounts {
  readonly packing: Packing;
  readonly superchains: number;
  /** The workgroups of chains, which belong to the superchains in turn. */
  readonly chainGroups: number;
}

/**
 * On the CPU a superchain is one workgroup, so that the result does not depend on the number of threads. On a GPU it is
 * as many as fill the device, if memory and the samples allow.
 * @param samples about how many sweeps of single chains the run will keep
 */
export function chainCountsFor(backend: Backend, { stages, slots, program }: GibbsPlan, samples: number): ChainCounts {
  const min = stages.length > 1 ? MIN_SUPERCHAINS : SUPERCHAINS;
  const packing = packingFor(backend, program, min);
  const byMemory = Math.min(MAX_WORDS, backend.bufferWords) / Math.max(slots, packing.groupWords);
  const byWidth = backend.width / LANES / 4 / Math.max(...stages);
  const bySamples = samples / packing.groupSamples / MIN_SWEEPS;
  const wanted = Math.max(min, backend.kind === 'cpu' ? 0 : Math.floor(Math.min(byMemory, byWidth, bySamples)));
  const superchains = Math.min(SUPERCHAINS, wanted);
  return { packing, superchains, chainGroups: superchains * Math.floor(wanted / superchains) };
}

/** Reads some variables of some chains, as they are after all that has been queued. */
export type ChainReader = () => Promise<KernelColumn[]>;

/** Adds the chains that a reader has given to a sketch of their quantiles. */
export function addChainsTo(
  sketch: QuantileSketch,
  columns: readonly KernelColumn[],
  logWeightOf: (superchain: number) => number,
): void {
  const values = new Float32Array(columns[0].buffer);
  for (let chain = 0; chain < columns[0].length; chain++) {
    const logWeight = logWeightOf(Math.floor(chain / LANES));
    if (logWeight > -Infinity) sketch.add(logWeight, values, (column) => columns[column].byteOffset / 4 + chain);
  }
}

export class ChainStates {
  readonly chains: number;
  /** Resampling puts another buffer in its place. */
  buffer: DeviceBuffer;

  constructor(
    readonly backend: Backend,
    readonly counts: ChainCounts,
  ) {
    this.chains = counts.chainGroups * counts.packing.groupSamples;
    this.buffer = backend.buffer(Math.max(1, counts.chainGroups * counts.packing.groupWords));
  }

  /** @param starts by superchain and variable, the state of all its chains */
  async start(starts: Uint32Array): Promise<void> {
    const { backend } = this;
    const { packing, superchains, chainGroups } = this.counts;
    const { variables } = packing;
    const kernel = await backend.compile({
      shaders: ['plan/states.wgsl', 'samplers/gibbs/start.wgsl'],
      lanes: LANES,
      constants: { ...packing.constants, VARIABLES_PER_GROUP },
    });
    const buffers = { chains: this.buffer, starts: backend.buffer(starts) };
    const groups = chainGroups * Math.ceil(variables / VARIABLES_PER_GROUP);
    await backend.run([{ kernel, buffers, params: { variables, superchains, chainGroups }, groups }]);
    backend.free(buffers.starts);
  }

  /**
   * A reader of the first `LANES` chains of each superchain.
   * @param sizes the number of states of every variable, and 0 for a continuous one
   */
  async reader(variables: readonly number[], sizes: readonly number[]): Promise<ChainReader> {
    const { backend } = this;
    const { packing, superchains } = this.counts;
    const copier = await ColumnCopier.open(backend, packing, variables, sizes);
    const count = superchains * LANES;
    const numberOf = (_: unknown, i: number): number => Math.floor(i / LANES) * packing.groupSamples + (i % LANES);
    const kept = { list: backend.buffer(Uint32Array.from({ length: count }, numberOf)), count };
    const output = backend.buffer(Math.max(1, copier.wordsFor(count)));
    return async () => {
      backend.run([copier.dispatch({ chains: this.buffer, samples: this.chains, kept }, output)]);
      return copier.views(await backend.read(output), count);
    };
  }
}
