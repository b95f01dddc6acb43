/**
 * A group of linear Gaussian nodes with their discrete parents fixed. The hidden variables are mean + L·z for standard
 * normal z, and each observation updates L by Potter's square-root formula. No covariance is formed or inverted, so
 * deviations of 0, or of 1e-7 beside ones of 100, are harmless.
 */
import { POINT_MASS_TOLERANCE } from '../math/normal.ts';
import type { GaussianComponent, Node } from '../model/types.ts';

/**
 * The log density given to an observed value that the model hits exactly. It outweighs every true density, as a point
 * mass must, and is taken out of the log evidence again at the end.
 */
export const POINT_MASS_LOG = 1e4;

/** Below this share of the terms that it was computed from, a deviation or a residual is rounding error. */
const ROUNDING = 1e-13;

export interface Conditioned {
  readonly logDensity: number;
  /** How many observed values were point masses. */
  readonly pointMasses: number;
  /** The mean and the deviation of a hidden member, until the next conditioning. */
  mean(v: number): number;
  deviation(v: number): number;
}

function dot(a: Float64Array, aStart: number, b: Float64Array, bStart: number, length: number): number {
  let sum = 0;
  for (let k = 0; k < length; k++) sum += a[aStart + k] * b[bStart + k];
  return sum;
}

/** `members` are in topological order, and hold every hidden input of a member. */
export function gaussianGroup(
  nodes: readonly Node[],
  members: readonly number[],
  values: ReadonlyMap<number, number>,
): (components: readonly GaussianComponent[]) => Conditioned {
  const rows = new Map(members.filter((v) => !values.has(v)).map((v, row) => [v, row]));
  const n = rows.size;
  const root = new Float64Array(n * n);
  const means = new Float64Array(n);
  const priorDeviations = new Float64Array(n);
  const loading = new Float64Array(n);

  const observe = (count: number, residual: number, variance: number, noise: number): void => {
    const shrink = 1 / (1 + noise / Math.sqrt(variance));
    for (let row = 0; row < count; row++) {
      const gain = dot(root, row * n, loading, 0, count) / variance;
      if (gain === 0) continue;
      means[row] += gain * residual;
      for (let k = 0; k < count; k++) root[row * n + k] -= shrink * gain * loading[k];
    }
  };
  const mean = (v: number): number => means[rows.get(v) as number];
  const deviation = (v: number): number => {
    const row = rows.get(v) as number;
    const length = Math.sqrt(dot(root, row * n, root, row * n, n));
    return length > ROUNDING * priorDeviations[row] ? length : 0;
  };

  return (components) => {
    let count = 0;
    let logDensity = 0;
    let pointMasses = 0;
    members.forEach((v, i) => {
      const { intercept, coefficients, deviation: noise } = components[i];
      let expected = intercept;
      let magnitude = Math.abs(intercept);
      let spread = 0;
      loading.fill(0);
      nodes[v].inputs.forEach((input, j) => {
        const row = rows.get(input);
        const term = coefficients[j] * (row === undefined ? (values.get(input) as number) : means[row]);
        expected += term;
        magnitude += Math.abs(term);
        if (row === undefined) return;
        spread = Math.max(spread, Math.abs(coefficients[j]) * priorDeviations[row]);
        for (let k = 0; k < count; k++) loading[k] += coefficients[j] * root[row * n + k];
      });
      const variance = dot(loading, 0, loading, 0, count) + noise * noise;
      const value = values.get(v);
      if (value === undefined) {
        loading[count] = noise;
        root.set(loading, count * n);
        means[count] = expected;
        priorDeviations[count++] = Math.max(Math.sqrt(variance), noise === 0 ? spread : 0);
      } else if (noise > 0 || Math.sqrt(variance) > ROUNDING * spread) {
        logDensity -= 0.5 * ((value - expected) ** 2 / variance + Math.log(2 * Math.PI * variance));
        observe(count, value - expected, variance, noise);
      } else {
        logDensity += Math.abs(value - expected) <= POINT_MASS_TOLERANCE * magnitude ? POINT_MASS_LOG : -Infinity;
        pointMasses++;
      }
    });
    return { logDensity, pointMasses, mean, deviation };
  };
}
