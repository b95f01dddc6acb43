import { describe, expect, it } from 'vitest';
import { assembleNetwork } from '../../src/model/assemble.ts';
import { conditional, tableOf } from '../../src/model/density.ts';
import { InputError } from '../../src/model/errors.ts';
import { network } from '../../src/model/index.ts';
import { everyNode } from './specs.ts';

const coin = { table: 0.5 };
const level = { states: ['low', 'mid', 'high'], table: [0.2, 0.3, 0.5] };
const normal = { gaussian: { deviation: 1 } };

/** The table of the last variable. */
function lastTable(variables) {
  const model = network({ variables });
  return [...tableOf(model.variables, model.nodes.at(-1), model.variables.at(-1))];
}

/** The state that the last variable takes in each configuration. */
function results(variables) {
  const { states = ['true', 'false'] } = Object.values(variables).at(-1);
  return lastTable(variables)
    .flatMap((p, i) => (p === 1 ? states[i % states.length] : []))
    .join(' ');
}

describe('tables', () => {
  const rows = [0.125, 0.25, 0.375, 0.5, 0.5, 0.75].map((p) => [p, 1 - p]);
  it.each([
    ['a flat list', rows],
    ['nested lists', [rows.slice(0, 3), rows.slice(3)]],
    [
      'states in any order',
      { false: { high: 0.75, '*': 0.5 }, true: { mid: { false: 0.75, true: 0.25 }, low: rows[0], high: 0.375 } },
    ],
  ])('are read from %s', (_, table) => {
    expect(lastTable({ A: coin, L: level, C: { parents: ['A', 'L'], table } })).toEqual(rows.flat());
  });

  it('give a bare number to the true state, wherever it stands', () => {
    expect(lastTable({ A: { states: ['No', 'Yes'], table: 0.25 } })).toEqual([0.75, 0.25]);
    expect(lastTable({ A: { states: ['ok', 'bad'], trueState: 'bad', table: 0.25 } })).toEqual([0.75, 0.25]);
  });

  it('are renormalised within 0.01', () => {
    expect(lastTable({ L: { ...level, table: [0.33, 0.33, 0.33] } })[0]).toBeCloseTo(1 / 3, 15);
  });
});

describe('deterministic nodes', () => {
  const inputs = { A: coin, B: { states: ['0', '1'], table: 0.5 } };
  it.each([
    ['and', 'false true false false'],
    ['or', 'true true false true'],
    ['xor', 'true false false true'],
    ['min', 'false true false false'],
    ['max', 'true true false true'],
    [{ operator: 'at-least', k: 2, when: { A: 'false' } }, 'false false false true'],
    [{ operator: 'sum', weights: { A: 2, B: -1 }, cuts: [1] }, 'true true false false'],
  ])('%j follows its truth table', (deterministic, expected) => {
    expect(results({ ...inputs, C: { parents: ['A', 'B'], deterministic } })).toBe(expected);
  });

  it('sum to the state of that number, and rank named states in their order', () => {
    const sum = {
      states: ['3', '0', '1', '2'],
      parents: ['A', 'B'],
      deterministic: { operator: 'sum', weights: { B: 2 } },
    };
    expect(results({ ...inputs, sum })).toBe('1 3 0 2');
    const M = { states: ['high', 'mid'], table: [0.5, 0.5] };
    const least = { states: level.states, parents: ['L', 'M'], deterministic: 'min' };
    expect(results({ L: level, M, least })).toBe('low low mid mid high mid');
  });
});

it('keeps a node of 200 parents compact', () => {
  const names = Array.from({ length: 200 }, (_, i) => `C${i}`);
  const causes = Object.fromEntries(names.map((name) => [name, 0.01]));
  const model = network({
    variables: { ...Object.fromEntries(names.map((name) => [name, coin])), E: { noisyOr: { causes } } },
  });
  expect(conditional(model.variables, model.nodes[200], new Array(200).fill(0))[1]).toBeCloseTo(0.99 ** 200, 14);
  expect(() => tableOf(model.variables, model.nodes[200], 200)).toThrow(/full table of E/);
});

