/**
 * Plans for `shaders/samplers/tempering/reweigh.wgsl`, which weighs each chain by its density at one level of tempering
 * over its density at the level before.
 */
import { logEntriesOf } from '../../model/log-factors.ts';
import type { Factor } from '../../model/types.ts';
import { fusedSteps } from '../nodes/fuse.ts';
import { NodeSteps } from '../nodes/node-steps.ts';
import { logFactor, mergedLogs, weighStep } from '../nodes/tables.ts';
import { nodeStepsOf, type PreparedProblem } from '../prepare.ts';
import { costOf, type Step, type StepProgram } from '../steps/program.ts';

export interface ReweighPlan {
  readonly program: StepProgram;
  /** The log of what the kernel's weights are to be multiplied by. */
  readonly logScale: number;
  /** About how many nanoseconds one chain takes a CPU core. */
  readonly cost: number;
}

/** @param steps those that add the new density's hybrid nodes to the log weight, and those that add the old one's */
function planOf(
  nodes: NodeSteps,
  steps: Record<'after' | 'before', Step[]>,
  logFactors: Factor[],
  logConstant: number,
): ReweighPlan {
  const { logs, logScale } = mergedLogs(logFactors);
  const after = [...steps.after, ...logs.map((each) => weighStep(nodes.builder, each))];
  return {
    program: nodes.builder.finish({ before: [steps.before], after: [after] }),
    logScale: logScale + logConstant + nodes.logScale,
    cost: costOf(after) + costOf(steps.before),
  };
}

/** Draws the discrete variables uniformly and the continuous ones from their nodes, and weighs by the first level. */
export function startPlan(level: PreparedProblem): ReweighPlan {
  const { sizes, variables, factors, logScale } = level.reduced();
  const nodes = nodeStepsOf(level, true);
  const allowed = new Map(variables.filter((v) => sizes[v] > 0).map((v) => [v, new Float64Array(sizes[v]).fill(1)]));
  for (const { scope, values } of factors.filter(({ scope }) => scope.length === 1)) {
    for (const [k, value] of values.entries()) if (value === 0) allowed.get(scope[0])?.fill(0, k, k + 1);
  }
  let logConstant = logScale;
  const draws = [...allowed].map(([variable, states]) => {
    const count = states.reduce((a, b) => a + b);
    logConstant += Math.log(count);
    return { variable, given: [], values: states.map((each) => each / count) };
  });
  const hybrid = level.hybrid.flatMap((v) => {
    const type = level.problem.findings.get(v)?.type;
    if (sizes[v] > 0 || type === 'value') return nodes.weigh(v);
    return type === 'interval' ? nodes.drawBetween(v) : nodes.draw(v);
  });
  const after = [...fusedSteps(nodes.builder, draws), ...hybrid];
  return planOf(nodes, { before: [], after }, factors.map(logFactor), logConstant);
}

/** The factors of the two levels are subtracted here, in float64. */
export function reweighPlan(from: PreparedProblem, to: PreparedProblem): ReweighPlan {
  const nodes = nodeStepsOf(to, true);
  const oldNodes = new NodeSteps(nodes.builder, from.network?.nodes ?? [], from.problem.findings, from.standardisation);
  const changes = to.reduced().factors.map((factor, i) => {
    const old = logEntriesOf(from.reduced().factors[i]);
    return {
      scope: factor.scope,
      values: logEntriesOf(factor).map((log, k) => (log > -Infinity ? log - old[k] : log)),
    };
  });
  const [before, after] = [oldNodes, nodes].map((each) => to.hybrid.flatMap((v) => each.weigh(v)));
  return planOf(nodes, { before, after }, changes, -oldNodes.logScale);
}
