/**
 * The E-step of pieces that no exact method solves, by likelihood weighting. The unknowns of many pieces become one
 * network with their observed parents as constants, and the kernels draw from it. The weights are worked out here,
 * under each step's parameters, so that one set of draws serves several steps.
 */

import type { BackendOptions } from '../../backends/backend.ts';
import { assembleNetwork } from '../../model/assemble.ts';
import type { Network, Node, Variable } from '../../model/types.ts';
import { type SampleBatch, sample } from '../../query/sample.ts';
import { normaliseLogs } from '../estimators/tally.ts';
import type { Member } from '../units.ts';
import { filled, type Step } from './expectation.ts';
import type { Piece, Term } from './missing-components.ts';

/** The draws of one piece. */
export interface Draws {
  readonly piece: Piece;
  /** Draw after draw, a value for each unknown. */
  readonly unknowns: Float64Array;
  /** For each draw, the log density with which it was drawn. */
  readonly logProposal: Float64Array;
}

export interface DrawOptions extends BackendOptions {
  /** For each piece. */
  readonly samples: number;
  readonly seed: number;
  readonly signal?: AbortSignal;
}

/** Where samples were drawn. */
export type Device = Pick<SampleBatch, 'backend' | 'adapter'>;

export const HOST: Device = { backend: 'cpu', adapter: null };

/** About how many variables the kernels get at once. */
const NETWORK_SIZE = 1000;
/** A piece that stands for many rows is drawn for as many, up to this number. */
const MAX_COPIES = 64;

function constantNode({ states }: Member, value: number): Node {
  const family = { parents: [], inputs: [] };
  if (states.length > 0)
    return { type: 'table', ...family, probabilities: Float64Array.from(states, (_, s) => Number(s === value)) };
  return { type: 'gaussian', ...family, rows: [[{ weight: 1, intercept: value, coefficients: [], deviation: 0 }]] };
}

function drawsItsChild({ values }: Term): boolean {
  return Number.isNaN(values[values.length - 1]);
}

/** The network of these pieces, and where each one's unknowns start in it. */
function joinPieces({ units, nodes: current }: Step, pieces: readonly Piece[]): [Network, number[]] {
  const variables: Variable[] = [];
  const nodes: Node[] = [];
  const place = (index: number, { states }: Member, node: Node): number => {
    [variables[index], nodes[index]] = [{ name: `v${index}`, states }, node];
    return index;
  };
  const starts = pieces.map(({ shape, terms }) => {
    const start = nodes.length;
    let next = start + shape.sizes.length;
    for (const [t, term] of terms.entries()) {
      if (!drawsItsChild(term)) continue;
      const { family } = units[term.unit];
      const indexes = family.map((member, j) =>
        term.holes.includes(j)
          ? start + shape.scopes[t][term.holes.indexOf(j)]
          : place(next++, member, constantNode(member, term.values[j])),
      );
      const node = current[term.unit];
      const [parents, inputs] = [indexes.slice(0, node.parents.length), indexes.slice(node.parents.length, -1)];
      place(indexes[indexes.length - 1], family[family.length - 1], { ...node, parents, inputs });
    }
    return start;
  });
  return [assembleNetwork('missing cells', variables, nodes), starts];
}

/** For each draw, the sum of the log densities of the chosen terms. */
function logDensities(
  { estimators, nodes }: Step,
  { shape, terms }: Piece,
  unknowns: Float64Array,
  chosen: (term: Term) => boolean,
): Float64Array {
  const logs = new Float64Array(unknowns.length / shape.sizes.length);
  for (const [t, term] of terms.entries()) {
    for (let i = 0; chosen(term) && i < logs.length; i++) {
      logs[i] += estimators[term.unit].logDensity(
        nodes[term.unit],
        filled(term, shape.scopes[t], unknowns, i * shape.sizes.length),
      );
    }
  }
  return logs;
}

export async function drawPieces(
  step: Step,
  pieces: readonly Piece[],
  options: DrawOptions,
): Promise<[Draws[], Device]> {
  let device = HOST;
  const { samples } = options;
  const copiesOf = (piece: Piece): number => Math.min(MAX_COPIES, Math.ceil(piece.weight));
  const stores = pieces.map((piece) => new Float64Array(copiesOf(piece) * samples * piece.shape.sizes.length));
  const jobs = pieces.flatMap((piece, p) =>
    Array.from({ length: copiesOf(piece) }, (_, copy) => ({ piece, store: stores[p], copy })),
  );
  for (let from = 0, to = 0; from < jobs.length; from = to) {
    for (let size = 0; to < jobs.length && size < NETWORK_SIZE; to++) {
      size += jobs[to].piece.terms.reduce((sum, term) => sum + (drawsItsChild(term) ? term.values.length : 0), 0);
    }
    const group = jobs.slice(from, to);
    const [network, starts] = joinPieces(
      step,
      group.map((job) => job.piece),
    );
    const targets = group.flatMap(({ piece }, j) =>
      piece.shape.sizes.map((_, u) => network.variables[starts[j] + u].name),
    );
    const { backend, threads, signal } = options;
    for await (const batch of sample(network, {
      samples,
      targets,
      seed: options.seed + from,
      backend,
      threads,
      signal,
    })) {
      const columnOf = new Map(batch.variables.map(({ name }, i) => [name, batch.columns[i]]));
      const first = batch.drawn - batch.logWeights.length;
      for (const [j, { piece, store, copy }] of group.entries()) {
        const count = piece.shape.sizes.length;
        for (let u = 0; u < count; u++) {
          const column = columnOf.get(network.variables[starts[j] + u].name) as Float64Array;
          for (let i = 0; i < column.length; i++) store[(copy * samples + first + i) * count + u] = column[i];
        }
      }
      device = { backend: batch.backend, adapter: batch.adapter };
    }
  }
  const draws = pieces.map((piece, p) => ({
    piece,
    unknowns: stores[p],
    logProposal: logDensities(step, piece, stores[p], drawsItsChild),
  }));
  return [draws, device];
}

/** Adds the weighted draws to the tallies. Returns the log probability of what is observed, and the effective draws. */
export function expectFromDraws(step: Step, { piece, unknowns, logProposal }: Draws): [number, number] {
  const { shape, terms, weight } = piece;
  const shares = logDensities(step, piece, unknowns, () => true).map((log, i) =>
    logProposal[i] > -Infinity ? log - logProposal[i] : -Infinity,
  );
  const log = normaliseLogs(shares) - Math.log(shares.length);
  for (const [t, term] of terms.entries()) {
    for (let i = 0; i < shares.length; i++) {
      if (shares[i] > 0)
        step.estimators[term.unit].add(
          step.tallies[term.unit],
          filled(term, shape.scopes[t], unknowns, i * shape.sizes.length),
          shares[i] * weight,
        );
    }
  }
  return [log, 1 / shares.reduce((sum, share) => sum + share * share, 0)];
}
