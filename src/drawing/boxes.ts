/** A variable's box in a drawing: its size, and inside it a bar for each state or a histogram. */
import { largest } from '../math/log-space.ts';
import type { Moments } from '../model/problem.ts';
import type { Variable } from '../model/types.ts';
import type { Box } from './layout.ts';
import { element, rectangle, rounded, text, tooltip } from './markup.ts';

interface StateBar {
  readonly state: string;
  /** Unknown for a variable that was not asked about. */
  readonly probability?: number;
  readonly error: number;
}

export const TITLE_HEIGHT = 24;
const ROW_HEIGHT = 16;
export const PADDING = 6;
const BAR_WIDTH = 64;
const NUMBER_WIDTH = 46;
const COLUMNS_HEIGHT = 44;
/** A variable with more states is drawn as a histogram. */
const MAX_ROWS = 10;
const BASELINE = TITLE_HEIGHT + PADDING + COLUMNS_HEIGHT;
/** Whiskers span a 95% interval. */
const WHISKER_ERRORS = 1.96;
const MAX_NAME_LENGTH = 28;
const MAX_STATE_LENGTH = 16;

/** Leaves out the middle, since names tend to differ at their starts or at their ends. */
function shortened(text: string, maxLength: number): string {
  const characters = [...text];
  const tail = Math.floor((maxLength - 1) / 2);
  return characters.length > maxLength
    ? characters.toSpliced(maxLength - 1 - tail, characters.length - maxLength + 1, '…').join('')
    : text;
}

export const nameLabel = (name: string): string => shortened(name, MAX_NAME_LENGTH);

/** If two states would look the same, all are numbered. */
function stateLabels(states: readonly string[]): string[] {
  const labels = states.map((state) => shortened(state, MAX_STATE_LENGTH));
  return new Set(labels).size === labels.length ? labels : labels.map((label, i) => `${i + 1}. ${label}`);
}

/** A generous guess, since the viewer chooses the font. */
function textWidth(text: string, fontSize: number): number {
  const ems = (character: string): number =>
    character >= '\u2e80' ? 1.05 : /[A-Zmw%@=<>]/.test(character) ? 0.76 : 0.6;
  return Math.ceil(fontSize * [...text].reduce((sum, character) => sum + ems(character), 0));
}

export function boxSize({ name, states }: Variable, bars: boolean): { width: number; height: number } {
  const title = textWidth(nameLabel(name), 13) + 3 * PADDING;
  if (!bars) return { width: Math.max(44, title), height: TITLE_HEIGHT + PADDING };
  if (states.length === 0 || states.length > MAX_ROWS) {
    return { width: Math.max(184, title), height: TITLE_HEIGHT + COLUMNS_HEIGHT + ROW_HEIGHT + 2 * PADDING };
  }
  const labels = Math.max(...stateLabels(states).map((label) => textWidth(label, 11)));
  const width = Math.max(title, labels + BAR_WIDTH + NUMBER_WIDTH + 3 * PADDING);
  return { width, height: TITLE_HEIGHT + states.length * ROW_HEIGHT + PADDING };
}

/** Four digits, or as many more as show two digits of the `deviation`. */
function short(value: number, deviation = 0): string {
  const needed = value !== 0 && deviation > 0 ? Math.ceil(Math.log10(Math.abs(value) / deviation)) + 2 : 0;
  return `${Number(value.toPrecision(Math.min(15, Math.max(4, needed))))}`;
}

/** Only certainty is written as 0% or 100%. */
function percent(probability: number, error: number): string {
  if (error === 0 && (probability === 0 || probability === 1)) return `${100 * probability}%`;
  if (probability < 0.0005) return '<0.1%';
  return probability >= 0.9995 ? '>99.9%' : `${(100 * probability).toFixed(1)}%`;
}

function describe({ state, probability, error }: StateBar): string {
  if (probability === undefined) return tooltip(state);
  return tooltip(`${state}: ${short(probability)}${error > 0 ? ` ± ${Number(error.toPrecision(2))}` : ''}`);
}

