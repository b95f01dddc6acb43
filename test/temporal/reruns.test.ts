import { describe, expect, it } from 'vitest';
import { decode, example, filter, filterStream, smooth } from '../../src/index.ts';
import { hasAdapter } from '../backends.ts';
import { errorBound } from '../error-bound.ts';
import { losingDevice } from '../lost-device.ts';
import { readingsOf, tracker } from './models.ts';

async function streamed(model, readings, options, afterPart = () => {}) {
  async function* arriving() {
    yield* readings;
  }
  const parts = [];
  for await (const part of filterStream(model, arriving(), options)) afterPart(parts.push(part));
  return { ...parts.at(-1), steps: parts.flatMap(({ steps }) => steps) };
}

describe('particles that degenerate', () => {
  const options = { method: 'particles', backend: 'cpu', seed: 1 };
  const model = tracker();
  /** The last reading is so many deviations from what the others predict. */
  const surprise = async (deviations) => {
    const calm = [{ Z: 0 }, { Z: 0 }];
    const { mean, variance } = (await filter(model, [...calm, {}], { targets: ['Z'] })).steps[2].moments.Z;
    return [...calm, { Z: mean + deviations * Math.sqrt(variance) }];
  };

  it.each([filter, streamed])('grow in number until the answer is sound (%#)', async (task) => {
    const readings = await surprise(5);
    expect((await task(model, readings, { ...options, samples: 2 ** 17 })).diagnostics.converged).toBe(false);
    const { steps, samples, warnings, diagnostics } = await task(model, readings, options);
    expect([warnings, diagnostics.converged, steps.map(({ t }) => t)]).toEqual([[], true, [1, 2, 3]]);
    expect(samples).toBeGreaterThan(2 ** 17);
    const { mean, standardError } = steps[2].moments.X;
    expect(Math.abs(mean - (await filter(model, readings)).steps[2].moments.X.mean)).toBeLessThan(
      errorBound() * standardError,
    );
  });

  it.each([filter, streamed])('do not grow past the time limit (%#)', async (task) => {
    const result = await task(model, await surprise(5), { ...options, timeLimit: 0 });
    expect(result).toMatchObject({ samples: 2 ** 17, diagnostics: { converged: false } });
  });

  it('stop growing, and say so, when no number would do', async () => {
    const { samples, warnings } = await filter(model, await surprise(30), options);
    expect(samples).toBeLessThanOrEqual(2 ** 21);
    expect(warnings).toEqual([expect.stringMatching(/degenerated: at t = 3/)]);
  });
});

describe.skipIf(!hasAdapter)('when the GPU is lost', () => {
  const model = example('highway');
  const readings = readingsOf(model, 30, 2, { SeenLane: 1, SeenSpeed: 1, Blinker: 1 });
  const options = { backend: 'gpu', seed: 1, samples: 2 ** 13 };
  const moved = { backend: 'cpu', warnings: expect.arrayContaining([expect.stringMatching(/went on with the CPU/)]) };

  it.each([filter, smooth, decode])('a whole series is done again on the CPU (%#)', async (task) => {
    const result = await losingDevice((onProgress) => task(model, readings, { ...options, onProgress }));
    const { steps, path } = await task(model, readings, { ...options, backend: 'cpu' });
    expect(result).toMatchObject(moved);
    expect(result.steps ?? result.path).toEqual(steps ?? path);
  });

  it('a stream catches up on the CPU, and repeats no step', async () => {
    const result = await losingDevice((lose) => streamed(model, readings, options, (parts) => parts === 5 && lose()));
    const { steps } = await filter(model, readings, { ...options, backend: 'cpu' });
    expect(result).toMatchObject(moved);
    expect(result.steps.slice(5)).toEqual(steps.slice(5));
  });
});
