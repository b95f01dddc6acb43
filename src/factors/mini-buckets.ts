/**
 * Mini-bucket elimination as a proposal for importance sampling.
 *
 * A bucket holds the tables of the variable x that is eliminated next. One that is too large is split into R
 * mini-buckets, with products ψ_r. Each sends on a message m_r, which does not depend on x, and keeps ψ_r / m_r. So
 * the kept tables and the final constants multiply to the model exactly, whatever the messages are. The sampler draws
 * x in proportion to the product of its kept tables, and multiplies the weight by that product's sum over x.
 *
 * Where belief propagation has a single fixed point, m_r sums ψ_r against its estimate of the other products, which
 * keeps the weights near 1. Elsewhere m_r is the R-norm (Σ_x ψ_r^R)^(1/R), after Liu and Ihler (2011). That proposal is
 * broader, and covers every mode, since no weight exceeds 1 by Hölder's inequality.
 *
 * Below, `width` is the number of states of x, and `count` is R.
 */

import { exponentiate } from '../math/log-space.ts';
import { ImpossibleEvidenceError } from '../model/errors.ts';
import type { Factor } from '../model/types.ts';
import { indexMapper, tableSize } from './loops.ts';
import { clampedSoftmax, loopyFixedPoint } from './loopy-propagation.ts';
import { type BucketPartition, partition } from './mini-bucket-partition.ts';
import { holdsLogs, type Potential, potentialOf, potentialOfFactor, potentialOfLogs, sumOut } from './potentials.ts';
import type { ReducedProblem } from './reduce.ts';

interface ProposalBucket {
  readonly variable: number;
  /** The variable is last in each scope, and the others are drawn before it. */
  readonly tables: readonly Factor[];
}

export interface MiniBucketWork {
  /** Estimated multiply-adds of building the tables. */
  readonly work: number;
  readonly entries: number;
  /** No bucket is split, so every sample has weight 1. */
  readonly exact: boolean;
}

export interface MiniBuckets extends Omit<MiniBucketWork, 'work'> {
  /** The mean weight times exp(logScale) is the probability of the evidence. */
  readonly logScale: number;
  /** No sample has a larger log weight. */
  readonly logMaxWeight: number;
  /** In the order of sampling. */
  readonly buckets: readonly ProposalBucket[];
}

/** ψ_r, with a row over x for each configuration of the other variables. Row i has a factor of exp(rowLogs[i]). */
interface BucketProduct {
  readonly values: Float64Array;
  readonly rowLogs?: Float64Array;
}

/** What an entry costs besides its products: scaling, summing and, in a split bucket, the powers. */
const WHOLE_ENTRY_WORK = 5;
const SPLIT_ENTRY_WORK = 25;
/** Belief propagation is overconfident, so its beliefs are raised to this. That also bounds the kept tables. */
const MIN_BELIEF = 1e-4;
/** Keeps the logs that are matched finite. */
const MIN_MARGINAL = 1e-30;

function workOf({ buckets }: BucketPartition, sizes: readonly number[]): MiniBucketWork {
  let work = 0;
  let entries = 0;
  for (const bucket of buckets) {
    for (const { scope, members } of bucket) {
      const size = tableSize(scope, sizes);
      entries += size;
      work += size * (members.length + (bucket.length > 1 ? SPLIT_ENTRY_WORK : WHOLE_ENTRY_WORK));
    }
  }
  return { work, entries, exact: buckets.every((bucket) => bucket.length === 1) };
}

export function miniBucketWork(reduced: ReducedProblem, cap: number): MiniBucketWork {
  return workOf(partition(reduced, cap), reduced.sizes);
}

function productOf(potential: Potential, width: number): BucketProduct {
  const { values } = potential;
  if (!holdsLogs(potential)) return { values };
  const rowLogs = new Float64Array(values.length / width);
  for (let row = 0; row < rowLogs.length; row++) rowLogs[row] = exponentiate(values, row * width, (row + 1) * width);
  return { values, rowLogs };
}

/** `**` is many times slower for the small whole exponents that occur here. */
function power(base: number, exponent: number): number {
  let result = 1;
  for (let square = base, rest = exponent; rest > 0; rest >>= 1, square *= square) if (rest & 1) result *= square;
  return result;
}

/** For each state, the log of the R-norm of its column. */
function columnNorms(values: Float64Array, width: number, count: number): Float64Array {
  const maxima = new Float64Array(width);
  const sums = new Float64Array(width);
  for (let row = 0; row < values.length; row += width) {
    for (let x = 0; x < width; x++) if (values[row + x] > maxima[x]) maxima[x] = values[row + x];
  }
  for (let row = 0; row < values.length; row += width) {
    for (let x = 0; x < width; x++) if (values[row + x] > 0) sums[x] += power(values[row + x] / maxima[x], count);
  }
  return maxima.map((max, x) => Math.log(max) + Math.log(sums[x]) / count);
}

/**
 * Multiplies each product by a function of x, so that all have the same marginal of x while their product stays the
 * same. Returns the logs of that marginal.
 */
