/**
 * Plans for the kernels in `shaders/samplers/forward/`. Rejection, likelihood weighting and importance sampling differ only in their proposal: how
 * they draw the variables that bear on the evidence. A plan adds to a proposal what is tallied or recorded.
 */
import { miniBuckets } from '../factors/mini-buckets.ts';
import { indicator, restrict } from '../factors/tables.ts';
import { ImpossibleEvidenceError, InputError } from '../model/errors.ts';
import { ancestors } from '../model/graph.ts';
import { allParents, type Factor, type Network } from '../model/types.ts';
import { type FixedSteps, fusedSteps, type TableDraw } from './nodes/fuse.ts';
import type { NodeSteps } from './nodes/node-steps.ts';
import { logFactor, mergedLogs, weighStep } from './nodes/tables.ts';
import { nodeStepsOf, type PreparedProblem } from './prepare.ts';
import { type Approximation, approximationOf } from './proposals/approximation.ts';
import { DrawPlanner, type Reshaping } from './proposals/draws.ts';
import { GroupPlanner } from './proposals/group-steps.ts';
import { costOf, guarded, type Step, type StepProgram, step } from './steps/program.ts';
import { TallyPlanner, type TallySlots } from './tallies.ts';

/** Steps that draw the relevant variables and leave a log weight. exp(logScale) · weight estimates the evidence. */
export interface Proposal {
  readonly nodes: NodeSteps;
  readonly steps: readonly Step[];
  readonly logScale: number;
  /** No sample has a larger log weight. None, if no bound is known. */
  readonly logMaxWeight?: number;
}

/** A proposal that can be flattened and adapted, with what that needs to know of its draws. */
export interface ReshapableProposal extends Proposal {
  readonly draws: Pick<DrawPlanner, 'choices' | 'tableDraws'>;
}

export type ProposalMaker = (reshaping?: Reshaping) => ReshapableProposal;

export interface ForwardPlan extends TallySlots {
  readonly program: StepProgram;
  readonly logScale: number;
  readonly logMaxWeight?: number;
  /** About how many nanoseconds one sample takes a CPU core. */
  readonly cost: number;
}

/** What the kernel spends on a sample besides its steps. */
const SAMPLE_OVERHEAD = 2;

/** The proposal that runs `steps`, and then weighs by the factors and a constant. */
function weighted(
  draws: DrawPlanner,
  steps: readonly Step[],
  logFactors: readonly Factor[],
  logConstant = 0,
): ReshapableProposal {
  const { nodes } = draws;
  // Each table is shifted to a largest entry of 0, so the tables add nothing to the bound.
  const { logs, logScale } = mergedLogs([...logFactors, ...draws.logRatios]);
  if (logScale === -Infinity) throw new ImpossibleEvidenceError();
  return {
    nodes,
    draws,
    steps: [...steps, ...logs.map((each) => weighStep(nodes.builder, each))],
    logScale: logScale + logConstant + nodes.logScale,
    logMaxWeight: nodes.logMaxWeight + draws.logMaxWeight,
  };
}

function networkOf({ network }: PreparedProblem, method: string): Network {
  if (network) return network;
  throw new InputError(`${method} needs a Bayesian network; for a Markov field use the method importance or gibbs`);
}

/** Draws barren variables from their own nodes. `then` gives the steps that follow each. */
export function drawBarren(nodes: NodeSteps, variables: readonly number[], then?: (v: number) => Step[]): Step[] {
  const draws = variables.map((v) => nodes.fusable(v));
  return fusedSteps(nodes.builder, draws, then, true);
}

/** Draws a node, or weighs by it if it is observed. */
function drawOrWeigh(draws: DrawPlanner, { problem }: PreparedProblem, variable: number): TableDraw | FixedSteps {
  const { nodes } = draws;
  const type = problem.findings.get(variable)?.type;
  if (type === 'state' || type === 'value') return { variable, steps: nodes.weigh(variable) };
  return type === 'interval' ? { variable, steps: nodes.drawBetween(variable) } : draws.fromNode(variable);
}

