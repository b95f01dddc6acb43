/**
 * Anneals a binary pairwise field. A GPU cools thousands of Gibbs chains, and the CPU a few Metropolis chains for many
 * more sweeps. The host then crosses the best of them with the best state so far.
 */
import { randomBelow, seededRandom } from '../../math/random.ts';
import { energyOfSpins } from '../../model/spin-system.ts';
import { SpinChains } from '../../pairwise/chains.ts';
import { crossOver, descend, flipCost } from '../../pairwise/descent.ts';
import { type SpinGraph, spinGraphOf } from '../../pairwise/graph.ts';
import { ampleWordsOf, sweepCostOf } from '../../pairwise/layout.ts';
import { MetropolisChains } from '../../pairwise/metropolis.ts';
import type { SpinProblem } from '../../pairwise/problem.ts';
import type { RunContext } from '../../runtime/context.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { type Annealer, type AnnealingLength, type Explanation, FIXED_CHAINS } from './annealer.ts';
import { temperaturesOf } from './temperatures.ts';

const LEVELS = 128;
/** A GPU's words of chains have about so many sites in all. More would only make each sweep slower. */
const GPU_SITE_WORDS = 2 ** 19;
/** The host crosses the best of a GPU's chains: so many, or as many as take it about so many nanoseconds. */
const MAX_CANDIDATES = 32;
const CANDIDATE_WORK = 2 ** 20;
/** A search of no given length is taken to need so many sweeps, when the backend is chosen. */
const USUAL_SWEEPS = 2 ** 14;

export class SpinAnnealer implements Annealer {
  readonly stride = 1;
  readonly cost: number;
  readonly temperatures: readonly number[];
  best: Explanation;
  private readonly bestSpins: Int8Array;

  static async open(problem: SpinProblem, length: AnnealingLength, context: RunContext): Promise<SpinAnnealer> {
    const graph = spinGraphOf(problem.system);
    const sweeps = length.sweeps ?? (length.usesAllTime ? Infinity : USUAL_SWEEPS);
    const backend = await context.openBackend(1e-9 * FIXED_CHAINS * sweepCostOf(graph) * sweeps, { kernels: 4 });
    const random = { ...seedParams(context.seed), stream: STREAMS.gibbsChains };
    const words = Math.ceil(Math.min(ampleWordsOf(backend, graph) / 2, GPU_SITE_WORDS / graph.sites));
    const threads = backend.width / 32;
    const chains = await (backend.kind === 'gpu'
      ? SpinChains.open(backend, graph, { words, random })
      : MetropolisChains.open(backend, graph, length.usesAllTime ? threads : FIXED_CHAINS, random));
    return new SpinAnnealer(problem, graph, chains, context.seed);
  }

  private constructor(
    private readonly problem: SpinProblem,
    private readonly graph: SpinGraph,
    private readonly chains: SpinChains | MetropolisChains,
    seed: number,
  ) {
    const random = seededRandom(seed);
    const spins = descend(
      graph,
      new Int8Array(graph.sites).map(() => 2 * randomBelow(random, 2) - 1),
    );
    [this.bestSpins, this.best] = [spins, this.explanationOf(spins)];
    const gaps = graph.fields.map((_, site) => flipCost(graph, spins, site));
    this.temperatures = temperaturesOf(gaps, LEVELS);
    this.cost = FIXED_CHAINS * sweepCostOf(graph);
  }

  restart(): void {
    this.chains.backend.run(this.chains.start());
  }

  sweep(count: number, temperature: number): Promise<void> {
    return this.chains.backend.run(this.chains.sweeps(count, { temperature }));
  }

  async keepBest(): Promise<void> {
    const { graph, chains, bestSpins } = this;
    for (const spins of await Promise.all((await this.bestChains()).map((chain) => chains.readSpins(chain)))) {
      descend(graph, spins);
      crossOver(graph, bestSpins, spins, -1);
      crossOver(graph, bestSpins, spins, 1);
    }
    this.best = this.explanationOf(descend(graph, bestSpins));
  }

  private async bestChains(): Promise<number[]> {
    const { chains, graph } = this;
    const all = Array.from({ length: chains.chains }, (_, chain) => chain);
    if (chains instanceof MetropolisChains) return all;
    const { energies } = await chains.readMeasures();
    const count = Math.min(MAX_CANDIDATES, Math.ceil(CANDIDATE_WORK / sweepCostOf(graph)));
    return all.sort((a, b) => energies[a] - energies[b]).slice(0, count);
  }

  private explanationOf(spins: Int8Array): Explanation {
    const { system, siteOf, fixedSpins } = this.problem;
    const { placeOf } = this.graph;
    const bySite = spins.map((_, site) => spins[placeOf[site]]);
    const values = fixedSpins.map((fixed, v) => ((fixed || bySite[siteOf[v]]) > 0 ? 0 : 1));
    return { values, logProbability: -energyOfSpins(system, bySite) };
  }
}
