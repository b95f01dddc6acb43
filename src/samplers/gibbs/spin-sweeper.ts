/** Sweeps the chains of a spin system in rounds, at one temperature. A site's slot is its place in the graph. */
import type { DeviceBuffer, Dispatch, Kernel } from '../../backends/backend.ts';
import { type SpinChains, wordProgram } from '../../pairwise/chains.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { RoundSweeper } from './chain-kernel.ts';

/** The host's work on a round's sums is about that of one sweep on the CPU, and of 20 on a GPU. */
const MAX_ROUND_SWEEPS = { cpu: 32, gpu: 256 };

interface SuperchainAdder {
  readonly kernel: Kernel;
  readonly superchains: number;
  readonly superchainSums: DeviceBuffer;
}

export class SpinSweeper implements RoundSweeper {
  readonly maxRoundSweeps: number;
  /** The chains own every buffer that a level of tempering needs. */
  readonly words = 0;
  roundSamples = 0;
  private round = { first: 0, counted: 0 };
  private sweepsLeft = 0;

  /** A sweeper of the posterior, which tallies. */
  static async open(spins: SpinChains, superchains: number): Promise<SpinSweeper> {
    const { backend, layout, graph } = spins;
    const shaders = ['math/random.wgsl', 'samplers/gibbs/spin-superchains.wgsl'] as const;
    const kernel = await backend.compile(wordProgram({ ...layout, lanes: LANES }, shaders));
    return new SpinSweeper(spins, 1, {
      kernel,
      superchains,
      superchainSums: backend.buffer(superchains * graph.sites),
    });
  }

  /** @param adder without it, nothing is tallied */
  constructor(
    private readonly spins: SpinChains,
    private readonly temperature: number,
    private readonly adder?: SuperchainAdder,
  ) {
    this.maxRoundSweeps = MAX_ROUND_SWEEPS[spins.backend.kind];
  }

  get roundIsQueued(): boolean {
    return this.sweepsLeft === 0;
  }

  beginRound(sweeps: number, counted = this.spins.chains): void {
    this.round = { first: this.spins.sweepCount, counted };
    this.sweepsLeft = sweeps;
    this.roundSamples = sweeps * this.spins.chains;
  }

  queue(samples: number, perDispatch: number): { samples: number; done: Promise<void> } {
    const { spins, temperature } = this;
    const sweeps = Math.min(this.sweepsLeft, Math.ceil(samples / spins.chains));
    const dispatchSweeps = Math.ceil(perDispatch / spins.chains);
    const options = { temperature, talliedFrom: this.adder && this.round.first };
    const dispatches: Dispatch[][] = [];
    for (let left = sweeps; left > 0; left -= dispatchSweeps) {
      dispatches.push(spins.sweeps(Math.min(left, dispatchSweeps), options));
    }
    this.sweepsLeft -= sweeps;
    return { samples: sweeps * spins.chains, done: spins.backend.run(dispatches.flat()) };
  }

  async sums(): Promise<Float32Array> {
    const { spins, round } = this;
    const { kernel, superchains, superchainSums } = this.adder as SuperchainAdder;
    const params = { superchains, round: round.first, counted: round.counted };
    const groups = superchains * Math.ceil(spins.graph.sites / LANES);
    spins.backend.run([spins.dispatch(kernel, params, groups, { superchainSums })]);
    return new Float32Array(await spins.backend.read(superchainSums));
  }

  free(): void {}
}
