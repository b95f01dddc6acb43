/**
 * Series in which rare faults disturb one continuous state, and their answers from a Kalman filter for each history of
 * the faults. It shares no code with the particles.
 */
import { dynamicNetwork } from '../../src/index.ts';
import { logSumExp } from '../../src/math/log-space.ts';
import { logNormalDensity } from '../../src/math/normal.ts';

/** The histories that are kept. That is all with one change, and all with two that have any weight to speak of. */
const MAX_HISTORIES = 4000;

const isOn = (mask, i) => ((mask >> i) & 1) === 1;

/**
 * X = keep · X[t-1] + push + noise, and Y = X + shift + sensor noise.
 * @param faults each begins with probability `hazard`, and either `lasts` or passes after one step
 * @param effect from a list of which faults are on to `{ push, noise, shift, sensor }`
 */
export function faultySystem({ faults, effect, keep = 1, start = 1 }) {
  const names = faults.map((_, i) => `F${i}`);
  const regimes = Array.from({ length: 2 ** faults.length }, (_, mask) => ({
    push: 0,
    shift: 0,
    ...effect(faults.map((_, i) => isOn(mask, i))),
  }));
  const nested = (leaf, i = 0, mask = 0) =>
    i === faults.length
      ? leaf(regimes[mask])
      : { true: nested(leaf, i + 1, mask | (1 << i)), false: nested(leaf, i + 1, mask) };
  const prior = { X: { gaussian: { mean: 0, deviation: start } } };
  const variables = {};
  for (const [i, { hazard, lasts }] of faults.entries()) {
    if (lasts) prior[names[i]] = { table: hazard };
    variables[names[i]] = lasts
      ? { parents: [`${names[i]}[t-1]`], table: { true: 1, false: hazard } }
      : { table: hazard };
  }
  variables.X = {
    parents: [...names, 'X[t-1]'],
    gaussian: nested(({ push, noise }) => ({ mean: push, coefficients: { 'X[t-1]': keep }, deviation: noise })),
  };
  variables.Y = {
    parents: [...names, 'X'],
    gaussian: nested(({ shift, sensor }) => ({ mean: shift, coefficients: { X: 1 }, deviation: sensor })),
  };
  return { model: dynamicNetwork({ prior, variables }), names, faults, regimes, keep, start };
}

/** Readings in which fault i begins at `onsets[i]`. `normal` draws a standard normal. */
export function readingsWith({ faults, regimes, keep, start }, onsets, steps, normal) {
  let x = start * normal();
  return Array.from({ length: steps }, (_, row) => {
    const on = faults.map(({ lasts }, i) => (lasts ? row + 1 >= onsets[i] : row + 1 === onsets[i]));
    const { push, noise, shift, sensor } = regimes[on.reduce((mask, each, i) => mask + (each << i), 0)];
    x = keep * x + push + noise * normal();
    return { Y: x + shift + sensor * normal() };
  });
}

function logChance(faults, before, now) {
  return faults.reduce((sum, { hazard, lasts }, i) => {
    const p = lasts && isOn(before, i) ? 1 : hazard;
    return sum + (isOn(now, i) ? Math.log(p) : Math.log1p(-p));
  }, 0);
}

/** A step in the form of a result's, from weighted `{ mask, mean, variance }`. */
function stepOf(names, parts, weights) {
  const average = (of) => parts.reduce((sum, part, i) => sum + weights[i] * of(part), 0);
  const mean = average((part) => part.mean);
  const marginals = names.map((name, i) => {
    const p = average(({ mask }) => Number(isOn(mask, i)));
    return [name, { true: p, false: 1 - p }];
  });
  const variance = average((part) => part.variance + (part.mean - mean) ** 2);
  return { marginals: Object.fromEntries(marginals), moments: { X: { mean, variance } } };
}

/** The filtered and the smoothed steps, and the log evidence. A row may lack its reading. */
export function changePointTruth({ names, faults, regimes, keep, start }, readings) {
  const chances = regimes.map((_, before) => regimes.map((_, now) => logChance(faults, before, now)));
  const passing = faults.reduce((mask, { lasts }, i) => mask + (lasts ? 0 : 1 << i), 0);
  let histories = regimes
    .map((_, mask) => ({ mask, log: chances[0][mask], mean: 0, variance: start ** 2 }))
    .map((each) => ({ ...each, mask: each.mask & ~passing }));
  let weights = [];
  let logEvidence = 0;
  const filtered = readings.map(({ Y }) => {
    const next = [];
    for (const before of histories) {
      for (const [mask, { push, noise, shift, sensor }] of regimes.entries()) {
        let log = before.log + chances[before.mask][mask];
        if (log === -Infinity) continue;
        const [expected, spread] = [keep * before.mean + push, keep ** 2 * before.variance + noise ** 2];
        let [mean, variance] = [expected, spread];
        if (Y !== undefined) {
          const total = spread + sensor ** 2;
          log += logNormalDensity(Y, expected + shift, Math.sqrt(total));
          mean += (spread / total) * (Y - expected - shift);
          variance *= sensor ** 2 / total;
        }
        next.push({ mask, log, mean, variance, expected, spread, before });
      }
    }
    histories = next.sort((a, b) => b.log - a.log).slice(0, MAX_HISTORIES);
    logEvidence = logSumExp(histories.map(({ log }) => log));
    weights = histories.map(({ log }) => Math.exp(log - logEvidence));
    return stepOf(names, histories, weights);
  });
  // The smoother of Rauch, Tung and Striebel, along each history.
  const smoothed = [];
  let parts = histories.map((at) => ({ ...at, at }));
  for (let row = readings.length - 1; row >= 0; row--) {
    smoothed[row] = stepOf(names, parts, weights);
    parts = parts.map(({ mean, variance, at: { before, expected, spread } }) => {
      const gain = (keep * before.variance) / spread;
      const earlier = { mean: before.mean + gain * (mean - expected), mask: before.mask, at: before };
      return { ...earlier, variance: before.variance + gain ** 2 * (variance - spread) };
    });
  }
  return { filter: { steps: filtered, logEvidence }, smooth: { steps: smoothed, logEvidence } };
}
