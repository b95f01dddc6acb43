/** Chains of a binary pairwise field, 32 to a word. The words belong to the superchains in turn. */
import type { Problem } from '../../model/problem.ts';
import { SpinChains } from '../../pairwise/chains.ts';
import { greedySpins, unfrustratedSpins } from '../../pairwise/descent.ts';
import { spinGraphOf } from '../../pairwise/graph.ts';
import { ampleWordsOf, sweepCostOf, WORD_CHAINS } from '../../pairwise/layout.ts';
import type { SpinProblem } from '../../pairwise/problem.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { MIN_POPULATIONS, populationCountsFor } from '../tempering/populations.ts';
import { SpinPopulations } from '../tempering/spin-populations.ts';
import type { ChainKernel, ChainRequest, ChainSet } from './chain-kernel.ts';
import { MIN_SUPERCHAINS, MIN_SWEEPS, SUPERCHAINS } from './chain-states.ts';
import { SpinSweeper } from './spin-sweeper.ts';

/** The host keeps a sum for every site of every superchain, so a large field gets fewer superchains to stay near this. */
const MAX_SUMS = 2 ** 19;

export function spinChainKernel({ targets }: Problem, { system, siteOf }: SpinProblem): ChainKernel {
  const graph = spinGraphOf(system);
  const highest = unfrustratedSpins(graph);
  const cost = sweepCostOf(graph);
  const slotOf = new Map<number, number>();
  for (const [v, site] of siteOf.entries()) if (site >= 0) slotOf.set(v, graph.placeOf[site]);
  const isTarget = new Uint8Array(siteOf.length);
  for (const v of targets) isTarget[v] = 1;

  async function open(request: ChainRequest, superchains: number, words: number): Promise<[ChainSet, SpinChains]> {
    const random = { ...seedParams(request.context.seed), stream: STREAMS.gibbsChains + request.run };
    const spins = await SpinChains.open(request.backend, graph, { words, random, tallies: true });
    return [{ chains: spins.chains, superchains, sweeper: await SpinSweeper.open(spins, superchains) }, spins];
  }

  return {
    slotOf,
    slots: graph.sites,
    recorded: [],
    watched: targets.concat([...slotOf.keys()].filter((v) => !isTarget[v])),
    independent: false,
    startsAtExtremes: highest !== undefined,
    cost,
    async openChains(request) {
      const { backend, samples } = request;
      const superchains = Math.max(
        MIN_SUPERCHAINS,
        Math.min(SUPERCHAINS, 2 ** Math.floor(Math.log2(MAX_SUMS / graph.sites))),
      );
      const wanted = Math.min(ampleWordsOf(backend, graph), samples / WORD_CHAINS / MIN_SWEEPS);
      const [set, spins] = await open(
        request,
        superchains,
        superchains * Math.max(1, Math.floor(wanted / superchains)),
      );
      // Random starts may all fall into one mode, so some are ordered states. Where two are the extremes, they are all.
      const ordered = highest ? [highest] : [new Int8Array(graph.sites).fill(1), greedySpins(graph)];
      const given = ordered.flatMap((state) => [state, state.map((spin) => -spin)]);
      await backend.run(spins.start(highest ? given.length : superchains, given));
      return set;
    },
    async openPopulations(request) {
      const { backend, samples } = request;
      const counts = populationCountsFor(
        backend,
        { groupSamples: WORD_CHAINS, groupWords: graph.sites },
        cost,
        samples,
      );
      // No block has more words than this, so the words make whole blocks.
      const populations = counts.superchains - (counts.superchains % MIN_POPULATIONS);
      const [set, spins] = await open(request, populations, (populations * counts.chainGroups) / counts.superchains);
      return { ...set, tempered: await SpinPopulations.open(spins, populations) };
    },
  };
}
