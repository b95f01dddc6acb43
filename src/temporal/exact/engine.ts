/** The exact engine of a model, where it has one. */
import { tableSize } from '../../factors/loops.ts';
import { configurationOf } from '../../model/density.ts';
import type { DynamicNetwork, GaussianNode } from '../../model/types.ts';
import { type Engine, exactAccount, type Pace } from '../engine.ts';
import { type Readings, readingAt } from '../series.ts';
import { emptySheet } from '../sheet.ts';
import { chainEngine, isChain, mixes } from './chain.ts';
import { factoredRecursion } from './factored.ts';
import { isLinearGaussian, kalmanCost, kalmanRecursion } from './kalman.ts';
import { filterOf, type Recursion, thereAndBack } from './recursion.ts';
import { planRing } from './stages.ts';
import { viterbi } from './viterbi.ts';

/** The most terms of one stage, and the most joint states of the first steps of a path. */
const MAX_TERMS = 2 ** 24;
/** That of about a thousand variables. */
const MAX_KALMAN_COST = 2 ** 35;

export interface ExactPlan {
  /** The multiply-adds of a step. */
  readonly cost: number;
  start(pace: Pace): Engine | Promise<Engine>;
}

function engineOf(recursion: Recursion, pace: Pace): Omit<Engine, 'decode'> {
  const filter = filterOf(recursion, pace);
  let logEvidence: number | null = 0;
  return {
    async filter(readings, sheet) {
      logEvidence = (logEvidence as number) + (await filter(readings, sheet));
    },
    async smooth(readings, sheet) {
      logEvidence = await thereAndBack(recursion, readings, pace, (row, states, from, to) =>
        recursion.retreat(readings, row, states, from, to, sheet),
      );
    },
    account: () => exactAccount(logEvidence),
  };
}

function kalmanEngine(model: DynamicNetwork, targets: readonly number[], pace: Pace): Engine {
  const engine = engineOf(kalmanRecursion(model, targets), pace);
  // A Gaussian's mode is its mean.
  const decode = async (readings: Readings): Promise<Float64Array[]> => {
    const variables = targets.map((v) => model.variables[v]);
    const sheet = emptySheet(variables, 1, readings.count, false);
    await engine.smooth(readings, sheet);
    return sheet.offsets.map((at) =>
      new Float64Array(sheet.count).map((_, row) => sheet.values[row * sheet.width + at]),
    );
  };
  return { ...engine, decode };
}

/** A continuous sensor along a path: its reading, or else its mean. The first step stands in for those before it. */
function sensorPath(model: DynamicNetwork, v: number, paths: Map<number, Float64Array>, readings: Readings) {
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

export function planExact(model: DynamicNetwork, targets: readonly number[], decoding: boolean): ExactPlan | undefined {
  if (isLinearGaussian(model)) {
    const cost = kalmanCost(model);
    return cost > MAX_KALMAN_COST ? undefined : { cost, start: (pace) => kalmanEngine(model, targets, pace) };
  }
  const plan = planRing(model, decoding ? targets : [], MAX_TERMS);
  const sizes = model.variables.map(({ states }) => states.length);
  if (!plan || (decoding && tableSize(plan.core, sizes) ** model.lags > MAX_TERMS)) return undefined;
  const start = async (pace: Pace): Promise<Engine> => {
    const ring = plan.build();
    const decode = async (readings: Readings): Promise<Float64Array[]> => {
      const found = await viterbi(model, ring, plan.core, readings, pace);
      const paths = new Map(plan.core.map((v, i) => [v, found[i]]));
      return targets.map((v) => paths.get(v) ?? sensorPath(model, v, paths, readings));
    };
    const engine =
      isChain(ring) && mixes(ring)
        ? await chainEngine(ring, targets, pace)
        : engineOf(factoredRecursion(ring, targets), pace);
    return decoding ? { ...engine, decode, account: () => exactAccount(null) } : { ...engine, decode };
  };
  return { cost: plan.cost, start };
}
