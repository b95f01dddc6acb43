import { describe, expect, it } from 'vitest';
import { decode, example, filter, predict, smooth } from '../../src/index.ts';
import { backends } from '../backends.ts';
import { errorBound } from '../error-bound.ts';

const umbrella = example('umbrella');
const seen = (...days) => days.map((Umbrella) => ({ Umbrella }));
const runs = [
  { method: 'exact' },
  ...backends.map((backend) => ({ method: 'particles', backend, seed: 1, samples: 2 ** 14 })),
];

describe.each(runs)('umbrella by $method $backend', (options) => {
  const expectRain = ({ marginals, standardErrors }, truth) => {
    expect(Math.abs(marginals.Rain.true - truth)).toBeLessThan(errorBound() * standardErrors.Rain.true + 1e-7);
    expect(standardErrors.Rain.true).toBeLessThan(0.02);
  };

  it('gives the textbook values', async () => {
    const filtered = await filter(umbrella, seen(true, true), options);
    expectRain(filtered.steps[0], 0.86138614);
    expectRain(filtered.steps[1], 0.89083169);
    expect(filtered.diagnostics.converged).toBe(true);
    expectRain((await smooth(umbrella, seen(true, true), options)).steps[0], 0.91272617);
    const { steps } = await predict(umbrella, seen(true, true), options);
    expect(steps.map(({ t }) => t)).toEqual([3]);
    expectRain(steps[0], 0.65633267);
    expectRain((await predict(umbrella, [], options)).steps[0], 0.58);
    expectRain((await smooth(umbrella, [{}, { Umbrella: true }, {}, { Rain: false }], options)).steps[0], 0.67996429);
  });

  it('finds the textbook path', async () => {
    const { path } = await decode(umbrella, seen(true, true, false, true, true), options);
    expect(path).toEqual(['true', 'true', 'false', 'true', 'true'].map((Rain) => ({ Rain })));
  });
});