it('orders a chain of 100,000 variables that is declared backwards', () => {
  const variables = Array.from({ length: 1e5 }, (_, v) => ({ name: `V${v}`, states: ['a'] }));
  const probabilities = Float64Array.of(1);
  const nodes = variables.map((_, v) => ({
    type: 'table',
    parents: v < 1e5 - 1 ? [v + 1] : [],
    inputs: [],
    probabilities,
  }));
  expect(assembleNetwork('chain', variables, nodes).order.every((v, i) => v === 1e5 - 1 - i)).toBe(true);
});

it('takes any name', () => {
  const spec =
    '{"__proto__": {"states": ["constructor", "__proto__"], "table": {"__proto__": 1}}, "toString": {"parents": ["__proto__"], "table": {"constructor": 0, "__proto__": 1}}}';
  expect(lastTable(JSON.parse(spec))).toEqual([0, 1, 1, 0]);
});

it('builds every node type', () => {
  expect(new Set(network(everyNode).nodes.map(({ type }) => type)).size).toBe(7);
});

const child = (spec) => ({ A: coin, L: level, X: normal, C: spec });
const echo = (parent) => ({ parents: [parent], table: { '*': 0.5 } });

it.each([
  [{ A: echo('C'), B: echo('A'), C: echo('B'), D: echo('A') }, 'cycle: A → B → C → A'],
  [{ A: echo('A') }, 'cycle: A → A'],
  [{}, 'variables: the model has no variables'],
  [{ Alarm: coin, B: echo('Alram_') }, 'variables.B.parents: no variable "Alram_"'],
  [child({ parnts: ['A'], table: 0.5 }), 'variables.C: no key "parnts"; did you mean "parents"?'],
  [child({}), 'variables.C: give one of table'],
  [child({ table: 0.5, ...normal }), 'give only one of table and gaussian'],
  [child({ states: ['a', 'a'], table: [0.5, 0.5] }), 'has the state "a" twice'],
  [child({ states: [0, 1], table: [0.5, 0.5] }), 'variables.C.states[0]: expected a name in quotes, not 0'],
  [child({ table: [0.5, 0.3] }), 'variables.C.table: the row sums to 0.8'],
  [child({ table: [Number.NaN, 1] }), 'table[0]: expected a probability from 0 to 1, not NaN'],
  [child({ parents: ['A'], table: [0.3, 0.7] }), 'table[0]: expected a row of 2 probabilities'],
  [child({ parents: ['L'], table: [[1, 0]] }), 'has 1 entries and needs 3'],
  [child({ parents: ['L'], table: { low: 0.1, mid: 0.2 } }), 'no entry for L = high'],
  [child({ parents: ['L'], table: { lo: 0.1, '*': 0.2 } }), '"lo" is no state of L; did you mean "low"?'],
  [child({ parents: ['A', 'A'], table: {} }), 'a parent is listed twice'],
  [child({ states: ['ok', 'bad'], table: 0.1 }), 'Give C a "trueState"'],
  [child({ noisyOr: { causes: { L: 0.5 } } }), 'causes.L: L has 3 states'],
  [child({ parents: ['A', 'L'], noisyOr: { causes: { A: 0.5 } } }), 'no entry for the parent L'],
  [child({ noisyMax: { causes: {} } }), 'ranking: list each state of C once'],
  [child({ parents: ['L'], deterministic: 'or' }), 'under "when"'],
  [child({ parents: ['A'], deterministic: 'nand' }), 'did you mean "and"?'],
  [child({ parents: ['A'], deterministic: { operator: 'at-least', k: 2 } }), 'from 1 to 1'],
  [child({ parents: ['A'], deterministic: { operator: 'sum', weights: { A: 2 } } }), 'the sum can be 2'],
  [child(echo('X')), 'X is continuous, which table cannot depend on'],
  [child({ gaussian: { deviation: -1 } }), 'variables.C.gaussian.deviation: expected a number of 0 or more, not -1'],
  [child({ gaussian: { variance: 1 } }), 'no key "variance"'],
  [child({ gaussian: { deviation: 1, coefficients: { X: 1 } } }), 'gaussian.coefficients: "X" is no parent of C'],
  [child({ states: ['a'], ...normal }), 'C is continuous, so it has no states'],
  [child({ mixture: [{ weight: 0.5, deviation: 1 }] }), 'sums to 0.5'],
])('refuses a bad spec, saying where and why (%#)', (variables, message) => {
  expect(() => network({ variables })).toThrow(message);
  expect(() => network({ variables })).toThrow(InputError);
});
