import type { BackendOptions } from '../backends/backend.ts';
import { checkBackendOptions } from '../backends/open.ts';
import { tableSize } from '../factors/loops.ts';
import { checkChoice, checkInteger, checkNumber } from '../model/checks.ts';
import { InputError, nearestName, suggestion } from '../model/errors.ts';
import { type Evidence, resolveEvidence, variableIndex } from '../model/evidence.ts';
import { observedValue, type Problem } from '../model/problem.ts';
import { intervene } from '../model/transform.ts';
import { isContinuous, type Model, type Schema } from '../model/types.ts';
import { chooseSeed } from '../runtime/seed.ts';
import type { Settings, Shard } from '../samplers/sampler.ts';
import type { KernelChoice } from '../samplers/step-kernel.ts';

export const EXACT_METHODS = ['exact', 'enumeration', 'elimination', 'junction-tree'] as const;
export const METHODS = ['auto', ...EXACT_METHODS, 'rejection', 'likelihood-weighting', 'importance', 'gibbs'] as const;
export type Method = (typeof METHODS)[number];

const MOST_JOINT_STATES = 2 ** 16;

/** What is known, and what is asked. */
export interface Question<S extends Schema = Schema> {
  readonly evidence?: Evidence<S>;
  /** Interventions: these variables are set from outside, which cuts them off from their parents. */
  readonly do?: Evidence<S>;
  /** The default is every variable that is neither observed nor set, or none if `joint` is given. */
  readonly targets?: readonly (keyof S & string)[];
  /** Discrete variables whose joint posterior is wanted. */
  readonly joint?: readonly (keyof S & string)[];
}

export interface RunOptions extends BackendOptions {
  readonly method?: Method;
  /** Draw this many. It lifts the defaults of `tolerance` and `timeLimit`. */
  readonly samples?: number;
  /** Stop when no standard error exceeds this. The default is 0.002; 0 sets none. */
  readonly tolerance?: number;
  /** In seconds. The default is 60. */
  readonly timeLimit?: number;
  readonly seed?: number;
  /** Draw only this part of `samples`, with what `merge` needs in the result. */
  readonly shard?: Shard;
  /** Which form of a sampler's kernel runs. The results are the same. */
  readonly kernel?: KernelChoice;
  /** For Gibbs, the most entries in a table of a block of variables. 1 draws each variable alone. */
  readonly blockEntries?: number;
  /** Ends the run with the estimate so far. */
  readonly signal?: AbortSignal;
}

const OPTION_NAMES = [
  'evidence',
  'targets',
  'joint',
  'method',
  'samples',
  'tolerance',
  'timeLimit',
  'backend',
  'threads',
];

/** Catches what the types would, for callers without them: a misspelt `evidence` would silently give the prior. */
function checkCall(model: Model, question: Question): void {
  if (!Array.isArray(model?.variables))
    throw new InputError('the model must come from network, field, example or readModel');
  const absent = OPTION_NAMES.filter((name) => !(name in question));
  for (const key of Object.keys(question).filter((name) => !OPTION_NAMES.includes(name))) {
    if (nearestName(key, absent)) throw new InputError(`no option ${JSON.stringify(key)}${suggestion(key, absent)}`);
  }
  for (const key of ['targets', 'joint'] as const) {
    if (!Array.isArray(question[key] ?? [])) throw new InputError(`${key} must be a list of names`);
  }
}

export function problemOf(given: Model, question: Question): Problem {
  checkCall(given, question);
  if (given.kind === 'dynamic') {
    throw new InputError(`${given.name} is a dynamic network: use filter, smooth, predict or decode, or unroll it`);
  }
  const findings = resolveEvidence(given, question.evidence);
  const set = resolveEvidence(given, question.do);
  for (const v of set.keys())
    if (findings.has(v)) throw new InputError(`${given.variables[v].name} is both observed and set`);
  if (given.kind === 'field' && set.size > 0)
    throw new InputError('an intervention needs a Bayesian network, not a Markov field');
  const indexes = (names: readonly string[] = []): number[] => [
    ...new Set(names.map((name) => variableIndex(given, name))),
  ];
  const joint = indexes(question.joint);
  for (const { name } of joint.map((v) => given.variables[v]).filter(isContinuous)) {
    throw new InputError(`a joint posterior is over discrete variables, and ${name} is continuous`);
  }
  if (
    joint.length > 0 &&
    tableSize(
      joint,
      given.variables.map(({ states }) => states.length),
    ) > MOST_JOINT_STATES
  ) {
    throw new InputError(
      `the joint posterior has more than ${MOST_JOINT_STATES} configurations; ask for fewer variables`,
    );
  }
  const isOpen = (v: number): boolean => !set.has(v) && observedValue(findings, v) === undefined;
  const targets =
    question.targets?.length || joint.length > 0
      ? indexes(question.targets)
      : [...given.variables.keys()].filter(isOpen);
  return { model: given.kind === 'network' ? intervene(given, set) : given, findings, targets, joint };
}

export function settingsOf(options: RunOptions): Settings {
  const { method, samples, tolerance, timeLimit, shard, kernel, blockEntries } = options;
  checkBackendOptions(options);
  checkChoice('method', method, METHODS);
  checkChoice('kernel', kernel, ['auto', 'table', 'model']);
  checkInteger('samples', samples, 1);
  checkNumber('the tolerance', tolerance, 0);
  checkNumber('the time limit', timeLimit, 0);
  checkInteger('blockEntries', blockEntries, 1, 2 ** 22);
  if (shard) {
    checkInteger('the number of shards', shard.count, 1, 2 ** 20);
    checkInteger("the shard's number", shard.index, 0, shard.count - 1);
    if (samples === undefined || options.seed === undefined) {
      throw new InputError('a shard needs the seed and the total of samples, the same in every shard');
    }
    if (EXACT_METHODS.some((exact) => exact === method)) throw new InputError(`the method ${method} has no shards`);
  }
  return {
    seed: chooseSeed(options.seed),
    samples: samples ?? Infinity,
    tolerance: tolerance ?? (samples === undefined ? 0.002 : 0),
    timeLimit: timeLimit ?? (samples === undefined ? 60 : Infinity),
    shard: shard ?? { index: 0, count: 1 },
    kernel,
    blockEntries,
  };
}
