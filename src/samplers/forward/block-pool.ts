/** Pools the float32 results of one case's blocks in float64. */
import type { Problem } from '../../model/problem.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { IMPOSSIBLE_BELOW, LANES } from '../../plan/steps/layouts.ts';
import { emptySumsFor, lastStatesOf, type TallyLayout } from '../../statistics/estimates.ts';
import { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { addGroup, type PooledSums, rescaleTo, type StateSlots } from '../../statistics/sums.ts';
import { WeightTail } from '../../statistics/weights.ts';
import type { SamplerSnapshot } from '../sampler.ts';
import { sketchedVariables } from '../tally-layout.ts';
import type { BlockResults } from './block-runner.ts';

/** Beyond this size, a float32 log weight is rounded by more than 0.1%. */
const MAX_LOG_WEIGHT = 2 ** 15;
const ROUNDED = 'the evidence is so far from what the samples predict that float32 cannot resolve their weights';

export class BlockPool {
  readonly sums: PooledSums;
  private readonly lastStates: StateSlots[];
  private readonly sketch: QuantileSketch;
  /** For each column of the sketch, its column in the records. */
  private readonly recordColumns: number[];

  constructor(
    problem: Problem,
    private readonly plan: ForwardPlan,
    layout: TallyLayout,
    private readonly tail = new WeightTail(),
  ) {
    this.lastStates = lastStatesOf(layout);
    this.sums = emptySumsFor(layout);
    const columnOf = new Map(plan.recorded.map((v, column) => [v, column]));
    this.recordColumns = sketchedVariables(problem, layout).map((v) => columnOf.get(v) as number);
    this.sketch = new QuantileSketch(this.recordColumns.length);
  }

  add(results: BlockResults, block: number): void {
    const { sums, recordColumns } = this;
    const logUnit = results.weights(block, 'logUnit');
    sums.samples += results.blocks[block].samples;
    sums.groups++;
    if (!(logUnit > IMPOSSIBLE_BELOW)) return;
    const scale = rescaleTo(sums, logUnit);
    const slots = results.slotsAt(block);
    sums.sampleSquares += results.weights(block, 'sumOfSquares') * scale * scale;
    addGroup(sums, this.lastStates, results.sums, slots, results.sums[slots], scale);
    const lanes = results.laneLogWeightsAt(block);
    this.tail.add(results.sums, lanes, lanes + LANES);
    if (recordColumns.length === 0) return;
    for (let lane = 0; lane < LANES; lane++) {
      const weight = results.recordWeight(block, lane);
      const placeOf = (column: number): number => results.recordAt(block, lane, recordColumns[column]);
      if (weight > 0) this.sketch.add(logUnit + Math.log(weight), results.values, placeOf);
    }
  }

  snapshot(): SamplerSnapshot {
    const { sums, sketch, plan } = this;
    const warnings = sums.weight > 0 && Math.abs(sums.logUnit) > MAX_LOG_WEIGHT ? [ROUNDED] : [];
    return { sums, sketch, logScale: plan.logScale, tail: this.tail.largest(), diagnostics: {}, warnings };
  }
}