function matchMoments(products: readonly BucketProduct[], logMarginals: readonly Float64Array[]): Float64Array {
  const mean = logMarginals[0].map((_, x) => logMarginals.reduce((sum, logs) => sum + logs[x], 0) / products.length);
  const width = mean.length;
  products.forEach(({ values }, r) => {
    const shifts = mean.map((target, x) => (target > -Infinity ? Math.exp(target - logMarginals[r][x]) : 0));
    for (let row = 0; row < values.length; row += width) for (let x = 0; x < width; x++) values[row + x] *= shifts[x];
  });
  return mean;
}

function rowNorm(values: Float64Array, start: number, width: number, count: number): number {
  // This is the inner loop of a split bucket, over a few entries, so it does not call `largest`.
  let max = 0;
  for (let i = start; i < start + width; i++) if (values[i] > max) max = values[i];
  if (max === 0) return 0;
  let sum = 0;
  for (let i = start; i < start + width; i++) sum += power(values[i] / max, count);
  return max * (count === 2 ? Math.sqrt(sum) : Math.exp(Math.log(sum) / count));
}

/** By Hölder's inequality, the sum over x of the kept tables' product is at most the product of their R-norms. */
function logLargestNorm({ values }: BucketProduct, width: number, count: number): number {
  let max = 0;
  for (let start = 0; start < values.length; start += width) max = Math.max(max, rowNorm(values, start, width, count));
  return Math.log(max);
}

/** Divides each row by its sum against `weights`, or else by its R-norm, and returns those divisors. */
function sendMessage(product: BucketProduct, width: number, count: number, weights?: Float64Array): Potential {
  const { values, rowLogs } = product;
  const norms = new Float64Array(values.length / width);
  for (let row = 0, start = 0; row < norms.length; row++, start += width) {
    let norm = 0;
    if (weights) for (let x = 0; x < width; x++) norm += weights[x] * values[start + x];
    else norm = rowNorm(values, start, width, count);
    norms[row] = norm;
    if (norm > 0) for (let i = start; i < start + width; i++) values[i] /= norm;
  }
  return rowLogs ? potentialOfLogs(norms.map((norm, row) => Math.log(norm) + rowLogs[row])) : potentialOf(norms);
}

/** For each mini-bucket, the log marginal of x: the product of the loopy messages from the factors within it. */
function loopyLogMarginals(reduced: ReducedProblem, plan: BucketPartition): Float64Array[][] | undefined {
  const messages = loopyFixedPoint(reduced)?.messages;
  if (!messages) return undefined;
  const logMessages = [...messages];
  return plan.buckets.map((bucket) =>
    bucket.map(({ scope, members }) => {
      const sums = scope.map((v) => new Float64Array(reduced.sizes[v]));
      for (const member of members) {
        plan.scopes[member].forEach((v, i) => {
          const sum = sums[scope.indexOf(v)];
          for (let x = 0; x < sum.length; x++) sum[x] += logMessages[member][i][x];
        });
      }
      logMessages.push(sums);
      return clampedSoftmax(sums[scope.length - 1].slice(), MIN_MARGINAL).map(Math.log);
    }),
  );
}

/** Matches the moments of a bucket's products. Returns the weights for `sendMessage`, or undefined for R-norms. */
function balance(
  products: readonly BucketProduct[],
  width: number,
  logMarginals?: readonly Float64Array[],
): Float64Array | undefined {
  const count = products.length;
  if (count === 1) return new Float64Array(width).fill(1);
  const mean = matchMoments(products, logMarginals ?? products.map(({ values }) => columnNorms(values, width, count)));
  if (!logMarginals) return undefined;
  const logBelief = mean.map((log) => count * log);
  return clampedSoftmax(logBelief, MIN_BELIEF).map((p) => p ** (1 - 1 / count));
}

/** A proposal for the variables of `reduced`, from tables of at most `cap` entries or the size of a factor. */
export function miniBuckets(reduced: ReducedProblem, cap: number): MiniBuckets {
  const { sizes, factors } = reduced;
  const plan = partition(reduced, cap);
  const { exact, entries } = workOf(plan, sizes);
  const logMarginals = exact ? undefined : loopyLogMarginals(reduced, plan);
  const mapOf = indexMapper(sizes);
  const potentials: (Potential | undefined)[] = factors.map(potentialOfFactor);
  let { logScale } = reduced;
  let logMaxWeight = 0;
  const buckets = plan.buckets.map((bucket, b): ProposalBucket => {
    const variable = bucket[0].scope.at(-1) as number;
    const width = sizes[variable];
    const products = bucket.map(({ scope, members }) => {
      const inputs = members.map((i) => ({ potential: potentials[i] as Potential, map: mapOf(scope, plan.scopes[i]) }));
      for (const i of members) potentials[i] = undefined;
      const product = sumOut(inputs, mapOf(scope, scope), tableSize(scope, sizes));
      logScale += product.logScale;
      return productOf(product, width);
    });
    const weights = balance(products, width, logMarginals?.[b]);
    for (const product of products) {
      const message = sendMessage(product, width, products.length, weights);
      logScale += message.logScale;
      potentials.push(message);
      if (logMarginals && products.length > 1) logMaxWeight += logLargestNorm(product, width, products.length);
    }
    if (logScale === -Infinity) throw new ImpossibleEvidenceError();
    return { variable, tables: bucket.map(({ scope }, r) => ({ scope, values: products[r].values })) };
  });
  return { logScale, logMaxWeight, exact, entries, buckets: buckets.reverse() };
}
