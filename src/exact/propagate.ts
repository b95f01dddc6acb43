/**
 * Message passing on a junction tree. The pass to the root leaves each clique's sum over its separator. On the way
 * back, a clique's posterior is its product divided by that sum, times the separator's posterior.
 */

import {
  type IndexMap,
  indexMapper,
  maxSum,
  type Operand,
  stridesOf,
  sumExponential,
  sumProduct,
  tableSize,
} from '../factors/loops.ts';
import {
  type Input,
  logOperands,
  logsOf,
  multipliesSafely,
  type Potential,
  plainOperands,
  sumOut,
} from '../factors/potentials.ts';
import { ImpossibleEvidenceError } from '../model/errors.ts';
import type { JunctionTree } from './junction-tree.ts';

/** A table of a clique: the message of the clique with this index, or the slot with this index. */
interface Port {
  readonly index: number;
  readonly size: number;
  readonly map: IndexMap;
}

interface Wiring {
  readonly parent: Port;
  readonly children: readonly Port[];
  readonly slots: readonly Port[];
}

/** For each scope of a tree's structure, the table in it, if any. */
export type Slots = readonly (Potential | undefined)[];

const wirings = new WeakMap<JunctionTree, Wiring[]>();

function wiringOf(tree: JunctionTree): Wiring[] {
  const known = wirings.get(tree);
  if (known) return known;
  const { sizes, scopes } = tree.structure;
  const mapOf = indexMapper(sizes);
  const indexes = new Map(tree.cliques.map((clique, i) => [clique, i]));
  const wiring = tree.cliques.map(({ scope, separator, children, slots }, i) => {
    const port = (index: number, part: readonly number[]): Port => ({
      index,
      size: tableSize(part, sizes),
      map: mapOf(scope, part),
    });
    return {
      parent: port(i, separator),
      children: children.map((child) => port(indexes.get(child) as number, child.separator)),
      slots: slots.map((slot) => port(slot, scopes[slot])),
    };
  });
  wirings.set(tree, wiring);
  return wiring;
}

function inputsOf(clique: Wiring, slots: Slots, messages: Slots): Input[] {
  const inputs: Input[] = [];
  for (const { index, map } of clique.slots) {
    const potential = slots[index];
    if (potential) inputs.push({ potential, map });
  }
  for (const { index, map } of clique.children) {
    const potential = messages[index];
    if (potential) inputs.push({ potential, map });
  }
  return inputs;
}

/** Adds a clique's posterior to the outputs. It overwrites `posterior`, which is that of the separator. */
function spread(inputs: Input[], map: IndexMap, message: Potential, posterior: Float64Array, outputs: Operand[]): void {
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

/** The log of the sum of the product of the slots' tables, and the posterior over the scope of each wanted slot. */
export function propagate(
  tree: JunctionTree,
  slots: Slots,
  wanted: readonly number[],
): { logTotal: number; posteriors: Float64Array[] } {
  const wiring = wiringOf(tree);
  const { sizes, scopes } = tree.structure;
  const results = new Array<Float64Array | undefined>(scopes.length);
  for (const slot of wanted) results[slot] = new Float64Array(tableSize(scopes[slot], sizes));
  const messages = new Array<Potential | undefined>(wiring.length);
  const needed = new Uint8Array(wiring.length);
  let logTotal = slots.reduce((sum, potential) => sum + (potential?.logScale ?? 0), 0);
  for (let i = wiring.length - 1; i >= 0; i--) {
    const clique = wiring[i];
    const message = sumOut(inputsOf(clique, slots, messages), clique.parent.map, clique.parent.size);
    messages[i] = message;
    logTotal += message.logScale;
    if (logTotal === -Infinity) throw new ImpossibleEvidenceError();
    needed[i] = Number(
      clique.slots.some(({ index }) => results[index]) || clique.children.some(({ index }) => needed[index]),
    );
  }
  const separators: (Float64Array | undefined)[] = wiring.map((_, i) => (i === 0 ? Float64Array.of(1) : undefined));
  wiring.forEach((clique, i) => {
    if (!needed[i]) return;
    const outputs: Operand[] = [];
    for (const { index, size, map } of clique.children) {
      if (!needed[index]) continue;
      const values = new Float64Array(size);
      separators[index] = values;
      outputs.push({ values, map });
    }
    for (const { index, map } of clique.slots) {
      const values = results[index];
      if (values) outputs.push({ values, map });
    }
    const inputs = inputsOf(clique, slots, messages);
    spread(inputs, clique.parent.map, messages[i] as Potential, separators[i] as Float64Array, outputs);
    separators[i] = undefined;
    messages[i] = undefined;
  });
  return { logTotal, posteriors: wanted.map((slot) => normalised(results[slot] as Float64Array)) };
}

/** Removes the rounding of the passes, so that a certain state has probability 1 exactly. */
function normalised(values: Float64Array): Float64Array {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  for (let i = 0; i < values.length; i++) values[i] /= total;
  return values;
}

/** The assignment with the largest product of the slots' tables, and the log of that product. */
export function maximise(tree: JunctionTree, slots: Slots): { logBest: number; states: Int32Array } {
  const wiring = wiringOf(tree);
  const { sizes } = tree.structure;
  const messages = new Array<Float64Array>(wiring.length);
  const operandsOf = (clique: Wiring): Operand[] => [
    ...logOperands(inputsOf(clique, slots, [])),
    ...clique.children.map(({ index, map }) => ({ values: messages[index], map })),
  ];
  for (const clique of wiring.toReversed()) {
    messages[clique.parent.index] = maxSum(operandsOf(clique), clique.parent.map, clique.parent.size);
  }
  const logBest = slots.reduce((sum, potential) => sum + (potential?.logScale ?? 0), messages[0][0]);
  if (logBest === -Infinity) throw new ImpossibleEvidenceError();
  const states = new Int32Array(sizes.length);
  tree.cliques.forEach(({ scope, separator }, i) => {
    const own = scope.slice(separator.length);
    const count = tableSize(own, sizes);
    const start = count * separator.reduce((index, v) => index * sizes[v] + states[v], 0);
    const operands = operandsOf(wiring[i]);
    const block = wiring[i].parent.map.inner.length;
    let best = -Infinity;
    let chosen = 0;
    for (let k = 0; k < count; k++) {
      const outer = Math.floor((start + k) / block);
      const inner = (start + k) % block;
      let score = 0;
      for (const { values, map } of operands) score += values[map.outer[outer] + map.inner[inner]];
      if (score > best) [best, chosen] = [score, k];
    }
    const strides = stridesOf(own, own, sizes);
    for (const [k, v] of own.entries()) states[v] = Math.floor(chosen / strides[k]) % sizes[v];
  });
  return { logBest, states };
}
