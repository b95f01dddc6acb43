/** Builds deterministic nodes. Every operator, logical or numeric, becomes scores, a way to combine them, and cuts. */
import { checkChoice } from '../checks.ts';
import type { DeterministicNode, DeterministicOperator } from '../types.ts';
import { byParent, type NodeContext, parentIndexes, type SpecVariable, trueIndexOf } from './declare.ts';
import { byState, type Fields, fail, finite, list, record, statesAt, text, within } from './shape.ts';

type ScoreRule = Pick<DeterministicNode, 'scores' | 'combine' | 'cuts' | 'outcomes'>;

const NUMERIC_KEYS = ['scores', 'cuts', 'outcomes'];
const OPERATOR_KEYS: Readonly<Record<DeterministicOperator, readonly string[]>> = {
  and: ['when'],
  or: ['when'],
  not: ['when'],
  xor: ['when'],
  'at-least': ['k', 'when'],
  min: NUMERIC_KEYS,
  max: NUMERIC_KEYS,
  sum: ['weights', ...NUMERIC_KEYS],
};

function logicalRule(operator: DeterministicOperator, fields: Fields, path: string, context: NodeContext): ScoreRule {
  const { child, parents } = context;
  const yes = trueIndexOf(child, path);
  const no = 1 - yes;
  const scores = byParent(fields.when, `${path}.when`, context).map((when, i) => {
    const parent = parents[i];
    const active =
      when === undefined
        ? [trueIndexOf(parent, path, 'name those that count as true under "when"')]
        : statesAt([when].flat(), `${path}.when.${parent.name}`, parent);
    return parent.states.map((_, state) => Number(active.includes(state)));
  });
  if (operator === 'and') return { scores, combine: 'min', cuts: [0.5], outcomes: [no, yes] };
  if (operator === 'or') return { scores, combine: 'max', cuts: [0.5], outcomes: [no, yes] };
  if (operator === 'not') {
    if (parents.length !== 1) fail(path, `"not" takes one parent, not ${parents.length}`);
    return { scores, combine: 'max', cuts: [0.5], outcomes: [yes, no] };
  }
  if (operator === 'xor') {
    const cuts = parents.map((_, count) => count + 0.5);
    return { scores, combine: 'sum', cuts, outcomes: [no, ...cuts.map((_, i) => (i % 2 === 0 ? yes : no))] };
  }
  const k = finite(fields.k, `${path}.k`);
  if (!Number.isInteger(k) || k < 1 || k > parents.length)
    fail(`${path}.k`, `expected a whole number from 1 to ${parents.length}, not ${k}`);
  return { scores, combine: 'sum', cuts: [k - 0.5], outcomes: [no, yes] };
}

/** The numbers that states stand for: 1 and 0 for true and false, or their names if all are numbers. */
function impliedScores({ states, trueIndex }: SpecVariable): number[] | undefined {
  if (states.every((state) => state.trim() !== '' && Number.isFinite(Number(state)))) return states.map(Number);
  return trueIndex === undefined ? undefined : states.map((_, state) => Number(state === trueIndex));
}

/** The scores of a parent whose states are among the child's, which then run from lowest to highest. */
function rankScores(parent: SpecVariable, child: SpecVariable): number[] | undefined {
  const ranks = new Map(child.states.map((state, rank) => [state, rank]));
  const scores = parent.states.map((state) => ranks.get(state) ?? -1);
  return scores.includes(-1) ? undefined : scores;
}

/** Refuses a rule that can give a result for which the child has no state. */
function checkResults(
  combine: ScoreRule['combine'],
  scores: ScoreRule['scores'],
  levels: readonly number[],
  path: string,
): void {
  const rounded = (value: number): number => Math.round(value * 1e9) / 1e9;
  const pair = combine === 'sum' ? (a: number, b: number): number => a + b : Math[combine];
  let results = new Set(scores[0].map(rounded));
  for (const next of scores.slice(1)) {
    // Adding a parent never gives fewer distinct sums, so stop as soon as there are too many.
    if (combine === 'sum' && results.size > levels.length)
      fail(path, 'the sum takes more values than there are states; add states, or give "cuts"');
    const combined = new Set<number>();
    for (const result of results) for (const score of next) combined.add(rounded(pair(result, score)));
    results = combined;
  }
  for (const level of levels) results.delete(rounded(level));
  for (const result of results)
    fail(path, `the ${combine} can be ${result}, which is no state; add that state, or give "cuts"`);
}

