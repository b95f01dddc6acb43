/** Results as text: numbers with their errors, aligned columns, and a query's table with bars. */

import type { JobResult, JointPosterior, Moments, QueryResult, SeriesSummary, Variable } from '../index.ts';
import { entriesInOrder } from '../index.ts';
import { conclude, print, printJson } from './terminal.ts';

const BAR_WIDTH = 24;
const EIGHTHS = ' ▏▎▍▌▋▊▉';
const HEIGHTS = ' ▁▂▃▄▅▆▇█';

/** A number below this is printed with an exponent. */
const SMALL = 1e-4;

function bar(probability: number): string {
  const eighths = Math.round(8 * BAR_WIDTH * probability);
  return ('█'.repeat(eighths >> 3) + EIGHTHS[eighths & 7]).trimEnd();
}

/** A value and its error, to the digits that the error leaves meaningful. */
export function withError(value: number, standardError: number): [string, string] {
  if (standardError === 0)
    return [value !== 0 && Math.abs(value) < SMALL ? value.toExponential(3) : value.toFixed(6), ''];
  // Float64 has no digits for a smaller error.
  const error = Math.max(standardError, 1e-14 * Math.abs(value));
  const digits = Math.max(0, Math.min(15, 1 - Math.floor(Math.log10(error))));
  if (value !== 0 && Math.max(Math.abs(value), error) < SMALL) {
    const known = Math.floor(Math.log10(Math.abs(value))) + 1 - Math.floor(Math.log10(error));
    return [value.toExponential(Math.max(0, Math.min(8, known))), `± ${error.toExponential(1)}`];
  }
  return [value.toFixed(digits), `± ${error.toFixed(digits)}`];
}

/** A state that no sample had is not known to be impossible. */
function wasNeverSeen(probability: number, error: number): boolean {
  return probability === 0 && error > 0;
}

/** The error of a state that was never seen is the share of one sample, and three of those are a 95% upper bound. */
function probabilityCells(probability: number, error: number): [string, string] {
  return wasNeverSeen(probability, error)
    ? [`< ${Math.min(1, 3 * error).toExponential(1)}`, '']
    : withError(probability, error);
}

const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30FF\uFF01-\uFF60]/gu;
/** A wider cell shifts the rest of its own row, and does not widen the column. */
const MAX_COLUMN_WIDTH = 40;

/** How many of a terminal's columns a text takes. */
function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...text.replace(/\p{Mn}/gu, '').replace(WIDE, '  ')].length;
}

