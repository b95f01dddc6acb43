/**
 * The proposal of a discrete variable that has a table: its row times the likelihood of the step's readings of its
 * children, with every possible state then raised to a floor. So a state is tried however rare the model or the
 * readings make it.
 */

import { setStates, stridesOf, tableSize } from '../../factors/loops.ts';
import { largest, logSumExp } from '../../math/log-space.ts';
import { logDensity } from '../../model/density.ts';
import type { Node, TableNode } from '../../model/types.ts';
import { aliasTable, aliasWidth, forcedStates } from '../nodes/alias.ts';
import { type Step, step } from '../steps/program.ts';
import type { SliceWindow, StepInputs } from './window.ts';

/** The host fills a proposal that uses readings at every step, so it must be small. */
const MAX_INFORMED_ENTRIES = 1024;
/** The most sets of readings for which a variable's proposal is remembered. */
const MAX_REMEMBERED = 64;

/** A variable of the slice that may be read and has only discrete parents, as one of those parents sees it. */
interface Informant {
  readonly v: number;
  /** The parents that have their states when that one is drawn, and that one itself. */
  readonly settled: readonly number[];
  /** For each configuration of `settled`, the best over the other parents. Nothing where there is no reading. */
  logLikelihoods(inputs: StepInputs): Float64Array | undefined;
}

function informant(window: SliceWindow, v: number, node: Node, settled: readonly number[]): Informant {
  const { sizes } = window.builder;
  const { variables } = window.network;
  const entries = entriesIn(node.parents, settled, sizes);
  const configuration = new Int32Array(variables.length);
  const logLikelihoods = ({ readingOf }: StepInputs): Float64Array | undefined => {
    const reading = readingOf(v);
    if (Number.isNaN(reading)) return undefined;
    const best = new Float64Array(tableSize(settled, sizes)).fill(-Infinity);
    for (const [entry, at] of entries.entries()) {
      setStates(node.parents, sizes, entry, configuration);
      best[at] = Math.max(best[at], logDensity(variables, node, configuration, reading));
    }
    return best;
  };
  return { v, settled, logLikelihoods };
}

/** The informants of each variable of the first slice, when those are drawn in this order. */
export function informantsOf(window: SliceWindow, order: readonly number[]): Map<number, Informant[]> {
  const { plain, network, slices, builder, problem } = window;
  const turnOf = new Map(order.map((u, turn) => [u, turn]));
  const informants = new Map(order.map((u): [number, Informant[]] => [u, []]));
  for (const [v, u] of slices[0].slice(0, problem.model.variables.length).entries()) {
    const { parents, inputs } = network.nodes[u];
    if (inputs.length > 0 || tableSize(parents, builder.sizes) > MAX_INFORMED_ENTRIES) continue;
    for (const parent of parents.filter((each) => turnOf.has(each))) {
      // A mixture informs its parents as a whole, and then its component.
      const node = plain.nodes[u].parents.includes(parent) ? plain.nodes[u] : network.nodes[u];
      const settled = node.parents.filter((each) => (turnOf.get(each) ?? -1) <= (turnOf.get(parent) as number));
      informants.get(parent)?.push(informant(window, v, node, settled));
    }
  }
  return informants;
}

/** For each entry of a table over `scope`, the entry of a table over `part` that agrees with it. */
function entriesIn(scope: readonly number[], part: readonly number[], sizes: readonly number[]): number[] {
  const strides = stridesOf(scope, part, sizes);
  const extend = (entries: number[], u: number, i: number): number[] =>
    entries.flatMap((entry) => Array.from({ length: sizes[u] }, (_, k) => entry + k * strides[i]));
  return scope.reduce(extend, [0]);
}

/** Writes the rows that `drawProposed` reads. `logs` holds the logs of what is to be proposed. */
function fillRows(
  table: Uint32Array,
  logPriors: Float64Array,
  logs: Float64Array,
  states: number,
  floor: number,
): void {
  const width = aliasWidth(states);
  const numbers = new Float32Array(table.buffer, table.byteOffset, table.length);
  const shares = new Float64Array(logs.length);
  for (let start = 0, out = width; start < logs.length; start += states, out += 2 * width) {
    // Where the readings rule out every state, the particle is lost whichever it draws.
    const source = largest(logs, start, start + states) > -Infinity ? logs : logPriors;
    const logTotal = logSumExp(source, start, start + states);
    let total = 0;
    for (let at = start; at < start + states; at++) {
      if (source[at] > -Infinity) shares[at] = Math.max(Math.exp(source[at] - logTotal), floor);
      total += shares[at];
    }
    for (let k = 0, at = start; k < states; k++, at++) {
      numbers[out + k] = shares[at] > 0 ? logPriors[at] - Math.log(shares[at] / total) : 0;
    }
  }
  const aliases = aliasTable(shares, states);
  for (let at = 0; at < aliases.length; at++) table[2 * at - (at % width)] = aliases[at];
}

/** Draws a variable that has a table, and weighs by its probability over its proposal. */
export function proposalSteps(
  window: SliceWindow,
  variable: number,
  floor: number,
  candidates: readonly Informant[],
): Step[] {
  const { builder, network } = window;
  const { sizes } = builder;
  const { parents, probabilities } = network.nodes[variable] as TableNode;
  const states = sizes[variable];
  let given = parents;
  const informants = candidates.filter(({ settled }) => {
    const wider = [...new Set([...given, ...settled])].filter((u) => u !== variable);
    const fits = tableSize(wider, sizes) * states <= MAX_INFORMED_ENTRIES;
    if (fits) given = wider;
    return fits;
  });
  const staysAsItIs = informants.length === 0 && probabilities.every((p) => p === 0 || p >= floor);
  if (staysAsItIs || forcedStates(probabilities, states)) return window.withNode(variable, (all) => all.draw(variable));

  const scope = [...given, variable];
  const ownEntries = given.length === parents.length ? undefined : entriesIn(scope, [...parents, variable], sizes);
  const logPriors = (ownEntries ? Float64Array.from(ownEntries, (at) => probabilities[at]) : probabilities).map(
    Math.log,
  );
  const width = aliasWidth(states);
  const table = new Uint32Array((logPriors.length / states) * 2 * width);
  fillRows(table, logPriors, logPriors, states, floor);
  const base = builder.addTable(table);

  const entries = informants.map(({ settled }) => entriesIn(scope, settled, sizes));
  // Discrete readings come again and again.
  const filled = new Map<string, Uint32Array>();
  const fill = (inputs: StepInputs, rows: Uint32Array): void => {
    const key = `${informants.map(({ v }) => inputs.readingOf(v))}`;
    const known = filled.get(key);
    if (known) {
      rows.set(known);
      return;
    }
    const logs = logPriors.slice();
    for (const [i, each] of informants.entries()) {
      const logLikelihoods = each.logLikelihoods(inputs);
      if (logLikelihoods) for (let at = 0; at < logs.length; at++) logs[at] += logLikelihoods[entries[i][at]];
    }
    fillRows(rows, logPriors, logs, states, floor);
    if (filled.size < MAX_REMEMBERED) filled.set(key, rows.slice());
  };
  if (informants.length > 0) builder.refillable.push({ base, words: table.length, fill });
  return [step('drawProposed', { row: builder.rowIndex(base, given, 2 * width), variable, mask: width - 1 })];
}
