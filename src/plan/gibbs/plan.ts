/** Plans for `gibbs.wgsl`: which updates make up a sweep, and which of them can run at the same time. */
import { keptEntries } from '../../factors/tables.ts';
import { largest } from '../../math/log-space.ts';
import { NoAnswerError } from '../../model/errors.ts';
import type { Network } from '../../model/types.ts';
import { drawAll } from '../forward.ts';
import { nodeStepsOf, type PreparedProblem } from '../prepare.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { costOf, type StepProgram, step } from '../steps/program.ts';
import { TallyPlanner, type TallySlots } from '../tallies.ts';
import { coupledBlocks, singleBlock } from './blocks.ts';
import { type GibbsUpdate, UpdatePlanner } from './updates.ts';

export interface GibbsPlan extends TallySlots {
  readonly program: StepProgram;
  /** The variables that a chain carries from one sweep to the next. */
  readonly stateVariables: readonly number[];
  /** A sweep is a sequence of stages, and this is how many parts each has. The parts of a stage can run at once. */
  readonly stages: readonly number[];
  /** Whether the sweep is one exact draw from the posterior, so that a chain cannot be trapped. */
  readonly independent: boolean;
  /** About how many nanoseconds one sweep of one chain takes a CPU core. */
  readonly cost: number;
}

/** A sweep of this many updates is split into colour classes, since so large a model leaves room for few chains. */
const MIN_COLOURED_UPDATES = 2048;
const UPDATES_PER_PART = 64;
/** A chain cannot find a Gaussian that is this much narrower than the widest of its variable. */
const NARROWEST_DEVIATION = 1e-6;

/** Refuses a deviation of 0 or nearly 0: a chain that changes one variable at a time cannot move along an equation. */
function refusePointMasses({ network, hybrid, problem }: PreparedProblem, { sizes, known }: ProgramBuilder): void {
  for (const v of hybrid) {
    const { nodes, variables } = network as Network;
    const node = nodes[v];
    if (node.type !== 'gaussian') continue;
    const deviations = Array.from(keptEntries(node.parents, sizes, known), (row) => node.rows[row][0].deviation);
    const isFixed = node.inputs.length === 0 && (deviations.length === 1 || problem.findings.get(v)?.type === 'value');
    const widest = largest(deviations);
    if (isFixed || deviations.every((deviation) => deviation > NARROWEST_DEVIATION * widest)) continue;
    const cause = `${variables[v].name} has a deviation of 0, or nearly 0, which traps its chains`;
    throw new NoAnswerError(`gibbs cannot work: ${cause}. Use the method exact or importance`);
  }
}

/** Classes in which no update touches a variable that another writes. Each class is cut into parts. */
function colourClasses(updates: readonly GibbsUpdate[]): GibbsUpdate[][][] {
  const classes: GibbsUpdate[][] = [];
  const coloursWriting: number[][] = [];
  for (const update of updates) {
    // Neighbours read each other, so it is enough to look at what the earlier updates write.
    const taken = new Set([...update.reads, ...update.writes].flatMap((v) => coloursWriting[v] ?? []));
    let colour = 0;
    while (taken.has(colour)) colour++;
    classes[colour] ??= [];
    classes[colour].push(update);
    for (const v of update.writes) coloursWriting[v] = [...(coloursWriting[v] ?? []), colour];
  }
  return classes.map((members) =>
    Array.from({ length: Math.ceil(members.length / UPDATES_PER_PART) }, (_, part) =>
      members.slice(part * UPDATES_PER_PART, (part + 1) * UPDATES_PER_PART),
    ),
  );
}

/**
 * @param blockEntries the most entries in one table of a block; by default, fewer the larger the model
 * @param power the chains sample the posterior of the discrete variables raised to this
 */
export function gibbsPlan(prepared: PreparedProblem, blockEntries?: number, power = 1): GibbsPlan {
  const { problem, hybrid, barren } = prepared;
  const reduced = prepared.reduced();
  const nodes = nodeStepsOf(prepared, true);
  refusePointMasses(prepared, nodes.builder);
  const tallies = new TallyPlanner(nodes.builder, problem, 0);
  const cap = blockEntries ?? Math.max(32, Math.min(2 ** 15, 2 ** 21 / reduced.variables.length));
  const planner = new UpdatePlanner(prepared, nodes, tallies, cap, power);

  const inHybridNodes = new Set(reduced.variables.filter((v) => planner.hybridNodesOf(v).length > 0));
  const continuous = hybrid.filter((v) => reduced.sizes[v] === 0 && problem.findings.get(v)?.type !== 'value');
  const single = inHybridNodes.size === 0 ? singleBlock(reduced, cap) : undefined;
  const blocks = single ? [single] : coupledBlocks(reduced, inHybridNodes, cap);
  const updates = [
    ...blocks.map((block) => planner.blockUpdate(block)),
    ...continuous.map((v) => planner.continuousUpdate(v)),
  ];
  // Nothing observed depends on the barren variables, so each sweep ends by drawing them afresh from their own nodes.
  const drawBarren: GibbsUpdate = {
    writes: [],
    reads: [],
    steps: () => [...drawAll(nodes, barren, (v) => tallies.tally(v)), ...tallies.tallyJoint()],
  };
  const stages =
    updates.length >= MIN_COLOURED_UPDATES ? [...colourClasses(updates), [[drawBarren]]] : [[[...updates, drawBarren]]];

  const sweep = stages.flat().map((part) => {
    const firstSlot = tallies.slots;
    tallies.partStart = firstSlot;
    const steps = part.flatMap((update) => update.steps());
    return [step('beginPart', { firstSlot }), ...steps, step('endPart', { slots: tallies.slots - firstSlot })];
  });
  const slots = tallies.finish();
  const stateVariables = [...new Set([...updates.flatMap((update) => update.writes), ...slots.recorded])];
  const restore = [stateVariables.map((variable) => step('restoreState', { variable }))];
  const save = [stateVariables.map((variable) => step('saveState', { variable }))];
  return {
    ...slots,
    program: nodes.builder.finish({ restore, sweep, save }),
    stateVariables,
    stages: stages.map((parts) => parts.length),
    independent: single !== undefined && continuous.length === 0,
    cost: sweep.reduce((sum, part) => sum + costOf(part), 1),
  };
}
