import { expect, it } from 'vitest';
import { readUaiEvidence, writeMar, writePr } from '../../src/formats/index.ts';
import { example } from '../../src/model/index.ts';

const model = example('sprinkler');

it.each([
  ['0', [{}]],
  ['1\n0\n', [{}]],
  ['2 0 1 3 0', [{ Cloudy: 'false', WetGrass: 'true' }]],
  ['1\n2 0 1 3 0\n', [{ Cloudy: 'false', WetGrass: 'true' }]],
  ['2\n1 0 1\n1 2 0\n', [{ Cloudy: 'false' }, { Rain: 'true' }]],
  ['2\n1 0\n0 0\n', [{ Sprinkler: 'true', Cloudy: 'true' }]],
  ['2\n1 0 0\n0\n', [{ Cloudy: 'true' }, {}]],
])('reads the evidence %j', (text, cases) => expect(readUaiEvidence(text, 'a.evid', model)).toEqual(cases));

it.each([
  ['1 4 0', 'a.evid:1: expected a variable from 0 to 3, not 4'],
  ['1\n0 2', 'a.evid:2: expected a state of variable Cloudy from 0 to 1, not 2'],
  ['3 0 1', 'is it cut off?'],
  ['2 0 1 0 0', 'given two states'],
  ['1 0 true', 'not "true"'],
])('refuses the evidence %j', (text, message) => expect(() => readUaiEvidence(text, 'a.evid', model)).toThrow(message));

it('writes MAR with the observed variables, and PR in base 10', () => {
  const marginals = { Cloudy: { false: 0.75, true: 0.25 }, Rain: { true: 0.5, false: 0.5 } };
  expect(writeMar(model, marginals, { Sprinkler: false, WetGrass: 'true' })).toBe(
    'MAR\n4 2 0.25 0.75 2 0 1 2 0.5 0.5 2 1 0\n',
  );
  expect(() => writeMar(model, marginals)).toThrow('Sprinkler is not a target');
  expect(Number(writePr(Math.log(0.001)).replace('PR\n', ''))).toBeCloseTo(-3, 14);
});
