/** `score`, against sums over every assignment and against formulas for Gaussians. */
import { describe, expect, test } from 'vitest';
import { learn, score } from '../../src/learning/index.ts';
import { example, field, network, probability } from '../../src/model/index.ts';
import { randomNetwork } from '../random-models.ts';
import { simulate } from './simulate.ts';

const ONE_THREAD = { backend: 'cpu', threads: 1 };

/** The probability of a row's cells, as the sum over every way to fill in the missing ones. */
function probabilityOf(model, row) {
  const open = model.variables.find(({ name }) => row[name] === null || row[name] === undefined);
  if (!open) return probability(model, row);
  return open.states.reduce((sum, state) => sum + probabilityOf(model, { ...row, [open.name]: state }), 0);
}

function enumeratedScore(model, rows, { name, states }) {
  const confusion = Object.fromEntries(states.map((state) => [state, Object.fromEntries(states.map((s) => [s, 0]))]));
  const labelled = rows.filter((row) => row[name] !== null);
  let loss = 0;
  for (const row of labelled) {
    const joint = states.map((state) => probabilityOf(model, { ...row, [name]: state }));
    confusion[row[name]][states[joint.indexOf(Math.max(...joint))]]++;
    loss -= Math.log(joint[states.indexOf(row[name])] / joint.reduce((a, b) => a + b));
  }
  const accuracy = states.reduce((sum, state) => sum + confusion[state][state], 0) / labelled.length;
  return { rows: labelled.length, accuracy, logLoss: expect.closeTo(loss / labelled.length, 4), confusion };
}

test.each([1, 2, 3])('agrees with enumeration on random network %i, with missing cells', async (seed) => {
  const model = randomNetwork(seed, { variables: 6, minStates: 2, maxStates: 3, zeros: 0 });
  const rows = simulate(model, 80, { seed, missing: 0.25, hidden: [model.variables[2].name] });
  const targets = [model.variables[0], model.variables[4]];
  const result = await score(model, rows, { ...ONE_THREAD, targets: targets.map(({ name }) => name) });
  expect(result.rows).toBe(80);
  expect(result.logLikelihood).toBeCloseTo(
    rows.reduce((sum, row) => sum + Math.log(probabilityOf(model, row)), 0),
    3,
  );
  for (const target of targets) expect(result.targets[target.name]).toEqual(enumeratedScore(model, rows, target));
  expect(result.warnings).toEqual([expect.stringContaining('no column are summed out')]);
});

test('gives the density of continuous cells, and the error of the posterior mean', async () => {
  const model = network({
    variables: {
      X: { gaussian: { deviation: 1 } },
      Y: { parents: ['X'], gaussian: { coefficients: { X: 1 }, deviation: 1 } },
    },
  });
  const logNormal = (x, variance) => -(x * x) / (2 * variance) - Math.log(2 * Math.PI * variance) / 2;
  const result = await score(model, 'X,Y\n1,3\n,2\n-2,\n', { ...ONE_THREAD, targets: ['X'] });
  expect(result.logLikelihood).toBeCloseTo(logNormal(1, 1) + logNormal(2, 1) + logNormal(2, 2) + logNormal(-2, 1), 5);
  // X has the mean Y / 2, and 0 where Y is missing.
  expect(result.targets.X).toEqual({ rows: 2, rootMeanSquareError: expect.closeTo(Math.sqrt((0.25 + 4) / 2), 5) });
});

test('normalises a field', async () => {
  const model = field({
    variables: { A: ['a', 'b'], B: ['a', 'b'] },
    factors: [{ scope: ['A', 'B'], values: [5, 1, 2, 2] }],
  });
  expect((await score(model, 'A,B\na,a\n,b\n', ONE_THREAD)).logLikelihood).toBeCloseTo(Math.log(0.5 * 0.3), 5);
});

describe('rows of probability 0', () => {
  const copy = (parent) => ({ parents: [parent], table: { true: 1, false: 0 } });
  const model = network({ variables: { A: { table: 0.75 }, B: copy('A'), C: { table: 0.6 } } });
  const rows = 'A,B,C\ntrue,true,true\ntrue,false,true\nfalse,false,false\n';

  test('make the log likelihood −∞, and are counted', async () => {
    const result = await score(model, rows, ONE_THREAD);
    expect(result).toMatchObject({ rows: 3, logLikelihood: -Infinity, impossibleRows: 1 });
    expect(result.targets).toEqual({});
    expect(result.possibleLogLikelihood).toBeCloseTo(Math.log(0.75 * 0.6 * 0.25 * 0.4), 5);
    expect(result.warnings).toEqual([expect.stringMatching(/1 row, on line 3: probability 0/)]);
  });

  test('are wrong predictions if the target is at fault, and otherwise have none', async () => {
    const { targets, warnings } = await score(model, rows, { ...ONE_THREAD, targets: ['B', 'C'] });
    expect(targets.B).toMatchObject({ rows: 3, accuracy: 2 / 3, logLoss: Infinity });
    expect(targets.C).toMatchObject({ rows: 2, accuracy: 0.5 });
    expect(warnings.join()).toContain('the scores of C leave out 1');
  });
});

test('reads numbers as bins, and for a learned model an unknown value as a missing cell', async () => {
  const training = Array.from({ length: 60 }, (_, Age) => ({
    Age,
    Port: Age % 5 === 0 || Age > 40 ? 'north' : 'south',
  }));
  const { model } = await learn(training, { cuts: { Age: [41] }, seed: 1 });
  const result = await score(model, 'Age,Port\n50,east\n7,south\n', ONE_THREAD);
  const expected = probabilityOf(model, { Age: '>=41' }) * probabilityOf(model, { Age: '<41', Port: 'south' });
  expect(result.logLikelihood).toBeCloseTo(Math.log(expected), 5);
  expect(result.warnings).toEqual([expect.stringContaining('east')]);
});

test.each([
  ['a bad row', 'Rain\ntrue\nmaybe\n', {}, /the data:3: .*no state "maybe"/],
  ['a target with no column', 'Rain\ntrue\n', { targets: ['Cloudy'] }, /no column for the target Cloudy/],
  ['a table with no rows', 'Rain\n', {}, /no rows/],
  ['a method with no likelihood', 'Rain\ntrue\n', { method: 'gibbs' }, /gibbs does not estimate a likelihood/],
  ['an unknown option', 'Rain\ntrue\n', { target: ['Rain'] }, /did you mean "targets"/],
])('refuses %s', async (_, table, options, message) => {
  await expect(score(example('sprinkler'), table, { ...ONE_THREAD, ...options })).rejects.toThrow(message);
});
