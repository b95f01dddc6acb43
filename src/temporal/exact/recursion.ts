/** What the exact methods share: a state of fixed size that is carried forward, and then visited backwards. */
import type { Pace } from '../engine.ts';
import { type Leg, replay, slotAfter } from '../replay.ts';
import { impossibleAt, type Readings } from '../series.ts';
import type { Sheet } from '../sheet.ts';

/** The states before and after a step lie in `states`, at `from` and at `to`. */
export interface Recursion {
  /** The state before the first step. */
  readonly start: Float64Array;
  /** About the multiply-adds of a step. */
  readonly cost: number;
  /** Returns the log probability of the row's readings, given those before. */
  advance(readings: Readings, row: number, states: Float64Array, from: number, to: number): number;
  /** Writes the filtered estimates of the step that was just advanced. */
  report(readings: Readings, row: number, states: Float64Array, to: number, sheet: Sheet): void;
  /** Called for the last row first. Writes the smoothed estimates. */
  retreat(readings: Readings, row: number, states: Float64Array, from: number, to: number, sheet: Sheet): void;
}

/** The most numbers that the kept states take. */
const ROOM = 2 ** 24;
/** The multiply-adds between two pauses. */
const STRETCH = 2 ** 22;

type Forward = Pick<Recursion, 'start' | 'cost' | 'advance'>;

/** Runs `job` over parts of `count` steps, with a pause after each. */
export async function paced(count: number, cost: number, pace: Pace, job: (begin: number, end: number) => void) {
  const part = Math.ceil(STRETCH / (cost + 200));
  for (let begin = 0; begin < count; begin += part) {
    job(begin, Math.min(count, begin + part));
    await pace(Math.min(part, count - begin));
  }
}

/** A filter that goes on from one batch to the next. Each call returns the log probability of its batch. */
export function filterOf(recursion: Recursion, pace: Pace): (readings: Readings, sheet?: Sheet) => Promise<number> {
  const size = recursion.start.length;
  const states = new Float64Array(2 * size);
  states.set(recursion.start);
  let current = 0;
  const run = (readings: Readings, sheet: Sheet | undefined, begin: number, end: number): number => {
    let sum = 0;
    for (let row = begin; row < end; row++) {
      const log = recursion.advance(readings, row, states, current, size - current);
      if (!(log > -Infinity)) throw impossibleAt(readings, row);
      sum += log;
      current = size - current;
      if (sheet !== undefined) recursion.report(readings, row, states, current, sheet);
    }
    return sum;
  };
  return async (readings, sheet) => {
    let logEvidence = 0;
    await paced(readings.count, recursion.cost, pace, (begin, end) => {
      logEvidence += run(readings, sheet, begin, end);
    });
    return logEvidence;
  };
}

/** Goes forward over the series, then calls `visit` for each row from the last. Returns the sum of the advances. */
export async function thereAndBack(
  recursion: Forward,
  readings: Readings,
  pace: Pace,
  visit: (row: number, states: Float64Array, from: number, to: number) => void,
): Promise<number> {
  const size = recursion.start.length;
  const { slots, legs } = replay(readings.count, ROOM / size);
  const states = new Float64Array(slots * size);
  states.set(recursion.start);
  const forward = (leg: Leg, begin: number, end: number): number => {
    let sum = 0;
    for (let i = begin, from = size * slotAfter(leg, begin); i < end; i++) {
      const to = size * slotAfter(leg, i + 1);
      const log = recursion.advance(readings, leg.first + i, states, from, to);
      if (!(log > -Infinity)) throw impossibleAt(readings, leg.first + i);
      sum += log;
      from = to;
    }
    return sum;
  };
  const backward = ({ first, count, from }: Leg, begin: number, end: number): void => {
    for (let i = count - 1 - begin; i >= count - end; i--)
      visit(first + i, states, size * (from + i), size * (from + i + 1));
  };
  let logEvidence = 0;
  let reached = 0;
  for (const leg of legs) {
    const isNew = leg.first === reached;
    if (isNew) reached += leg.count;
    const half: Pace = (steps) => pace(steps / 2);
    await paced(leg.count, recursion.cost, isNew ? half : () => pace(0), (begin, end) => {
      const sum = forward(leg, begin, end);
      if (isNew) logEvidence += sum;
    });
    if (leg.kept) await paced(leg.count, recursion.cost, half, (begin, end) => backward(leg, begin, end));
  }
  return logEvidence;
}
