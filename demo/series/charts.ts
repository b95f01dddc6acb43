/** The two plots of the Series view: what is believed of a hidden variable, and what was read. */
import type { Sheet, Variable } from '../../src/index.ts';
import { Z95 } from '../shell/numbers.ts';
import type { Chart, Line, Values } from '../shell/plot.ts';
import type { Column } from './readings.ts';

interface Beliefs {
  readonly filtered?: Sheet;
  readonly smoothed?: Sheet;
  readonly truth?: Column;
}

/** Both plots leave this much for the y axis, so that their steps line up. */
const MARGIN = 72;

const times = (steps: number): number[] => Array.from({ length: steps }, (_, t) => t + 1);

/** The middle, the low edge and the high edge of a variable's band. */
function band(
  { variables, offsets, width, count, values, errors }: Sheet,
  { name, states }: Variable,
  state: number,
): Values[] {
  const offset = offsets[variables.findIndex((variable) => variable.name === name)];
  const edge = (row: number, deviations: number): number => {
    const at = row * width + offset;
    if (states.length === 0) return values[at] + deviations * Math.sqrt(values[at + 1]);
    return Math.max(0, Math.min(1, values[at + state] + deviations * (errors?.[at + state] ?? 0)));
  };
  return [0, -Z95, Z95].map((deviations) => Array.from({ length: count }, (_, row) => edge(row, deviations)));
}

export function beliefChart(steps: number, variable: Variable, state: number, beliefs: Beliefs): [Chart, Values[]] {
  const discrete = variable.states.length > 0;
  const lines: Line[] = [];
  const columns: Values[] = [times(steps)];
  for (const [label, colour] of [
    ['filtered', 'warm'],
    ['smoothed', 'accent'],
  ] as const) {
    const sheet = beliefs[label];
    if (!sheet) continue;
    lines.push({ label, colour, band: true });
    columns.push(...band(sheet, variable, state));
  }
  if (beliefs.truth) {
    lines.push({ label: 'truth', colour: 'text', style: 'dots' });
    columns.push(discrete ? beliefs.truth.map((value) => Number(value === state)) : beliefs.truth);
  }
  return [{ x: 'step', lines, margin: MARGIN, yRange: discrete ? [-0.03, 1.03] : undefined }, columns];
}

export function sensorChart({ name, states }: Variable, column: Column): [Chart, Values[]] {
  const lines = [{ label: name, colour: 'good', style: 'dots' }] as const;
  const yNames = states.length > 0 ? states : undefined;
  return [{ x: 'step', lines, margin: MARGIN, yNames }, [times(column.length), column]];
}