/** Rows of cells as lines, each column as wide as its widest cell. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [i, cell] of row.entries())
      widths[i] = Math.max(widths[i] ?? 0, Math.min(MAX_COLUMN_WIDTH, widthOf(cell)));
  const padded = (cell: string, i: number): string => cell + ' '.repeat(Math.max(0, widths[i] - widthOf(cell)));
  return rows.map((row) => row.map(padded).join('  ').replaceAll('\n', '\uFFFD').trimEnd());
}

function momentLines(name: string, { mean, variance, standardError, quantiles, histogram }: Moments): string[] {
  const deviation = Math.sqrt(variance);
  const digits = deviation > 0 ? Math.max(0, Math.min(20, 3 - Math.floor(Math.log10(deviation)))) : 4;
  const short = (x: number): string => x.toFixed(digits);
  const tallest = Math.max(...histogram.mass);
  const heights = histogram.mass.map((mass) => HEIGHTS[Math.ceil((8 * mass) / tallest - 0.05)]).join('');
  const levels = Object.entries(quantiles).map(([level, x]) => `${100 * Number(level)}% ${short(x)}`);
  const centre = standardError > 0 ? withError(mean, standardError).join(' ') : short(mean);
  const head = `${name}  mean ${centre}  deviation ${short(deviation)}`;
  return variance === 0
    ? [head]
    : [head, `  ${levels.join('  ')}`, `  ${short(histogram.low)} ${heights} ${short(histogram.high)}`];
}

function jointLines({ variables, rows }: JointPosterior): string[] {
  const cells = rows.map(({ states, probability, standardError }) => [
    ...states,
    ...probabilityCells(probability, standardError),
    bar(probability),
  ]);
  return aligned([variables, ...cells]);
}

/** A count with its thousands grouped, such as "1,000,000". */
export function counted(count: number): string {
  // `toLocaleString` would load the locale data, which takes a tenth of a short command's time.
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Where a job ran, such as "on the CPU". */
export function place({ backend, adapter }: Pick<QueryResult, 'backend' | 'adapter'>): string {
  return backend === 'gpu' ? `on ${adapter}` : 'on the CPU';
}

/** Where a job ran, for how long and with which seed. */
export function howRun(result: JobResult): string {
  return `${place(result)} in ${result.seconds.toFixed(2)} s, seed ${result.seed}`;
}

export function plural(count: number, noun: string): string {
  return `${counted(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The columns of a variable's posterior in a CSV file. */
export function columnNames({ name, states }: Variable): string[] {
  return states.length > 0 ? states.map((state) => `${name}=${state}`) : [`${name} mean`, `${name} variance`];
}

/** The lines under a posterior: how it was found, the evidence, the method's own figures, and the verdict. */
export function summaryLines(result: QueryResult | SeriesSummary, how: string, figures: readonly string[]): string[] {
  const { logEvidence, logEvidenceError, diagnostics } = result;
  const evidence =
    logEvidence === null ? [] : [`log evidence ${withError(logEvidence, logEvidenceError ?? 0).join(' ')}`.trimEnd()];
  return [
    how,
    ...evidence,
    ...figures,
    ...(diagnostics.converged ? [] : ['NOT CONVERGED: do not rely on these numbers']),
  ];
}

/** For evidence so rare that its probability is of interest in itself. */
function rareEvidenceLines({ logEvidence, logEvidenceError }: QueryResult): string[] {
  const evidence = Math.exp(logEvidence ?? 0);
  if (evidence >= SMALL || evidence < 1e-300) return [];
  return [`evidence ${withError(evidence, evidence * (logEvidenceError ?? 0)).join(' ')}`.trimEnd()];
}

/** Says how to resolve the first state that was never seen. */
function neverSeenLines({ marginals, standardErrors }: QueryResult): string[] {
  const [name] =
    entriesInOrder(marginals).find(([variable, states]) =>
      Object.entries(states).some(([state, p]) => wasNeverSeen(p, standardErrors[variable][state])),
    ) ?? [];
  const advice = `to resolve one, add -t ${name} --relative-tolerance 0.01`;
  return name === undefined ? [] : [`a state marked < was never seen, and that is its upper bound; ${advice}`];
}

function querySummary(result: QueryResult): string[] {
  const { method, samples, seconds, seed, diagnostics } = result;
  const { effectiveSampleSize, paretoK, nestedRHat, chains = 0, warmUpSweeps } = diagnostics;
  const rounded = seconds.toPrecision(2);
  const time = `${rounded.includes('e') ? seconds.toFixed(0) : rounded} s`;
  const figures = rareEvidenceLines(result);
  const tail = paretoK == null ? '' : `, Pareto k ${paretoK.toFixed(2)}`;
  if (effectiveSampleSize !== undefined) figures.push(`effective sample size ${counted(effectiveSampleSize)}${tail}`);
  if (nestedRHat !== undefined)
    figures.push(`${counted(chains)} chains, ${warmUpSweeps} sweeps of warm-up, nested R-hat ${nestedRHat.toFixed(4)}`);
  const { populations, effectivePopulations = 0, levels } = diagnostics;
  if (populations !== undefined)
    figures.push(`${counted(populations)} populations, ${counted(effectivePopulations)} effective, ${levels} levels`);
  figures.push(...neverSeenLines(result));
  const sampled = `${method}: ${counted(samples)} samples in ${time} ${place(result)}, seed ${seed}`;
  return summaryLines(result, samples === 0 ? `${method}, exact, in ${time}` : sampled, figures);
}

function resultText(result: QueryResult): string {
  const marginals = entriesInOrder(result.marginals).flatMap(([name, states]) =>
    entriesInOrder(states).map(([state, p], k) => [
      k === 0 ? name : '',
      state,
      ...probabilityCells(p, result.standardErrors[name][state]),
      bar(p),
    ]),
  );
  const moments = entriesInOrder(result.moments).flatMap(([name, each]) => momentLines(name, each));
  const sections = [aligned(marginals), moments, result.joint ? jointLines(result.joint) : [], querySummary(result)];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

/** Prints a result and its warnings, and sets the exit status. */
export function report(result: QueryResult, json = false): void {
  if (json) printJson(result);
  else print(resultText(result));
  // A shard has only a part of the samples, so it is the merged result that must converge.
  const isCompleteShard = Boolean(result.shard) && !result.warnings.includes('the run was interrupted');
  conclude(result.warnings, result.diagnostics.converged || isCompleteShard);
}
