import { describe, expect, test } from 'vitest';
import { explain, field, logProbability, network } from '../../src/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { backends } from '../backends.ts';
import { isingModelOf, randomSystem } from '../pairwise/systems.ts';

/** A three-state glass on a strip, which max-product can solve. */
function pottsStrip(unit) {
  const random = seededRandom(7);
  const names = Array.from({ length: 60 }, (_, i) => `x${i}`);
  const scopes = names.flatMap((name, i) => [1, 4].filter((by) => i >= by).map((by) => [names[i - by], name]));
  return field({
    variables: Object.fromEntries(names.map((name) => [name, ['a', 'b', 'c']])),
    factors: scopes.map((scope) => ({ scope, energies: Array.from({ length: 9 }, () => unit * random()) })),
  });
}

const MODELS = { spins: (unit) => isingModelOf(randomSystem(8, 50, 90, unit)), potts: pottsStrip };
const onCpu = { backend: 'cpu', threads: 1, seed: 1, method: 'anneal' };

function expectLocalOptimum(model, { assignment, logProbability: reported }) {
  expect(logProbability(model, assignment)).toBeCloseTo(reported, 9);
  const changed = model.variables.flatMap(({ name, states }) =>
    states.map((state) => logProbability(model, { ...assignment, [name]: state })),
  );
  expect(Math.max(...changed)).toBeCloseTo(reported, 9);
}

describe.each(Object.entries(MODELS))('annealing %s', (name, modelOf) => {
  test.each(name === 'spins' ? backends : ['cpu'])('finds the optimum in any unit, on the %s', async (backend) => {
    for (const unit of [1e-4, 1e4]) {
      const model = modelOf(unit);
      const evidence = { [model.variables[3].name]: model.variables[3].states[1] };
      const exact = await explain(model, { evidence, method: 'exact' });
      const annealed = await explain(model, { ...onCpu, backend, evidence, sweeps: 300 });
      expect(annealed.logProbability / unit).toBeCloseTo(exact.logProbability / unit, 7);
    }
  });

  test('gives one answer for a seed and a count of sweeps, with any threads', async () => {
    const [one, two] = await Promise.all(
      [1, 2].map((threads) => explain(modelOf(1), { ...onCpu, threads, sweeps: 3 })),
    );
    expect([one.sweeps, one.assignment]).toEqual([3, two.assignment]);
  });

  test('ends in a local optimum when it is interrupted', async () => {
    const [model, controller] = [modelOf(1), new AbortController()];
    const monitor = { signal: controller.signal, onProgress: () => controller.abort() };
    const result = await explain(model, { ...onCpu, ...monitor, timeLimit: 1e4 });
    expect([result.interrupted, result.warnings[0]]).toEqual([true, 'the run was interrupted']);
    expectLocalOptimum(model, result);
  });

  test('ends in a local optimum when it has no time', async () => {
    const result = await explain(modelOf(1), { ...onCpu, timeLimit: 1e-6 });
    expect(result.warnings).toContain('the time limit cut the cooling short');
    expectLocalOptimum(modelOf(1), result);
  });
});

test('the ways in which a noisy-or can be on are summed, not maximised', async () => {
  // All three causes together are the most probable only if all their ways of turning the effect on count.
  const causes = Object.fromEntries(['A', 'B', 'C'].map((name) => [name, 0.5]));
  const roots = Object.fromEntries(Object.keys(causes).map((name) => [name, { table: 0.47 }]));
  const model = network({ variables: { ...roots, Effect: { noisyOr: { leak: 0, causes } } } });
  const { assignment, logProbability: log } = await explain(model, { ...onCpu, evidence: { Effect: true } });
  expect(assignment).toEqual({ A: 'true', B: 'true', C: 'true' });
  expect(log).toBeCloseTo(Math.log(0.47 ** 3 * 0.875), 12);
});
