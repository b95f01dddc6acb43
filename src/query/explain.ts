/** `explain`: the most probable assignment, by max-product or by annealing. */
import { mostProbable, mostProbableCost } from '../exact/most-probable.ts';
import { InputError } from '../model/errors.ts';
import { resolveEvidence } from '../model/evidence.ts';
import { recordInOrder } from '../model/key-order.ts';
import type { Problem } from '../model/problem.ts';
import { edgeListOriginOf } from '../model/spec/edge-list.ts';
import { energyOfSpins } from '../model/spin-system.ts';
import { isContinuous, type Model, type Schema } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import {
  checkOptions,
  DEFAULT_TIME_LIMIT,
  JOB_OPTIONS,
  type JobOptions,
  type OptionChecks,
  option,
} from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import { anneal } from '../samplers/anneal/anneal.ts';
import type { Explanation } from '../samplers/anneal/annealer.ts';
import { EXACT_UNIT_COST } from '../samplers/importance/proposals.ts';
import { RUN_OPTIONS } from './options.ts';
import { EVIDENCE_OPTIONS, problemOf, type Question } from './question.ts';

export const EXPLAIN_METHODS = ['auto', 'exact', 'anneal'] as const;

/** About how long it takes, for each table of a large model, to find out what max-product would cost. */
const PLANNING_SECONDS = 1e-4;

const UNPROVEN = 'annealing finds a probable assignment, but cannot prove that none is more probable';

/** `onProgress` is called as the chains cool. */
export interface ExplainOptions<S extends Schema = Schema> extends Pick<Question<S>, 'evidence' | 'do'>, JobOptions {
  /** `auto` is exact if that fits in memory and in half the time limit. */
  readonly method?: (typeof EXPLAIN_METHODS)[number];
  /** In seconds. Annealing uses all of it. Without it, annealing ends once it stops gaining, and within 60 seconds. */
  readonly timeLimit?: number;
  /** Anneals in one cooling of so many sweeps. Alone, it lifts the time limit. */
  readonly sweeps?: number;
}

const EXPLAIN_OPTIONS: OptionChecks<ExplainOptions> = {
  ...EVIDENCE_OPTIONS,
  method: option.choice('method of explaining', EXPLAIN_METHODS),
  timeLimit: RUN_OPTIONS.timeLimit,
  sweeps: option.integer('sweeps', 1, 2 ** 31),
  ...JOB_OPTIONS,
};

export interface ExplainResult<S extends Schema = Schema> extends JobResult<'exact' | 'anneal'> {
  /** The state of each variable that is neither observed nor set. */
  readonly assignment: { readonly [Name in keyof S]?: Extract<S[Name], string> };
  /** Of the assignment together with the evidence. For a field it is not divided by Z. */
  readonly logProbability: number;
  /** For a model from an edge list: the assignment's energy, and for a max-cut problem the weight of its cut. */
  readonly energy?: number;
  readonly cut?: number;
  /** Of the longest cooling, if the method is `anneal`. */
  readonly sweeps?: number;
  /** Whether the signal stopped the annealing. */
  readonly interrupted: boolean;
}

/** The problem, in which every continuous variable must have a known value. */
function discreteProblemOf(model: Model, question: Question): Problem {
  const problem = problemOf(model, question);
  // A continuous variable that is set is a constant, so it is as good as observed.
  const set = [...resolveEvidence(problem.model, question.do)].filter(([, { type }]) => type === 'value');
  const findings = new Map([...problem.findings, ...set]);
  const unknown = model.variables.find((variable, v) => isContinuous(variable) && findings.get(v)?.type !== 'value');
  if (!unknown) return { ...problem, findings };
  throw new InputError(`explain assigns discrete variables only: observe ${unknown.name}, or discretise the model`);
}

function explainExactly(problem: Problem): Explanation {
  const { states, logProbability } = mostProbable(problem);
  return { values: problem.model.variables.map((_, v) => states.get(v) ?? 0), logProbability };
}

/** Whether max-product fits in memory and in half the time. */
function exactFits(problem: Problem, seconds: number): boolean {
  const { model } = problem;
  const tables = model.kind === 'field' ? (edgeListOriginOf(model)?.system.couplings ?? model.factors) : model.nodes;
  return (
    PLANNING_SECONDS * tables.length <= seconds / 2 && 1e-9 * EXACT_UNIT_COST * mostProbableCost(problem) <= seconds / 2
  );
}

function edgeListFigures(model: Model, values: ArrayLike<number>): Pick<ExplainResult, 'energy' | 'cut'> {
  const origin = edgeListOriginOf(model);
  if (!origin) return {};
  const energy = energyOfSpins(
    origin.system,
    Int8Array.from(values).map((state) => 1 - 2 * state),
  );
  return origin.format === 'maxcut' ? { energy, cut: 0 - energy } : { energy };
}

/** The most probable assignment of all variables, given the evidence. */
export async function explain<S extends Schema>(
  model: Model<S>,
  options: ExplainOptions<NoInfer<S>> = {},
): Promise<ExplainResult<S>> {
  checkOptions('explain', options, EXPLAIN_OPTIONS);
  const { method = 'auto', sweeps, timeLimit } = options;
  const context = new RunContext(options, timeLimit ?? (sweeps === undefined ? DEFAULT_TIME_LIMIT : Infinity));
  const problem = discreteProblemOf(model, options as Question);
  const isExact = method === 'exact' || (method === 'auto' && exactFits(problem, timeLimit ?? DEFAULT_TIME_LIMIT));
  const length = { sweeps, usesAllTime: sweeps === undefined && timeLimit !== undefined && timeLimit < Infinity };
  return context.closeAfter(async () => {
    const annealed = isExact ? undefined : await context.withCpuFallback(() => anneal(problem, length, context));
    const { values, logProbability } = annealed ?? explainExactly(problem);
    const states = problem.targets.map((v) => [model.variables[v].name, model.variables[v].states[values[v]]] as const);
    const interrupted = !isExact && context.aborted;
    const warnings = isExact ? [] : [UNPROVEN];
    if (interrupted) warnings.unshift('the run was interrupted');
    else if (annealed?.wasCutShort) warnings.push('the time limit cut the cooling short');
    return {
      ...context.result(isExact ? 'exact' : 'anneal', warnings),
      assignment: recordInOrder(states) as ExplainResult<S>['assignment'],
      logProbability,
      ...edgeListFigures(model, values),
      ...(annealed && { sweeps: annealed.sweeps }),
      interrupted,
    };
  });
}
