/** Spins on any graph as the model of a scan, swept by the pairwise kernel. The cubic lattice is such a graph. */
import type { Backend, Dispatch } from '../../backends/backend.ts';
import { InputError } from '../../model/errors.ts';
import type { SpinSystem } from '../../model/spin-system.ts';
import { SpinChains, wordProgram } from '../../pairwise/chains.ts';
import { type SpinGraph, spinGraphOf } from '../../pairwise/graph.ts';
import { ampleWordsOf, maxWordsOf, sweepCostOf, WORD_CHAINS, wordLayoutOf } from '../../pairwise/layout.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { CRITICAL_TEMPERATURES } from '../ising/ising-theory.ts';
import { replicasToFill, type ScanChains, type ScanSetup, type ScanSystem } from './system.ts';

/** A measurement costs about as much as a sweep. */
const INTERVAL = 4;
const SWAP_LANES = 32;
const SWAP_PART_SITES = 1024;

/** The words of each temperature. By default they also take up what would pad the last block. */
function rungWordsOf(backend: Backend, graph: SpinGraph, { temperatures, replicas }: ScanSetup): number {
  if (replicas !== undefined) return Math.ceil(replicas / WORD_CHAINS);
  const rungs = temperatures.length;
  const chainInvocations = backend.width / 2 / (WORD_CHAINS * ampleWordsOf(backend, graph));
  const wanted = replicasToFill(backend, WORD_CHAINS, rungs, chainInvocations) / WORD_CHAINS;
  return Math.min(Math.max(wanted, 4), Math.floor(wordLayoutOf(backend, graph, rungs * wanted).words / rungs));
}

async function openGraphChains(backend: Backend, graph: SpinGraph, setup: ScanSetup): Promise<ScanChains> {
  const { temperatures, start } = setup;
  const rungs = temperatures.length;
  const rungWords = rungWordsOf(backend, graph, setup);
  const layout = wordLayoutOf(backend, graph, rungs * rungWords);
  if (layout.words > maxWordsOf(backend, graph)) {
    const fitting = WORD_CHAINS * maxWordsOf(backend, graph);
    throw new InputError(
      `this device has room for ${fitting} of the ${WORD_CHAINS * layout.words} chains of ${graph.sites} spins; use fewer temperatures or replicas`,
    );
  }
  const random = { ...seedParams(setup.seed), stream: STREAMS.gibbsChains };
  const [chains, swap] = await Promise.all([
    SpinChains.open(backend, graph, { words: layout.words, random }),
    backend.compile(wordProgram({ ...layout, lanes: SWAP_LANES }, ['lattice/scan/graph-swap.wgsl'])),
  ]);
  chains.setTemperatures((word) => temperatures[Math.min(rungs - 1, Math.floor(word / rungWords))]);
  const ordered = new Int8Array(graph.sites).fill(start === 'up' ? 1 : -1);
  await backend.run(start === 'random' ? chains.start() : chains.start(1, [ordered]));
  const swapping = backend.buffer(chains.chains);
  const swaps = [0, 1].map((firstRung): Dispatch[] => {
    const pairs = (rungs - firstRung) >> 1;
    const groups = rungWords * pairs * Math.ceil(graph.sites / SWAP_PART_SITES);
    const params = { partSites: SWAP_PART_SITES, rungWords, pairs, firstRung };
    return pairs === 0 ? [] : [chains.dispatch(swap, params, groups, { swapping })];
  });
  return {
    replicas: WORD_CHAINS * rungWords,
    exchangeInputs: {
      buffers: { measures: chains.buffers.measures, swapping },
      params: { records: chains.chains, sites: 0, field: 0 },
    },
    measuresEverySweep: false,
    sweeps: (_, count, isMeasured) => [...chains.sweeps(count), ...(isMeasured ? chains.measure() : [])],
    afterExchange: (firstRung) => swaps[firstRung],
  };
}

/** @param field is added to that of every site */
export function graphSystem(spins: SpinSystem, field: number): ScanSystem {
  const fields = spins.fields.map((own) => own + field);
  const graph = spinGraphOf({ ...spins, fields });
  const colours = graph.classes.length - 1;
  return {
    sites: graph.sites,
    energyUnit: graph.unit,
    energyOffset: graph.offset,
    energyStep: 2 * graph.unit,
    hasField: fields.some((own) => own !== 0),
    exchangeShader: 'lattice/scan/graph-exchange.wgsl',
    work({ temperatures, replicas = WORD_CHAINS }) {
      const words = temperatures.length * Math.ceil(replicas / WORD_CHAINS);
      const shape = { invocations: (words * graph.sites) / colours, dispatches: 5 / INTERVAL, kernels: 3 };
      return { chains: WORD_CHAINS * words, chainCost: sweepCostOf(graph), interval: INTERVAL, shape };
    },
    open: (backend, setup) => openGraphChains(backend, graph, setup),
  };
}

/** The periodic simple cubic lattice. Each site is joined to the next along each axis. */
export function cubicSystem(size: number, field: number): ScanSystem {
  const sites = size ** 3;
  const from = new Uint32Array(3 * sites).map((_, edge) => edge / 3);
  const strides = [1, size, size ** 2];
  const to = from.map((site, edge) => {
    const stride = strides[edge % 3];
    return site + stride - (Math.floor(site / stride) % size === size - 1 ? size * stride : 0);
  });
  const spins = {
    from,
    to,
    couplings: new Float64Array(3 * sites).fill(1),
    fields: new Float64Array(sites),
    offset: 0,
  };
  return { ...graphSystem(spins, field), ferromagnet: { field, criticalTemperature: CRITICAL_TEMPERATURES.cubic } };
}
