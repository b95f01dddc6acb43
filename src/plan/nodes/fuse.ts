/**
 * Fused draws. An alias table costs one random word and one load however many states it has. So a few
 * variables at a time are drawn from their joint table, as the bit fields of one state, and then taken apart.
 */
import { stridesOf, tableSize } from '../../factors/loops.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { type Step, step } from '../steps/program.ts';
import { aliasTable, aliasWidth } from './alias.ts';
import { drawStep } from './tables.ts';

/** A variable to draw from the row of `values` that the states of `given` pick. */
export interface TableDraw {
  readonly variable: number;
  readonly given: readonly number[];
  readonly values: Float64Array;
}

/** Steps that cannot be fused. `variable` is the one that they set. */
export interface FixedSteps {
  readonly variable: number;
  readonly steps: readonly Step[];
}

/** The joint tables of a program should together stay in a second-level cache. */
const TOTAL_ENTRIES = 2 ** 18;
const MAX_ENTRIES = 2 ** 11;
/** A joint probability is rounded to a multiple of 2^-32, so none may be smaller than this. */
const MIN_PROBABILITY = 2 ** -24;
/**
 * For barren variables that rounding is harmless, since no evidence can magnify it. But a rare state of one member must
 * not be rounded away by being split over many entries. So a draw with no probability below this sets no limit there.
 */
const ORDINARY_PROBABILITY = 2 ** -14;
const MAX_MEMBERS = 16;
/** How many of the ready draws are tried as a group's next member. */
const CANDIDATES = 12;

interface FusedGroup {
  readonly members: readonly TableDraw[];
  /** The parents outside the group. */
  readonly given: readonly number[];
  /** The columns of a row of the joint table. */
  readonly width: number;
  /** A lower bound on the positive probabilities in that table. */
  readonly smallest: number;
  /** The smallest positive probability in the table of any one member. */
  readonly rarest: number;
}

function smallestProbability({ values }: TableDraw): number {
  let smallest = 1;
  for (const value of values) if (value > 0 && value < smallest) smallest = value;
  return smallest;
}

function joined(group: FusedGroup, draw: TableDraw, smallest: number, sizes: readonly number[]): FusedGroup {
  const outside = draw.given.filter(
    (v) => !group.given.includes(v) && !group.members.some(({ variable }) => variable === v),
  );
  const width = group.width * aliasWidth(sizes[draw.variable]);
  return {
    members: [...group.members, draw],
    given: [...group.given, ...outside],
    width,
    smallest: group.smallest * smallest,
    rarest: Math.min(group.rarest, smallest),
  };
}

/** Groups in an order that keeps parents first. Each grows by whichever ready draw enlarges its table least. */
function groupsOf(
  draws: readonly TableDraw[],
  sizes: readonly number[],
  cap: number,
  areBarren: boolean,
): FusedGroup[] {
  const indexOf = new Map(draws.map(({ variable }, i) => [variable, i]));
  const smallest = draws.map(smallestProbability);
  const children = draws.map((): number[] => []);
  const waiting = draws.map(({ given }, i) => {
    const parents = given.flatMap((v) => indexOf.get(v) ?? []);
    for (const parent of parents) children[parent].push(i);
    return parents.length;
  });
  // The draws that became ready last are on top: they are children of the present group, so they share its variables.
  const ready = [...draws.keys()].filter((i) => waiting[i] === 0).reverse();
  const groups: FusedGroup[] = [];
  while (ready.length > 0) {
    let group: FusedGroup = { members: [], given: [], width: 1, smallest: 1, rarest: 1 };
    for (;;) {
      let best: { at: number; grown: FusedGroup; entries: number } | undefined;
      const lowest = Math.max(0, ready.length - (group.members.length === 0 ? 1 : CANDIDATES));
      for (let at = ready.length - 1; at >= lowest; at--) {
        const grown = joined(group, draws[ready[at]], smallest[ready[at]], sizes);
        const entries = tableSize(grown.given, sizes) * grown.width;
        const isPrecise = grown.smallest >= MIN_PROBABILITY || (areBarren && grown.rarest >= ORDINARY_PROBABILITY);
        const fits = group.members.length === 0 || (entries <= cap && isPrecise && grown.members.length <= MAX_MEMBERS);
        if (fits && entries < (best?.entries ?? Infinity)) best = { at, grown, entries };
      }
      if (!best) break;
      group = best.grown;
      for (const child of children[ready.splice(best.at, 1)[0]]) if (--waiting[child] === 0) ready.push(child);
    }
    groups.push(group);
  }
  return groups;
}

/** A row for each configuration of the group's parents. The first member is in the highest bits of a column. */
function jointTable({ members, given }: FusedGroup, sizes: readonly number[]): Float64Array {
  const scope = [...given];
  const counts = given.map((v) => sizes[v]);
  let joint = new Float64Array(tableSize(given, sizes)).fill(1);
  for (const { variable, given: parents, values } of members) {
    const [states, columns] = [sizes[variable], aliasWidth(sizes[variable])];
    let rows = [0];
    stridesOf(scope, parents, sizes).forEach((stride, i) => {
      const before = rows;
      rows = new Array(before.length * counts[i]);
      for (let j = 0; j < rows.length; j++) rows[j] = before[Math.floor(j / counts[i])] + (j % counts[i]) * stride;
    });
    const next = new Float64Array(joint.length * columns);
    for (let j = 0; j < joint.length; j++) {
      // A column that stands for no state has probability 0, and no row to look up.
      for (let k = 0; k < states && joint[j] > 0; k++) next[j * columns + k] = joint[j] * values[rows[j] * states + k];
    }
    joint = next;
    scope.push(variable);
    counts.push(columns);
  }
  return joint;
}

function groupSteps(builder: ProgramBuilder, group: FusedGroup, then: (variable: number) => readonly Step[]): Step[] {
  const { members, given, width } = group;
  if (members.length === 1 || width === 1) {
    return members.flatMap(({ variable, given, values }) => [
      drawStep(builder, variable, given, values),
      ...then(variable),
    ]);
  }
  const row = builder.rowIndex(builder.addTable(aliasTable(jointTable(group, builder.sizes), width)), given, width);
  let shift = Math.log2(width);
  const unpacked = members.flatMap(({ variable }) => {
    const columns = aliasWidth(builder.sizes[variable]);
    shift -= Math.log2(columns);
    return [step('unpack', { variable, shift, mask: columns - 1 }), ...then(variable)];
  });
  return [step('drawJoint', { row, mask: width - 1 }), ...unpacked];
}

/**
 * The steps for some variables, which come parents first. Neighbouring draws may be reordered and fused.
 * @param then the steps to run once a variable is set; it is called in the order in which they will run
 * @param areBarren whether no evidence lies below them
 */
export function fusedSteps(
  builder: ProgramBuilder,
  items: readonly (TableDraw | FixedSteps)[],
  then: (variable: number) => readonly Step[] = () => [],
  areBarren = false,
): Step[] {
  const cap = Math.min(MAX_ENTRIES, Math.max(16, (4 * TOTAL_ENTRIES) / builder.sizes.length));
  const parts: (readonly Step[])[] = [];
  let run: TableDraw[] = [];
  const flush = (): void => {
    for (const group of groupsOf(run, builder.sizes, cap, areBarren)) parts.push(groupSteps(builder, group, then));
    run = [];
  };
  for (const item of items) {
    if ('values' in item) run.push(item);
    else {
      flush();
      parts.push(item.steps, then(item.variable));
    }
  }
  flush();
  return parts.flat();
}
