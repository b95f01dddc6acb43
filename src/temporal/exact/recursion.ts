/** What the exact methods share: a state of fixed size that is carried forwards, and then visited backwards. */
import { checkpointSchedule, slotAfter } from '../checkpoints.ts';
import type { EngineSummary, SeriesEngine, StepCounter } from '../engine.ts';
import type { Readings } from '../readings.ts';
import type { Sheet } from '../sheet.ts';

/**
 * A recursion takes a block of `count` steps from row `first` in one call. The state before the block lies in `states`
 * at `from`. Only the states between blocks are kept, so `backward` computes again what it needs within one.
 */
export interface Recursion<Output> {
  /** The state before the first step. */
  readonly start: Float64Array;
  /** About the multiply-adds of a step. */
  readonly cost: number;
  /** The most steps in a block. */
  readonly blockSteps: number;
  /** Writes the state after the block at `to`. A filter returns the log probability of the block's readings, given those before. */
  forward(readings: Readings, first: number, count: number, states: Float64Array, from: number, to: number): number;
  /** Called for the last block first. Writes what all the readings say of the block's steps. */
  backward(readings: Readings, first: number, count: number, states: Float64Array, from: number, output: Output): void;
}

export interface Smoother extends Recursion<Sheet> {
  /** Writes the filtered estimates of the block that `forward` has just taken. */
  writeFiltered(readings: Readings, first: number, count: number, sheet: Sheet): void;
}

/** The most numbers that the kept states take. */
export const MAX_KEPT_VALUES = 2 ** 24;
/** The nanoseconds that a step takes besides its multiply-adds. */
const STEP_OVERHEAD = 20;

/**
 * Calls `visit` for the blocks from 0 to `blocks`.
 * @param stepsEach how much each counts towards the progress
 */
function forEachBlock(
  { cost, blockSteps }: Recursion<never>,
  counter: StepCounter,
  blocks: number,
  stepsEach: number,
  visit: (block: number) => void,
): Promise<void> {
  return counter.context.forEachBatch(blocks, blockSteps * (cost + STEP_OVERHEAD), (start, end) => {
    for (let block = start; block < end; block++) visit(block);
    return counter.add((end - start) * stepsEach);
  });
}

/** Goes forwards over the series and then backwards. Returns the log probability of the readings. */
export async function runBothWays<Output>(
  recursion: Recursion<Output>,
  readings: Readings,
  output: Output,
  counter: StepCounter,
): Promise<number> {
  const { start, blockSteps } = recursion;
  const size = start.length;
  const blocks = Math.ceil(readings.count / blockSteps);
  const halfBlock = readings.count / blocks / 2;
  const stepsFrom = (row: number): number => Math.min(blockSteps, readings.count - row);
  const { slots, segments } = checkpointSchedule(blocks, MAX_KEPT_VALUES / size);
  const states = new Float64Array(slots * size);
  states.set(start);
  let logEvidence = 0;
  let reached = 0;
  for (const segment of segments) {
    const isNew = segment.first === reached;
    if (isNew) reached += segment.count;
    await forEachBlock(recursion, counter, segment.count, isNew ? halfBlock : 0, (i) => {
      const row = (segment.first + i) * blockSteps;
      const from = size * slotAfter(segment, i);
      const log = recursion.forward(readings, row, stepsFrom(row), states, from, size * slotAfter(segment, i + 1));
      if (isNew) logEvidence += log;
    });
    if (!segment.kept) continue;
    await forEachBlock(recursion, counter, segment.count, halfBlock, (done) => {
      const i = segment.count - 1 - done;
      const row = (segment.first + i) * blockSteps;
      recursion.backward(readings, row, stepsFrom(row), states, size * slotAfter(segment, i), output);
    });
  }
  return logEvidence;
}

export class RecursiveEngine implements SeriesEngine {
  /** The filter's state, which goes on from one call to the next. */
  private readonly state: Float64Array;
  /** Null after Viterbi, which does not find it. */
  private logEvidence: number | null = null;

  constructor(
    private readonly smoother: Smoother,
    private readonly counter: StepCounter,
    readonly decode: SeriesEngine['decode'],
  ) {
    this.state = smoother.start.slice();
  }

  filter(readings: Readings, sheet?: Sheet): Promise<void> {
    const { smoother, state } = this;
    const blocks = Math.ceil(readings.count / smoother.blockSteps);
    return forEachBlock(smoother, this.counter, blocks, readings.count / blocks, (block) => {
      const first = block * smoother.blockSteps;
      const count = Math.min(smoother.blockSteps, readings.count - first);
      this.logEvidence = (this.logEvidence ?? 0) + smoother.forward(readings, first, count, state, 0, 0);
      if (sheet) smoother.writeFiltered(readings, first, count, sheet);
    });
  }

  async smooth(readings: Readings, sheet: Sheet): Promise<void> {
    this.logEvidence = await runBothWays(this.smoother, readings, sheet, this.counter);
  }

  summary(): EngineSummary {
    const { logEvidence } = this;
    const logEvidenceError = logEvidence === null ? null : 0;
    return { samples: 0, logEvidence, logEvidenceError, diagnostics: { converged: true }, warnings: [] };
  }
}
