/** BIC of a continuous child: a regression on its continuous parents for each configuration of the discrete ones. */
import { regress } from '../../math/cholesky.ts';
import { type Dataset, spreadOf, totalWeight } from '../data/dataset.ts';
import { type FamilyScore, setKey } from './discrete-score.ts';

const MAX_CACHED_NUMBERS = 2 ** 23;
/** In units of a column's own variance, so that an exact linear relation has a finite score. */
const MIN_VARIANCE = 1e-12;

function sumProducts(
  a: Float64Array,
  b: Float64Array,
  weights: Float64Array,
  groups: Int32Array,
  sums: Float64Array,
): void {
  if (sums.length > 1) for (let row = 0; row < a.length; row++) sums[groups[row]] += weights[row] * a[row] * b[row];
  else {
    let sum = 0;
    for (let row = 0; row < a.length; row++) sum += weights[row] * a[row] * b[row];
    sums[0] = sum;
  }
}

export function gaussianScore(data: Dataset, penalty: number): FamilyScore {
  const { variables, columns, lines } = data;
  const spreads = columns.map((column) => (column instanceof Float64Array ? spreadOf(column) : undefined));
  const ones = new Float64Array(lines.length).fill(1);
  const constant = columns.length;
  const standard = columns.map((column, v) => {
    const spread = spreads[v];
    return spread ? (column as Float64Array).map((value) => (value - spread.mean) / spread.deviation) : ones;
  });
  standard.push(ones);
  const cases = totalWeight(data);
  const groups = new Int32Array(lines.length);
  let grouped = '';
  const cache = new Map<string, Float64Array>();
  let cached = 0;

  /** The sum of a · b in each configuration. */
  const products = (discrete: readonly number[], size: number, a: number, b: number): Float64Array => {
    const group = setKey(discrete);
    const key = setKey([a, b]) + group;
    const known = cache.get(key);
    if (known) return known;
    if (size > 1 && group !== grouped) {
      groups.fill(0);
      for (const v of discrete) {
        const [column, states] = [columns[v] as Int16Array, variables[v].states.length];
        for (let row = 0; row < groups.length; row++) groups[row] = groups[row] * states + column[row];
      }
      grouped = group;
    }
    const sums = new Float64Array(size);
    sumProducts(standard[a], standard[b], data.weights ?? ones, groups, sums);
    cached += size + 32;
    if (cached > MAX_CACHED_NUMBERS) {
      cache.clear();
      cached = 0;
    }
    cache.set(key, sums);
    return sums;
  };

  return (child, parents) => {
    const sorted = parents.toSorted((a, b) => a - b);
    const discrete = sorted.filter((v) => spreads[v] === undefined);
    const terms = [constant, ...sorted.filter((v) => spreads[v] !== undefined), child];
    const size = discrete.reduce((product, v) => product * variables[v].states.length, 1);
    if (size > lines.length) return -Infinity;
    const sums = terms.map((a, i) => terms.slice(0, i + 1).map((b) => products(discrete, size, a, b)));
    let score = -cases * Math.log(spreads[child]?.deviation ?? 1) - penalty * size * terms.length;
    for (let row = 0; row < size; row++) {
      const n = sums[0][0][row];
      // A handful of cases would be fitted perfectly by chance, so they earn no more than the column's own spread.
      const variance = n > terms.length ? regress(terms.length, (i, j) => sums[i][j][row]).squares / n : 1;
      score -= (n / 2) * (Math.log(2 * Math.PI * Math.max(variance, MIN_VARIANCE)) + 1);
    }
    return score;
  };
}
