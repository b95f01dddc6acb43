/**
 * A spin system laid out for sweeps, in time that is linear in its edges. The sites are coloured so that no edge joins
 * two of one colour, and are then placed in order of colour, and within a colour in order of degree.
 */
import type { SpinSystem } from '../model/spin-system.ts';

/** For each site, its neighbours and its couplings to them, from `starts[site]` to before `starts[site + 1]`. */
interface Adjacency {
  readonly starts: Uint32Array;
  readonly neighbours: Uint32Array;
  readonly couplings: Float64Array;
}

/** Its sites are numbered by their places. */
export interface SpinGraph extends Adjacency {
  readonly sites: number;
  readonly fields: Float64Array;
  readonly offset: number;
  /** The first place of each colour class, and then the number of sites. */
  readonly classes: Uint32Array;
  /** The place of each of the system's sites. */
  readonly placeOf: Uint32Array;
  /** A power of two that no site's field and couplings add up to more than, whatever their signs. */
  readonly unit: number;
}

/** Where the items of each key start if they are sorted by key, and then their number. */
function startsByKey(keyCount: number, ...lists: Uint32Array[]): Uint32Array {
  const starts = new Uint32Array(keyCount + 1);
  for (const keys of lists) for (let i = 0; i < keys.length; i++) starts[keys[i] + 1]++;
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  return starts;
}

function adjacencyOf(sites: number, from: Uint32Array, to: Uint32Array, weights: Float64Array): Adjacency {
  const starts = startsByKey(sites, from, to);
  const next = starts.slice();
  const neighbours = new Uint32Array(2 * from.length);
  const couplings = new Float64Array(2 * from.length);
  for (let e = 0; e < from.length; e++) {
    const forward = next[from[e]]++;
    const backward = next[to[e]]++;
    neighbours[forward] = to[e];
    neighbours[backward] = from[e];
    couplings[forward] = couplings[backward] = weights[e];
  }
  return { starts, neighbours, couplings };
}

/** Each site in turn takes the first colour that no earlier neighbour has. */
function greedyColours({ starts, neighbours }: Adjacency): Uint32Array {
  const colours = new Uint32Array(starts.length - 1);
  const takenFor = new Int32Array(starts.length).fill(-1);
  for (let site = 0; site < colours.length; site++) {
    for (let e = starts[site]; e < starts[site + 1]; e++) {
      if (neighbours[e] < site) takenFor[colours[neighbours[e]]] = site;
    }
    while (takenFor[colours[site]] === site) colours[site]++;
  }
  return colours;
}

/** A stable counting sort of sites. */
function sortedByKey(sites: Uint32Array, keys: Uint32Array): { sorted: Uint32Array; starts: Uint32Array } {
  const starts = startsByKey(1 + keys.reduce((a, b) => Math.max(a, b), 0), keys);
  const next = starts.slice();
  const sorted = new Uint32Array(sites.length);
  for (let i = 0; i < sites.length; i++) sorted[next[keys[sites[i]]]++] = sites[i];
  return { sorted, starts };
}

function unitOf({ starts, couplings }: Adjacency, fields: Float64Array): number {
  let largest = 0;
  for (let site = 0; site < fields.length; site++) {
    let sum = Math.abs(fields[site]);
    for (let e = starts[site]; e < starts[site + 1]; e++) sum += Math.abs(couplings[e]);
    largest = Math.max(largest, sum);
  }
  return largest > 0 ? 2 ** Math.ceil(Math.log2(largest)) : 1;
}

export function spinGraphOf(system: SpinSystem): SpinGraph {
  const { from, to, couplings, offset } = system;
  const sites = system.fields.length;
  const given = adjacencyOf(sites, from, to, couplings);
  const inOrder = new Uint32Array(sites).map((_, site) => site);
  const degrees = inOrder.map((site) => given.starts[site + 1] - given.starts[site]);
  const { sorted, starts: classes } = sortedByKey(sortedByKey(inOrder, degrees).sorted, greedyColours(given));
  const placeOf = new Uint32Array(sites);
  for (let place = 0; place < sites; place++) placeOf[sorted[place]] = place;
  const placed = (ends: Uint32Array): Uint32Array => ends.map((site) => placeOf[site]);
  const adjacency = adjacencyOf(sites, placed(from), placed(to), couplings);
  const fields = system.fields.map((_, place) => system.fields[sorted[place]]);
  return { ...adjacency, sites, fields, offset, classes, placeOf, unit: unitOf(adjacency, fields) };
}

/**
 * The graph in one buffer, as `graph.wgsl` reads it.
 * @param Numbers the type in which the fields and couplings are stored, after they are multiplied by `scale`
 */
export function graphWords(
  { sites, starts, neighbours, couplings, fields }: SpinGraph,
  Numbers: Float32ArrayConstructor | Int32ArrayConstructor,
  scale: number,
): Uint32Array {
  const firstEdge = 2 * (sites + 1);
  const words = new Uint32Array(firstEdge + 2 * neighbours.length);
  const numbers = new Numbers(words.buffer);
  for (let site = 0; site <= sites; site++) words[2 * site] = firstEdge + 2 * starts[site];
  for (let site = 0; site < sites; site++) numbers[2 * site + 1] = scale * fields[site];
  for (let e = 0; e < neighbours.length; e++) {
    words[firstEdge + 2 * e] = neighbours[e];
    numbers[firstEdge + 2 * e + 1] = scale * couplings[e];
  }
  return words;
}
