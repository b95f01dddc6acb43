import { describe, expect, it } from 'vitest';
import { decode, dynamicNetwork, example, filter, filterStream, smooth } from '../../src/index.ts';
import { hasAdapter } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { losingDevice } from '../lost-device.ts';
import { alarmSeries, comparisonsWith } from './hard-series.ts';
import { readingsOf } from './models.ts';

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
  /** The alarm needs the state to be so many deviations from its mean. */
  const surprise = (threshold) => alarmSeries({ keep: 0.6, noise: 0.8, slope: 4, threshold }, [false, false, true]);

  it.each([filter, streamed])('grow in number until the answer is sound (%#)', async (task) => {
    const { model, readings, truth } = surprise(3.5);
    expect((await task(model, readings, { ...options, samples: 2 ** 16 })).diagnostics.converged).toBe(false);
    const result = await task(model, readings, options);
    expect([result.warnings, result.steps.map(({ t }) => t)]).toEqual([[], [1, 2, 3]]);
    expect(result.samples).toBeGreaterThan(2 ** 16);
    expectWithinErrors(comparisonsWith(result, truth.filter), { groups: 32 });
  });

  it.each([filter, streamed])('do not grow past the time limit (%#)', async (task) => {
    const { model, readings } = surprise(5);
    const result = await task(model, readings, { ...options, timeLimit: 0 });
    expect(result).toMatchObject({ samples: 2 ** 16, diagnostics: { converged: false } });
  });

  it('stop growing, and say so, when no number would do', async () => {
    const { model, readings } = surprise(10);
    const { samples, warnings } = await filter(model, readings, options);
    expect(samples).toBeLessThanOrEqual(2 ** 21);
    expect(warnings).toEqual([expect.stringMatching(/degenerated: at t = 3/)]);
  });

  it.each([filter, streamed])('search more broadly when none of them fits a reading (%#)', async (task) => {
    const pumps = ['A', 'B', 'C', 'D', 'E'];
    const model = dynamicNetwork({
      prior: { Dry: { table: 0 } },
      variables: {
        ...Object.fromEntries(pumps.map((name) => [name, { table: 0.01 }])),
        AllDown: { parents: pumps, deterministic: 'and' },
        Dry: { parents: ['AllDown', 'Dry[t-1]'], deterministic: 'or' },
      },
    });
    const result = await task(model, [{ Dry: false }, { Dry: true }], options);
    expect(result.diagnostics.converged).toBe(true);
    expectWithinErrors([[result.logEvidence, 5 * Math.log(0.01), result.logEvidenceError]], { groups: 32 });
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