export function likelihoodWeighting(prepared: PreparedProblem, reshaping?: Reshaping): ReshapableProposal {
  const network = networkOf(prepared, 'likelihood weighting');
  const nodes = nodeStepsOf(prepared, false);
  const draws = new DrawPlanner(nodes, reshaping);
  const { likelihoods } = prepared;
  const factors = [...likelihoods.factors];
  const items = prepared.relevant.flatMap((v) => {
    if (likelihoods.variables.has(v)) return [];
    const finding = prepared.problem.findings.get(v);
    if (finding?.type === 'likelihood') factors.push({ scope: [v], values: Float64Array.from(finding.weights) });
    if (finding?.type !== 'state' || network.nodes[v].type !== 'table') return drawOrWeigh(draws, prepared, v);
    factors.push(nodes.factor(v));
    return [];
  });
  return weighted(draws, fusedSteps(nodes.builder, items), factors.map(logFactor), likelihoods.logScale);
}

export function rejection(prepared: PreparedProblem): Proposal {
  const network = networkOf(prepared, 'rejection');
  const nodes = nodeStepsOf(prepared, false);
  const factors: Factor[] = [];
  const checks = prepared.relevant.flatMap((v) => {
    const finding = prepared.problem.findings.get(v);
    if (finding?.type === 'value') {
      const cause = `no sample hits the exact value given for ${network.variables[v].name}`;
      throw new InputError(`rejection cannot work: ${cause}. Give an interval, or use likelihood-weighting`);
    }
    if (finding?.type === 'state') factors.push(indicator(v, nodes.builder.sizes[v], [finding.state]));
    if (finding?.type === 'likelihood') factors.push({ scope: [v], values: Float64Array.from(finding.weights) });
    return finding?.type === 'interval' ? step('rejectOutside', { variable: v, bounds: nodes.bounds(v) }) : [];
  });
  const draws = prepared.relevant.map((v) => nodes.fusable(v));
  return weighted(new DrawPlanner(nodes), [...fusedSteps(nodes.builder, draws), ...checks], factors.map(logFactor));
}

/** Weighs by the true nodes of the wide sums, and takes their stand-ins out again. */
function sumCorrections(nodes: NodeSteps, { standIns }: Approximation): Step[] {
  const { builder } = nodes;
  return [...standIns].flatMap(([v, { parents, probabilities }]) => {
    const values = probabilities.map((probability) => -Math.log(probability));
    const correction = restrict({ scope: [...parents, v], values }, builder.sizes, builder.known);
    return [...nodes.weigh(v), weighStep(builder, correction)];
  });
}

/**
 * Draws the discrete variables from weighted mini-buckets, then the groups of continuous ones from their fits, and any
 * others from their own nodes.
 * @param cap the most entries in a table of the mini-buckets
 */
export function miniBucketMaker(prepared: PreparedProblem, approximation: Approximation, cap: number): ProposalMaker {
  const { reduced, groups, ungrouped, standIns } = approximation;
  const { buckets, logScale, logMaxWeight } = miniBuckets(reduced, cap);
  if (logScale === -Infinity) throw new ImpossibleEvidenceError();
  const isBounded = standIns.size === 0 && groups.every(({ thresholds }) => thresholds.length === 0);
  return (reshaping) => {
    const nodes = nodeStepsOf(prepared, true, reduced);
    const { builder } = nodes;
    const draws = new DrawPlanner(nodes, reshaping);
    const discrete = buckets.map(({ variable, tables }) => {
      const [{ scope, values }] = tables;
      if (tables.length > 1) return draws.fromProduct(variable, tables);
      return draws.fromTable({ variable, given: scope.slice(0, -1), values });
    });
    const planner = groups.length > 0 ? new GroupPlanner(draws, groups, prepared.standardisation) : undefined;
    const grouped = groups.flatMap((group) => planner?.steps(group) ?? []);
    const others = ungrouped.map((v) =>
      builder.sizes[v] > 0 ? { variable: v, steps: nodes.weigh(v) } : drawOrWeigh(draws, prepared, v),
    );
    const corrections = sumCorrections(nodes, approximation);
    const steps = [...fusedSteps(builder, discrete), ...corrections, ...grouped, ...fusedSteps(builder, others)];
    const proposal = weighted(draws, steps, [], logScale + (planner?.logScale ?? 0));
    return { ...proposal, logMaxWeight: isBounded ? logMaxWeight + (proposal.logMaxWeight as number) : undefined };
  };
}

