/** Plans for `forward.wgsl`. The methods differ only in how they draw the variables that bear on the findings. */

import { miniBuckets } from '../factors/mini-buckets.ts';
import { indicator } from '../factors/tables.ts';
import { ImpossibleEvidenceError, InputError } from '../model/errors.ts';
import { ancestors } from '../model/graph.ts';
import { allParents, type Factor, type Network } from '../model/types.ts';
import { type Draw, fusedSteps, type Plain } from './nodes/fuse.ts';
import type { NodeSteps } from './nodes/node-steps.ts';
import { chooseStep, logFactor, mergedLogs, scoreSteps, weighStep } from './nodes/tables.ts';
import { nodeStepsOf, type Subject } from './prepare.ts';
import { guarded, NO_ROW, type Step, type StepProgram, step } from './steps/program.ts';
import { Readout, type Tally } from './tallies.ts';

/** Steps that draw the relevant variables and leave a log weight. exp(logScale) · weight estimates the evidence. */
export interface Proposal {
  readonly nodes: NodeSteps;
  readonly steps: readonly Step[];
  readonly logScale: number;
}

export interface ForwardPlan {
  readonly program: StepProgram;
  readonly logScale: number;
  readonly tallies: readonly Tally[];
  readonly slots: number;
  /** The variable in each column of the records, after the first. */
  readonly recorded: readonly number[];
}

function weighted(
  nodes: NodeSteps,
  steps: readonly Step[],
  factorsOfLogs: readonly Factor[],
  logConstant = 0,
): Proposal {
  const { logs, logScale } = mergedLogs(factorsOfLogs);
  if (logScale === -Infinity) throw new ImpossibleEvidenceError();
  const weights = logs.map((each) => weighStep(nodes.script, each));
  return { nodes, steps: [...steps, ...weights], logScale: logScale + logConstant + nodes.logScale };
}

function networkOf({ network }: Subject, method: string): Network {
  if (network) return network;
  throw new InputError(`${method} needs a Bayesian network; for a Markov field use the method importance or gibbs`);
}

/** Draws the variables from their own nodes. `then` gives the steps that follow each. */
export function drawAll(nodes: NodeSteps, variables: readonly number[], then?: (v: number) => Step[]): Step[] {
  return fusedSteps(
    nodes.script,
    variables.map((v) => nodes.fusable(v)),
    then,
  );
}

/** Draws a node, or weighs by it if it is observed. */
function drawOrWeigh(nodes: NodeSteps, { problem }: Subject, v: number): Draw | Plain {
  const type = problem.findings.get(v)?.type;
  if (type === 'state' || type === 'value') return { variable: v, steps: nodes.weigh(v) };
  return type === 'interval' ? { variable: v, steps: nodes.drawBetween(v) } : nodes.fusable(v);
}

export function likelihoodWeighting(subject: Subject): Proposal {
  const network = networkOf(subject, 'likelihood weighting');
  const nodes = nodeStepsOf(subject, false);
  const { likelihoods } = subject;
  const factors = [...likelihoods.factors];
  const items = subject.relevant.flatMap((v) => {
    if (likelihoods.variables.has(v)) return [];
    const finding = subject.problem.findings.get(v);
    if (finding?.type === 'likelihood') factors.push({ scope: [v], values: Float64Array.from(finding.weights) });
    if (finding?.type !== 'state' || network.nodes[v].type !== 'table') return drawOrWeigh(nodes, subject, v);
    factors.push(nodes.factor(v));
    return [];
  });
  const logs = [...factors.map(logFactor), ...likelihoods.remainders];
  return weighted(nodes, fusedSteps(nodes.script, items), logs, likelihoods.logScale);
}

export function rejection(subject: Subject): Proposal {
  const network = networkOf(subject, 'rejection');
  const nodes = nodeStepsOf(subject, false);
  const factors: Factor[] = [];
  const checks = subject.relevant.flatMap((v) => {
    const finding = subject.problem.findings.get(v);
    if (finding?.type === 'value') {
      const cause = `no sample hits the exact value given for ${network.variables[v].name}`;
      throw new InputError(`rejection cannot work: ${cause}. Give an interval, or use likelihood-weighting`);
    }
    if (finding?.type === 'state') factors.push(indicator(v, nodes.script.sizes[v], [finding.state]));
    if (finding?.type === 'likelihood') factors.push({ scope: [v], values: Float64Array.from(finding.weights) });
    return finding?.type === 'interval' ? step('rejectOutside', NO_ROW, v, nodes.bounds(v)) : [];
  });
  return weighted(nodes, [...drawAll(nodes, subject.relevant), ...checks], factors.map(logFactor));
}

