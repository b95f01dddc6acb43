import type { ForwardPlan } from '../../plan/forward.ts';
import { DEAD } from '../../plan/steps/program.ts';
import { type Ledger, spansOf } from '../../statistics/estimates.ts';
import { Sketch } from '../../statistics/sketch.ts';
import { addGroup, emptySums, type Span, type Sums, unitFor } from '../../statistics/sums.ts';
import { Tail } from '../../statistics/weights.ts';
import type { Harvest } from '../sampler.ts';
import { LANES } from '../step-kernel.ts';
import type { BlockResults, BlockRunner } from './block-runner.ts';

/** Beyond this size, a float32 log weight is rounded by more than 0.1%. */
const MOST_LOG_WEIGHT = 2 ** 15;
const ROUNDED = 'the evidence is so far from what the samples predict that float32 cannot resolve their weights';

/** The blocks of one case, pooled in float64. */
export class Pool {
  readonly sums: Sums;
  private readonly spans: Span[];
  private readonly sketch: Sketch;
  private readonly columns: number[];

  /** @param sketched the variables of the sketch's columns */
  constructor(
    private readonly plan: ForwardPlan,
    ledger: Ledger,
    sketched: readonly number[],
    private readonly tail = new Tail(),
  ) {
    this.spans = spansOf(ledger);
    this.sums = emptySums(ledger.slots + this.spans.length);
    this.sketch = new Sketch(sketched.length);
    const columnOf = new Map(plan.recorded.map((v, column) => [v, column]));
    this.columns = sketched.map((v) => columnOf.get(v) as number);
  }

  add(runner: BlockRunner, { blocks, sums: rows, records }: BlockResults, block: number): void {
    const { sums, columns } = this;
    const at = block * runner.rowWords;
    const logUnit = rows[at + this.plan.slots + 1];
    sums.samples += blocks[block].samples;
    sums.groups++;
    if (!(logUnit > DEAD)) return;
    const scale = unitFor(sums, logUnit);
    sums.sampleSquares += rows[at + this.plan.slots] * scale * scale;
    addGroup(sums, this.spans, rows, at, rows[at], scale);
    this.tail.add(rows, runner.laneWeightsAt(block), runner.laneWeightsAt(block) + LANES);
    if (columns.length === 0) return;
    const values = new Float32Array(records.buffer);
    for (let lane = 0; lane < LANES; lane++) {
      const weight = values[runner.recordAt(block, lane, -1)];
      if (weight > 0)
        this.sketch.add(logUnit + Math.log(weight), values, (c) => runner.recordAt(block, lane, columns[c]));
    }
  }

  harvest(figures: Harvest['figures'] = {}): Harvest {
    const { sums, sketch, plan } = this;
    const faults = sums.weight > 0 && Math.abs(sums.logUnit) > MOST_LOG_WEIGHT ? [ROUNDED] : [];
    return { sums, sketch, logScale: plan.logScale, tail: this.tail.largest(), figures, faults };
  }
}
