/**
 * The Kalman filter and smoother in square-root form. Every variable of a step is a row: a mean, and loadings on
 * independent standard normals. A reading updates the rows by Potter's formula; then the normals are rotated so that
 * what the next step needs loads on the first d of them alone. Later readings bear only on those d, which is all the
 * smoother passes back. Nothing is inverted, so a deviation of 0 is harmless.
 */

import { POINT_MASS_TOLERANCE } from '../../math/normal.ts';
import { SquareRootGaussian } from '../../math/square-root-gaussian.ts';
import { identity } from '../../model/rows.ts';
import { laggedVariables } from '../../model/slices.ts';
import { type DynamicNetwork, type GaussianNode, isContinuous, type Node } from '../../model/types.ts';
import { impossibleAt, type Readings, readingAt } from '../readings.ts';
import type { Sheet } from '../sheet.ts';
import type { Smoother } from './recursion.ts';

/** Below this share of the terms that it was computed from, a deviation is rounding error. */
const ROUNDING = 1e-12;

export function isLinearGaussian({ variables, transition, prior }: DynamicNetwork): boolean {
  const plain = (node: Node): boolean => node.type === 'gaussian' && node.rows.flat().length === 1;
  return variables.every(isContinuous) && transition.every(plain) && prior.nodes.every(plain);
}

/** About the multiply-adds of a step. */
export function kalmanCost(model: DynamicNetwork): number {
  return 4 * (model.variables.length + laggedVariables(model).length) ** 3;
}

/** Sets a row of zeros to a node of other rows, with its noise on a normal of its own. */
function define(
  gaussian: SquareRootGaussian,
  row: number,
  node: Node,
  inputs: readonly number[],
  normal: number,
): void {
  const { intercept, coefficients, deviation } = (node as GaussianNode).rows[0][0];
  gaussian.values[row * gaussian.stride] = intercept;
  gaussian.values[row * gaussian.stride + 1 + normal] = deviation;
  for (let j = 0; j < inputs.length; j++) gaussian.addMultiple(row, inputs[j], coefficients[j]);
}

/** Conditions on the value of a row, and returns its log density. `priorVariance` is the row's before any reading. */
function observe(gaussian: SquareRootGaussian, row: number, value: number, priorVariance: number): number {
  const { values, stride } = gaussian;
  const variance = gaussian.covariance(row, row);
  if (variance <= ROUNDING ** 2 * priorVariance) {
    const tolerance = POINT_MASS_TOLERANCE * (Math.abs(value) + Math.sqrt(priorVariance));
    return Math.abs(value - gaussian.mean(row)) <= tolerance ? 0 : -Infinity;
  }
  const logDensity = gaussian.observe(row, value, variance);
  for (let k = 0; k < stride; k++) values[row * stride + k] = k === 0 ? value : 0;
  return logDensity;
}

/** Stores a state: the mean and the first d loadings of d rows, after `triangulate`. */
function store(
  { values, stride }: SquareRootGaussian,
  rows: readonly number[],
  states: Float64Array,
  to: number,
): void {
  const d = rows.length;
  for (let i = 0; i < d; i++)
    for (let k = 0; k <= d; k++) states[to + i * (d + 1) + k] = k > i + 1 ? 0 : values[rows[i] * stride + k];
}

function priorState({ prior, priorOf }: DynamicNetwork, past: readonly number[]): Float64Array {
  const gaussian = new SquareRootGaussian(priorOf.length, priorOf.length);
  for (const v of prior.order) define(gaussian, v, prior.nodes[v], prior.nodes[v].inputs, v);
  const kept = past.map((id) => priorOf.indexOf(id));
  const state = new Float64Array(past.length * (past.length + 1));
  gaussian.triangulate(kept);
  store(gaussian, kept, state, 0);
  return state;
}

/** The mean and the covariance matrix of the first d normals. */
interface NormalsPosterior {
  readonly means: Float64Array;
  readonly covariances: Float64Array;
}

export class Kalman implements Smoother {
  readonly start: Float64Array;
  readonly cost: number;
  readonly blockSteps = 1;
  /** Its rows are the slice, then the d variables of the past, then the d normals on which those load. */
  private readonly gaussian: SquareRootGaussian;
  /** The rows of each variable's inputs, and the d rows that are the next step's past. */
  private readonly inputs: readonly number[][];
  private readonly kept: readonly number[];
  private readonly priorVariances: Float64Array;
  /** Given the readings after the present step; and room for the same of the step before. */
  private later: NormalsPosterior;
  private earlier: NormalsPosterior;
  /** `later.covariances` times the loadings of the row that `smoothedMean` last took. */
  private readonly product: Float64Array;