function interval({ probability = 0, error }: StateBar): number[] {
  return [Math.max(0, probability - WHISKER_ERRORS * error), Math.min(1, probability + WHISKER_ERRORS * error)];
}

function row(estimate: StateBar, label: string, index: number, { width }: Box): string {
  const { probability, error } = estimate;
  const top = TITLE_HEIGHT + PADDING / 2 + index * ROW_HEIGHT;
  const left = width - PADDING - NUMBER_WIDTH - BAR_WIDTH;
  const [low, high] = interval(estimate).map((end) => rounded(left + BAR_WIDTH * end));
  const parts = [
    describe(estimate),
    rectangle('hit', 0, top, width, ROW_HEIGHT),
    text('label', left - PADDING, top + 12, label),
    rectangle('track', left, top + 3, BAR_WIDTH, ROW_HEIGHT - 6),
    rectangle('bar', left, top + 3, BAR_WIDTH * (probability ?? 0), ROW_HEIGHT - 6),
    error > 0 ? element('path', { class: 'whisker', d: `M${low} ${top + 5}v6m0 -3H${high}m0 -3v6` }) : '',
    probability === undefined ? '' : text('number', width - PADDING, top + 12, percent(probability, error)),
  ];
  return element('g', { class: 'state', 'data-state': index }, parts.join(''));
}

/** One column for each value, scaled so that the largest fills the height. */
function columns(values: readonly number[], { width }: Box): string[] {
  const max = Math.max(largest(values), Number.MIN_VALUE);
  const step = (width - 2 * PADDING) / values.length;
  return values.map((value, i) => {
    const height = COLUMNS_HEIGHT * (value / max);
    return rectangle('bar', PADDING + i * step, BASELINE - height, 0.85 * step, height);
  });
}

function caption(words: string, { width }: Box): string {
  const axis = rectangle('track', PADDING, BASELINE, width - 2 * PADDING, 1);
  return axis + text('caption', width / 2, BASELINE + ROW_HEIGHT - 1, words);
}

export function drawStates(estimates: readonly StateBar[], box: Box): string {
  const labels = stateLabels(estimates.map(({ state }) => state));
  if (estimates.length <= MAX_ROWS) return estimates.map((estimate, i) => row(estimate, labels[i], i, box)).join('');
  const values = estimates.map(({ probability }) => probability ?? 0);
  const max = largest(values);
  const step = (box.width - 2 * PADDING) / values.length;
  const yOf = (probability: number): number => rounded(BASELINE - COLUMNS_HEIGHT * Math.min(1.1, probability / max));
  const states = columns(values, box).map((column, i) => {
    const hit = rectangle('hit', PADDING + i * step, TITLE_HEIGHT, step, BASELINE - TITLE_HEIGHT);
    const x = rounded(PADDING + (i + 0.425) * step);
    const [low, high] = interval(estimates[i]).map(yOf);
    const hasWhisker = estimates[i].error > 0 && max > 0;
    const whisker = hasWhisker ? element('path', { class: 'whisker', d: `M${x} ${low}V${high}` }) : '';
    return element('g', { class: 'state', 'data-state': i }, describe(estimates[i]) + hit + column + whisker);
  });
  const mode = values.indexOf(max);
  return (
    states.join('') +
    caption(max > 0 ? `${labels[mode]}: ${percent(max, estimates[mode].error)}` : `${values.length} states`, box)
  );
}

export function drawMoments({ mean, variance, histogram }: Moments, box: Box): string {
  const bars = columns(histogram.mass, box).join('');
  const deviation = Math.sqrt(variance);
  const range = tooltip(`from ${short(histogram.low, deviation)} to ${short(histogram.high, deviation)}`);
  const summary = caption(`mean ${short(mean, deviation)}, sd ${short(deviation)}`, box);
  return element('g', { class: 'histogram' }, range + bars) + summary;
}

/** A continuous variable without a posterior: its observed value, if it has one. */
export function drawValue(value: number | undefined, box: Box): string {
  if (value === undefined) return caption('continuous', box);
  return rectangle('bar', box.width / 2 - 2, BASELINE - COLUMNS_HEIGHT, 4, COLUMNS_HEIGHT) + caption(`= ${value}`, box);
}
