/**
 * Sum-product and max-product on a junction tree. In the collect pass, each clique sends its parent the sum of its
 * product onto their separator. In the distribute pass, a clique's posterior is its product, divided by that message,
 * times the separator's posterior. A clique's product is computed again in each pass and never stored.
 */

import {
  entryOf,
  type IndexMap,
  indexMapper,
  maxSum,
  type Operand,
  setStates,
  sumExponential,
  sumProduct,
  tableSize,
} from '../factors/loops.ts';
import {
  logOperands,
  logsOf,
  multipliesSafely,
  type Potential,
  type PotentialOperand,
  plainOperands,
  sumOut,
} from '../factors/potentials.ts';
import { memoised } from '../model/cache.ts';
import { ImpossibleEvidenceError } from '../model/errors.ts';
import type { JunctionTree } from './junction-tree.ts';

/** A table over some of a clique's variables. `index` is that of its scope in the graph, or of a message's sender. */
interface CliquePart {
  readonly index: number;
  readonly size: number;
  readonly map: IndexMap;
}

interface CliqueMaps {
  readonly separator: CliquePart;
  readonly children: readonly CliquePart[];
  readonly tables: readonly CliquePart[];
}

/** For each scope of a tree's graph, its table. A scope without one counts as a table of ones. */
type Potentials = readonly (Potential | undefined)[];

const mapsOf = memoised((tree: JunctionTree): CliqueMaps[] => {
  const { sizes, scopes } = tree.graph;
  const mapOf = indexMapper(sizes);
  const indexes = new Map(tree.cliques.map((clique, i) => [clique, i]));
  return tree.cliques.map(({ scope, separator, children, tables }, i) => {
    const partOf = (index: number, part: readonly number[]): CliquePart => ({
      index,
      size: tableSize(part, sizes),
      map: mapOf(scope, part),
    });
    return {
      separator: partOf(i, separator),
      children: children.map((child) => partOf(indexes.get(child) as number, child.separator)),
      tables: tables.map((table) => partOf(table, scopes[table])),
    };
  });
});

function inputsOf(clique: CliqueMaps, tables: Potentials, messages: Potentials): PotentialOperand[] {
  const inputs: PotentialOperand[] = [];
  for (const { index, map } of clique.tables) {
    const potential = tables[index];
    if (potential) inputs.push({ potential, map });
  }
  for (const { index, map } of clique.children) {
    const potential = messages[index];
    if (potential) inputs.push({ potential, map });
  }
  return inputs;
}

/** Adds a clique's posterior to the outputs. It overwrites `posterior`, which is that of the separator. */
function distribute(
  inputs: PotentialOperand[],
  map: IndexMap,
  message: Potential,
  posterior: Float64Array,
  outputs: Operand[],
): void {
  if (multipliesSafely(inputs)) {
    const scale = Math.exp(message.logScale);
    const sums = message.values;
    for (let i = 0; i < sums.length; i++) if (sums[i] > 0) posterior[i] /= sums[i] * scale;
    const operands = plainOperands(inputs);
    operands.push({ values: posterior, map });
    sumProduct(operands, outputs);
  } else {
    const logs = logsOf(message);
    const values = posterior.map((p, i) => (p > 0 ? Math.log(p) - logs[i] - message.logScale : -Infinity));
    sumExponential([...logOperands(inputs), { values, map }], outputs);
  }
}

/** The log of the sum of the product of the tables, and the posterior over each of the `wanted` scopes. */
export function propagate(
  tree: JunctionTree,
  tables: Potentials,
  wanted: readonly number[],
): { logTotal: number; posteriors: Float64Array[] } {
  const cliques = mapsOf(tree);
  const { sizes, scopes } = tree.graph;
  const results = new Array<Float64Array | undefined>(scopes.length);
  for (const table of wanted) results[table] = new Float64Array(tableSize(scopes[table], sizes));
  const messages = new Array<Potential | undefined>(cliques.length);
  const isNeeded = new Uint8Array(cliques.length);
  let logTotal = tables.reduce((sum, potential) => sum + (potential?.logScale ?? 0), 0);
  for (let i = cliques.length - 1; i >= 0; i--) {
    const clique = cliques[i];
    const message = sumOut(inputsOf(clique, tables, messages), clique.separator.map, clique.separator.size);
    messages[i] = message;
    logTotal += message.logScale;
    if (logTotal === -Infinity) throw new ImpossibleEvidenceError();
    // The distribute pass visits only the subtrees that hold a wanted scope.
    const isWanted = clique.tables.some(({ index }) => results[index]);
    isNeeded[i] = Number(isWanted || clique.children.some(({ index }) => isNeeded[index]));
  }
  const separators: (Float64Array | undefined)[] = cliques.map((_, i) => (i === 0 ? Float64Array.of(1) : undefined));
  cliques.forEach((clique, i) => {
    if (!isNeeded[i]) return;
    const outputs: Operand[] = [];
    for (const { index, size, map } of clique.children) {
      if (!isNeeded[index]) continue;
      const values = new Float64Array(size);
      separators[index] = values;
      outputs.push({ values, map });
    }
    for (const { index, map } of clique.tables) {
      const values = results[index];
      if (values) outputs.push({ values, map });
    }
    const inputs = inputsOf(clique, tables, messages);
    distribute(inputs, clique.separator.map, messages[i] as Potential, separators[i] as Float64Array, outputs);
    separators[i] = undefined;
    messages[i] = undefined;
  });
  return { logTotal, posteriors: wanted.map((table) => normalised(results[table] as Float64Array)) };
}

/** Removes the rounding of the passes, so that a certain state has probability 1 exactly. */
function normalised(values: Float64Array): Float64Array {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  for (let i = 0; i < values.length; i++) values[i] /= total;
  return values;
}

/** The assignment with the largest product of the tables, and the log of that product. */
export function maximise(tree: JunctionTree, tables: Potentials): { logBest: number; states: Int32Array } {
  const cliques = mapsOf(tree);
  const { sizes } = tree.graph;
  const messages = new Array<Float64Array>(cliques.length);
  const operandsOf = (clique: CliqueMaps): Operand[] => [
    ...logOperands(inputsOf(clique, tables, [])),
    ...clique.children.map(({ index, map }) => ({ values: messages[index], map })),
  ];
  for (const clique of cliques.toReversed()) {
    messages[clique.separator.index] = maxSum(operandsOf(clique), clique.separator.map, clique.separator.size);
  }
  const logBest = tables.reduce((sum, potential) => sum + (potential?.logScale ?? 0), messages[0][0]);
  if (logBest === -Infinity) throw new ImpossibleEvidenceError();
  // Trace back from the root: each clique takes its best entry among those that agree with its separator's states.
  const states = new Int32Array(sizes.length);
  tree.cliques.forEach(({ scope, separator }, i) => {
    const own = scope.slice(separator.length);
    const count = tableSize(own, sizes);
    const start = count * entryOf(separator, sizes, states);
    const operands = operandsOf(cliques[i]);
    const block = cliques[i].separator.map.inner.length;
    let best = -Infinity;
    let chosen = 0;
    for (let k = 0; k < count; k++) {
      const outer = Math.floor((start + k) / block);
      const inner = (start + k) % block;
      let score = 0;
      for (const { values, map } of operands) score += values[map.outer[outer] + map.inner[inner]];
      if (score > best) [best, chosen] = [score, k];
    }
    setStates(own, sizes, chosen, states);
  });
  return { logBest, states };
}