export function miniBucketProposal(prepared: PreparedProblem, cap: number): Proposal {
  return miniBucketMaker(prepared, approximationOf(prepared), cap)();
}

/** Each lane keeps these variables of one of its samples. */
function recordSteps(variables: readonly number[]): Step[] {
  if (variables.length === 0) return [];
  return [step('selectByWeight', {}), ...variables.map((variable, column) => step('record', { variable, column }))];
}

export function forwardPlan(proposal: Proposal, tally: readonly Step[], slots: TallySlots): ForwardPlan {
  const { nodes, steps, logScale, logMaxWeight } = proposal;
  const program = nodes.builder.finish({ weigh: [steps], tally: [tally] });
  return { ...slots, program, logScale, logMaxWeight, cost: SAMPLE_OVERHEAD + costOf(steps) + costOf(tally) };
}

/** Tallies the targets. Barren variables are drawn only now, so a sample with no weight does not pay for them. */
export function tallyPlan(prepared: PreparedProblem, proposal: Proposal): ForwardPlan {
  const planner = new TallyPlanner(proposal.nodes.builder, prepared.problem, 1);
  const tally = [
    ...prepared.relevant.flatMap((v) => planner.tally(v)),
    ...drawBarren(proposal.nodes, prepared.barren, (v) => planner.tally(v)),
    ...planner.tallyJoint(),
  ];
  const slots = planner.finish();
  return forwardPlan(proposal, [...tally, ...recordSteps(slots.recorded)], slots);
}

/** For a `Drawer`, which keeps the `recorded` variables of every sample and tallies nothing. */
export function recordPlan(prepared: PreparedProblem, proposal: Proposal, recorded: readonly number[]): ForwardPlan {
  const steps = [...proposal.steps, ...drawBarren(proposal.nodes, prepared.barren)];
  return forwardPlan({ ...proposal, steps }, [], { slotOf: new Map(), slots: 1, recorded });
}

/**
 * For cases that each observe some of the `columns`. A workgroup reads its own case, so all run in one dispatch.
 * @param prepared a problem with no findings
 * @param rejects whether the method is rejection, and not likelihood weighting
 */
export function casesPlan(prepared: PreparedProblem, columns: readonly number[], rejects: boolean): ForwardPlan {
  const network = networkOf(prepared, rejects ? 'rejection' : 'likelihood weighting');
  const nodes = nodeStepsOf(prepared, false);
  const columnOf = new Map(columns.map((v, column) => [v, column]));
  const isRelevant = ancestors(network, columns);
  const relevant = prepared.barren.filter((v) => isRelevant[v]);
  // A column with no relevant child can wait until the end, which leaves longer runs of draws to fuse.
  const parents = new Set(relevant.flatMap((v) => allParents(network.nodes[v])));
  const items = relevant
    .toSorted((a, b) => Number(parents.has(b)) - Number(parents.has(a)))
    .map((variable): TableDraw | FixedSteps => {
      const column = columnOf.get(variable);
      if (column === undefined || rejects) return nodes.fusable(variable);
      const ifObserved = guarded([step('observe', { variable, column }), ...nodes.weigh(variable)], column, true);
      return { variable, steps: [...guarded(nodes.draw(variable), column, false), ...ifObserved] };
    });
  const checks = columns.flatMap((variable, column) =>
    guarded([step('rejectMismatch', { variable, column })], column, true),
  );
  const steps = [...fusedSteps(nodes.builder, items), ...(rejects ? checks : [])];
  const barren = prepared.barren.filter((v) => !isRelevant[v]);
  return tallyPlan({ ...prepared, relevant, barren }, { nodes, steps, logScale: 0 });
}
