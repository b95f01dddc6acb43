/** Plans for `gibbs.wgsl`: a sweep is a list of moves, each of which draws some variables given the others. */
import { keptEntries } from '../../factors/tables.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { childrenOf, scopesByVariable } from '../../model/graph.ts';
import type { Network } from '../../model/types.ts';
import { drawAll } from '../forward.ts';
import type { NodeSteps } from '../nodes/node-steps.ts';
import { chooseStep, drawStep, logFactor, scoreSteps } from '../nodes/tables.ts';
import { nodeStepsOf, type Subject } from '../prepare.ts';
import { NO_ROW, type Script, type Step, type StepProgram, step } from '../steps/program.ts';
import { Readout, type Tally } from '../tallies.ts';
import { type Block, tiedBlocks, wholeBlock } from './blocks.ts';
import { blockConditionals, type Conditional } from './conditionals.ts';

export interface GibbsPlan {
  readonly program: StepProgram;
  readonly tallies: readonly Tally[];
  readonly slots: number;
  readonly recorded: readonly number[];
  /** How many parts each stage of a sweep has. The parts of a stage can run at once. */
  readonly stages: readonly number[];
  /** Whether the sweep is one exact draw, which nothing can trap. */
  readonly independent: boolean;
}

interface Move {
  readonly writes: readonly number[];
  readonly reads: readonly number[];
  /** Called once, when the move's place in the sweep is known, since that decides its slots. */
  steps(): Step[];
}

/** From this many moves on, a model has few chains, and its colour classes are shared among workgroups. */
const COLOURED_MOVES = 2048;
const MOVES_PER_PART = 64;

/** Draws one variable, and tallies the probabilities that it was drawn with. */
function drawSteps(
  { script }: NodeSteps,
  readout: Readout,
  { variable, logs }: Conditional,
  candidates: Step[],
): Step[] {
  const states = script.sizes[variable];
  const slot = readout.claim(variable);
  if (logs.length > 1 || candidates.length > 0) {
    const scores = scoreSteps(script, variable, logs, candidates.length > 0);
    const expect = slot === undefined ? [] : [step('expectScores', NO_ROW, slot, states - 1)];
    return [...candidates, ...scores, chooseStep(script, variable, false), ...expect];
  }
  const given = logs[0].scope.slice(0, -1);
  const probabilities = logs[0].values.map(Math.exp);
  const draw = drawStep(script, variable, given, probabilities);
  if (slot === undefined) return [draw];
  if (draw.op === 'lookUp') return [draw, step('countStates', NO_ROW, variable, slot, states - 1)];
  const row = script.rowOf(script.table(new Float32Array(probabilities)), given, states);
  return [draw, step('expectRow', row, slot, states - 1)];
}

/** A chain cannot move along an exact equation, nor find a spike this much narrower than the variable's other Gaussians. */
const SPIKE = 1e-6;

function refusePointMasses({ network, hybrid, problem }: Subject, { sizes, known }: Script): void {
  for (const v of hybrid) {
    const { nodes, variables } = network as Network;
    const node = nodes[v];
    if (node.type !== 'gaussian') continue;
    const deviations = Array.from(keptEntries(node.parents, sizes, known), (row) => node.rows[row][0].deviation);
    const isFixed = node.inputs.length === 0 && (deviations.length === 1 || problem.findings.get(v)?.type === 'value');
    const widest = deviations.reduce((a, b) => Math.max(a, b));
    if (isFixed || deviations.every((deviation) => deviation > SPIKE * widest)) continue;
    const cause = `${variables[v].name} has a deviation of 0, or nearly 0, which traps its chains`;
    throw new NoAnswerError(`gibbs cannot work: ${cause}. Use the method exact or importance`);
  }
}

