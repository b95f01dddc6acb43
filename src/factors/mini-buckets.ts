/**
 * Mini-bucket elimination as a proposal for importance sampling.
 *
 * A bucket that is too large is split into R products ψ_r. Each sends on a message m_r and keeps ψ_r / m_r, so the kept
 * tables and the final constants multiply to the model exactly, whatever the messages are. If x is drawn in proportion
 * to the product of its bucket's tables, the weight is the product of those sums over x.
 *
 * Where belief propagation has a single fixed point, m_r sums ψ_r against its estimate of the other products, which
 * keeps the weights near 1. Elsewhere m_r = (Σ_x ψ_r^R)^(1/R), after Liu and Ihler (2011): that is broader, and covers
 * every mode, since no weight exceeds 1 by Hölder's inequality.
 */
import { ImpossibleEvidenceError } from '../model/errors.ts';
import type { Factor } from '../model/types.ts';
import { indexMapper, tableSize } from './loops.ts';
import { loopyMessages, toProbabilities } from './loopy-propagation.ts';
import { type Partition, partition } from './mini-bucket-partition.ts';
import { holdsLogs, type Potential, potentialOf, potentialOfLogs, sumOut } from './potentials.ts';
import type { ReducedProblem } from './reduce.ts';

export interface Bucket {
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
  /** In the order of sampling. */
  readonly buckets: readonly Bucket[];
}

/** A product with a row for each configuration of the other variables, each row scaled by exp(rowLogs) if given. */
interface Rows {
  readonly values: Float64Array;
  readonly rowLogs?: Float64Array;
}

/** What an entry costs besides its products: scaling, summing and, in a split bucket, the powers. */
const WHOLE_ENTRY_WORK = 5;
const SPLIT_ENTRY_WORK = 25;
/** Belief propagation is overconfident, so no state counts for less than this. It also bounds the tables' entries. */
const MIN_BELIEF = 1e-4;
const MIN_PROFILE = 1e-30;

function measure({ buckets }: Partition, sizes: readonly number[]): MiniBucketWork {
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
  return measure(partition(reduced, cap), reduced.sizes);
}

function rowsOf(potential: Potential, width: number): Rows {
  const { values } = potential;
  if (!holdsLogs(potential)) return { values };
  const rowLogs = new Float64Array(values.length / width).map((_, row) => {
    const logs = values.subarray(row * width, (row + 1) * width);
    const peak = logs.reduce((a, b) => Math.max(a, b));
    for (let x = 0; x < width; x++) logs[x] = peak > -Infinity ? Math.exp(logs[x] - peak) : 0;
    return peak;
  });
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
  const peaks = new Float64Array(width);
  const sums = new Float64Array(width);
  for (let row = 0; row < values.length; row += width) {
    for (let x = 0; x < width; x++) if (values[row + x] > peaks[x]) peaks[x] = values[row + x];
  }
  for (let row = 0; row < values.length; row += width) {
    for (let x = 0; x < width; x++) if (values[row + x] > 0) sums[x] += power(values[row + x] / peaks[x], count);
  }
  return peaks.map((peak, x) => Math.log(peak) + Math.log(sums[x]) / count);
}

/** Moves factors of the variable between the products until their log `profiles` agree. The whole does not change. */
function matchMoments(products: readonly Rows[], profiles: readonly Float64Array[]): Float64Array {
  const mean = profiles[0].map((_, x) => profiles.reduce((sum, profile) => sum + profile[x], 0) / products.length);
  const width = mean.length;
  products.forEach(({ values }, r) => {
    const shifts = mean.map((target, x) => (target > -Infinity ? Math.exp(target - profiles[r][x]) : 0));
    for (let row = 0; row < values.length; row += width) for (let x = 0; x < width; x++) values[row + x] *= shifts[x];
  });
  return mean;
}

function powerNorm(values: Float64Array, start: number, width: number, count: number): number {
  let peak = 0;
  let sum = 0;
  for (let i = start; i < start + width; i++) if (values[i] > peak) peak = values[i];
  if (peak === 0) return 0;
  for (let i = start; i < start + width; i++) sum += power(values[i] / peak, count);
  return peak * (count === 2 ? Math.sqrt(sum) : Math.exp(Math.log(sum) / count));
}

