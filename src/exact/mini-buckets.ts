/**
 * Weighted mini-bucket elimination (Liu and Ihler 2011) as a proposal for importance sampling.
 *
 * A bucket that is too large is split into R products ψ_r. Each sends on m_r = (Σ_x ψ_r^R)^(1/R), and keeps ψ_r / m_r.
 * The kept tables and the final constants multiply to the model exactly. So if x is drawn in proportion to the product
 * of its bucket's tables, the weight is the product of those sums, each at most 1 by Hölder's inequality.
 */
import { ImpossibleEvidenceError } from '../model/errors.ts';
import type { Factor } from '../model/types.ts';
import { indexMapper, tableSize } from './loops.ts';
import { type Partition, partition } from './partition.ts';
import { holdsLogs, type Potential, potentialOf, potentialOfLogs, sumOut } from './potentials.ts';
import type { Reduced } from './reduce.ts';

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
  /** The log of an upper bound on the probability of the evidence, by which weights are to be multiplied. */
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

export function miniBucketWork(reduced: Reduced, cap: number): MiniBucketWork {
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

/** Moves factors of the variable between the mini-buckets until they agree on it. Their product does not change. */
function matchMoments(products: readonly Rows[], width: number): void {
  const norms = products.map(({ values }) => columnNorms(values, width, products.length));
  const mean = norms[0].map((_, x) => norms.reduce((sum, norm) => sum + norm[x], 0) / products.length);
  products.forEach(({ values }, r) => {
    const shifts = mean.map((target, x) => (target > -Infinity ? Math.exp(target - norms[r][x]) : 0));
    for (let row = 0; row < values.length; row += width) for (let x = 0; x < width; x++) values[row + x] *= shifts[x];
  });
}

function rowNorm(values: Float64Array, start: number, end: number, count: number): number {
  let sum = 0;
  if (count === 1) {
    for (let i = start; i < end; i++) sum += values[i];
    return sum;
  }
  let peak = 0;
  for (let i = start; i < end; i++) if (values[i] > peak) peak = values[i];
  if (peak === 0) return 0;
  for (let i = start; i < end; i++) sum += power(values[i] / peak, count);
  return peak * (count === 2 ? Math.sqrt(sum) : Math.exp(Math.log(sum) / count));
}

/** Divides each row by its R-norm, and returns the norms. */
function sendMessage({ values, rowLogs }: Rows, width: number, count: number): Potential {
  const norms = new Float64Array(values.length / width);
  for (let row = 0, start = 0; row < norms.length; row++, start += width) {
    const norm = rowNorm(values, start, start + width, count);
    norms[row] = norm;
    if (norm > 0) for (let i = start; i < start + width; i++) values[i] /= norm;
  }
  return rowLogs ? potentialOfLogs(norms.map((norm, row) => Math.log(norm) + rowLogs[row])) : potentialOf(norms);
}

/** A proposal for the variables of `reduced`, from tables of at most `cap` entries or the size of a factor. */
export function miniBuckets(reduced: Reduced, cap: number): MiniBuckets {
  const { sizes, factors } = reduced;
  const plan = partition(reduced, cap);
  const mapOf = indexMapper(sizes);
  const potentials: (Potential | undefined)[] = factors.map(({ values }) => potentialOf(values));
  let { logScale } = reduced;
  const buckets = plan.buckets.map((bucket): Bucket => {
    const variable = bucket[0].scope.at(-1) as number;
    const width = sizes[variable];
    const products = bucket.map(({ scope, members }) => {
      const inputs = members.map((i) => ({ potential: potentials[i] as Potential, map: mapOf(scope, plan.scopes[i]) }));
      for (const i of members) potentials[i] = undefined;
      const product = sumOut(inputs, mapOf(scope, scope), tableSize(scope, sizes));
      logScale += product.logScale;
      return rowsOf(product, width);
    });
    if (products.length > 1) matchMoments(products, width);
    for (const product of products) {
      const message = sendMessage(product, width, products.length);
      logScale += message.logScale;
      potentials.push(message);
    }
    if (logScale === -Infinity) throw new ImpossibleEvidenceError();
    return { variable, tables: bucket.map(({ scope }, r) => ({ scope, values: products[r].values })) };
  });
  const { exact, entries } = measure(plan, sizes);
  return { logScale, exact, entries, buckets: buckets.reverse() };
}
