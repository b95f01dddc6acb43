/**
 * The Kalman filter and smoother in square-root form. Every variable of a step is a row: a mean, and loadings on
 * independent standard normals. A reading updates the rows by Potter's formula; then the normals are rotated so that
 * what the next step needs loads on the first d of them alone. Later readings bear only on those d, which is all the
 * smoother passes back. Nothing is inverted, so a deviation of 0 is harmless.
 */

import { laggedVariables } from '../../model/slices.ts';
import { type DynamicNetwork, type GaussianNode, isContinuous, type Node } from '../../model/types.ts';
import { type Readings, readingAt } from '../series.ts';
import type { Recursion } from './recursion.ts';

/** Below this share of the terms that it was computed from, a deviation or a residual is rounding error. */
const ROUNDING = 1e-12;
const MATCH = 1e-9;

export function isLinearGaussian({ variables, transition, prior }: DynamicNetwork): boolean {
  const plain = (node: Node): boolean => node.type === 'gaussian' && node.rows.flat().length === 1;
  return variables.every(isContinuous) && transition.every(plain) && prior.nodes.every(plain);
}

/** Rows of a mean and then `normals` loadings. */
class Rows {
  readonly values: Float64Array;
  readonly stride: number;
  private readonly direction: Float64Array;

  constructor(
    private readonly count: number,
    normals: number,
  ) {
    this.stride = normals + 1;
    this.values = new Float64Array(count * this.stride);
    this.direction = new Float64Array(this.stride);
  }

  /** The sum of products of two rows' loadings, from column `first` on. */
  covariance(a: number, b: number, first = 1): number {
    const { values, stride } = this;
    let sum = 0;
    for (let k = first; k < stride; k++) sum += values[a * stride + k] * values[b * stride + k];
    return sum;
  }

  /** Sets a row of zeros to a node of other rows, with its noise on a normal of its own. */
  define(row: number, node: Node, inputs: readonly number[], normal: number): void {
    const { values, stride } = this;
    const { intercept, coefficients, deviation } = (node as GaussianNode).rows[0][0];
    values[row * stride] = intercept;
    values[row * stride + 1 + normal] = deviation;
    for (let j = 0; j < inputs.length; j++)
      for (let k = 0; k < stride; k++) values[row * stride + k] += coefficients[j] * values[inputs[j] * stride + k];
  }

  /** Conditions every row on the value of one, and returns the log density. `spread` is its variance at first. */
  observe(row: number, value: number, spread: number): number {
    const { values, stride } = this;
    const variance = this.covariance(row, row);
    const residual = value - values[row * stride];
    if (variance <= ROUNDING ** 2 * spread)
      return Math.abs(residual) <= MATCH * (Math.abs(value) + Math.sqrt(spread)) ? 0 : -Infinity;
    for (let k = 1; k < stride; k++) this.direction[k] = values[row * stride + k];
    this.project(1, 1 / variance, residual);
    for (let k = 0; k < stride; k++) values[row * stride + k] = k === 0 ? value : 0;
    return -0.5 * (residual ** 2 / variance + Math.log(2 * Math.PI * variance));
  }

  /** Householder reflections of the normals, after which the i-th of these rows loads on the first i + 1 alone. */
  triangulate(rows: readonly number[]): void {
    const { values, stride, direction } = this;
    for (let i = 0; i < rows.length; i++) {
      const length = Math.sqrt(this.covariance(rows[i], rows[i], i + 1));
      if (length < 1e-150) continue;
      for (let k = i + 1; k < stride; k++) direction[k] = values[rows[i] * stride + k];
      direction[i + 1] += direction[i + 1] < 0 ? -length : length;
      this.project(i + 1, 1 / (length * Math.abs(direction[i + 1])), 0);
    }
  }

  /** Takes from every row its part along `direction`, times `scale`, and moves its mean by as much of `shift`. */
  private project(first: number, scale: number, shift: number): void {
    const { values, stride, direction } = this;
    for (let at = 0; at < this.count * stride; at += stride) {
      let gain = 0;
      for (let k = first; k < stride; k++) gain += values[at + k] * direction[k];
      gain *= scale;
      values[at] += gain * shift;
      for (let k = first; k < stride; k++) values[at + k] -= gain * direction[k];
    }
  }

