import { suggestion } from '../errors.ts';
import type { DeterministicNode, Operator } from '../types.ts';
import { byParent, type Declared, type Family, familyIndexes, truthOf } from './declare.ts';
import { byState, type Fields, fail, finite, list, record, stateAt, text } from './shape.ts';

type Rule = Pick<DeterministicNode, 'scores' | 'combine' | 'cuts' | 'outcomes'>;

const GRADED = ['scores', 'cuts', 'outcomes'];
const KEYS: Readonly<Record<Operator, readonly string[]>> = {
  and: ['when'],
  or: ['when'],
  not: ['when'],
  xor: ['when'],
  'at-least': ['k', 'when'],
  min: GRADED,
  max: GRADED,
  sum: ['weights', ...GRADED],
};

function logicalRule(operator: Operator, fields: Fields, path: string, { child, parents }: Family): Rule {
  const yes = truthOf(child, path);
  const no = 1 - yes;
  const scores = byParent(fields.when, `${path}.when`, parents, `parent of ${child.name}`).map((when, i) => {
    const parent = parents[i];
    const active =
      when === undefined
        ? [truthOf(parent, path, 'name those that count as true under "when"')]
        : [when].flat().map((state) => stateAt(state, `${path}.when.${parent.name}`, parent));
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
function ownScores({ states, truth }: Declared): number[] | undefined {
  if (states.every((state) => state.trim() !== '' && Number.isFinite(Number(state)))) return states.map(Number);
  return truth === undefined ? undefined : states.map((_, state) => Number(state === truth));
}

/** The scores of a parent whose states are among the child's, which then run from lowest to highest. */
function sharedScores(parent: Declared, child: Declared): number[] | undefined {
  const ranks = new Map(child.states.map((state, rank) => [state, rank]));
  const scores = parent.states.map((state) => ranks.get(state) ?? -1);
  return scores.includes(-1) ? undefined : scores;
}

/** Refuses a rule that can give a result for which the child has no state. */
function checkResults(combine: Rule['combine'], scores: Rule['scores'], levels: readonly number[], path: string): void {
  const rounded = (value: number): number => Math.round(value * 1e9) / 1e9;
  const pair = combine === 'sum' ? (a: number, b: number): number => a + b : Math[combine];
  let results = new Set(scores[0].map(rounded));
  for (const next of scores.slice(1)) {
    // A set of sums never shrinks, so one that outgrows the states settles the matter.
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

function gradedRule(combine: Rule['combine'], fields: Fields, path: string, { child, parents }: Family): Rule {
  const what = `parent of ${child.name}`;
  const weights = byParent(fields.weights, `${path}.weights`, parents, what);
  const levels = ownScores(child);
  const byRank = combine !== 'sum' && levels === undefined && fields.cuts === undefined;
  const scores = byParent(fields.scores, `${path}.scores`, parents, what).map((given, i) => {
    const parent = parents[i];
    const place = `${path}.scores.${parent.name}`;
    const weight = finite(weights[i] ?? 1, `${path}.weights.${parent.name}`);
    if (given !== undefined)
      return byState(given, place, parent).map((score, s) => weight * finite(score, `${place}.${parent.states[s]}`));
    const implied = byRank ? sharedScores(parent, child) : ownScores(parent);
    if (implied) return implied.map((score) => weight * score + 0);
    return fail(
      path,
      `the states of ${parent.name} are not ${byRank ? `states of ${child.name}` : 'numbers'}; give them "scores"`,
    );
  });
  const indexes = child.states.map((_, state) => state);
  if (fields.cuts === undefined) {
    if (fields.outcomes !== undefined) fail(path, '"outcomes" need "cuts"');
    const values = byRank
      ? indexes
      : (levels ?? fail(path, `the states of ${child.name} are not numbers; give "cuts"`));
    checkResults(combine, scores, values, path);
    const outcomes = indexes.toSorted((a, b) => values[a] - values[b]);
    return {
      scores,
      combine,
      outcomes,
      cuts: outcomes.slice(1).map((state, i) => (values[outcomes[i]] + values[state]) / 2),
    };
  }
  const cuts = list(fields.cuts, `${path}.cuts`).map((cut, i) => finite(cut, `${path}.cuts[${i}]`));
  if (cuts.some((cut, i) => i > 0 && cut <= cuts[i - 1])) fail(`${path}.cuts`, 'the cuts must ascend');
  const outcomes =
    fields.outcomes === undefined
      ? child.truth === 0 && levels?.[0] === 1
        ? [1, 0]
        : indexes
      : list(fields.outcomes, `${path}.outcomes`).map((state) => stateAt(state, `${path}.outcomes`, child));
  if (outcomes.length !== cuts.length + 1)
    fail(`${path}.cuts`, `${outcomes.length} outcomes need ${outcomes.length - 1} cuts, not ${cuts.length}`);
  return { scores, combine, cuts, outcomes };
}

export function deterministicNode(spec: unknown, path: string, family: Family): DeterministicNode {
  const fields =
    typeof spec === 'string' ? { operator: spec } : record(spec, path, ['operator', 'k', 'when', ...KEYS.sum]);
  const name = text(fields.operator, `${path}.operator`);
  if (!Object.hasOwn(KEYS, name))
    fail(path, `no operator ${JSON.stringify(name)}${suggestion(name, Object.keys(KEYS))}`);
  const operator = name as Operator;
  record(fields, path, ['operator', ...KEYS[operator]]);
  if (family.parents.length === 0) fail(path, `"${operator}" needs parents`);
  for (const parent of family.parents) family.reserve(parent.states.length, family.child.name);
  const graded = operator === 'min' || operator === 'max' || operator === 'sum';
  const rule = graded ? gradedRule(operator, fields, path, family) : logicalRule(operator, fields, path, family);
  return { type: 'deterministic', ...familyIndexes(family), operator, ...rule };
}
