/** Adds up, in float64, what `pool.wgsl` has made of one case's blocks. */
import { recordLayout } from '../../backends/layout.ts';
import type { Problem } from '../../model/problem.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { IMPOSSIBLE_BELOW, LANES, WEIGHTS } from '../../plan/steps/layouts.ts';
import { emptySumsFor, type TallyLayout } from '../../statistics/estimates.ts';
import { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { type PooledSums, rescaleTo } from '../../statistics/sums.ts';
import { WeightTail } from '../../statistics/weights.ts';
import type { SamplerSnapshot } from '../sampler.ts';
import { sketchedVariables } from '../tally-layout.ts';

/** A statistic's ratio r, and the sums of D, D² and D W over the blocks, where D = S − r W. */
export const RESIDUALS = recordLayout('RESIDUALS', ['ratio', 'sum', 'square', 'cross']);

/** Beyond this size, a float32 log weight is rounded by more than 0.1%. */
const MAX_LOG_WEIGHT = 2 ** 15;
const ROUNDED = 'the evidence is so far from what the samples predict that float32 cannot resolve their weights';

interface PooledShape {
  readonly blocks: number;
  readonly statistics: number;
  readonly rows: number;
  /** Of a record: the recorded variables and their log weight, or 0 if none is recorded. */
  readonly columns: number;
}

/** One case's part of the buffer `pooled`. */
export interface PooledBlocks {
  readonly shape: PooledShape;
  readonly numbers: Float32Array;
}

/** Where a row starts, and for the row after the last, the length of the whole. */
function rowStart({ statistics, columns }: PooledShape, row: number): number {
  return WEIGHTS.words + statistics * RESIDUALS.words + row * (1 + columns) * LANES;
}

export function pooledWords(shape: PooledShape): number {
  return rowStart(shape, shape.rows);
}

/** Rebuilds ΣS, ΣS² and ΣSW of each statistic from its residuals, and adds them to the sums. */
function addResiduals(sums: PooledSums, { shape, numbers }: PooledBlocks, scale: number): void {
  const { offsets } = RESIDUALS;
  // The first statistic is the weight, whose residuals are about its mean. Those of the others are about the weight.
  let [weight, weightSquares] = [shape.blocks, shape.blocks];
  for (let i = 0, at = WEIGHTS.words; i < shape.statistics; i++, at += RESIDUALS.words) {
    const ratio = numbers[at + offsets.ratio];
    const residualCross = numbers[at + offsets.cross];
    const sum = ratio * weight + numbers[at + offsets.sum];
    const square = numbers[at + offsets.square] + 2 * ratio * residualCross + ratio * ratio * weightSquares;
    const cross = i === 0 ? square : residualCross + ratio * weightSquares;
    if (i === 0) [weight, weightSquares] = [sum, square];
    sums.sum[i] += scale * sum;
    sums.square[i] += scale * scale * square;
    sums.cross[i] += scale * scale * cross;
  }
  sums.weight += scale * weight;
  sums.weightSquares += scale * scale * weightSquares;
  sums.sampleSquares += scale * scale * numbers[WEIGHTS.offsets.sumOfSquares];
}

/** @param samples how many the blocks had together */
export function addPooled(sums: PooledSums, pooled: PooledBlocks, samples: number): void {
  const logUnit = pooled.numbers[WEIGHTS.offsets.logUnit];
  sums.samples += samples;
  sums.groups += pooled.shape.blocks;
  if (logUnit > IMPOSSIBLE_BELOW) addResiduals(sums, pooled, rescaleTo(sums, logUnit));
}

export function diagnoseRounding({ weight, logUnit }: PooledSums): string[] {
  return weight > 0 && Math.abs(logUnit) > MAX_LOG_WEIGHT ? [ROUNDED] : [];
}

/** The sums, the largest weights, and the samples for the quantiles. */
export class BlockPool {
  readonly sums: PooledSums;
  private readonly sketch: QuantileSketch;
  /** For each column of the sketch, its column in the records. */
  private readonly recordColumns: number[];

  constructor(
    problem: Problem,
    private readonly plan: ForwardPlan,
    layout: TallyLayout,
    private readonly tail = new WeightTail(),
  ) {
    this.sums = emptySumsFor(layout);
    const columnOf = new Map(plan.recorded.map((v, column) => [v, column]));
    this.recordColumns = sketchedVariables(problem, layout).map((v) => columnOf.get(v) as number);
    this.sketch = new QuantileSketch(this.recordColumns.length);
  }

  add(pooled: PooledBlocks, samples: number): void {
    const { shape, numbers } = pooled;
    addPooled(this.sums, pooled, samples);
    for (let row = 0; row < shape.rows; row++) {
      const start = rowStart(shape, row);
      this.tail.add(numbers, start, start + LANES);
      if (this.recordColumns.length > 0) this.addRecords(pooled, start + LANES);
    }
  }

  snapshot(): SamplerSnapshot {
    const { sums, sketch, plan } = this;
    const warnings = diagnoseRounding(sums);
    return { sums, sketch, logScale: plan.logScale, tail: this.tail.largest(), diagnostics: {}, warnings };
  }

  private addRecords({ shape, numbers }: PooledBlocks, start: number): void {
    for (let at = start; at < start + LANES; at++) {
      const logWeight = numbers[at + (shape.columns - 1) * LANES];
      if (logWeight > IMPOSSIBLE_BELOW)
        this.sketch.add(logWeight, numbers, (column) => at + this.recordColumns[column] * LANES);
    }
  }
}
