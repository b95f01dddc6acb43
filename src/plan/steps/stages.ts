/**
 * Cuts a long list of steps into stages, each of which is one dispatch. A stage has one or more parts, which do not
 * depend on each other, and so run in different workgroups. That keeps a dispatch short, and gives a wide model enough
 * workgroups although memory holds few of its samples.
 */
import { OPERATIONS, type OperationName } from './operations.ts';
import { type Step, step } from './program.ts';

export type StepStage = readonly (readonly Step[])[];

/** A GPU's workgroup takes about a microsecond for a step, however few workgroups there are. */
export const MAX_UNCUT_STEPS = 8192;
/** The steps of a part that has others beside it, and the most of one that is alone in its stage. */
const PARALLEL_STEPS = 128;
const SERIAL_STEPS = 2048;

const READING: readonly OperationName[] = [
  'tallyState',
  'tallyMoments',
  'weighNormal',
  'rejectOutside',
  'rejectMismatch',
];
/** The operations that read their variable. Any other is taken to write it. */
const READS_VARIABLE = new Set<OperationName>([...READING, 'addInput', 'record']);
/** The operations that complete a node. Any other is taken to leave a private value, such as a score, for the next. */
const COMPLETES_NODE = new Set<OperationName>([
  ...READING,
  ...(['draw', 'unpack', 'lookUp', 'assign', 'observe', 'classify', 'drawFromScores'] as const),
  ...(['drawNormal', 'drawNormalBetween', 'weigh', 'weighByScores', 'tallyRow', 'tallyScores', 'tallyIndex'] as const),
  ...(['drawWideNormal', 'drawFlat', 'drawFlatWeighted', 'raiseWeight'] as const),
]);

/** Where a step's constants have the parameter with one of these names; −1 if nowhere. */
function placeOf({ operation }: Step, ...names: string[]): number {
  const parameters: readonly string[] = OPERATIONS[operation].parameters;
  const place = parameters.findIndex((name) => names.includes(name));
  return place > 0 && parameters[0] === 'row' ? place - 1 : place;
}

/** The shortest runs of steps that pass no private value to each other. */
function inseparableRuns(steps: readonly Step[]): Step[][] {
  const runs: Step[][] = [];
  let needsJointState = false;
  for (let start = steps.length - 1, end = steps.length; start >= 0; start--) {
    const { operation } = steps[start];
    needsJointState = operation === 'unpack' || (needsJointState && operation !== 'drawJoint');
    const needsEarlier = needsJointState || operation === 'tallyScores';
    if (start > 0 && (needsEarlier || !COMPLETES_NODE.has(steps[start - 1].operation))) continue;
    runs.push(steps.slice(start, end));
    end = start;
  }
  return runs.reverse();
}

/** Puts each run on the first level after those of the runs that it must follow. */
function levelsOf(runs: readonly Step[][]): Step[][][] {
  const levels: Step[][][] = [];
  const afterWrite = new Map<number, number>();
  const afterUse = new Map<number, number>();
  for (const run of runs) {
    const reads = run.flatMap(({ row }) => row?.terms.map(([variable]) => variable) ?? []);
    const writes: number[] = [];
    for (const each of run) {
      const variable = each.constants[placeOf(each, 'variable', 'input', 'child')];
      if (variable !== undefined) (READS_VARIABLE.has(each.operation) ? reads : writes).push(variable);
    }
    let level = 0;
    for (const v of reads) level = Math.max(level, afterWrite.get(v) ?? 0);
    for (const v of writes) level = Math.max(level, afterUse.get(v) ?? 0);
    for (const v of reads) afterUse.set(v, Math.max(level + 1, afterUse.get(v) ?? 0));
    for (const v of writes) for (const after of [afterWrite, afterUse]) after.set(v, level + 1);
    levels[level] ??= [];
    levels[level].push(run);
  }
  return levels;
}

/** Joins runs, in their order, into parts of about so many steps. */
function partsOf(runs: readonly Step[][], length: number): Step[][] {
  const parts: Step[][] = [];
  for (const run of runs) {
    if (parts.length === 0 || parts[parts.length - 1].length >= length) parts.push([]);
    for (const each of run) parts[parts.length - 1].push(each);
  }
  return parts;
}

/** A wide level is a stage of its own. Narrow levels run one after another in a single part. */
export function cutIntoStages(steps: readonly Step[]): StepStage[] {
  const stages: StepStage[] = [];
  let narrow: Step[][] = [];
  const endNarrow = (): void => {
    for (const part of partsOf(narrow, SERIAL_STEPS)) stages.push([part]);
    narrow = [];
  };
  for (const runs of levelsOf(inseparableRuns(steps))) {
    const parts = partsOf(runs, PARALLEL_STEPS);
    if (parts.length > 2) {
      endNarrow();
      stages.push(parts);
    } else narrow.push(...runs);
  }
  endNarrow();
  return stages;
}

/**
 * Gives each part a range of slots of its own, in the order of its steps, as the GPU's tally needs.
 * @param reserved how many slots at the start are the kernel's own
 * @returns the parts, and for each slot as it was numbered before, its new number
 */
export function withOwnSlots(
  parts: readonly (readonly Step[])[],
  reserved: number,
): { parts: Step[][]; newSlots: number[] } {
  const newSlots = Array.from({ length: reserved }, (_, slot) => slot);
  let next = reserved;
  const renumbered = parts.map((part) => {
    const firstSlot = next;
    const steps = part.map((each) => {
      const place = placeOf(each, 'firstSlot');
      if (place < 0) return each;
      const constants = each.constants.with(place, next - firstSlot);
      const slots = each.operation === 'tallyMoments' ? 2 : each.constants[placeOf(each, 'slots')];
      for (let k = 0; k < slots; k++) newSlots[each.constants[place] + k] = next++;
      return { ...each, constants };
    });
    return [step('beginPart', { firstSlot }), ...steps, step('endPart', { slots: next - firstSlot })];
  });
  return { parts: renumbered, newSlots };
}
