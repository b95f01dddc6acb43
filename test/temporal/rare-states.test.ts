import { describe, expect, it } from 'vitest';
import { decode, filter, hiddenMarkov, predict, smooth } from '../../src/index.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { changePointTruth, faultySystem } from './change-points.ts';
import { alarmSeries, comparisonsWith, HARD_FAMILIES, hardSeries } from './hard-series.ts';

function expectRight(result, truth) {
  expect(result.warnings).toEqual([]);
  expectWithinErrors(comparisonsWith(result, truth), { groups: result.diagnostics.groups });
}

describe.each(backends)('a fault of probability 1e-9 on the %s', (backend) => {
  const options = { backend, seed: 2, samples: 2 ** 14 };
  const effect = ([on]) => ({ push: on * 0.4, noise: 0.05, sensor: 1 });
  const system = faultySystem({ faults: [{ hazard: 1e-9, lasts: true }], effect, keep: 0.9, start: 0.1 });
  // Nothing but the hidden state shows the fault, which begins at t = 5.
  const readings = Array.from({ length: 22 }, (_, row) => ({ Y: 4 * (1 - 0.9 ** Math.max(0, row - 3)) }));
  const truth = changePointTruth(system, [...readings, {}, {}]);

  it.each(Object.entries(backend === 'cpu' ? { filter, smooth } : { smooth }))('is found by %s', async (name, task) => {
    const result = await task(system.model, readings, options);
    expectRight(result, truth[name]);
    expect(result.steps.at(-1).marginals.F0.true).toBeGreaterThan(0.999);
  });

  it.runIf(backend === 'cpu')('is found by predict and decode', async () => {
    const result = await predict(system.model, readings, { ...options, steps: 2, targets: ['F0', 'X'] });
    expectRight(result, { ...truth.filter, steps: truth.filter.steps.slice(-2) });
    const { path } = await decode(system.model, readings, options);
    expect(Math.abs(path.findIndex(({ F0 }) => F0 === 'true') + 1 - 5)).toBeLessThanOrEqual(1);
  });

  it('has about its true probability while it is still tiny', async () => {
    const { steps } = await filter(system.model, readings.slice(0, 3), options);
    expect(Math.log(steps[2].marginals.F0.true / truth.filter.steps[2].marginals.F0.true)).toBeCloseTo(0, 0);
  });
});

describe('particles', () => {
  const options = { method: 'particles', backend: 'cpu', seed: 7 };

  it('keep a state that readings have made less likely than float32 can hold', async () => {
    const model = hiddenMarkov({
      states: ['new', 'old'],
      prior: [1, 0],
      transition: { new: [0.9, 0.1], old: [0, 1] },
      emission: { new: { mean: 0, deviation: 1 }, old: { mean: 6, deviation: 1 } },
    });
    const readings = [0, 30, ...Array(12).fill(0)].map((Observation) => ({ Observation }));
    for (const task of [filter, smooth]) {
      const result = await task(model, readings, options);
      expectRight(result, await task(model, readings));
      expect(result.steps.at(-1).marginals.State.new).toBeGreaterThan(0.99);
    }
  });

  it('are told by their witness what every group has missed, and then find it', async () => {
    const together = { faults: Array(4).fill({ hazard: 1e-3 }), effect: (on) => ({ push: on.includes(0) ? 0 : 2 }) };
    const { model } = faultySystem({ ...together, start: 0.01 });
    const readings = Array.from({ length: 24 }, (_, row) => ({ Y: row < 2 ? 0 : 2 }));
    const given = { ...options, samples: 2 ** 16, targets: ['X'] };
    const first = await filter(model, readings, { ...given, timeLimit: 0 });
    expect(first.warnings).toEqual([expect.stringMatching(/^the particles missed something/)]);
    expect(first.diagnostics.effectiveSampleSize).toBeGreaterThan(1000);
    // For X and the readings, the four faults are one of probability 1e-12.
    const asOne = faultySystem({ ...together, faults: [{ hazard: 1e-12 }], start: 0.01 });
    const { logEvidence, logEvidenceError } = await filter(model, readings, { ...given, timeLimit: 600 });
    const truth = changePointTruth(asOne, readings).filter.logEvidence;
    expectWithinErrors([[logEvidence, truth, logEvidenceError]], { groups: 32 });
    expect(logEvidence).toBeGreaterThan(first.logEvidence + 10);
  });

  it('say so when every step looks healthy, but the readings keep pulling the state into its tail', async () => {
    const alarms = Array.from({ length: 40 }, (_, row) => row >= 10);
    const { model, readings } = alarmSeries({ keep: 0.9, noise: 0.1, slope: 0.5, threshold: 8 }, alarms);
    const { warnings } = await filter(model, readings, { ...options, samples: 2 ** 16, timeLimit: 0 });
    expect(warnings).toEqual([expect.stringMatching(/the evidence of the last steps rests on/)]);
  });

  it.each([0, 0.01])('decode one jump of a level that has a vague prior and a noise of %f', async (noise) => {
    const effect = ([on]) => ({ noise: on ? 5 : noise });
    const { model } = faultySystem({ faults: [{ hazard: 1e-7 }], effect, start: 300 });
    const levels = [...Array(8).fill(40), ...Array(8).fill(48)];
    const { path } = await decode(
      model,
      levels.map((Y) => ({ Y })),
      { ...options, samples: 2 ** 14 },
    );
    expect(path.map(({ F0 }) => F0 === 'true')).toEqual(levels.map((_, row) => row === 8));
    for (const [row, { X }] of path.entries()) expect(X).toBeCloseTo(levels[row], 0);
  });

  it('decode a rare state that was there from the start', async () => {
    const model = hiddenMarkov({
      states: ['good', 'bad'],
      prior: [1 - 1e-6, 1e-6],
      transition: { good: [1 - 1e-9, 1e-9], bad: [0, 1] },
      emission: { good: { mean: 0, deviation: 1 }, bad: { mean: 2, deviation: 1 } },
    });
    const readings = [-1, 0.5, ...Array(15).fill(2)].map((Observation) => ({ Observation }));
    expect((await decode(model, readings, options)).path).toEqual((await decode(model, readings)).path);
  });

  // With so few particles a run need not converge, but then it must say so.
  it.each(HARD_FAMILIES)('are right, or say that they are not, about %s', async (family) => {
    const { model, readings, truth } = await hardSeries(family, 11);
    for (const [name, task] of Object.entries({ filter, smooth })) {
      const result = await task(model, readings, { ...options, samples: 2 ** 14 });
      if (result.diagnostics.converged) expectRight(result, truth[name]);
      else expect(result.warnings).toEqual([expect.stringMatching(/^the particles (degenerated|missed)/)]);
    }
  });
});
