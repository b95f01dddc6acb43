/** The two plots of the Series view: what is believed of a hidden variable, and what was read. */
import type { Variable } from '../../src/index.ts';
import { Z95 } from '../shell/numbers.ts';
import type { Chart, Line, Values } from '../shell/plot.ts';
import type { Belief, Track } from './beliefs.ts';
import type { Column } from './readings.ts';

/** Both plots leave this much for the y axis, so that their steps line up. */
const MARGIN = 76;
const COLOURS = { filtered: 'warm', smoothed: 'accent' };

const times = (steps: number): number[] => Array.from({ length: steps }, (_, t) => t + 1);

/** The middle, the low edge and the high edge of a band. */
function band(beliefs: readonly Belief[]): Values[] {
  const edge = ({ value, error, deviation }: Belief, width: number): number =>
    deviation === undefined ? Math.max(0, Math.min(1, value + width * error)) : value + width * deviation;
  return [0, -Z95, Z95].map((width) => beliefs.map((belief) => edge(belief, width)));
}

export function beliefChart(steps: number, { variable, state, beliefs, truth }: Track): [Chart, Values[]] {
  const discrete = variable.states.length > 0;
  const lines = [...beliefs.keys()].map((label): Line => ({ label, colour: COLOURS[label], band: true }));
  const columns: Values[] = [times(steps), ...[...beliefs.values()].flatMap(band)];
  if (truth) {
    lines.push({ label: 'truth', colour: 'text', style: 'dots' });
    columns.push(discrete ? truth.map((value) => Number(value === state)) : truth);
  }
  return [{ x: 'step', lines, margin: MARGIN, yRange: discrete ? [-0.03, 1.03] : undefined }, columns];
}

export function sensorChart({ name, states }: Variable, column: Column): [Chart, Values[]] {
  const lines = [{ label: name, colour: 'good', style: 'dots' }] as const;
  const yNames = states.length > 0 ? states : undefined;
  return [{ x: 'step', lines, margin: MARGIN, yNames }, [times(column.length), column]];
}
