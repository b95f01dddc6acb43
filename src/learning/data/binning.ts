/** Turns columns of numbers into discrete variables whose states are bins, so that they may be parents of any variable. */
import { binOf, intervalNames } from '../../model/bins.ts';
import { InputError } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import { isRecord } from '../../model/spec/shape.ts';
import { isContinuous, type Variable } from '../../model/types.ts';
import { type OptionChecks, option } from '../../runtime/options.ts';
import type { Dataset } from './dataset.ts';

export interface BinningOptions {
  /** By column, how many bins with about equally many rows it gets. `*`, or a number alone, is for every continuous one. */
  readonly bins?: number | Readonly<Record<string, number>>;
  /** By column, the ascending numbers at which one bin ends and the next begins. */
  readonly cuts?: Readonly<Record<string, readonly number[]>>;
}

const MAX_BINS = 1000;
const EVERY_COLUMN = '*';
/** A cut may move by this share of a bin's rows to fall on a round number. */
const ROUNDING_SLACK = 0.05;

const isBinCount = (count: unknown): boolean =>
  Number.isInteger(count) && Number(count) >= 2 && Number(count) <= MAX_BINS;
const areCuts = (cuts: unknown): boolean =>
  Array.isArray(cuts) &&
  isBinCount(cuts.length + 1) &&
  cuts.every((cut, i) => Number.isFinite(cut) && (i === 0 || cut > cuts[i - 1]));

export const BINNING_OPTIONS: OptionChecks<BinningOptions> = {
  bins: option.that(`a whole number from 2 to ${MAX_BINS}, for all columns or for each`, (bins) =>
    (isRecord(bins) ? Object.values(bins) : [bins]).every(isBinCount),
  ),
  cuts: option.that(
    `a list of 1 to ${MAX_BINS - 1} ascending numbers for each column`,
    (cuts) => isRecord(cuts) && Object.values(cuts).every(areCuts),
  ),
};

/** The columns that the options name. They hold numbers, however few. */
export function binnedColumns({ bins, cuts = {} }: BinningOptions): string[] {
  const counted = typeof bins === 'object' ? Object.keys(bins) : [];
  return [...counted.filter((name) => name !== EVERY_COLUMN), ...Object.keys(cuts)];
}

/** A number above `low` and at most `high`, with as few digits as rounding their middle allows. */
function roundNumberBetween(low: number, high: number): number {
  const roundings = Array.from({ length: 17 }, (_, i) => Number((low / 2 + high / 2).toPrecision(i + 1)));
  return [0, ...roundings].find((number) => number > low && number <= high) ?? high;
}

/** Cuts near the quantiles. Equal numbers share a bin, so there may be fewer bins than `count`; none is empty. */
function quantileCuts(column: Float64Array, count: number): number[] {
  const sorted = column.filter((value) => !Number.isNaN(value)).sort();
  const rows = sorted.length;
  const slack = Math.floor((ROUNDING_SLACK * rows) / count);
  const cuts: number[] = [];
  let rowsBelowLastCut = 0;
  for (let i = 1; i < count; i++) {
    const wanted = (i * rows) / count;
    const value = sorted[Math.floor(wanted)];
    // The number of rows below a cut: it falls before or after the run of equal numbers, whichever is nearer.
    const [below] = [sorted.indexOf(value), sorted.lastIndexOf(value) + 1]
      .filter((end) => end > 0 && end < rows)
      .sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
    if (!(below > rowsBelowLastCut)) continue;
    const low = sorted[Math.max(rowsBelowLastCut, below - 1 - slack)];
    const cut = roundNumberBetween(low, sorted[Math.min(rows - 1, below + slack)]);
    rowsBelowLastCut = sorted.findIndex((each) => each >= cut);
    cuts.push(cut);
  }
  return cuts;
}

/** For each variable, its cuts or its number of bins, if it is to be binned. */
function choicesOf(
  data: Dataset,
  { bins = {}, cuts = {} }: BinningOptions,
): (number | readonly number[] | undefined)[] {
  const { [EVERY_COLUMN]: forAll, ...counts } = typeof bins === 'number' ? { [EVERY_COLUMN]: bins } : bins;
  const named = new Map<number, number | readonly number[]>();
  for (const [name, choice] of [...Object.entries(counts), ...Object.entries(cuts)]) {
    const v = variableIndex(data, name);
    if (named.has(v)) throw new InputError(`${name} is binned twice; give either its bins or its cuts`);
    named.set(v, choice);
  }
  return data.variables.map((variable, v) => named.get(v) ?? (isContinuous(variable) ? forAll : undefined));
}

/** The data with the chosen columns binned. The outer bins are open, so that every later number has a bin. */
export function withBins(data: Dataset, options: BinningOptions): Dataset {
  const variables: Variable[] = [...data.variables];
  const [columns, warnings] = [[...data.columns], [...data.warnings]];
  for (const [v, choice] of choicesOf(data, options).entries()) {
    if (choice === undefined) continue;
    const [{ name }, numbers] = [variables[v], columns[v] as Float64Array];
    const cuts = typeof choice === 'number' ? quantileCuts(numbers, choice) : choice;
    if (cuts.length === 0) throw new InputError(`${data.name}: ${name} has only one value, so it cannot be binned`);
    if (typeof choice === 'number' && cuts.length + 1 < choice) {
      warnings.push(`${name} has ${cuts.length + 1} bins and not ${choice}, because many of its numbers are equal`);
    }
    const bounds = [-Infinity, ...cuts, Infinity];
    variables[v] = { ...variables[v], states: intervalNames(bounds) };
    columns[v] = new Int16Array(numbers.length).map((_, row) => binOf(bounds, numbers[row]));
  }
  return { ...data, variables, columns, warnings };
}
