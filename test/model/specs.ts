/** Specs that between them use every node type and every way of writing one. */
export const everyNode = {
  name: 'every node',
  variables: {
    A: { table: 0.3 },
    B: { states: ['no', 'yes'], table: { yes: 0.6, no: 0.4 } },
    Level: { states: ['low', 'mid', 'high'], parents: ['A'], table: { true: [0.2, 0.3, 0.5], '*': { low: 1 } } },
    Pump: { states: ['fine', 'broken'], trueState: 'broken', table: 0.1 },
    Or: {
      states: ['absent', 'present'],
      noisyOr: { causes: { A: 0.5, Pump: 0.8, Level: { mid: 0.1, high: 0.7 } }, leak: 0.01 },
    },
    Max: {
      states: ['severe', 'none', 'mild'],
      noisyMax: {
        ranking: ['none', 'mild', 'severe'],
        causes: { A: { true: [0.2, 0.5, 0.3] }, Level: { high: { mild: 0.6, none: 0.4 } } },
        leak: [0.01, 0.9, 0.09],
      },
    },
    Two: {
      parents: ['A', 'B', 'Level'],
      deterministic: { operator: 'at-least', k: 2, when: { Level: ['mid', 'high'] } },
    },
    Odd: { states: ['even', 'odd'], trueState: 'odd', parents: ['A', 'B', 'Pump'], deterministic: 'xor' },
    Not: { parents: ['B'], deterministic: 'not' },
    Sum: { states: ['3', '2', '1', '0'], parents: ['A', 'B'], deterministic: { operator: 'sum', weights: { B: 2 } } },
    X: { gaussian: { mean: 1, deviation: 2 } },
    Y: {
      parents: ['X', 'B'],
      mixture: {
        no: [{ weight: 1, mean: -1, coefficients: { X: 0.5 }, deviation: 1 }],
        yes: [
          { weight: 0.25, mean: 3, deviation: 0.5 },
          { weight: 0.75, coefficients: { X: -2 }, deviation: 3 },
        ],
      },
    },
    Probit: { states: ['false', 'true'], parents: ['X'], probit: { intercept: 0.5, coefficients: { X: -1 } } },
    Logit: { parents: ['A', 'Y'], logit: { true: { intercept: 1 }, false: { coefficients: { Y: 2 } } } },
    Soft: { states: ['a', 'b', 'c'], parents: ['X'], softmax: { b: { intercept: 1 }, c: { coefficients: { X: 2 } } } },
  },
};

export const secondOrder = {
  kind: 'dynamic',
  prior: { 'S[-1]': { table: 0.2 }, S: { parents: ['S[-1]'], table: { true: 0.9, false: 0.4 } } },
  variables: {
    O: { parents: ['S'], gaussian: { true: { mean: 1, deviation: 1 }, false: { mean: -1, deviation: 2 } } },
    S: { parents: ['S[t-2]', 'S[t-1]'], table: { true: { true: 0.8, false: 0.3 }, false: { true: 0.6, false: 0.1 } } },
  },
};
