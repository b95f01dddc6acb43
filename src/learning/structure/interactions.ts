/**
 * Finds sets of three variables that depend on each other although no two of them do, as in a parity.
 *
 * There are too many triples to score them all. So each variable becomes a few indicators, one bit a row, on evenly
 * spread rows, and a triple of indicators costs one AND and one count of bits for 32 rows. Triples are ranked by their
 * interaction information I(A; B | C) − I(A; B), which is positive if two tell more of the third than each does alone.
 */
import { isContinuous } from '../../model/types.ts';
import { scaleOf } from '../data/column-scale.ts';
import { type Dataset, GOLDEN_RATIO } from '../data/dataset.ts';
import type { LearningContext } from '../options.ts';

export type Triple = readonly [number, number, number];

/** The indicators of a variable are its commonest states, but never all of them; or whether it is above its median. */
const MAX_INDICATORS_PER_VARIABLE = 8;
/** The work grows with the cube of this number. */
const MAX_INDICATORS = 512;
/** The words that may be counted: this many, or for a large table a share of what scoring every pair of columns takes. */
const MIN_BUDGET = 2 ** 23;
const MIN_ROWS = 256;
const MAX_ROWS = 2 ** 16;
/** A triple is looked at only if the count of its rows is this many standard errors from what its pairs predict. */
const MIN_Z = 3;

interface Indicator {
  readonly variable: number;
  holdsIn(row: number): boolean;
}

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function countBoth(a: Int32Array, b: Int32Array): number {
  let count = 0;
  for (let w = 0; w < a.length; w++) count += bitCount(a[w] & b[w]);
  return count;
}

/** `count` different rows, one from each equal stretch of the table. */
function spreadRows(rows: number, count: number): Int32Array {
  const edge = (i: number): number => Math.floor((i * rows) / count);
  return new Int32Array(count).map((_, i) => edge(i) + ((i * GOLDEN_RATIO) % 1) * (edge(i + 1) - edge(i)));
}

/** Every variable's first indicator comes before any variable's second, so that a wide table loses the later ones. */
function indicatorsOf({ variables, columns, lines }: Dataset): Indicator[] {
  const rows = spreadRows(lines.length, Math.min(lines.length, 1024));
  const byVariable = columns.map((column, variable): Indicator[] => {
    const { states } = variables[variable];
    if (states.length === 0) {
      const { median } = scaleOf(Float64Array.from(rows, (row) => column[row]));
      return [{ variable, holdsIn: (row) => column[row] > median }];
    }
    const counts = states.map(() => 0);
    for (const row of rows) counts[column[row]]++;
    const commonest = [...states.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, -1);
    return commonest.map((state) => ({ variable, holdsIn: (row) => column[row] === state }));
  });
  const ranks = Array.from({ length: MAX_INDICATORS_PER_VARIABLE }, (_, rank) => rank);
  return ranks.flatMap((rank) => byVariable.flatMap((own) => own[rank] ?? [])).slice(0, MAX_INDICATORS);
}

/**
 * Rows times the interaction information, from the counts of the rows where one, two or three indicators hold.
 * @param f x log x for each count x, up to that of all rows
 */
function interactionOf(
  f: Float64Array,
  a: number,
  b: number,
  c: number,
  ab: number,
  ac: number,
  bc: number,
  abc: number,
): number {
  const n = f.length - 1;
  const singles = f[a] + f[n - a] + f[b] + f[n - b] + f[c] + f[n - c];
  const pair = (x: number, y: number, both: number): number =>
    f[both] + f[x - both] + f[y - both] + f[n - x - y + both];
  const withTwo = f[ab - abc] + f[ac - abc] + f[bc - abc];
  const withOne = f[a - ab - ac + abc] + f[b - ab - bc + abc] + f[c - ac - bc + abc];
  const triple = f[abc] + withTwo + withOne + f[n - a - b - c + ab + ac + bc - abc];
  return triple - pair(a, b, ab) - pair(a, c, ac) - pair(b, c, bc) + singles - f[n];
}

/** The triples that are most worth scoring, best first. */
export async function findInteractions(data: Dataset, context: LearningContext): Promise<Triple[]> {
  const { variables, lines } = data;
  const discrete = variables.map((variable) => !isContinuous(variable));
  // Continuous variables alone have only linear effects, which add up.
  if (variables.length < 3 || !discrete.includes(true)) return [];
  const indicators = indicatorsOf(data);
  const size = indicators.length;
  const budget = Math.max(MIN_BUDGET, (lines.length * variables.length ** 2) / 8);
  const n = Math.min(lines.length, MAX_ROWS, Math.max(MIN_ROWS, 32 * Math.floor((6 * budget) / size ** 3)));
  const rows = spreadRows(lines.length, n);
  const bits = indicators.map(({ holdsIn }) => {
    const words = new Int32Array(Math.ceil(n / 32));
    for (let i = 0; i < n; i++) if (holdsIn(rows[i])) words[i >> 5] |= 1 << i;
    return words;
  });
  const pairs = bits.map((a, i) => bits.map((b, j) => (j < i ? 0 : countBoth(a, b))));
  const counts = pairs.map((row, i) => row[i]);
  const shares = counts.map((count) => count / n);
  const xLogX = new Float64Array(n + 1).map((_, x) => x && x * Math.log(x));
  const variances = shares.map((p) => p * (1 - p));
  // Among so many triples, chance alone gives about one that has this much.
  const minInteraction = Math.max(MIN_Z ** 2 / 2, Math.log(size ** 3 / 6));
  const found = new Map<string, { triple: Triple; interaction: number }>();
  for (let i = 0; i < size; i++) {
    for (let j = i + 1; j < size; j++) {
      const [u, v] = [indicators[i].variable, indicators[j].variable];
      if (u === v) continue;
      const both = bits[i].map((word, w) => word & bits[j][w]);
      for (let k = j + 1; k < size; k++) {
        const w = indicators[k].variable;
        if (w === u || w === v || !(discrete[u] || discrete[v] || discrete[w])) continue;
        const all = countBoth(both, bits[k]);
        const fromPairs = shares[i] * pairs[j][k] + shares[j] * pairs[i][k] + shares[k] * pairs[i][j];
        const excess = all - fromPairs + 2 * n * shares[i] * shares[j] * shares[k];
        if (excess ** 2 <= MIN_Z ** 2 * n * variances[i] * variances[j] * variances[k]) continue;
        const interaction = interactionOf(
          xLogX,
          counts[i],
          counts[j],
          counts[k],
          pairs[i][j],
          pairs[i][k],
          pairs[j][k],
          all,
        );
        if (interaction < minInteraction) continue;
        const triple = [u, v, w].sort((a, b) => a - b) as [number, number, number];
        const key = triple.join();
        if (interaction > (found.get(key)?.interaction ?? 0)) found.set(key, { triple, interaction });
      }
    }
    if (context.pauseIsDue) await context.pause();
  }
  const ranked = [...found.values()].sort((a, b) => b.interaction - a.interaction);
  return ranked.slice(0, 2 * variables.length).map(({ triple }) => triple);
}
