/**
 * Jointly normal variables in square-root form: x = mean + L·z, for independent standard normals z. No covariance is
 * formed or inverted, so deviations of 0, or of 1e-7 beside ones of 100, are harmless.
 */

export class SquareRootGaussian {
  /** A row for each variable: its mean, and from column 1 on its row of L, the loadings on the normals. */
  readonly values: Float64Array;
  readonly stride: number;
  private readonly direction: Float64Array;

  /** Every operation takes in the first `rows` rows and the first `normals` normals. A caller may lower the two. */
  constructor(
    public rows: number,
    public normals: number,
  ) {
    this.stride = normals + 1;
    this.values = new Float64Array(rows * this.stride);
    this.direction = new Float64Array(this.stride);
  }

  mean(row: number): number {
    return this.values[row * this.stride];
  }

  /** The covariance of two rows, or the part of it that is due to the normals from column `first` on. */
  covariance(a: number, b: number, first = 1): number {
    const { values, stride, normals } = this;
    let sum = 0;
    for (let k = first; k <= normals; k++) sum += values[a * stride + k] * values[b * stride + k];
    return sum;
  }

  /** Adds a multiple of another variable to a row. */
  addMultiple(row: number, other: number, coefficient: number): void {
    const { values, stride, normals } = this;
    for (let k = 0; k <= normals; k++) values[row * stride + k] += coefficient * values[other * stride + k];
  }

  /**
   * Conditions on the value of a row plus independent noise, by Potter's update. Returns that value's log density.
   * @param variance of the row and the noise together, which must be positive
   * @param noise a deviation
   */
  observe(row: number, value: number, variance: number, noise = 0): number {
    const residual = value - this.mean(row);
    this.pointAlong(row, 1);
    this.project(1, variance, 1 / (1 + noise / Math.sqrt(variance)), residual);
    return -0.5 * (residual ** 2 / variance + Math.log(2 * Math.PI * variance));
  }

  /** Householder reflections of the normals, after which the i-th of these rows loads on the first i + 1 alone. */
  triangulate(rows: readonly number[]): void {
    const { direction } = this;
    for (let i = 0; i < rows.length; i++) {
      const length = Math.sqrt(this.covariance(rows[i], rows[i], i + 1));
      if (length < 1e-150) continue;
      this.pointAlong(rows[i], i + 1);
      direction[i + 1] += direction[i + 1] < 0 ? -length : length;
      this.project(i + 1, length * Math.abs(direction[i + 1]), 1, 0);
    }
  }

  private pointAlong(row: number, first: number): void {
    for (let k = first; k <= this.normals; k++) this.direction[k] = this.values[row * this.stride + k];
  }

  /** With gain = loadings · direction / divisor, each row loses shrink · gain · direction and its mean moves by gain · shift. */
  private project(first: number, divisor: number, shrink: number, shift: number): void {
    const { values, stride, direction, rows, normals } = this;
    for (let at = 0; at < rows * stride; at += stride) {
      let product = 0;
      for (let k = first; k <= normals; k++) product += values[at + k] * direction[k];
      if (product === 0) continue;
      const gain = product / divisor;
      const step = shrink * gain;
      values[at] += gain * shift;
      for (let k = first; k <= normals; k++) values[at + k] -= step * direction[k];
    }
  }
}
