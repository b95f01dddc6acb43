import { expect, it } from 'vitest';
import { dynamicNetwork, example, hiddenMarkov, logProbability, probability, unroll } from '../../src/model/index.ts';
import { secondOrder } from './specs.ts';

it('numbers the past by lag', () => {
  const model = dynamicNetwork(secondOrder);
  expect(model).toMatchObject({ lags: 2, order: [1, 0], priorOf: [5, 3] });
  expect(model.transition[1].parents).toEqual([5, 3]);
});

it('unrolls a second-order model', () => {
  const model = unroll(dynamicNetwork(secondOrder), 3);
  const path = {
    'S[-1]': true,
    'S[0]': false,
    'S[1]': true,
    'S[2]': true,
    'S[3]': false,
    'O[1]': 1,
    'O[2]': 1,
    'O[3]': -1,
  };
  const expected = (0.2 * 0.1 * 0.3 * 0.6 * 0.2) / (2 * (2 * Math.PI) ** 1.5);
  expect(logProbability(model, path)).toBeCloseTo(Math.log(expected), 12);
});

it('builds umbrella from the short form', () => {
  const states = ['true', 'false'];
  const model = hiddenMarkov({
    states,
    symbols: states,
    prior: 0.7,
    transition: { true: 0.7, false: 0.3 },
    emission: { true: 0.9, false: 0.2 },
  });
  expect(model.transition).toEqual(example('umbrella').transition);
  expect(probability(unroll(model, 1), { 'State[0]': true, 'State[1]': false, 'Observation[1]': true })).toBeCloseTo(
    0.7 * 0.3 * 0.2,
    14,
  );
  expect(() => hiddenMarkov({ states, prior: 0.5, transition: [[1, 0]], emission: [] })).toThrow(
    /^transition: has 1 entries/,
  );
});

it.each([
  [{ prior: { S: { table: 0.5 } } }, 'the first steps depend on S[-1]'],
  [{ prior: { 'S[-1]': { table: 0.5 } } }, 'the first steps depend on S[0]'],
  [{ prior: { S: { states: ['a', 'b'], table: [1, 0] } } }, 'prior.S: it must have the states true, false'],
  [{ prior: { O: { table: 0.5 } } }, 'prior.O: it must be continuous'],
  [{ variables: { S: { parents: ['S[t+1]'], table: {} } } }, 'no variable "S[t+1]"'],
  [{ variables: { S: { parents: ['S[t-99999]'], table: {} } } }, 'too many steps back'],
])('refuses %j', (change, message) => {
  expect(() => dynamicNetwork({ ...secondOrder, ...change })).toThrow(message);
});

it('refuses a bad number of steps', () => {
  expect(() => unroll(example('umbrella'), 0)).toThrow('steps must be a whole number');
  expect(() => unroll(example('umbrella'), 1e9)).toThrow('too many variables');
});

it('refuses a misspelt key', () => {
  expect(() => dynamicNetwork({ ...secondOrder, priors: {} })).toThrow('no key "priors"; did you mean "prior"?');
  const spec = { states: ['a'], prior: [1], transition: [[1]], emission: [{ deviation: 1 }] };
  expect(() => hiddenMarkov({ ...spec, symbol: ['x'] })).toThrow('no key "symbol"; did you mean "symbols"?');
  expect(() => hiddenMarkov({ ...spec, emission: [{ deviation: 1, means: 2 }] })).toThrow('did you mean "mean"?');
});
