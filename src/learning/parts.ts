/** Each distribution of a model with its estimator, its prior, and what the complete families of the data say. */
import { NoAnswerError } from '../model/errors.ts';
import type { Node } from '../model/types.ts';
import { gaussianEstimator } from './estimators/gaussian.ts';
import { noisyMaxEstimator } from './estimators/noisy-max.ts';
import { softmaxEstimator } from './estimators/softmax.ts';
import { countTable, deterministicEstimator, tableEstimator } from './estimators/table.ts';
import { type Estimator, sumOfTallies, type Tally } from './estimators/tally.ts';
import type { Pace } from './pace.ts';
import { childOf, type Layout, readFamily, type Unit } from './units.ts';

export interface Part {
  readonly unit: Unit;
  readonly estimator: Estimator;
  readonly imagined: Tally;
  readonly complete: Tally;
  /** It stays as the model has it. */
  readonly kept: boolean;
}

/** Each series shows the prior of a dynamic network once, and only through the transition. */
const SERIES_TO_FIT_PRIOR = 20;

function estimatorFor(unit: Unit): Estimator {
  const { node } = unit;
  if (node.type === 'table') return tableEstimator({ ...unit, node });
  if (node.type === 'noisy-max') return noisyMaxEstimator({ ...unit, node });
  if (node.type === 'gaussian') return gaussianEstimator({ ...unit, node });
  return node.type === 'deterministic' ? deterministicEstimator(unit) : softmaxEstimator({ ...unit, node });
}

function tallyRows(
  { name, columns, slices, weights, lines }: Layout,
  unit: Unit,
  estimator: Estimator,
  tally: Tally,
): void {
  const values = unit.family.map(() => 0);
  for (let row = 0; row < slices.length; row++) {
    if (slices[row] !== unit.slice || weights?.[row] === 0 || !readFamily(columns, unit, row, values)) continue;
    estimator.add(tally, values, weights ? weights[row] : 1);
    if (unit.node.type === 'deterministic' && estimator.logDensity(unit.node, values) === -Infinity) {
      const { name: child, states } = childOf(unit);
      const state = JSON.stringify(states[values[values.length - 1]]);
      throw new NoAnswerError(
        `${name}:${lines[row]}: ${child} is a function of its parents, and they do not give ${state}`,
      );
    }
  }
}

export async function partsOf(layout: Layout, priorWeight: number | undefined, pace: Pace): Promise<Part[]> {
  const scratch = new Int32Array(layout.slices.length);
  const parts: Part[] = [];
  for (const unit of layout.units) {
    const estimator = estimatorFor(unit);
    const [imagined, complete] = [estimator.empty(), estimator.empty()];
    estimator.imagine(imagined, priorWeight);
    if (unit.node.type === 'table') countTable(layout, unit, complete, scratch);
    else tallyRows(layout, unit, estimator, complete);
    parts.push({
      unit,
      estimator,
      imagined,
      complete,
      kept: unit.slice > 0 && layout.starts.length < SERIES_TO_FIT_PRIOR,
    });
    if (pace.due()) await pace.rest();
  }
  return parts;
}

/** The best distribution for the complete families alone. */
export function fitComplete({ estimator, unit, imagined, complete }: Part): Node {
  return estimator.maximise(unit.node, sumOfTallies(imagined, complete), false);
}
