/**
 * Builds a binary pairwise field from a weighted edge list: a max-cut problem, an Ising model or a QUBO. The field keeps
 * the flat arrays, which the pairwise kernels take as they are, and makes its factors only if they are asked for.
 */
import { checkChoice, checkInteger } from '../checks.ts';
import { InputError, suggestion } from '../errors.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import { factorOfLogs } from '../log-factors.ts';
import { type SpinSystem, sumOfSizes } from '../spin-system.ts';
import type { Factor, Field, Model } from '../types.ts';

export const EDGE_LIST_FORMATS = ['maxcut', 'ising', 'qubo'] as const;
export type EdgeListFormat = (typeof EDGE_LIST_FORMATS)[number];

/** The probability of an assignment is proportional to exp(−energy). */
export interface EdgeListSpec {
  /**
   * What the energy is. For `maxcut` it is minus the weight of the edges between the sides `0` and `1`. For `ising` it is
   * −Σ w·s·s′, where `up` is 1 and `down` is −1. For `qubo` it is Σ w·x·x′, where x is `0` or `1`. An edge from a vertex
   * to itself is a field, −w·s, or a linear term, w·x.
   */
  readonly format: EdgeListFormat;
  readonly vertices: number;
  /** The two ends of each edge. */
  readonly from: ArrayLike<number>;
  readonly to: ArrayLike<number>;
  /** The default is 1 for every edge. */
  readonly weights?: ArrayLike<number>;
  /** The number of the first vertex; 0 by default. A variable is named by its vertex's number. */
  readonly firstVertex?: number;
  readonly name?: string;
}

const SPEC_KEYS = ['format', 'vertices', 'from', 'to', 'weights', 'firstVertex', 'name'];
/** The table of an edge has four entries. */
export const MAX_EDGES = LIMITS.tableEntries / 4;
/** Sums of larger weights could overflow. */
export const MAX_EDGE_WEIGHT = 1e100;

interface EdgeListOrigin {
  readonly format: EdgeListFormat;
  readonly system: SpinSystem;
}

const origins = new WeakMap<Model, EdgeListOrigin>();

/** Nothing, unless `edgeList` built this very model. */
export function edgeListOriginOf(model: Model): EdgeListOrigin | undefined {
  return origins.get(model);
}

function checkSpec(spec: EdgeListSpec): void {
  if (typeof spec !== 'object' || spec === null) throw new InputError('edgeList takes an object');
  const unknown = Object.keys(spec).find((key) => !SPEC_KEYS.includes(key));
  if (unknown) throw new InputError(`an edge list has no ${JSON.stringify(unknown)}${suggestion(unknown, SPEC_KEYS)}`);
  const missing = (['format', 'vertices', 'from', 'to'] as const).find((key) => spec[key] === undefined);
  if (missing) throw new InputError(`an edge list needs ${JSON.stringify(missing)}`);
  const { format, vertices, from, to, weights = from, firstVertex = 0 } = spec;
  checkChoice('format of edge list', format, EDGE_LIST_FORMATS);
  checkInteger('vertices', vertices, 1, LIMITS.variables);
  checkInteger('firstVertex', firstVertex, 0, LIMITS.variables);
  if (!Number.isInteger(from?.length) || to?.length !== from.length || weights?.length !== from.length) {
    throw new InputError('from, to and weights must be arrays with one number for each edge');
  }
  checkLimit('edges', from.length, MAX_EDGES);
  const last = firstVertex + vertices - 1;
  const isVertex = (end: number): boolean => Number.isInteger(end) && end >= firstVertex && end <= last;
  for (let e = 0; e < from.length; e++) {
    if (!isVertex(from[e]) || !isVertex(to[e])) {
      throw new InputError(`edge ${e} joins ${from[e]} and ${to[e]}, but the vertices are ${firstVertex} to ${last}`);
    }
    if (typeof weights[e] !== 'number' || !(Math.abs(weights[e]) <= MAX_EDGE_WEIGHT)) {
      throw new InputError(`edge ${e} has the weight ${weights[e]}; it must be a number within ±${MAX_EDGE_WEIGHT}`);
    }
  }
}

/** An edge is cut by (1 − s·s′) / 2, and a QUBO's x is (1 − s) / 2. */
function systemOf(spec: EdgeListSpec): SpinSystem {
  const { format, vertices, weights, firstVertex = 0 } = spec;
  const { length } = spec.from;
  const [from, to, couplings] = [new Uint32Array(length), new Uint32Array(length), new Float64Array(length)];
  const fields = new Float64Array(vertices);
  const couplingPerWeight = { ising: 1, maxcut: -1 / 2, qubo: -1 / 4 }[format];
  let [edges, offset] = [0, 0];
  for (let e = 0; e < length; e++) {
    const i = spec.from[e] - firstVertex;
    const j = spec.to[e] - firstVertex;
    const weight = weights?.[e] ?? 1;
    if (format === 'qubo') {
      fields[i] += weight / 4;
      fields[j] += weight / 4;
      offset += i === j ? weight / 2 : weight / 4;
    } else if (format === 'ising' && i === j) fields[i] += weight;
    else if (format === 'maxcut' && i !== j) offset -= weight / 2;
    if (i === j || weight === 0) continue;
    from[edges] = i;
    to[edges] = j;
    couplings[edges++] = couplingPerWeight * weight;
  }
  return {
    from: from.subarray(0, edges),
    to: to.subarray(0, edges),
    couplings: couplings.subarray(0, edges),
    fields,
    offset,
  };
}

/** Each has a largest entry of 1. A run of equal couplings shares one table. */
function factorsOf({ from, to, couplings, fields }: SpinSystem): Factor[] {
  const factorOf = (scope: number[], signs: readonly number[], strength: number): Factor =>
    factorOfLogs(
      scope,
      Float64Array.from(signs, (sign) => sign * strength - Math.abs(strength)),
    );
  const factors: Factor[] = [];
  for (let e = 0; e < couplings.length; e++) {
    const scope = [from[e], to[e]];
    const isRepeat = couplings[e] === couplings[e - 1];
    factors.push(isRepeat ? { ...factors[e - 1], scope } : factorOf(scope, [1, -1, -1, 1], couplings[e]));
  }
  for (const [site, strength] of fields.entries())
    if (strength !== 0) factors.push(factorOf([site], [1, -1], strength));
  return factors;
}

/** A Markov random field with a binary variable for each vertex of a weighted graph. */
export function edgeList(spec: EdgeListSpec): Field {
  checkSpec(spec);
  const { format, vertices, firstVertex = 0, name = format } = spec;
  const system = systemOf(spec);
  const states = format === 'ising' ? ['up', 'down'] : ['0', '1'];
  let factors: Factor[] | undefined;
  const model: Field = {
    kind: 'field',
    name,
    variables: Array.from({ length: vertices }, (_, v) => ({ name: String(firstVertex + v), states })),
    get factors() {
      factors ??= factorsOf(system);
      return factors;
    },
    logScale: sumOfSizes(system.couplings) + sumOfSizes(system.fields) - system.offset,
  };
  origins.set(model, { format, system });
  return model;
}
