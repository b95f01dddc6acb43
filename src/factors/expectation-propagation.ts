/**
 * Expectation propagation (Minka 2001): a Gaussian that stands for standard normals u times some terms, each a
 * log-concave function of one linear combination of u. Such a product has a single mode, so the fit cannot miss one.
 *
 * Each term is replaced by a noisy observation of its combination, chosen so that, given the other terms' observations,
 * it leaves the same mean and variance as the term does.
 */
import { logNormalDensity } from '../math/normal.ts';
import { SquareRootGaussian } from '../math/square-root-gaussian.ts';

/** A function of a = offset + loadings · u, which is never above 1. */
export interface LogConcaveTerm {
  readonly offset: number;
  readonly loadings: ArrayLike<number>;
  /** It must be finite. */
  logAt(a: number): number;
}

export interface GaussianFit {
  /** Its first rows are u, with loadings in a lower triangle. */
  readonly gaussian: SquareRootGaussian;
  /** About the log of the mean of the terms' product under the standard normals. */
  readonly logMass: number;
}

/** The observation that stands for a term. The term is about exp(logScale) times its density. */
interface TermObservation {
  readonly value: number;
  readonly noise: number;
  readonly logScale: number;
}

const GOLDEN_SHARE = (3 - Math.sqrt(5)) / 2;
/** An integral leaves out the part where the log of the integrand is this far below its peak. */
const LOG_DROP = 12;
const QUADRATURE_POINTS = 32;
const MAX_SWEEPS = 12;
/** The fit has settled when no term's mean has moved by more than this many of its deviations in a sweep. */
const SETTLED = 0.1;
/** A term that only shifts the mean still lowers the variance by this share, so that its observation is finite. */
const MIN_SHRINKING = 1e-6;

/** Where a concave function is largest, by golden section, to within a change of 0.01 in its value. */
function peakOf(f: (x: number) => number, reach: number): number {
  let [near, far, best] = [-reach, reach, -reach + 2 * reach * GOLDEN_SHARE];
  let [atNear, atFar, atBest] = [f(near), f(far), f(best)];
  for (let step = 0; step < 120 && atBest - Math.min(atNear, atFar) > 0.01; step++) {
    const next = best + GOLDEN_SHARE * (far - best);
    const atNext = f(next);
    if (atNext > atBest) [near, atNear, best, atBest] = [best, atBest, next, atNext];
    else [far, atFar, near, atNear] = [near, atNear, next, atNext];
  }
  return best;
}

/** Where a concave function has fallen to `level`, on one side of its peak. */
function edgeOf(f: (x: number) => number, peak: number, side: number, level: number): number {
  // The normal's own curvature makes it fall that far within 5 deviations.
  let outside = 5;
  for (let step = 0; step < 30 && f(peak + (side * outside) / 4) < level; step++) outside /= 4;
  let inside = outside / 4;
  for (let step = 0; step < 6; step++) {
    const middle = (inside + outside) / 2;
    if (f(peak + side * middle) < level) outside = middle;
    else inside = middle;
  }
  return peak + side * outside;
}

/** The log integral, the mean and the variance of a standard normal times exp(logAt). */
function tiltedMoments(logAt: (z: number) => number): { logMass: number; mean: number; variance: number } {
  const f = (z: number): number => logAt(z) - 0.5 * z * z;
  const peak = peakOf(f, Math.sqrt(Math.max(0, -2 * f(0))) + 1);
  const top = f(peak);
  const [low, high] = [-1, 1].map((side) => edgeOf(f, peak, side, top - LOG_DROP));
  const width = (high - low) / QUADRATURE_POINTS;
  let [mass, sum, squares] = [0, 0, 0];
  for (let i = 0; i < QUADRATURE_POINTS; i++) {
    const z = low + (i + 0.5) * width;
    const weight = Math.exp(Math.min(1, f(z) - top));
    mass += weight;
    sum += weight * (z - peak);
    squares += weight * (z - peak) ** 2;
  }
  const shift = sum / mass;
  const logMass = top + Math.log(mass * width) + logNormalDensity(0);
  return { logMass, mean: peak + shift, variance: squares / mass - shift * shift };
}

/** Standard normals, and one more row to work in. */
function standardNormals(count: number): SquareRootGaussian {
  const gaussian = new SquareRootGaussian(count + 1, count);
  for (let i = 0; i < count; i++) gaussian.values[i * gaussian.stride + 1 + i] = 1;
  return gaussian;
}

