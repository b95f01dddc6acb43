/**
 * Hidden Markov models, a block of steps at a time. Only the state before each block is kept, and a pass backwards
 * computes the block again, which costs less than memory for every step would.
 */
import { type Engine, exactAccount, type Pace } from '../engine.ts';
import { impossibleAt, type Readings } from '../series.ts';
import type { Sheet } from '../sheet.ts';
import { estimator } from './factored.ts';
import { paced } from './recursion.ts';
import type { Ring } from './stages.ts';
import { openSweep, type Sweep } from './sweep.ts';

/** With no transition rarer than this, a state that underflows is soon outweighed by what flows into it. */
const RAREST = 1e-100;
/** The most links that Viterbi keeps. Those of later steps are computed again. */
const MAX_LINKS = 2 ** 26;

/** Whether the state is one variable that depends on its last value alone. */
export function isChain({ stages }: Ring): boolean {
  return stages.length === 1 && stages[0].dense && stages[0].size > 1;
}

/** Whether scaled probabilities are safe, with no need for logs. */
export function mixes({ stages: [{ table }] }: Ring): boolean {
  return table.every((p) => p > RAREST);
}

type Visit = (first: number, count: number) => void;

/**
 * Goes through the series from `state`, which it updates. Returns a pass that visits the blocks again, last first,
 * and computes them again unless they lie within the first `kept` steps.
 */
async function sweepThrough(
  sweep: Sweep,
  state: Float64Array,
  readings: Readings,
  pace: Pace,
  visit: (first: number, count: number, log: number) => void,
) {
  const { steps, stride, rows } = sweep;
  const size = state.length;
  const blocks = Math.ceil(readings.count / steps);
  const checkpoints = new Float64Array(blocks * size);
  const inBlocks = (job: Visit, backwards: boolean): Promise<void> =>
    paced(
      blocks,
      steps * size * size,
      (done) => pace((done * readings.count) / blocks),
      (begin, end) => {
        for (let i = begin; i < end; i++) {
          const first = steps * (backwards ? blocks - 1 - i : i);
          job(first, Math.min(steps, readings.count - first));
        }
      },
    );
  await inBlocks((first, count) => {
    rows.set(state);
    checkpoints.set(state, (first / steps) * size);
    visit(first, count, sweep.run(readings, first, count));
    state.set(rows.subarray(count * stride, count * stride + size));
  }, false);
  return (again: Visit, kept = 0): Promise<void> =>
    inBlocks((first, count) => {
      rows.set(checkpoints.subarray((first / steps) * size, (first / steps + 1) * size));
      if (first >= kept) sweep.run(readings, first, count);
      again(first, count);
    }, true);
}

/** The log of the product of a block's sums. */
function logSums({ sums }: Sweep, readings: Readings, first: number, count: number): number {
  let log = 0;
  let product = 1;
  for (let i = 0; i < count; i++) {
    if (!(sums[i] > 0)) throw impossibleAt(readings, first + i);
    product *= sums[i];
    if (product > RAREST) continue;
    log += Math.log(product);
    product = 1;
  }
  return log + Math.log(product);
}

/** Multiplies a block's filtered states by the likelihoods of the later readings, which lie in reverse order. */
function combine({ rows, stride }: Sweep, later: Float64Array, count: number): void {
  for (let at = stride, other = count * stride; other > 0; at += stride, other -= stride) {
    let sum = 0;
    for (let j = 0; j < stride; j += 4) {
      const i = at + j;
      const k = other + j;
      sum += rows[i] * later[k] + rows[i + 1] * later[k + 1] + rows[i + 2] * later[k + 2] + rows[i + 3] * later[k + 3];
    }
    const scale = 1 / sum;
    for (let j = 0; j < stride; j += 4) {
      const i = at + j;
      const k = other + j;
      rows[i] *= later[k] * scale;
      rows[i + 1] *= later[k + 1] * scale;
      rows[i + 2] *= later[k + 2] * scale;
      rows[i + 3] *= later[k + 3] * scale;
    }
  }
}

function copyRows({ rows, stride }: Sweep, { values, width }: Sheet, first: number, count: number): void {
  if (stride === width) values.set(rows.subarray(stride, (count + 1) * stride), first * width);
  else
    for (let i = 0; i < count; i++)
      for (let j = 0; j < width; j++) values[(first + i) * width + j] = rows[(i + 1) * stride + j];
}

/** The scaled forward-backward algorithm. */
export async function chainEngine(ring: Ring, targets: readonly number[], pace: Pace): Promise<Omit<Engine, 'decode'>> {
  const [stage] = ring.stages;
  const sweep = await openSweep(ring, 'forward');
  const { rows, stride } = sweep;
  const state = ring.prior.slice();
  const estimate = estimator(stage, targets);
  const stateAlone = targets.length === 1 && targets[0] === stage.taps[0].variable;
  let logEvidence = 0;
  const report = (readings: Readings, sheet: Sheet, first: number, count: number): void => {
    if (stateAlone) copyRows(sweep, sheet, first, count);
    else for (let i = 0; i < count; i++) estimate(rows, (i + 1) * stride, readings, first + i, sheet);
  };
  const forward = (readings: Readings, pause: Pace, sheet?: Sheet) =>
    sweepThrough(sweep, state, readings, pause, (first, count, log) => {
      logEvidence += log + logSums(sweep, readings, first, count);
      if (sheet) report(readings, sheet, first, count);
    });
  return {
    filter: async (readings, sheet) => void (await forward(readings, pace, sheet)),
    async smooth(readings, sheet) {
      const back = await openSweep(ring, 'backward');
      const revisit = await forward(readings, (steps) => pace(steps / 2));
      // Rows of the matrix sum to one, so ones go through it unchanged.
      back.rows.fill(1, 0, stage.size);
      await revisit((first, count) => {
        back.run(readings, first + count - 1, count);
        back.rows.copyWithin(0, count * stride, (count + 1) * stride);
        combine(sweep, back.predicted, count);
        report(readings, sheet, first, count);
      });
    },
    account: () => exactAccount(logEvidence),
  };
}

export function largestAt(values: Float64Array): number {
  return values.reduce((best, value, j) => (value > values[best] ? j : best), 0);
}

/** Viterbi from the log probabilities `start`. Fills the path, and returns the state before it. */
export async function chainPath(ring: Ring, start: Float64Array, readings: Readings, path: Float64Array, pace: Pace) {
  const [stage] = ring.stages;
  const sweep = await openSweep(ring, 'best');
  const { rows, stride, steps, links } = sweep;
  const state = start.slice();
  const isDead = (i: number): boolean =>
    rows.subarray(i * stride, i * stride + stage.size).every((log) => log === -Infinity);
  const kept = steps * Math.min(Math.ceil(readings.count / steps), Math.floor(MAX_LINKS / links.length));
  const stored = new Uint16Array(kept * stride);
  const half: Pace = (taken) => pace(taken / 2);
  const revisit = await sweepThrough(sweep, state, readings, half, (first, count) => {
    for (let i = isDead(count) ? 0 : count; i < count; i++) if (isDead(i + 1)) throw impossibleAt(readings, first + i);
    if (first < kept) stored.set(links, first * stride);
  });
  let entry = largestAt(state);
  await revisit((first, count) => {
    const block = first < kept ? stored.subarray(first * stride) : links;
    let j = entry;
    for (let i = count - 1; i >= 0; i--) {
      path[first + i] = j;
      j = block[i * stride + j];
    }
    entry = j;
  }, kept);
  return entry;
}