/** Draws the discrete variables from weighted mini-buckets, and then any continuous ones from their own nodes. */
export function miniBucketProposal(subject: Subject, cap: number): Proposal {
  const nodes = nodeStepsOf(subject, true);
  const { script } = nodes;
  const { buckets, logScale } = miniBuckets(subject.reduced(), cap);
  if (logScale === -Infinity) throw new ImpossibleEvidenceError();
  const discrete = buckets.map(({ variable, tables }): Draw | Plain => {
    if (tables.length === 1) return { variable, given: tables[0].scope.slice(0, -1), values: tables[0].values };
    return {
      variable,
      steps: [...scoreSteps(script, variable, tables.map(logFactor)), chooseStep(script, variable, true)],
    };
  });
  const hybrid = subject.hybrid.map((v) =>
    script.sizes[v] > 0 ? { variable: v, steps: nodes.weigh(v) } : drawOrWeigh(nodes, subject, v),
  );
  return weighted(nodes, fusedSteps(script, [...discrete, ...hybrid]), subject.likelihoods.remainders, logScale);
}

function recordSteps(variables: readonly number[], keep: Step): Step[] {
  return variables.length === 0 ? [] : [keep, ...variables.map((v, i) => step('record', NO_ROW, v, i + 1))];
}

/** Tallies the targets. Barren variables are drawn only now, so a sample with no weight does not pay for them. */
export function tallyPlan(subject: Subject, { nodes, steps, logScale }: Proposal): ForwardPlan {
  const readout = new Readout(nodes.script, subject.problem, 1);
  const tally = [
    ...subject.relevant.flatMap((v) => readout.count(v)),
    ...drawAll(nodes, subject.barren, (v) => readout.count(v)),
    ...readout.countJoint(),
    ...recordSteps(readout.recorded, step('keepByWeight', NO_ROW)),
  ];
  const { tallies, slots, recorded } = readout;
  return { program: nodes.script.finish({ weigh: [steps], tally: [tally] }), logScale, tallies, slots, recorded };
}

/** Records whole samples, for blocks of one sample a lane. */
export function recordPlan(
  subject: Subject,
  { nodes, steps, logScale }: Proposal,
  recorded: readonly number[],
): ForwardPlan {
  const weigh = [...steps, ...drawAll(nodes, subject.barren), ...recordSteps(recorded, step('keepAll', NO_ROW))];
  return { program: nodes.script.finish({ weigh: [weigh], tally: [[]] }), logScale, tallies: [], slots: 1, recorded };
}

/** For cases that each observe some of the `columns`. A workgroup reads its own case, so all run in one dispatch. */
export function casesPlan(subject: Subject, columns: readonly number[], rejects: boolean): ForwardPlan {
  const network = networkOf(subject, rejects ? 'rejection' : 'likelihood weighting');
  const nodes = nodeStepsOf(subject, false);
  const columnOf = new Map(columns.map((v, column) => [v, column]));
  const isRelevant = ancestors(network, columns);
  const relevant = subject.barren.filter((v) => isRelevant[v]);
  // A column with no relevant child can wait until the end, which leaves longer runs of draws to fuse.
  const parents = new Set(relevant.flatMap((v) => allParents(network.nodes[v])));
  const waits = (v: number): number => Number(!parents.has(v));
  const items = relevant
    .toSorted((a, b) => waits(a) - waits(b))
    .map((v): Draw | Plain => {
      const column = columnOf.get(v);
      if (column === undefined || rejects) return nodes.fusable(v);
      const observed = [step('observe', NO_ROW, v, column), ...nodes.weigh(v)];
      return { variable: v, steps: [...guarded(nodes.draw(v), column, false), ...guarded(observed, column, true)] };
    });
  const checks = columns.flatMap((v, column) => guarded([step('rejectOthers', NO_ROW, v, column)], column, true));
  const weigh = [...fusedSteps(nodes.script, items), ...(rejects ? checks : [])];
  const barren = subject.barren.filter((v) => !isRelevant[v]);
  return tallyPlan({ ...subject, relevant, barren }, { nodes, steps: weigh, logScale: 0 });
}