/** Puts a term's combination into the last row, and returns its variance. */
function loadTerm(gaussian: SquareRootGaussian, { offset, loadings }: LogConcaveTerm): number {
  const row = gaussian.normals;
  gaussian.values.fill(0, row * gaussian.stride)[row * gaussian.stride] = offset;
  for (let i = 0; i < row; i++) if (loadings[i] !== 0) gaussian.addMultiple(row, i, loadings[i]);
  return gaussian.covariance(row, row);
}

class TermFitter {
  /** The most that a term's mean has moved in this sweep, in its deviations. */
  change = 0;
  private readonly observations: (TermObservation | undefined)[] = [];
  private readonly means: number[] = [];

  constructor(private readonly terms: readonly LogConcaveTerm[]) {}

  /** Conditions on the observations of a range of terms, and returns the log of their mass. */
  observe(gaussian: SquareRootGaussian, start: number, end: number): number {
    let logMass = 0;
    for (let j = start; j < end; j++) {
      const observation = this.observations[j];
      if (!observation) continue;
      const { value, noise, logScale } = observation;
      const variance = loadTerm(gaussian, this.terms[j]) + noise * noise;
      logMass += logScale + gaussian.observe(gaussian.normals, value, variance, noise);
    }
    return logMass;
  }

  /**
   * Refits a range of terms in turn, given a Gaussian that has observed all the others. Halving the range gives each term
   * the others' observations without dividing its own out, which would lose every digit beside a narrow interval.
   */
  refit(gaussian: SquareRootGaussian, start: number, end: number): void {
    if (end - start === 1) {
      this.refitTerm(gaussian, start);
      return;
    }
    const middle = (start + end) >> 1;
    const copy = standardNormals(gaussian.normals);
    copy.values.set(gaussian.values);
    this.observe(copy, middle, end);
    this.refit(copy, start, middle);
    this.observe(gaussian, start, middle);
    this.refit(gaussian, middle, end);
  }

  private refitTerm(others: SquareRootGaussian, j: number): void {
    const term = this.terms[j];
    const deviation = Math.sqrt(loadTerm(others, term));
    const centre = others.mean(others.normals);
    const { logMass, mean, variance } = tiltedMoments((z) => term.logAt(centre + deviation * z));
    const shrinking = Math.max(MIN_SHRINKING, 1 - variance);
    const value = centre + (deviation * mean) / shrinking;
    const noise = deviation * Math.sqrt(Math.min(variance, 1 - MIN_SHRINKING) / shrinking);
    const logScale = logMass - logNormalDensity(value, centre, Math.hypot(deviation, noise));
    this.observations[j] = { value, noise, logScale };
    const moved = centre + deviation * mean - (this.means[j] ?? Infinity);
    this.change = Math.max(this.change, Math.abs(moved) / (deviation * Math.sqrt(variance)));
    this.means[j] = centre + deviation * mean;
  }
}

/** Where rounding spoils the fit, as when two intervals exclude each other, this gives the standard normals. */
export function fitGaussian(normals: number, all: readonly LogConcaveTerm[]): GaussianFit {
  const varies = ({ loadings }: LogConcaveTerm): boolean => Array.from(loadings).some((loading) => loading !== 0);
  const terms = all.filter(varies);
  const logConstant = all.reduce((sum, term) => sum + (varies(term) ? 0 : term.logAt(term.offset)), 0);
  const fitter = new TermFitter(terms);
  for (let sweep = 0; sweep < (terms.length > 1 ? MAX_SWEEPS : terms.length); sweep++) {
    fitter.change = 0;
    fitter.refit(standardNormals(normals), 0, terms.length);
    if (!(fitter.change > SETTLED)) break;
  }
  const gaussian = standardNormals(normals);
  const logMass = logConstant + fitter.observe(gaussian, 0, terms.length);
  const rows = Array.from({ length: normals }, (_, i) => i);
  gaussian.triangulate(rows);
  const isSound = Number.isFinite(logMass) && rows.every((i) => Math.abs(gaussian.values[i * (normals + 2) + 1]) > 0);
  return isSound ? { gaussian, logMass: Math.min(0, logMass) } : { gaussian: standardNormals(normals), logMass: 0 };
}