/** Divides each row by its sum against `weights`, or else by its R-norm, and returns those divisors. */
function sendMessage({ values, rowLogs }: Rows, width: number, count: number, weights?: Float64Array): Potential {
  const norms = new Float64Array(values.length / width);
  for (let row = 0, start = 0; row < norms.length; row++, start += width) {
    let norm = 0;
    if (weights) for (let x = 0; x < width; x++) norm += weights[x] * values[start + x];
    else norm = powerNorm(values, start, width, count);
    norms[row] = norm;
    if (norm > 0) for (let i = start; i < start + width; i++) values[i] /= norm;
  }
  return rowLogs ? potentialOfLogs(norms.map((norm, row) => Math.log(norm) + rowLogs[row])) : potentialOf(norms);
}

/** For each mini-bucket of each bucket, the log of the loopy messages to its variable from the factors inside it. */
function loopyProfiles(reduced: ReducedProblem, { buckets, scopes }: Partition): Float64Array[][] | undefined {
  const messages = loopyMessages(reduced);
  if (!messages) return undefined;
  const carried = [...messages];
  return buckets.map((bucket) =>
    bucket.map(({ scope, members }) => {
      const sums = scope.map((v) => new Float64Array(reduced.sizes[v]));
      for (const member of members) {
        scopes[member].forEach((v, i) => {
          const sum = sums[scope.indexOf(v)];
          for (let x = 0; x < sum.length; x++) sum[x] += carried[member][i][x];
        });
      }
      carried.push(sums);
      return toProbabilities(sums[scope.length - 1].slice(), MIN_PROFILE).map(Math.log);
    }),
  );
}

/** Balances a bucket's products, and returns the weights for their messages, if those are to be weighted sums. */
function balance(
  products: readonly Rows[],
  width: number,
  profiles?: readonly Float64Array[],
): Float64Array | undefined {
  const count = products.length;
  if (count === 1) return new Float64Array(width).fill(1);
  const mean = matchMoments(products, profiles ?? products.map(({ values }) => columnNorms(values, width, count)));
  if (!profiles) return undefined;
  const belief = toProbabilities(
    mean.map((log) => count * log),
    MIN_BELIEF,
  );
  return belief.map((p) => p ** (1 - 1 / count));
}

/** A proposal for the variables of `reduced`, from tables of at most `cap` entries or the size of a factor. */
export function miniBuckets(reduced: ReducedProblem, cap: number): MiniBuckets {
  const { sizes, factors } = reduced;
  const plan = partition(reduced, cap);
  const { exact, entries } = measure(plan, sizes);
  const profiles = exact ? undefined : loopyProfiles(reduced, plan);
  const mapOf = indexMapper(sizes);
  const potentials: (Potential | undefined)[] = factors.map(({ values }) => potentialOf(values));
  let { logScale } = reduced;
  const buckets = plan.buckets.map((bucket, b): Bucket => {
    const variable = bucket[0].scope.at(-1) as number;
    const width = sizes[variable];
    const products = bucket.map(({ scope, members }) => {
      const inputs = members.map((i) => ({ potential: potentials[i] as Potential, map: mapOf(scope, plan.scopes[i]) }));
      for (const i of members) potentials[i] = undefined;
      const product = sumOut(inputs, mapOf(scope, scope), tableSize(scope, sizes));
      logScale += product.logScale;
      return rowsOf(product, width);
    });
    const weights = balance(products, width, profiles?.[b]);
    for (const product of products) {
      const message = sendMessage(product, width, products.length, weights);
      logScale += message.logScale;
      potentials.push(message);
    }
    if (logScale === -Infinity) throw new ImpossibleEvidenceError();
    return { variable, tables: bucket.map(({ scope }, r) => ({ scope, values: products[r].values })) };
  });
  return { logScale, exact, entries, buckets: buckets.reverse() };
}
