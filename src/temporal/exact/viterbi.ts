/**
 * The most likely path from t = 1, by the Viterbi algorithm over a ring of stages. The prior's variables and missing
 * sensor readings are no part of the path, so they are summed out, not maximised.
 */
import { solveExact } from '../../exact/solve.ts';
import { unroll } from '../../model/dynamic.ts';
import type { Finding } from '../../model/problem.ts';
import type { DynamicNetwork } from '../../model/types.ts';
import type { Pace } from '../engine.ts';
import { type Readings, readingAt, rowsOf } from '../series.ts';
import { chainPath, isChain, largestAt } from './chain.ts';
import { factoredRecursion, weighInLogs } from './factored.ts';
import { bestTerm, maximise } from './products.ts';
import { filterOf, thereAndBack } from './recursion.ts';
import { positions, type Ring } from './stages.ts';

/** The joint posterior of the first steps, which are those that depend on the prior. */
function opening(model: DynamicNetwork, core: readonly number[], readings: Readings) {
  const n = model.variables.length;
  const { count } = readings;
  const first = model.prior.variables.length;
  const findings = new Map<number, Finding>();
  const joint: number[] = [];
  const scope: number[] = [];
  for (let row = 0; row < count; row++) {
    for (const [v, { states }] of model.variables.entries()) {
      const value = readingAt(readings, v, row);
      if (Number.isNaN(value)) continue;
      findings.set(first + row * n + v, states.length > 0 ? { type: 'state', state: value } : { type: 'value', value });
    }
    joint.push(...core.map((v) => first + row * n + v));
    scope.push(...core.map((v) => (count - 1 - row) * n + v));
  }
  const { posterior } = solveExact({ model: unroll(model, count), findings, targets: [], joint }, 'exact');
  return { scope, masses: posterior.joint ?? [1] };
}

/** Viterbi from the log probabilities `start`. Fills a path for each stage, and returns the entry before them. */
async function ringPath(
  { stages, cost }: Ring,
  start: Float64Array,
  readings: Readings,
  paths: readonly Float64Array[],
  pace: Pace,
) {
  const last = stages.length - 1;
  const levels = stages.map(({ size }) => new Float64Array(size));
  const advance = (batch: Readings, row: number, states: Float64Array, from: number, to: number): number => {
    let log = 0;
    for (let s = 0; s <= last; s++) {
      const output = s === last ? states : levels[s];
      maximise(stages[s], s === 0 ? states : levels[s - 1], s === 0 ? from : 0, output, s === last ? to : 0);
      log += weighInLogs(stages[s], batch, row, output, s === last ? to : 0);
    }
    return log;
  };
  let entry = largestAt(start);
  await thereAndBack({ start, cost, advance }, readings, pace, (row, states, from, to) => {
    if (row === readings.count - 1) entry = largestAt(states.subarray(to, to + start.length));
    if (last > 0) advance(readings, row, states, from, to);
    for (let s = paths.length - 1; s >= 0; s--) {
      const stage = stages[s];
      paths[s][row] = stage.taps[0].rowOf[entry];
      entry = stage.from[entry] + bestTerm(stage, entry, s === 0 ? states : levels[s - 1], s === 0 ? from : 0);
    }
  });
  return entry;
}

/** For each variable of `core`, its state at each step. */
export async function viterbi(
  model: DynamicNetwork,
  ring: Ring,
  core: readonly number[],
  readings: Readings,
  pace: Pace,
): Promise<Float64Array[]> {
  const { sizes } = ring;
  const n = model.variables.length;
  const early = rowsOf(readings, 0, Math.min(model.lags, readings.count));
  const rest = rowsOf(readings, early.count, readings.count - early.count);
  // The filter names the row of an impossible reading.
  await filterOf(factoredRecursion(ring, []), () => pace(0))(early);
  const { scope, masses } = opening(model, core, early);
  const start = new Float64Array(ring.prior.length).fill(-Infinity);
  const openings = new Int32Array(start.length);
  for (const [i, entry] of positions(scope, ring.scope, sizes).entries()) {
    if (Math.log(masses[i]) > start[entry]) [start[entry], openings[entry]] = [Math.log(masses[i]), i];
  }

  const paths = core.map(() => new Float64Array(readings.count));
  const later = paths.map((path) => path.subarray(early.count));
  const entry = await (isChain(ring)
    ? chainPath(ring, start, rest, later[0], pace)
    : ringPath(ring, start, rest, later, pace));
  for (let i = scope.length - 1, left = openings[entry]; i >= 0; left = Math.floor(left / sizes[scope[i--]])) {
    paths[i % core.length][early.count - 1 - Math.floor(scope[i] / n)] = left % sizes[scope[i]];
  }
  return paths;
}
