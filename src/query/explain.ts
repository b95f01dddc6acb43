/** `explain`: the most probable assignment, by max-product or by annealing. */
import { mostProbable, mostProbableCost } from '../exact/most-probable.ts';
import { InputError } from '../model/errors.ts';
import { resolveEvidence } from '../model/evidence.ts';
import { recordInOrder } from '../model/key-order.ts';
import type { Problem } from '../model/problem.ts';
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
import { anneal, type Explanation, isCutShort } from '../samplers/anneal/anneal.ts';
import { EXACT_UNIT_COST } from '../samplers/importance/proposals.ts';
import { RUN_OPTIONS } from './options.ts';
import { EVIDENCE_OPTIONS, problemOf, type Question } from './question.ts';

export const EXPLAIN_METHODS = ['auto', 'exact', 'anneal'] as const;

const UNPROVEN = 'annealing finds a probable assignment, but cannot prove that none is more probable';

/** `onProgress` is called as the chains cool. */
export interface ExplainOptions<S extends Schema = Schema> extends Pick<Question<S>, 'evidence' | 'do'>, JobOptions {
  /** `auto` is exact if that fits in memory and in half the time limit. */
  readonly method?: (typeof EXPLAIN_METHODS)[number];
  /** In seconds. The default is 60. */
  readonly timeLimit?: number;
}

const EXPLAIN_OPTIONS: OptionChecks<ExplainOptions> = {
  ...EVIDENCE_OPTIONS,
  method: option.choice('method of explaining', EXPLAIN_METHODS),
  timeLimit: RUN_OPTIONS.timeLimit,
  ...JOB_OPTIONS,
};

export interface ExplainResult<S extends Schema = Schema> extends JobResult<'exact' | 'anneal'> {
  /** The state of each variable that is neither observed nor set. */
  readonly assignment: { readonly [Name in keyof S]?: Extract<S[Name], string> };
  /** Of the assignment together with the evidence. For a field it is not divided by Z. */
  readonly logProbability: number;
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

/** The most probable assignment of all variables, given the evidence. */
export async function explain<S extends Schema>(
  model: Model<S>,
  options: ExplainOptions<NoInfer<S>> = {},
): Promise<ExplainResult<S>> {
  checkOptions('explain', options, EXPLAIN_OPTIONS);
  const { method = 'auto', timeLimit = DEFAULT_TIME_LIMIT } = options;
  const context = new RunContext(options, timeLimit);
  const problem = discreteProblemOf(model, options as Question);
  const isExact =
    method === 'exact' || (method === 'auto' && 1e-9 * EXACT_UNIT_COST * mostProbableCost(problem) <= timeLimit / 2);
  return context.closeAfter(async () => {
    const { values, logProbability } = isExact
      ? explainExactly(problem)
      : await context.withCpuFallback(() => anneal(problem, context));
    const states = problem.targets.map((v) => [model.variables[v].name, model.variables[v].states[values[v]]] as const);
    const warnings = isExact ? [] : [UNPROVEN, ...(isCutShort(context) ? ['the cooling was cut short'] : [])];
    const result = context.result(isExact ? 'exact' : 'anneal', warnings);
    return { ...result, assignment: recordInOrder(states) as ExplainResult<S>['assignment'], logProbability };
  });
}
