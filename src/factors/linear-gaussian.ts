/** Conditions a group of linear Gaussian nodes, whose discrete parents are fixed, on the members that are observed. */
import { POINT_MASS_TOLERANCE } from '../math/normal.ts';
import { SquareRootGaussian } from '../math/square-root-gaussian.ts';
import type { GaussianComponent, Node } from '../model/types.ts';

/**
 * The log density given to an observed value that the model hits exactly. It outweighs every true density, as a point
 * mass must, and is taken out of the log evidence again at the end.
 */
export const POINT_MASS_LOG = 1e4;

/** Below this share of the terms that it was computed from, a deviation or a residual is rounding error. */
const ROUNDING = 1e-13;

export interface ConditionedGroup {
  readonly logDensity: number;
  /** How many observed values were point masses. */
  readonly pointMasses: number;
  /** The hidden members as the rows of a `SquareRootGaussian` with as many normals, until the next conditioning. */
  readonly rows: Float64Array;
  /** The mean and the deviation of a hidden member, for just as long. */
  mean(v: number): number;
  deviation(v: number): number;
}

/** `members` are in topological order, and hold every hidden input of a member. */
export function gaussianGroup(
  nodes: readonly Node[],
  members: readonly number[],
  values: ReadonlyMap<number, number>,
): (components: readonly GaussianComponent[]) => ConditionedGroup {
  const rows = new Map(members.filter((v) => !values.has(v)).map((v, row) => [v, row]));
  // The members are taken in turn. Each is built in the first free row, which it keeps only if it is hidden.
  const gaussian = new SquareRootGaussian(rows.size + 1, rows.size);
  const hiddenRows = gaussian.values.subarray(0, rows.size * gaussian.stride);
  const priorDeviations = new Float64Array(rows.size);

  const mean = (v: number): number => gaussian.mean(rows.get(v) as number);
  const deviation = (v: number): number => {
    const row = rows.get(v) as number;
    const length = Math.sqrt(gaussian.covariance(row, row));
    return length > ROUNDING * priorDeviations[row] ? length : 0;
  };

  return (components) => {
    let logDensity = 0;
    let pointMasses = 0;
    gaussian.rows = gaussian.normals = 0;
    members.forEach((v, i) => {
      const { intercept, coefficients, deviation: noise } = components[i];
      const row = gaussian.rows;
      const at = row * gaussian.stride;
      gaussian.values.fill(0, at, at + gaussian.stride)[at] = intercept;
      // The sizes of the terms of its mean and of its deviation, against which rounding is judged.
      let magnitude = Math.abs(intercept);
      let spread = 0;
      nodes[v].inputs.forEach((input, j) => {
        const inputRow = rows.get(input);
        const term =
          coefficients[j] * (inputRow === undefined ? (values.get(input) as number) : gaussian.mean(inputRow));
        magnitude += Math.abs(term);
        if (inputRow === undefined) gaussian.values[at] += term;
        else {
          gaussian.addMultiple(row, inputRow, coefficients[j]);
          spread = Math.max(spread, Math.abs(coefficients[j]) * priorDeviations[inputRow]);
        }
      });
      const variance = gaussian.covariance(row, row) + noise * noise;
      const value = values.get(v);
      if (value === undefined) {
        gaussian.rows = gaussian.normals = row + 1;
        gaussian.values[at + gaussian.normals] = noise;
        priorDeviations[row] = Math.max(Math.sqrt(variance), noise === 0 ? spread : 0);
      } else if (noise > 0 || Math.sqrt(variance) > ROUNDING * spread) {
        logDensity += gaussian.observe(row, value, variance, noise);
      } else {
        const isHit = Math.abs(value - gaussian.mean(row)) <= POINT_MASS_TOLERANCE * magnitude;
        logDensity += isHit ? POINT_MASS_LOG : -Infinity;
        pointMasses++;
      }
    });
    return { logDensity, pointMasses, rows: hiddenRows, mean, deviation };
  };
}
