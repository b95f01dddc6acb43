/** Turns a question, which names variables and states, into a problem, which numbers them. */

import { InputError } from '../model/errors.ts';
import { type Evidence, resolveEvidence, variableIndex } from '../model/evidence.ts';
import { observedValue, type Problem } from '../model/problem.ts';
import { configurationCount } from '../model/rows.ts';
import { intervene } from '../model/transform.ts';
import { isContinuous, type Model, type Schema, type StaticModel } from '../model/types.ts';
import { type OptionChecks, option } from '../runtime/options.ts';

const MAX_JOINT_STATES = 2 ** 16;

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

export const EVIDENCE_OPTIONS: OptionChecks<Pick<Question, 'evidence' | 'do'>> = {
  evidence: option.checkedOnUse,
  do: option.checkedOnUse,
};

export const QUESTION_OPTIONS: OptionChecks<Question> = {
  ...EVIDENCE_OPTIONS,
  targets: option.names,
  joint: option.names,
};

export function staticModelOf(model: Model): StaticModel {
  if (!Array.isArray(model?.variables)) {
    throw new InputError('the model must come from network, field, example or readModel');
  }
  if (model.kind !== 'dynamic') return model;
  throw new InputError(`${model.name} is a dynamic network: use filter, smooth, predict or decode, or unroll it`);
}

function indexesOf(model: Model, names: readonly string[] = []): number[] {
  return [...new Set(names.map((name) => variableIndex(model, name)))];
}

function checkJoint({ variables }: Model, joint: readonly number[]): void {
  if (joint.length === 0) return;
  const continuous = joint.map((v) => variables[v]).find(isContinuous);
  if (continuous) {
    throw new InputError(`a joint posterior is over discrete variables, and ${continuous.name} is continuous`);
  }
  if (configurationCount(joint.map((v) => variables[v])) > MAX_JOINT_STATES) {
    throw new InputError(
      `the joint posterior has more than ${MAX_JOINT_STATES} configurations; ask for fewer variables`,
    );
  }
}

export function problemOf(given: Model, question: Question): Problem {
  const model = staticModelOf(given);
  const findings = resolveEvidence(model, question.evidence);
  const set = resolveEvidence(model, question.do);
  const both = [...set.keys()].find((v) => findings.has(v));
  if (both !== undefined) throw new InputError(`${model.variables[both].name} is both observed and set`);
  if (model.kind === 'field' && set.size > 0) {
    throw new InputError('an intervention needs a Bayesian network, not a Markov field');
  }
  const joint = indexesOf(model, question.joint);
  checkJoint(model, joint);
  const isUnknown = (v: number): boolean => !set.has(v) && observedValue(findings, v) === undefined;
  const hasDefaultTargets = !question.targets?.length && joint.length === 0;
  const targets = hasDefaultTargets
    ? [...model.variables.keys()].filter(isUnknown)
    : indexesOf(model, question.targets);
  return { model: model.kind === 'network' ? intervene(model, set) : model, findings, targets, joint };
}
