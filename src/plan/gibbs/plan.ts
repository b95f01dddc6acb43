/** Plans for `shaders/samplers/gibbs/sweep.wgsl`: which updates make up a sweep, and which of them can run at the same time. */
import { keptEntries } from '../../factors/tables.ts';
import { largest } from '../../math/log-space.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { allParents, type Network } from '../../model/types.ts';
import { drawBarren } from '../forward.ts';
import { nodeStepsOf, type PreparedProblem } from '../prepare.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { costOf, type StepProgram } from '../steps/program.ts';
import { cutIntoStages, MAX_UNCUT_STEPS, withOwnSlots } from '../steps/stages.ts';
import { TallyPlanner, type TallySlots } from '../tallies.ts';
import { coupledBlocks, type GibbsBlock, singleBlock } from './blocks.ts';
import { type GibbsUpdate, UpdatePlanner } from './updates.ts';

export interface GibbsPlan extends TallySlots {
  readonly program: StepProgram;
  /** The variables that a chain carries from one sweep to the next. */
  readonly stateVariables: readonly number[];
  /** The targets, and then any other variables that are tallied for the diagnostics. */
  readonly watched: readonly number[];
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

/** The blocks of the discrete variables, and whether they are one block that is drawn exactly. */
export function gibbsBlocks(prepared: PreparedProblem, cap: number): { blocks: GibbsBlock[]; isExact: boolean } {
  const reduced = prepared.reduced();
  const nodes = prepared.network?.nodes ?? [];
  const aroundHybrid = new Set(prepared.hybrid.flatMap((v) => [v, ...allParents(nodes[v])]));
  const inHybridNodes = new Set(reduced.variables.filter((v) => aroundHybrid.has(v)));
  const single = inHybridNodes.size === 0 ? singleBlock(reduced, cap) : undefined;
  return { blocks: single ? [single] : coupledBlocks(reduced, inHybridNodes, cap), isExact: single !== undefined };
}

/** The most entries in one table of a block, by default. */
export function blockCapOf(prepared: PreparedProblem): number {
  return Math.max(32, Math.min(2 ** 15, 2 ** 21 / prepared.reduced().variables.length));
}

interface GibbsOptions {
  /** From `gibbsBlocks`, for plans that differ only in their numbers. */
  readonly blocks?: readonly GibbsBlock[];
  /** The most entries in one table of a block; by default, fewer the larger the model. */
  readonly blockEntries?: number;
  /** The chains sample the posterior of the discrete variables raised to this. */
  readonly power?: number;
  /** Whether every variable that bears on the evidence is tallied, for the diagnostics. */
  readonly watches?: boolean;
}

export function gibbsPlan(prepared: PreparedProblem, options: GibbsOptions = {}): GibbsPlan {
  const { blockEntries, power = 1, watches = false } = options;
  const { problem, hybrid, barren } = prepared;
  const reduced = prepared.reduced();
  const nodes = nodeStepsOf(prepared, true);
  refusePointMasses(prepared, nodes.builder);
  // Chains that are stuck may agree about the targets and disagree about what those depend on, so that is tallied too.
  const isTarget = new Set(problem.targets);
  const isWatched = (v: number): boolean => watches && v < problem.model.variables.length && !isTarget.has(v);
  const watched = prepared.relevant.filter(isWatched);
  const tallies = new TallyPlanner(nodes.builder, { ...problem, targets: problem.targets.concat(watched) }, 0);
  const cap = blockEntries ?? blockCapOf(prepared);
  const planner = new UpdatePlanner(prepared, nodes, tallies, cap, power);

  const continuous = hybrid.filter((v) => reduced.sizes[v] === 0 && problem.findings.get(v)?.type !== 'value');
  const { blocks, isExact } = options.blocks ? { blocks: options.blocks, isExact: false } : gibbsBlocks(prepared, cap);
  const updates = [
    ...blocks.map((block) => planner.blockUpdate(block)),
    ...continuous.map((v) => planner.continuousUpdate(v)),
  ];
  const groups = updates.length >= MIN_COLOURED_UPDATES ? colourClasses(updates) : [[updates]];
  const updateStages = groups.map((parts) => parts.map((part) => part.flatMap((update) => update.steps())));
  // Nothing observed depends on the barren variables, so each sweep ends by drawing them afresh from their own nodes.
  const ending = [...drawBarren(nodes, barren, (v) => tallies.tally(v)), ...tallies.tallyJoint()];
  const isOnePart = groups.length === 1 && groups[0].length === 1 && ending.length <= MAX_UNCUT_STEPS;
  const stages = isOnePart ? [[[...updateStages[0][0], ...ending]]] : [...updateStages, ...cutIntoStages(ending)];

  const { parts: sweep, newSlots } = withOwnSlots(stages.flat(), 0);
  const { slotOf, slots, recorded } = tallies.finish();
  return {
    slots,
    // A variable with one state has no slot to renumber.
    slotOf: new Map([...slotOf].map(([v, slot]) => [v, newSlots[slot] ?? 0])),
    recorded,
    program: nodes.builder.finish({ sweep }),
    stateVariables: [...new Set(updates.flatMap((update) => update.writes))],
    watched: problem.targets.concat(watched),
    stages: stages.map((parts) => parts.length),
    independent: isExact && continuous.length === 0,
    cost: sweep.reduce((sum, part) => sum + costOf(part), 1),
  };
}
