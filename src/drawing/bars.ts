/** The inside of a node: a bar for each state, or a histogram. */
import type { Moments } from '../model/problem.ts';
import {
  BAR_WIDTH,
  type Box,
  COLUMNS_HEIGHT,
  MAX_ROWS,
  NUMBER_WIDTH,
  PADDING,
  ROW_HEIGHT,
  stateLabel,
  TITLE_HEIGHT,
} from './layout.ts';
import { element, rounded, text, tooltip } from './markup.ts';

export interface StateEstimate {
  readonly state: string;
  /** Unknown for a variable that was not asked about. */
  readonly probability?: number;
  readonly error: number;
}

const BASELINE = TITLE_HEIGHT + PADDING + COLUMNS_HEIGHT;
/** Whiskers span a 95% interval. */
const WHISKER_ERRORS = 1.96;

const short = (value: number): string => `${Number(value.toPrecision(4))}`;

/** Only certainty is written as 0% or 100%. */
function percent(probability: number): string {
  if (probability === 0 || probability === 1) return `${100 * probability}%`;
  if (probability < 0.0005) return '<0.1%';
  return probability >= 0.9995 ? '>99.9%' : `${(100 * probability).toFixed(1)}%`;
}

function describe({ state, probability, error }: StateEstimate): string {
  if (probability === undefined) return tooltip(state);
  return tooltip(`${state}: ${short(probability)}${error > 0 ? ` ± ${Number(error.toPrecision(2))}` : ''}`);
}

function interval({ probability = 0, error }: StateEstimate): number[] {
  return [Math.max(0, probability - WHISKER_ERRORS * error), Math.min(1, probability + WHISKER_ERRORS * error)];
}

function row(estimate: StateEstimate, index: number, { width }: Box): string {
  const { state, probability, error } = estimate;
  const top = TITLE_HEIGHT + PADDING / 2 + index * ROW_HEIGHT;
  const left = width - PADDING - NUMBER_WIDTH - BAR_WIDTH;
  const bar = { x: left, y: top + 3, height: ROW_HEIGHT - 6 };
  const [low, high] = interval(estimate).map((end) => rounded(left + BAR_WIDTH * end));
  const parts = [
    describe(estimate),
    element('rect', { class: 'hit', x: 0, y: top, width, height: ROW_HEIGHT }),
    text('label', left - PADDING, top + 12, stateLabel(state)),
    element('rect', { class: 'track', ...bar, width: BAR_WIDTH }),
    element('rect', { class: 'bar', ...bar, width: BAR_WIDTH * (probability ?? 0) }),
    error > 0 ? element('path', { class: 'whisker', d: `M${low} ${top + 5}v6m0 -3H${high}m0 -3v6` }) : '',
    probability === undefined ? '' : text('number', width - PADDING, top + 12, percent(probability)),
  ];
  return element('g', { class: 'state', 'data-state': index }, parts.join(''));
}

/** One column for each value, scaled so that the largest fills the height. */
function columns(values: readonly number[], { width }: Box): string[] {
  const most = values.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);
  const step = (width - 2 * PADDING) / values.length;
  return values.map((value, i) => {
    const height = COLUMNS_HEIGHT * (value / most);
    return element('rect', { class: 'bar', x: PADDING + i * step, y: BASELINE - height, width: 0.85 * step, height });
  });
}

function caption(words: string, { width }: Box): string {
  const axis = element('rect', { class: 'track', x: PADDING, y: BASELINE, width: width - 2 * PADDING, height: 1 });
  return axis + text('caption', width / 2, BASELINE + ROW_HEIGHT - 1, words);
}

export function drawStates(estimates: readonly StateEstimate[], box: Box): string {
  if (estimates.length <= MAX_ROWS) return estimates.map((estimate, i) => row(estimate, i, box)).join('');
  const values = estimates.map(({ probability }) => probability ?? 0);
  const most = values.reduce((a, b) => Math.max(a, b));
  const step = (box.width - 2 * PADDING) / values.length;
  const states = columns(values, box).map((column, i) => {
    const hit = element('rect', {
      class: 'hit',
      x: PADDING + i * step,
      y: TITLE_HEIGHT,
      width: step,
      height: BASELINE - TITLE_HEIGHT,
    });
    const [low, high] = interval(estimates[i]).map((end) =>
      rounded(BASELINE - COLUMNS_HEIGHT * Math.min(1.1, end / most)),
    );
    const whisker = element('path', {
      class: 'whisker',
      d: `M${rounded(PADDING + (i + 0.425) * step)} ${low}V${high}`,
    });
    return element(
      'g',
      { class: 'state', 'data-state': i },
      describe(estimates[i]) + hit + column + (estimates[i].error > 0 && most > 0 ? whisker : ''),
    );
  });
  const mode = stateLabel(estimates[values.indexOf(most)].state);
  return states.join('') + caption(most > 0 ? `${mode}: ${percent(most)}` : `${values.length} states`, box);
}

export function drawMoments({ mean, variance, histogram }: Moments, box: Box): string {
  const bars = columns(histogram.mass, box).join('');
  const range = tooltip(`from ${short(histogram.low)} to ${short(histogram.high)}`);
  return (
    element('g', { class: 'histogram' }, range + bars) +
    caption(`mean ${short(mean)}, sd ${short(Math.sqrt(variance))}`, box)
  );
}

/** A continuous variable without a posterior: its observed value, if it has one. */
export function drawValue(value: number | undefined, box: Box): string {
  if (value === undefined) return caption('continuous', box);
  const spike = element('rect', {
    class: 'bar',
    x: box.width / 2 - 2,
    y: BASELINE - COLUMNS_HEIGHT,
    width: 4,
    height: COLUMNS_HEIGHT,
  });
  return spike + caption(`= ${value}`, box);
}
