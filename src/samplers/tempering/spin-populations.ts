/** Tempered chains of a spin system. A level is only a temperature, and a chain's weight comes from its energy. */
import type { DeviceBuffer, Dispatch, Kernel } from '../../backends/backend.ts';
import { sumOfSizes } from '../../model/spin-system.ts';
import { type SpinChains, wordProgram } from '../../pairwise/chains.ts';
import { WORD_CHAINS } from '../../pairwise/layout.ts';
import { pathEndFor, powerAt } from '../../plan/tempering/relax.ts';
import type { Reweigher, TemperedChains } from '../gibbs/chain-kernel.ts';
import { SpinSweeper } from '../gibbs/spin-sweeper.ts';
import { ANCESTOR_SHADERS } from './populations.ts';

/** The sites of one word that a workgroup copies. */
const COPIED_SITES = 256;

export class SpinPopulations implements TemperedChains {
  readonly chains: number;
  readonly samplesPerInvocation = 1;
  readonly end: number;
  private readonly ancestors: DeviceBuffer;
  private spareSpins: DeviceBuffer;

  static async open(spins: SpinChains, superchains: number): Promise<SpinPopulations> {
    const { backend, layout } = spins;
    const lanes = WORD_CHAINS;
    const [weigh, choose, copy] = await Promise.all([
      backend.compile({ shaders: ['samplers/tempering/spin-weights.wgsl'], lanes }),
      backend.compile({
        shaders: [...ANCESTOR_SHADERS, 'samplers/tempering/spin-ancestors.wgsl'],
        lanes,
        constants: { SAMPLES: 1 },
      }),
      backend.compile(wordProgram({ ...layout, lanes }, ['samplers/tempering/spin-copy.wgsl'], { COPIED_SITES })),
    ]);
    return new SpinPopulations(spins, superchains, { weigh, choose, copy });
  }

  private constructor(
    private readonly spins: SpinChains,
    readonly superchains: number,
    private readonly kernels: Readonly<Record<'weigh' | 'choose' | 'copy', Kernel>>,
  ) {
    const { backend, graph } = spins;
    this.chains = spins.chains;
    this.ancestors = backend.buffer(spins.chains);
    this.spareSpins = backend.buffer(spins.buffers.spins.words);
    // The graph lists each coupling twice.
    this.end = pathEndFor(1 + sumOfSizes(graph.couplings) + 2 * sumOfSizes(graph.fields));
  }

  async reweigher(from: number | undefined, to: number): Promise<Reweigher> {
    const { spins } = this;
    const { sites, offset, unit } = spins.graph;
    const step = powerAt(to) - (from === undefined ? 0 : powerAt(from));
    return {
      logScale: (from === undefined ? sites * Math.LN2 : 0) - step * offset,
      words: 0,
      weigh: ({ buffers }) => [
        ...(from === undefined ? spins.start() : []),
        ...spins.measure(),
        spins.dispatch(this.kernels.weigh, { scale: -step * unit }, spins.layout.words, buffers),
      ],
      free() {},
    };
  }

  /** The chains number their own sweeps, whichever sweeper makes them. */
  async sweeperAt(sharpness: number): Promise<SpinSweeper> {
    return new SpinSweeper(this.spins, 1 / powerAt(sharpness));
  }

  resample({ buffers, params }: Pick<Dispatch, 'buffers' | 'params'>): Dispatch[] {
    const { spins, ancestors, kernels } = this;
    const { words } = spins.layout;
    const oldSpins = spins.buffers.spins;
    [spins.buffers.spins, this.spareSpins] = [this.spareSpins, oldSpins];
    return [
      spins.dispatch(kernels.choose, params, words, { ...buffers, ancestors }),
      spins.dispatch(kernels.copy, {}, words * Math.ceil(spins.graph.sites / COPIED_SITES), { oldSpins, ancestors }),
    ];
  }
}
