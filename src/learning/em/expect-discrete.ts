/** The exact E-step of pieces whose unknowns are all discrete: small ones by enumeration, others on a junction tree. */

import { type JunctionTree, junctionTree } from '../../exact/junction-tree.ts';
import { propagate } from '../../exact/propagate.ts';
import { tableSize } from '../../factors/loops.ts';
import { multipliesSafely, type Potential, potentialOfLogs } from '../../factors/potentials.ts';
import { ImpossibleEvidenceError } from '../../model/errors.ts';
import { configurationStates } from '../../model/rows.ts';
import { type Expect, filled, type Step } from './expectation.ts';
import type { Piece, Shape, Term } from './missing-components.ts';

/** Planning a tree does not pay for fewer configurations than this. */
const MAX_ENUMERATED = 512;
/** The most entries in the table of a term. */
const MAX_ENTRIES = 2 ** 16;
/** The most multiply-adds of a tree, for each term. */
const MAX_COST = 1e7;

/** A term as a table over its holes, for one step. */
interface Table {
  readonly potential: Potential;
  /** The expected cases in each entry, over all pieces. */
  readonly expected: Float64Array;
  /** The same for the piece at hand, not yet normalised. */
  readonly mass: Float64Array;
}

const trees = new WeakMap<Shape, JunctionTree>();

function treeOf(shape: Shape): JunctionTree {
  const tree =
    trees.get(shape) ?? junctionTree({ ...shape, variables: [...shape.sizes.keys()] }, MAX_COST * shape.scopes.length);
  trees.set(shape, tree);
  return tree;
}

function isSmall({ sizes }: Shape): boolean {
  return sizes.reduce((product, size) => product * size, 1) <= MAX_ENUMERATED && sizes.length <= 32;
}

export function solvesDiscretely({ shape }: Piece): boolean {
  if (shape.sizes.includes(0)) return false;
  if (isSmall(shape)) return true;
  return (
    shape.scopes.every((scope) => tableSize(scope, shape.sizes) <= MAX_ENTRIES) &&
    treeOf(shape).cost <= MAX_COST * shape.scopes.length
  );
}

/** Sums the product of the tables over all configurations, and leaves each entry's part of that sum in its `mass`. */
function enumerate({ sizes, scopes }: Shape, tables: readonly Table[]): number {
  // A table is looked up as soon as the last of its unknowns has a state.
  const ready = sizes.map((): number[] => []);
  for (let t = 0; t < scopes.length; t++) ready[Math.max(...scopes[t])].push(t);
  const states = sizes.map(() => 0);
  const entries = scopes.map(() => 0);
  const visit = (unknown: number, above: number): number => {
    const here = ready[unknown];
    let sum = 0;
    for (let state = 0; state < sizes[unknown]; state++) {
      states[unknown] = state;
      let product = 1;
      for (let i = 0; i < here.length; i++) {
        const scope = scopes[here[i]];
        let entry = 0;
        for (let h = 0; h < scope.length; h++) entry = entry * sizes[scope[h]] + states[scope[h]];
        entries[here[i]] = entry;
        product *= tables[here[i]].potential.values[entry];
      }
      if (product > 0 && unknown + 1 < sizes.length) product *= visit(unknown + 1, above * product);
      for (let i = 0; i < here.length; i++) tables[here[i]].mass[entries[here[i]]] += above * product;
      sum += product;
    }
    return sum;
  };
  return visit(0, 1);
}

function byEnumeration({ shape, weight }: Piece, tables: readonly Table[]): number {
  const total = enumerate(shape, tables);
  if (total === 0) return -Infinity;
  let log = Math.log(total);
  for (const { potential, expected, mass } of tables) {
    log += potential.logScale;
    for (let entry = 0; entry < mass.length; entry++) {
      expected[entry] += (mass[entry] / total) * weight;
      mass[entry] = 0;
    }
  }
  return log;
}

function byTree({ shape, weight }: Piece, tables: readonly Table[]): number {
  try {
    const { logTotal, posteriors } = propagate(
      treeOf(shape),
      tables.map((table) => table.potential),
      [...tables.keys()],
    );
    for (const [t, { expected }] of tables.entries()) {
      for (let entry = 0; entry < expected.length; entry++) expected[entry] += posteriors[t][entry] * weight;
    }
    return logTotal;
  } catch (error) {
    if (error instanceof ImpossibleEvidenceError) return -Infinity;
    throw error;
  }
}

/** Pieces share their terms' tables, so the expected cases reach the tallies only with `finish`. */
export function discreteExpectation({ units, estimators, nodes, tallies }: Step): { expect: Expect; finish(): void } {
  const known = new Map<Term, Table>();
  /** Each way to fill a term's holes. */
  const completions = (term: Term): number[][] => {
    const members = term.holes.map((j) => units[term.unit].family[j]);
    const scope = [...members.keys()];
    const length = members.reduce((product, { states }) => product * states.length, 1);
    return Array.from({ length }, (_, entry) => filled(term, scope, configurationStates(members, entry)));
  };
  const tableOf = (term: Term): Table => {
    let table = known.get(term);
    if (table === undefined) {
      const logs = completions(term).map((values) => estimators[term.unit].logDensity(nodes[term.unit], values));
      table = {
        potential: potentialOfLogs(Float64Array.from(logs)),
        expected: new Float64Array(logs.length),
        mass: new Float64Array(logs.length),
      };
      known.set(term, table);
    }
    return table;
  };
  const expect: Expect = (piece) => {
    const tables = piece.terms.map(tableOf);
    return isSmall(piece.shape) && multipliesSafely(tables as never)
      ? byEnumeration(piece, tables)
      : byTree(piece, tables);
  };
  const finish = (): void => {
    for (const [term, { expected }] of known) {
      for (const [entry, values] of completions(term).entries()) {
        if (expected[entry] > 0) estimators[term.unit].add(tallies[term.unit], values, expected[entry]);
      }
    }
  };
  return { expect, finish };
}
