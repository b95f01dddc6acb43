/** The exact engine of a model, where it has one: a Kalman filter, or forward-backward and Viterbi. */

import { tableSize } from '../../factors/loops.ts';
import { configurationOf } from '../../model/density.ts';
import type { DynamicNetwork, GaussianNode } from '../../model/types.ts';
import { stateCounts } from '../../model/types.ts';
import type { SeriesEngine, SeriesTask, StepCounter } from '../engine.ts';
import { type Readings, readingAt } from '../readings.ts';
import { emptySheet } from '../sheet.ts';
import { ForwardBackward } from './forward-backward.ts';
import { isLinearGaussian, Kalman, kalmanCost } from './kalman.ts';
import { RecursiveEngine } from './recursion.ts';
import { planStages } from './stages.ts';
import { mostLikelyPath } from './viterbi.ts';

/** The most terms of one stage, and the most joint states of the first steps of a path. */
const MAX_TERMS = 2 ** 24;
/** That of about a thousand variables. */
const MAX_KALMAN_COST = 2 ** 35;
/** Up to so many multiply-adds a step, `auto` is exact for a discrete state. */
const MAX_AUTO_COST = 2 ** 23;

interface ExactPlan {
  readonly beatsParticles: boolean;
  start(counter: StepCounter): SeriesEngine;
}

/** A continuous sensor along a path: its reading, or else its mean. The first step stands in for those before it. */
function sensorPath(
  model: DynamicNetwork,
  v: number,
  paths: Map<number, Float64Array>,
  readings: Readings,
): Float64Array {
  const n = model.variables.length;
  const { parents, rows } = model.transition[v] as GaussianNode;
  const variables = parents.map((id) => model.variables[id % n]);
  return new Float64Array(readings.count).map((_, row) => {
    const reading = readingAt(readings, v, row);
    if (!Number.isNaN(reading)) return reading;
    const states = parents.map((id) => paths.get(id % n)?.[Math.max(0, row - Math.floor(id / n))] as number);
    const components = rows[configurationOf(variables, [...parents.keys()], states)];
    return components.reduce((sum, { weight, intercept }) => sum + weight * intercept, 0);
  });
}

function planDiscrete({ kind, model, targets, length }: SeriesTask): ExactPlan | undefined {
  const plan = planStages(model, kind === 'decode' ? targets : [], MAX_TERMS);
  if (!plan || (kind === 'decode' && tableSize(plan.core, stateCounts(model)) ** model.lags > MAX_TERMS))
    return undefined;
  const start = (counter: StepCounter): SeriesEngine => {
    const step = plan.build();
    const smoother = new ForwardBackward(step, targets, kind === 'smooth' ? length : 0);
    return new RecursiveEngine(smoother, counter, async (readings) => {
      const found = await mostLikelyPath(model, step, smoother, readings, counter);
      const paths = new Map(plan.core.map((v, i) => [v, found[i]]));
      return targets.map((v) => paths.get(v) ?? sensorPath(model, v, paths, readings));
    });
  };
  return { beatsParticles: plan.cost <= MAX_AUTO_COST, start };
}

function kalmanEngine({ model, targets }: SeriesTask, counter: StepCounter): SeriesEngine {
  // A Gaussian's mode is its mean.
  const engine: SeriesEngine = new RecursiveEngine(new Kalman(model, targets), counter, async (readings) => {
    const variables = targets.map((v) => model.variables[v]);
    const sheet = emptySheet(variables, 1, readings.count, false);
    await engine.smooth(readings, sheet);
    return sheet.offsets.map((at) =>
      new Float64Array(sheet.count).map((_, row) => sheet.values[row * sheet.width + at]),
    );
  });
  return engine;
}

export function planExact(task: SeriesTask): ExactPlan | undefined {
  if (!isLinearGaussian(task.model)) return planDiscrete(task);
  if (kalmanCost(task.model) > MAX_KALMAN_COST) return undefined;
  // Particles are no match for a Kalman filter, least of all in many dimensions.
  return { beatsParticles: true, start: (counter) => kalmanEngine(task, counter) };
}