/** @param byRank whether a state without a given score has its place among the child's states as its score */
function parentScores(fields: Fields, path: string, context: NodeContext, byRank: boolean): number[][] {
  const { child, parents } = context;
  const weights = byParent(fields.weights, `${path}.weights`, context);
  return byParent(fields.scores, `${path}.scores`, context).map((given, i) => {
    const parent = parents[i];
    const place = `${path}.scores.${parent.name}`;
    const weight = finite(weights[i] ?? 1, `${path}.weights.${parent.name}`);
    if (given !== undefined)
      return byState(given, place, parent).map((score, s) => weight * finite(score, `${place}.${parent.states[s]}`));
    const implied = byRank ? rankScores(parent, child) : impliedScores(parent);
    // Adding 0 turns −0 into 0.
    if (implied) return implied.map((score) => weight * score + 0);
    const wanted = byRank ? `states of ${child.name}` : 'numbers';
    return fail(path, `the states of ${parent.name} are not ${wanted}; give them "scores"`);
  });
}

function numericRule(combine: ScoreRule['combine'], fields: Fields, path: string, context: NodeContext): ScoreRule {
  const { child } = context;
  const levels = impliedScores(child);
  const byRank = combine !== 'sum' && levels === undefined && fields.cuts === undefined;
  const scores = parentScores(fields, path, context, byRank);
  const indexes = [...child.states.keys()];
  if (fields.cuts === undefined) {
    if (fields.outcomes !== undefined) fail(path, '"outcomes" need "cuts"');
    const values = byRank ? indexes : levels;
    if (!values) fail(path, `the states of ${child.name} are not numbers; give "cuts"`);
    checkResults(combine, scores, values, path);
    const outcomes = indexes.toSorted((a, b) => values[a] - values[b]);
    const cuts = outcomes.slice(1).map((state, i) => (values[outcomes[i]] + values[state]) / 2);
    return { scores, combine, outcomes, cuts };
  }
  const cuts = list(fields.cuts, `${path}.cuts`).map((cut, i) => finite(cut, `${path}.cuts[${i}]`));
  if (cuts.some((cut, i) => i > 0 && cut <= cuts[i - 1])) fail(`${path}.cuts`, 'the cuts must ascend');
  const falseFirst = child.trueIndex === 0 && levels?.[0] === 1 ? [1, 0] : indexes;
  const outcomes = fields.outcomes === undefined ? falseFirst : statesAt(fields.outcomes, `${path}.outcomes`, child);
  if (outcomes.length !== cuts.length + 1)
    fail(`${path}.cuts`, `${outcomes.length} outcomes need ${outcomes.length - 1} cuts, not ${cuts.length}`);
  return { scores, combine, cuts, outcomes };
}

export function deterministicNode(spec: unknown, path: string, context: NodeContext): DeterministicNode {
  const fields =
    typeof spec === 'string' ? { operator: spec } : record(spec, path, ['operator', 'k', 'when', ...OPERATOR_KEYS.sum]);
  const name = text(fields.operator, `${path}.operator`);
  within(path, () => checkChoice('operator', name, Object.keys(OPERATOR_KEYS)));
  const operator = name as DeterministicOperator;
  record(fields, path, ['operator', ...OPERATOR_KEYS[operator]]);
  if (context.parents.length === 0) fail(path, `"${operator}" needs parents`);
  for (const parent of context.parents) context.reserve(parent.states.length, context.child.name);
  const numeric = operator === 'min' || operator === 'max' || operator === 'sum';
  const rule = numeric ? numericRule(operator, fields, path, context) : logicalRule(operator, fields, path, context);
  return { type: 'deterministic', ...parentIndexes(context), operator, ...rule };
}
