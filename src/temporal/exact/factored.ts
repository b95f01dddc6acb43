/**
 * Filtering and smoothing over a ring of stages. States are kept in logs: where the transition has zeros, a state that
 * is too unlikely for float64 cannot be reached again from the others, yet later readings may prove it right.
 */

import { type Readings, readingAt } from '../series.ts';
import type { Sheet } from '../sheet.ts';
import { FAINT, sumInLogs } from './products.ts';
import type { Recursion } from './recursion.ts';
import type { Ring, Stage } from './stages.ts';

const LOG_FAINT = Math.log(FAINT);

/** Adds the log likelihoods of a row to a stage's entries, and takes out the largest entry, which it returns. */
export function weighInLogs(stage: Stage, readings: Readings, row: number, logs: Float64Array, first: number): number {
  const { size, taps } = stage;
  for (let i = 0; i < taps.length; i++) {
    const reading = readingAt(readings, taps[i].variable, row);
    if (Number.isNaN(reading)) continue;
    const { rowOf } = taps[i];
    const likelihoods = taps[i].logs(reading);
    for (let j = 0; j < size; j++) logs[first + j] += likelihoods[rowOf[j]];
  }
  let top = -Infinity;
  for (let j = first; j < first + size; j++) if (logs[j] > top) top = logs[j];
  for (let j = first; j < first + size; j++) logs[j] -= top;
  return top;
}

/** Writes the targets that a stage holds, from the posterior of its entries. */
export function estimator({ taps }: Stage, targets: readonly number[]) {
  const places = taps.map(({ variable }) => targets.indexOf(variable));
  return (posterior: Float64Array, first: number, readings: Readings, row: number, sheet: Sheet): void => {
    for (let i = 0; i < taps.length; i++) {
      if (places[i] < 0) continue;
      const at = row * sheet.width + sheet.offsets[places[i]];
      taps[i].estimate(posterior, first, readingAt(readings, taps[i].variable, row), sheet.values, at);
    }
  };
}

/** A table between two stages: as logs, as their exponentials, and given the later readings too. */
interface Level {
  readonly logs: Float64Array;
  readonly shares: Float64Array;
  readonly posterior: Float64Array;
}

/** Shares each entry's posterior among its terms. `predicted` holds the logs of their sums. */
function passBack(stage: Stage, predicted: Float64Array, posterior: Float64Array, input: Level): void {
  const { size, width, from, at, table, logs } = stage;
  const { shares, posterior: before } = input;
  before.fill(0);
  for (let j = 0; j < size; j++) {
    if (posterior[j] === 0) continue;
    const [source, row] = [from[j], at[j]];
    if (predicted[j] > LOG_FAINT) {
      const ratio = posterior[j] * Math.exp(-predicted[j]);
      for (let k = 0; k < width; k++) before[source + k] += ratio * shares[source + k] * table[row + k];
    } else {
      for (let k = 0; k < width; k++)
        before[source + k] += posterior[j] * Math.exp(input.logs[source + k] + logs[row + k] - predicted[j]);
    }
  }
}

function exponentiate({ logs, shares }: Level): number {
  let sum = 0;
  for (let j = 0; j < logs.length; j++) {
    shares[j] = logs[j] > -650 ? Math.exp(logs[j]) : 0;
    sum += shares[j];
  }
  return sum;
}

export function factoredRecursion({ stages, prior, cost }: Ring, targets: readonly number[]): Recursion {
  const levels = [prior.length, ...stages.map(({ size }) => size)].map((size): Level => {
    const [logs, shares, posterior] = [0, 0, 0].map(() => new Float64Array(size));
    return { logs, shares, posterior };
  });
  const [first, last] = [levels[0], levels[stages.length]];
  const predicted = stages.map(({ size }) => new Float64Array(size));
  const estimators = stages.map((stage) => estimator(stage, targets));
  let total = 1;

  const advance: Recursion['advance'] = (readings, row, states, from, to) => {
    for (let j = 0; j < prior.length; j++) first.logs[j] = states[from + j];
    exponentiate(first);
    let log = 0;
    for (let s = 0; s < stages.length; s++) {
      sumInLogs(stages[s], levels[s].logs, levels[s].shares, predicted[s]);
      levels[s + 1].logs.set(predicted[s]);
      log += weighInLogs(stages[s], readings, row, levels[s + 1].logs, 0);
      total = exponentiate(levels[s + 1]);
    }
    const logTotal = Math.log(total);
    for (let j = 0; j < prior.length; j++) states[to + j] = last.logs[j] - logTotal;
    return log + logTotal;
  };
  /** Goes back through the stages of the step last advanced, down to stage `lowest`. */
  const descend = (later: Float64Array, readings: Readings, row: number, sheet: Sheet, lowest: number): void => {
    const sum = later.reduce((a, b) => a + b);
    for (let j = 0; j < prior.length; j++) last.posterior[j] = later[j] / sum;
    for (let s = stages.length - 1; s >= 0; s--) {
      estimators[s](levels[s + 1].posterior, 0, readings, row, sheet);
      if (s >= lowest) passBack(stages[s], predicted[s], levels[s + 1].posterior, levels[s]);
    }
  };
  return {
    start: prior.map(Math.log),
    cost: 10 * cost,
    advance,
    report: (readings, row, _states, _to, sheet) => descend(last.shares, readings, row, sheet, 1),
    retreat(readings, row, states, from, to, sheet) {
      advance(readings, row, states, from, to);
      descend(row === readings.count - 1 ? last.shares : first.posterior, readings, row, sheet, 0);
    },
  };
}