  /** Stores the mean and the first d loadings of d rows, after `triangulate`. */
  store(rows: readonly number[], states: Float64Array, to: number): void {
    const { values, stride } = this;
    const d = rows.length;
    for (let i = 0; i < d; i++)
      for (let k = 0; k <= d; k++) states[to + i * (d + 1) + k] = k > i + 1 ? 0 : values[rows[i] * stride + k];
  }
}

function priorState({ prior, priorOf }: DynamicNetwork, past: readonly number[]): Float64Array {
  const rows = new Rows(priorOf.length, priorOf.length);
  for (const v of prior.order) rows.define(v, prior.nodes[v], prior.nodes[v].inputs, v);
  const kept = past.map((id) => priorOf.indexOf(id));
  const state = new Float64Array(past.length * (past.length + 1));
  rows.triangulate(kept);
  rows.store(kept, state, 0);
  return state;
}

/** About the multiply-adds of a step. */
export function kalmanCost(model: DynamicNetwork): number {
  return 4 * (model.variables.length + laggedVariables(model).length) ** 3;
}

export function kalmanRecursion(model: DynamicNetwork, targets: readonly number[]): Recursion {
  const n = model.variables.length;
  const past = laggedVariables(model);
  const d = past.length;
  // The rows are the slice, then the past, then the d normals on which the past loads.
  const rows = new Rows(n + 2 * d, d + n);
  const { values, stride } = rows;
  const rowOf = (id: number): number => (id < n ? id : n + past.indexOf(id));
  const inputs = model.transition.map((node) => node.inputs.map(rowOf));
  const kept = past.map((id) => rowOf(id - n));
  const spreads = new Float64Array(n);

  const step = (readings: Readings, row: number, states: Float64Array, from: number): number => {
    values.fill(0);
    for (let i = 0; i < d; i++) {
      for (let k = 0; k <= d; k++) values[(n + i) * stride + k] = states[from + i * (d + 1) + k];
      values[(n + d + i) * stride + 1 + i] = 1;
    }
    for (const v of model.order) {
      rows.define(v, model.transition[v], inputs[v], d + v);
      spreads[v] = rows.covariance(v, v);
    }
    let log = 0;
    for (const v of model.order) {
      const reading = readingAt(readings, v, row);
      if (!Number.isNaN(reading)) log += rows.observe(v, reading, spreads[v]);
    }
    rows.triangulate(kept);
    return log;
  };

  /** The posterior of the first d normals, given the later readings. */
  let means = new Float64Array(d);
  let covariances = Float64Array.from({ length: d * d }, (_, i) => Number(i % (d + 1) === 0));
  let [nextMeans, nextCovariances] = [means.slice(), covariances.slice()];
  const pulled = new Float64Array(d);
  /** Returns a row's smoothed mean, and readies `covarianceWith` for it. */
  const smoothed = (row: number): number => {
    let mean = values[row * stride];
    for (let i = 0; i < d; i++) {
      mean += values[row * stride + 1 + i] * means[i];
      pulled[i] = 0;
      for (let k = 0; k < d; k++) pulled[i] += covariances[i * d + k] * values[row * stride + 1 + k];
    }
    return mean;
  };
  const covarianceWith = (row: number, other: number): number => {
    let sum = rows.covariance(row, other, d + 1);
    for (let i = 0; i < d; i++) sum += pulled[i] * values[other * stride + 1 + i];
    return sum;
  };

  return {
    start: priorState(model, past),
    cost: kalmanCost(model),
    advance(readings, row, states, from, to) {
      const log = step(readings, row, states, from);
      rows.store(kept, states, to);
      return log;
    },
    report(_readings, row, _states, _to, sheet) {
      for (let i = 0, at = row * sheet.width; i < targets.length; i++, at += 2) {
        sheet.values[at] = values[targets[i] * stride];
        sheet.values[at + 1] = rows.covariance(targets[i], targets[i]);
      }
    },
    retreat(readings, row, states, from, _, sheet) {
      step(readings, row, states, from);
      for (let i = 0, at = row * sheet.width; i < targets.length; i++, at += 2) {
        sheet.values[at] = smoothed(targets[i]);
        sheet.values[at + 1] = Math.max(0, covarianceWith(targets[i], targets[i]));
      }
      for (let i = 0; i < d; i++) {
        nextMeans[i] = smoothed(n + d + i);
        for (let k = 0; k < d; k++) nextCovariances[i * d + k] = covarianceWith(n + d + i, n + d + k);
      }
      [means, covariances, nextMeans, nextCovariances] = [nextMeans, nextCovariances, means, covariances];
    },
  };
}