function movesOf(
  subject: Subject,
  nodes: NodeSteps,
  readout: Readout,
  cap: number,
  power: number,
): { moves: Move[]; whole: boolean } {
  const { network, hybrid, problem } = subject;
  const reduced = subject.reduced();
  const { sizes } = reduced;
  const logs = [...reduced.factors.map(logFactor), ...subject.likelihoods.remainders].map(({ scope, values }) => ({
    scope,
    values: values.map((log) => power * log),
  }));
  const holders = scopesByVariable(
    logs.map(({ scope }) => scope),
    sizes.length,
  );
  const isHybrid = new Set(hybrid);
  const children = network && hybrid.length > 0 ? childrenOf(network) : [];
  const felt = (v: number): number[] => [v, ...(children[v] ?? [])].filter((u) => isHybrid.has(u));
  const family = (v: number): number[] => (network ? [v, ...network.nodes[v].parents, ...network.nodes[v].inputs] : []);
  const weighAll = (among: number[]): Step[] => [step('clearWeight', NO_ROW), ...among.flatMap((u) => nodes.weigh(u))];

  const candidateSteps = (v: number): Step[] => {
    if (felt(v).length === 0) return [];
    const each = Array.from({ length: sizes[v] }, (_, k) => [
      step('assign', { base: k, terms: [] }, v),
      ...weighAll(felt(v)),
      step('keepCandidate', NO_ROW, k),
    ]);
    return [...each.flat(), step('scoreCandidates', NO_ROW, sizes[v], nodes.script.table(Float32Array.of(power)))];
  };
  const blockMove = (block: Block): Move => {
    const around = [...new Set(block.flatMap((v) => holders[v]))].map((f) => logs[f]);
    return {
      writes: block,
      reads: [...around.flatMap(({ scope }) => scope), ...block.flatMap(felt).flatMap(family)],
      steps: () =>
        blockConditionals(block, around, sizes, cap).flatMap((conditional) =>
          drawSteps(nodes, readout, conditional, candidateSteps(conditional.variable)),
        ),
    };
  };
  const continuousMove = (v: number): Move => ({
    writes: [v],
    reads: felt(v).flatMap(family),
    steps() {
      const others = felt(v).filter((u) => sizes[u] > 0);
      const bounded = problem.findings.has(v);
      return [
        ...(others.length > 0 ? weighAll(others) : []),
        step('beginMove', NO_ROW, v),
        ...felt(v).flatMap((u) => (sizes[u] === 0 ? nodes.pull(v, u) : [])),
        bounded ? step('proposeBetween', NO_ROW, v, nodes.bounds(v)) : step('propose', NO_ROW, v),
        ...(others.length > 0 ? [...weighAll(others), step('acceptMove', NO_ROW, v)] : []),
        ...readout.count(v),
      ];
    },
  });

  const pinned = new Set(reduced.variables.filter((v) => felt(v).length > 0));
  const continuous = hybrid.filter((v) => sizes[v] === 0 && problem.findings.get(v)?.type !== 'value');
  const whole = pinned.size === 0 ? wholeBlock(reduced, cap) : undefined;
  const blocks = whole ? [whole] : tiedBlocks(reduced, pinned, cap);
  return {
    moves: [...blocks.map(blockMove), ...continuous.map(continuousMove)],
    whole: !!whole && continuous.length === 0,
  };
}

/** Colour classes: no move of a class touches what another writes. Each is cut into parts. */
function colourClasses(moves: readonly Move[]): Move[][][] {
  const classes: Move[][] = [];
  const written: number[][] = [];
  for (const move of moves) {
    // Reading is mutual between neighbours, so it is enough to look at what the earlier moves write.
    const taken = new Set([...move.reads, ...move.writes].flatMap((v) => written[v] ?? []));
    let colour = 0;
    while (taken.has(colour)) colour++;
    classes[colour] ??= [];
    classes[colour].push(move);
    for (const v of move.writes) written[v] = [...(written[v] ?? []), colour];
  }
  return classes.map((members) =>
    Array.from({ length: Math.ceil(members.length / MOVES_PER_PART) }, (_, part) =>
      members.slice(part * MOVES_PER_PART, (part + 1) * MOVES_PER_PART),
    ),
  );
}

/**
 * @param blockEntries the most entries in one table of a block; by default, fewer the larger the model
 * @param power the chains sample the posterior of the discrete variables raised to this
 */
export function gibbsPlan(subject: Subject, blockEntries?: number, power = 1): GibbsPlan {
  const nodes = nodeStepsOf(subject, true);
  const { script } = nodes;
  refusePointMasses(subject, script);
  const readout = new Readout(script, subject.problem, 0);
  const cap = blockEntries ?? Math.max(32, Math.min(2 ** 15, 2 ** 21 / subject.reduced().variables.length));
  const { moves, whole } = movesOf(subject, nodes, readout, cap, power);
  const forward: Move = {
    writes: [],
    reads: [],
    steps: () => [...drawAll(nodes, subject.barren, (v) => readout.count(v)), ...readout.countJoint()],
  };
  const stages = moves.length >= COLOURED_MOVES ? [...colourClasses(moves), [[forward]]] : [[[...moves, forward]]];
  const sweep = stages.flat().map((part) => {
    readout.partStart = readout.slots;
    const steps = part.flatMap((move) => move.steps());
    const { partStart, slots } = readout;
    return [step('beginPart', NO_ROW, partStart), ...steps, step('endPart', NO_ROW, slots - partStart)];
  });
  const live = [...new Set([...moves.flatMap((move) => move.writes), ...readout.recorded])];
  const each = (op: string): Step[][] => [live.map((v) => step(op, NO_ROW, v))];
  const { tallies, slots, recorded } = readout;
  const program = script.finish({ restore: each('restore'), sweep, save: each('save') });
  return { program, tallies, slots, recorded, stages: stages.map((parts) => parts.length), independent: whole };
}
