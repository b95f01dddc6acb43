/** The scaled forward-backward algorithm, for a hidden Markov model in which every state can follow every other. */
import { estimator, weighInLogs } from './factored.ts';
import { multiply } from './products.ts';
import type { Recursion } from './recursion.ts';
import type { Readings } from './series.ts';
import type { Ring, Stage } from './stages.ts';

/** With no transition rarer than this, a state that underflows is soon outweighed by what flows into it. */
const RAREST = 1e-100;

export function isChain({ stages: [stage, ...others] }: Ring): boolean {
  return others.length === 0 && stage.dense && stage.table.every((p) => p > RAREST);
}

/** Each state's likelihood is exp(log) times its share. */
interface Likelihood {
  readonly shares: Float64Array;
  log: number;
}

/** The likelihood of a row. Where one discrete sensor is read, each of its symbols is worked out once. */
function likelihoods(stage: Stage, sizes: readonly number[]): (readings: Readings, row: number) => Likelihood {
  const blank = (): Likelihood => ({ shares: new Float64Array(stage.size), log: 0 });
  const fill = (likelihood: Likelihood, readings: Readings, row: number): Likelihood => {
    const { shares } = likelihood;
    for (let j = 0; j < shares.length; j++) shares[j] = 0;
    likelihood.log = weighInLogs(stage, readings, row, shares, 0);
    for (let j = 0; j < shares.length; j++) shares[j] = Math.exp(shares[j]);
    return likelihood;
  };
  const scratch = blank();
  const known = stage.taps.map((): Likelihood[] => []);
  let batch: Readings | undefined;
  let symbols: Float64Array | undefined;
  let bySymbol = known[0];
  const open = (readings: Readings): void => {
    const read = stage.taps.filter(({ variable }) => readings.columns[variable]);
    batch = readings;
    symbols = read.length === 1 && sizes[read[0].variable] > 0 ? readings.columns[read[0].variable] : undefined;
    bySymbol = known[stage.taps.indexOf(read[0])];
  };
  return (readings, row) => {
    if (readings !== batch) open(readings);
    if (symbols === undefined || Number.isNaN(symbols[row])) return fill(scratch, readings, row);
    const symbol = symbols[row] | 0;
    bySymbol[symbol] ??= fill(blank(), readings, row);
    return bySymbol[symbol];
  };
}

/** Multiplies by the factors, rescales to a sum of one, and returns the sum that there was. */
function reweigh(values: Float64Array, first: number, factors: Float64Array): number {
  let sum = 0;
  for (let j = 0; j < factors.length; j++) sum += values[first + j] * factors[j];
  const scale = 1 / sum;
  for (let j = 0; j < factors.length; j++) values[first + j] *= factors[j] * scale;
  return sum;
}

export function chainRecursion({ stages: [stage], prior, sizes, cost }: Ring, targets: readonly number[]): Recursion {
  const { size, table } = stage;
  const transposed = table.map((_, i) => table[(i % size) * size + Math.floor(i / size)]);
  const likelihoodAt = likelihoods(stage, sizes);
  const estimate = estimator(stage, targets);
  /** The likelihood of the later readings, up to a factor. */
  const later = new Float64Array(size).fill(1);
  const weighed = new Float64Array(size);
  return {
    start: prior,
    cost,
    advance(readings, row, states, from, to) {
      multiply(table, size, states, from, states, to);
      const { shares, log } = likelihoodAt(readings, row);
      return log + Math.log(reweigh(states, to, shares));
    },
    report: (readings, row, states, to, sheet) => estimate(states, to, readings, row, sheet),
    retreat(readings, row, states, _, to, sheet) {
      reweigh(states, to, later);
      estimate(states, to, readings, row, sheet);
      const { shares } = likelihoodAt(readings, row);
      for (let j = 0; j < size; j++) weighed[j] = later[j];
      reweigh(weighed, 0, shares);
      multiply(transposed, size, weighed, 0, later, 0);
    },
  };
}
