/** Binned columns, numbers as evidence on them, and what a learned model keeps in each format. */
import { describe, expect, test } from 'vitest';
import { readModel, writeModel } from '../../src/formats/index.ts';
import { fit as fitTo, learn, score } from '../../src/learning/index.ts';
import { binOf, intervalBounds } from '../../src/model/bins.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';
import { example, network } from '../../src/model/index.ts';
import { seededRandom } from '../random-models.ts';

const random = seededRandom(5);
const people = Array.from({ length: 600 }, () => {
  const Age = Math.round(900 * random()) / 10;
  return { Age, Fare: Math.exp(6 * random()), Survived: random() < (Age < 18 ? 0.9 : 0.3) ? 'yes' : 'no' };
});
const options = { seed: 1, restarts: 0, ignore: ['Fare'] };

describe('learn', () => {
  test('lets a column that is cut be a parent of a discrete one', async () => {
    const required = [['Age', 'Survived']];
    await expect(learn(people, { ...options, required })).rejects.toThrow(/bin Age with --bins or --cuts/);
    const { model } = await learn(people, { ...options, required, cuts: { Age: [18, 65] } });
    expect(model.variables[0].states).toEqual(['<18', '18..65', '>=65']);
    const young = people.filter(({ Age }) => Age < 18);
    const saved = young.filter(({ Survived }) => Survived === 'yes');
    expect(model.nodes[1].probabilities[1]).toBeCloseTo((saved.length + 0.5) / (young.length + 1), 12);
  });

  test('makes bins of nearly equal counts, at short numbers', async () => {
    const { model } = await learn(people, { seed: 1, restarts: 0, bins: { '*': 6, Age: 3 } });
    for (const [v, count] of [3, 6].entries()) {
      const { name, states } = model.variables[v];
      const bounds = intervalBounds(states);
      expect(states).toHaveLength(count);
      for (let i = 1; i < count; i++) {
        const below = people.filter((row) => row[name] < bounds[i]).length;
        expect(Math.abs(below - (600 * i) / count)).toBeLessThanOrEqual((0.06 * 600) / count);
        expect(`${bounds[i]}`.length).toBeLessThan(5);
      }
    }
  });

  test('keeps equal numbers together and missing cells missing', async () => {
    const claims = Array.from({ length: 100 }, (_, i) => ({ Claim: i < 5 ? 'NA' : i < 90 ? 0 : 1e-7 * i }));
    const { model, warnings } = await learn(claims, { bins: { Claim: 4 } });
    expect(model.nodes[0].probabilities[0]).toBeCloseTo(85.5 / 96, 3);
    expect(warnings).toEqual([expect.stringContaining('Claim has 2 bins and not 4')]);
  });

  test.each([
    [{ bins: { Agee: 3 } }, /did you mean "Age"/],
    [{ bins: 1 }, /from 2 to 1000/],
    [{ cuts: { Age: [65, 18] } }, /ascending/],
    [{ cuts: { Survived: [1] } }, /Survived is continuous, and "\w+" is not a number/],
    [{ bins: { Age: 3 }, cuts: { age: [5] } }, /binned twice/],
    [{ bins: 3, start: example('sprinkler') }, /a start fixes/],
  ])('refuses %j', async (given, message) => {
    await expect(learn(people, given)).rejects.toThrow(message);
  });
});

describe('a number for a binned variable', () => {
  const binned = (...states) => network({ variables: { X: { states, table: states.map(() => 1 / states.length) } } });

  test('is the bin that holds it, lower bound included', () => {
    const model = binned('<-1.5', '-1.5..0', '0..2', '>=2');
    const stateOf = (X) => resolveEvidence(model, { X }).get(0).state;
    expect([-9, -1.5, '-0.1', 0, '1', 2, 1e300, '0..2'].map(stateOf)).toEqual([0, 1, 1, 2, 2, 3, 3, 2]);
    for (const X of ['', 'x', Number.NaN, ['1', '5']]) expect(() => stateOf(X)).toThrow(/has no state/);
    expect([0, 0.5, 5, 6].map((value) => binOf([0, 0, 1, 5], value))).toEqual([0, 1, 2, -1]);
  });

  test('is refused outside the bins, and where the states are no bins', () => {
    expect(() => resolveEvidence(binned('0..5', '5..9'), { X: 10 })).toThrow('in no bin of X, which go from 0 to 9');
    expect(() => resolveEvidence(binned('0..4', '5..9'), { X: 3 })).toThrow(/has no state/);
  });
});

describe('a learned model', () => {
  const learned = learn(people, { ...options, cuts: { Age: [18, 65] } });

  test.each(['json', 'bif', 'xmlbif', 'xdsl', 'net'])('keeps its mark and its bins in %s', async (format) => {
    const { model } = await learned;
    const read = await readModel(await writeModel(model, format), `model.${format}`);
    expect([read.learned, read.omitted]).toEqual([true, undefined]);
    expect(read.variables.find(({ name }) => name === 'Age').states).toEqual(['<18', '18..65', '>=65']);
    expect(await readModel(await writeModel(example('sprinkler'), format), `m.${format}`)).not.toHaveProperty(
      'learned',
    );
  });

  test.each(['json', 'bif', 'xmlbif', 'xdsl', 'net'])(
    'reads a later table by its own missing cells from %s',
    async (format) => {
      const odd = 'no "answer"; a&b';
      const rows = people.map((row, i) => (i % 9 === 0 ? { ...row, Age: '-999.0', Survived: odd } : row));
      const { model } = await learn(rows, { ...options, bins: { Age: 2 }, missing: ['Age=-999', `Survived=${odd}`] });
      const read = await readModel(await writeModel(model, format), `model.${format}`);
      const later = [
        { Age: -999, Survived: odd },
        { Age: '-999.00', Survived: odd },
      ];
      expect(await score(read, later, { threads: 1, backend: 'cpu' })).toMatchObject({
        logLikelihood: expect.closeTo(0, 5),
        warnings: [],
      });
    },
  );

  test('loses its mark in UAI, with a warning', async () => {
    const warnings = [];
    await writeModel((await learned).model, 'uai', { onWarning: (warning) => warnings.push(warning) });
    expect(warnings.join()).toContain('cannot mark a model as learned');
  });

  test('is fitted to numbers, keeps its mark, and drops no unknown state from the data', async () => {
    const { model } = await learned;
    const again = await fitTo(model, people);
    expect([again.model.learned, again.model.nodes]).toEqual([true, model.nodes]);
    await expect(fitTo(model, [{ Age: 3, Survived: 'maybe' }])).rejects.toThrow(/has no state "maybe"/);
  });
});