  constructor(
    private readonly model: DynamicNetwork,
    private readonly targets: readonly number[],
  ) {
    const past = laggedVariables(model);
    const [n, d] = [model.variables.length, past.length];
    const rowOf = (id: number): number => (id < n ? id : n + past.indexOf(id));
    this.start = priorState(model, past);
    this.cost = kalmanCost(model);
    this.gaussian = new SquareRootGaussian(n + 2 * d, d + n);
    this.inputs = model.transition.map((node) => node.inputs.map(rowOf));
    this.kept = past.map((id) => rowOf(id - n));
    this.priorVariances = new Float64Array(n);
    this.later = { means: new Float64Array(d), covariances: identity(d) };
    this.earlier = { means: new Float64Array(d), covariances: identity(d) };
    this.product = new Float64Array(d);
  }

  forward(readings: Readings, row: number, _count: number, states: Float64Array, from: number, to: number): number {
    const logDensity = this.step(readings, row, states, from);
    store(this.gaussian, this.kept, states, to);
    return logDensity;
  }

  writeFiltered(_readings: Readings, row: number, _count: number, { values, width }: Sheet): void {
    const { gaussian, targets } = this;
    for (let i = 0, at = row * width; i < targets.length; i++, at += 2) {
      values[at] = gaussian.mean(targets[i]);
      values[at + 1] = gaussian.covariance(targets[i], targets[i]);
    }
  }

  backward(readings: Readings, row: number, _count: number, states: Float64Array, from: number, sheet: Sheet): void {
    const { targets, earlier } = this;
    const d = this.kept.length;
    const firstNormal = this.gaussian.rows - d;
    this.step(readings, row, states, from);
    for (let i = 0, at = row * sheet.width; i < targets.length; i++, at += 2) {
      sheet.values[at] = this.smoothedMean(targets[i]);
      sheet.values[at + 1] = Math.max(0, this.smoothedCovariance(targets[i], targets[i]));
    }
    for (let i = 0; i < d; i++) {
      earlier.means[i] = this.smoothedMean(firstNormal + i);
      for (let k = 0; k < d; k++)
        earlier.covariances[i * d + k] = this.smoothedCovariance(firstNormal + i, firstNormal + k);
    }
    this.earlier = this.later;
    this.later = earlier;
  }

  /** Builds the rows of a step from the state before it, and returns the log density of its readings. */
  private step(readings: Readings, row: number, states: Float64Array, from: number): number {
    const { gaussian, priorVariances, model } = this;
    const { values, stride } = gaussian;
    const n = priorVariances.length;
    const d = this.kept.length;
    values.fill(0);
    for (let i = 0; i < d; i++) {
      for (let k = 0; k <= d; k++) values[(n + i) * stride + k] = states[from + i * (d + 1) + k];
      values[(n + d + i) * stride + 1 + i] = 1;
    }
    for (const v of model.order) {
      define(gaussian, v, model.transition[v], this.inputs[v], d + v);
      priorVariances[v] = gaussian.covariance(v, v);
    }
    let logDensity = 0;
    for (const v of model.order) {
      const reading = readingAt(readings, v, row);
      if (!Number.isNaN(reading)) logDensity += observe(gaussian, v, reading, priorVariances[v]);
    }
    if (!(logDensity > -Infinity)) throw impossibleAt(readings, row);
    gaussian.triangulate(this.kept);
    return logDensity;
  }

  /** It must be called for a row before `smoothedCovariance` is. */
  private smoothedMean(row: number): number {
    const { product } = this;
    const { values, stride } = this.gaussian;
    const { means, covariances } = this.later;
    const d = product.length;
    let mean = values[row * stride];
    for (let i = 0; i < d; i++) {
      mean += values[row * stride + 1 + i] * means[i];
      product[i] = 0;
      for (let k = 0; k < d; k++) product[i] += covariances[i * d + k] * values[row * stride + 1 + k];
    }
    return mean;
  }

  private smoothedCovariance(row: number, other: number): number {
    const { gaussian, product } = this;
    let sum = gaussian.covariance(row, other, product.length + 1);
    for (let i = 0; i < product.length; i++) sum += product[i] * gaussian.values[other * gaussian.stride + 1 + i];
    return sum;
  }
}
