/** How the words of chains of a spin system are shared out among a device's workgroups. See `words.wgsl`. */
import type { Backend } from '../backends/backend.ts';
import type { SpinGraph } from './graph.ts';

export const WORD_CHAINS = 32;
/** One vector. The generator and most of the local fields then stay in registers. */
const CPU_WIDTH = 4;
const MIN_GPU_LANES = 32;
const MAX_GPU_LANES = 256;
/** A colour class repays a dispatch of its own if it has so many sites. */
const MIN_SPLIT_CLASS = { cpu: 1024, gpu: 4096 };
/** In a dispatch of one class, an invocation takes at least so many sites, which repay the seeding of its generator. */
const MIN_INVOCATION_SITES = { cpu: 512, gpu: 4 };
/** On the CPU so many blocks occupy the threads, however many there are, since the result must not depend on them. */
const AMPLE_CPU_BLOCKS = 16;
const MAX_SPIN_WORDS = { cpu: 2 ** 24, gpu: 2 ** 26 };

export interface WordLayout {
  /** The words of a block, and the size of the workgroup that sweeps it. */
  readonly width: number;
  readonly lanes: number;
  readonly words: number;
  /** How many workgroups share each colour class of a block. None, if a workgroup makes whole sweeps. */
  readonly partsByClass?: readonly number[];
}

function blockShape({ kind }: Backend, { sites, classes }: SpinGraph): Pick<WordLayout, 'width' | 'lanes'> {
  if (kind === 'cpu') return { width: CPU_WIDTH, lanes: CPU_WIDTH };
  const rows = Math.min(MAX_GPU_LANES, 2 ** Math.floor(Math.log2(Math.max(1, sites / (classes.length - 1)))));
  const lanes = Math.max(MIN_GPU_LANES, rows);
  return { width: lanes / rows, lanes };
}

/** The most words that there is memory for. */
export function maxWordsOf(backend: Backend, { sites }: SpinGraph): number {
  return Math.floor(Math.min(MAX_SPIN_WORDS[backend.kind], backend.bufferWords) / sites);
}

/** About how many words keep a GPU busy, if there is memory for them. On the CPU it is one block. */
export function ampleWordsOf(backend: Backend, graph: SpinGraph): number {
  const { width, lanes } = blockShape(backend, graph);
  const blocks = backend.kind === 'cpu' ? 1 : Math.ceil(backend.width / 2 / lanes);
  return Math.max(1, Math.min(blocks * width, maxWordsOf(backend, graph)));
}

/** @param minWords is rounded up to whole blocks */
export function wordLayoutOf(backend: Backend, graph: SpinGraph, minWords: number): WordLayout {
  const { width, lanes } = blockShape(backend, graph);
  const { sites, classes } = graph;
  const blocks = Math.ceil(minWords / width);
  const layout = { width, lanes, words: blocks * width };
  const isAmple = backend.kind === 'cpu' ? blocks >= AMPLE_CPU_BLOCKS : blocks * lanes >= backend.width / 4;
  if (isAmple || sites / (classes.length - 1) < MIN_SPLIT_CLASS[backend.kind]) return layout;
  const partSites = (lanes / width) * MIN_INVOCATION_SITES[backend.kind];
  const partsByClass = Array.from(classes.subarray(1), (end, i) => Math.ceil((end - classes[i]) / partSites));
  return { ...layout, partsByClass };
}

/** About how many nanoseconds one sweep of one chain takes a CPU core. */
export function sweepCostOf({ sites, neighbours }: SpinGraph): number {
  return 1 + sites + 0.12 * neighbours.length;
}
