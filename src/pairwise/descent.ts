/** Makes and improves single states of a spin system on the host, in float64. A state is the spin at each place of the graph. */
import type { SpinGraph } from './graph.ts';

/** A gain below this share of the terms that it is the sum of may be only rounding. */
const ROUNDING = 1e-13;

/** What flipping a site would add to the energy, or 0 if that is lost in rounding. */
export function flipCost({ starts, neighbours, couplings, fields }: SpinGraph, spins: Int8Array, site: number): number {
  let field = fields[site];
  let size = Math.abs(field);
  for (let e = starts[site]; e < starts[site + 1]; e++) {
    field += couplings[e] * spins[neighbours[e]];
    size += Math.abs(couplings[e]);
  }
  return Math.abs(field) > ROUNDING * size ? 2 * spins[site] * field : 0;
}

/** Flips single spins until none lowers the energy. */
export function descend(graph: SpinGraph, spins: Int8Array): Int8Array {
  const { sites, starts, neighbours } = graph;
  const isSettled = new Uint8Array(sites);
  for (let site = 0; site >= 0; site = isSettled.indexOf(0)) {
    for (; site < sites; site++) {
      if (isSettled[site]) continue;
      isSettled[site] = 1;
      if (flipCost(graph, spins, site) >= 0) continue;
      spins[site] = -spins[site];
      for (let e = starts[site]; e < starts[site + 1]; e++) isSettled[neighbours[e]] = 0;
    }
  }
  return spins;
}

/**
 * Partition crossover (Tinós, Whitley and Chicano 2015). The sites at which two states differ fall into connected
 * clusters, and each cluster of `spins` is flipped if that lowers the energy. So `spins` ends no higher than either state.
 * @param sign with −1, it is the mirror image of `other` that is used, which is as good a state where there are no fields
 */
export function crossOver(graph: SpinGraph, spins: Int8Array, other: Int8Array, sign: 1 | -1): void {
  const { sites, starts, neighbours, couplings, fields } = graph;
  const [SAME, DIFFERENT, REACHED] = [0, 1, 2];
  const status = new Uint8Array(sites);
  for (let site = 0; site < sites; site++) status[site] = spins[site] === sign * other[site] ? SAME : DIFFERENT;
  const cluster = new Uint32Array(sites);
  for (let seed = 0; seed < sites; seed++) {
    if (status[seed] !== DIFFERENT) continue;
    status[seed] = REACHED;
    cluster[0] = seed;
    let [size, cost] = [1, 0];
    for (let i = 0; i < size; i++) {
      const site = cluster[i];
      cost += spins[site] * fields[site];
      for (let e = starts[site]; e < starts[site + 1]; e++) {
        const neighbour = neighbours[e];
        if (status[neighbour] === SAME) cost += couplings[e] * spins[site] * spins[neighbour];
        if (status[neighbour] !== DIFFERENT) continue;
        status[neighbour] = REACHED;
        cluster[size++] = neighbour;
      }
    }
    // Flips that cost nothing are made too, since they open the way to later gains.
    if (cost <= 0) for (let i = 0; i < size; i++) spins[cluster[i]] = -spins[cluster[i]];
  }
}

/** Spreads out along the edges, and gives each site the spin that suits its field and the neighbours that have one. */
export function greedySpins({ sites, starts, neighbours, couplings, fields }: SpinGraph): Int8Array {
  const spins = new Int8Array(sites);
  const isQueued = new Uint8Array(sites);
  const queue = new Uint32Array(sites);
  for (let next = 0, queued = 0, root = 0; next < sites; next++) {
    if (next === queued) {
      root = isQueued.indexOf(0, root);
      isQueued[root] = 1;
      queue[queued++] = root;
    }
    const site = queue[next];
    let field = fields[site];
    for (let e = starts[site]; e < starts[site + 1]; e++) {
      field += couplings[e] * spins[neighbours[e]];
      if (!isQueued[neighbours[e]]) queue[queued++] = neighbours[e];
      isQueued[neighbours[e]] = 1;
    }
    spins[site] = field < 0 ? -1 : 1;
  }
  return spins;
}

/**
 * A state that satisfies every coupling, as all spins up does in a ferromagnet; nothing if none is found. Gibbs sweeps of
 * such a system are monotone: chains from this state and from its mirror image enclose every marginal between them.
 */
export function unfrustratedSpins(graph: SpinGraph): Int8Array | undefined {
  const { sites, starts, neighbours, couplings } = graph;
  const spins = greedySpins({ ...graph, fields: new Float64Array(sites) });
  for (let site = 0; site < sites; site++) {
    for (let e = starts[site]; e < starts[site + 1]; e++) {
      if (couplings[e] * spins[site] * spins[neighbours[e]] < 0) return undefined;
    }
  }
  return spins;
}
