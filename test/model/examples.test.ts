import { expect, it } from 'vitest';
import { solveExact } from '../../src/exact/solve.ts';
import { resolveEvidence, variableIndex } from '../../src/model/evidence.ts';
import { EXAMPLE_NAMES, example, probability, unroll } from '../../src/model/index.ts';

it.each([
  ['burglary', { JohnCalls: true, MaryCalls: true }, 'Burglary', 0.28417184],
  ['sprinkler', { Sprinkler: true, WetGrass: true }, 'Rain', 0.32038835],
  ['toothache', { Toothache: true, Catch: true }, 'Cavity', 0.87096774],
  ['fever', { Cold: true, Flu: true, Malaria: true }, 'Fever', 0.988],
  ['car', {}, 'NoCharging', 1 - 0.97 * 0.98],
  ['umbrella', { 'Umbrella[2]': true, 'Rain[4]': false }, 'Rain[1]', 0.67996429],
])('%s gives the known answer', (name, evidence, target, expected) => {
  const built = example(name);
  const model = built.kind === 'dynamic' ? unroll(built, 4) : built;
  const targets = [variableIndex(model, target)];
  const { posterior } = solveExact({ model, findings: resolveEvidence(model, evidence), targets, joint: [] }, 'exact');
  expect(posterior.marginals.get(targets[0])[0]).toBeCloseTo(expected, 7);
});

it('builds each example under its name, and suggests the nearest', () => {
  expect(EXAMPLE_NAMES.map((name) => example(name).name)).toEqual(EXAMPLE_NAMES);
  expect(() => example('burglery')).toThrow('did you mean "burglary"?');
});

it.each([
  ['harvest', 0.39218935],
  ['harvest-logit', 0.38585327],
])('%s integrates to the known chance of a sale', (name, expected) => {
  const model = example(name);
  const step = 0.25;
  let total = 0;
  for (let Harvest = -2; Harvest < 12; Harvest += step) {
    for (let Cost = -5; Cost < 15; Cost += step) {
      for (const Subsidy of [true, false]) total += probability(model, { Subsidy, Harvest, Cost, Buys: true });
    }
  }
  expect(total * step ** 2).toBeCloseTo(expected, 7);
});
