/** The estimates of the Series view as a table on the page. */
import { byId, tableHead, tableRow } from '../shell/dom.ts';
import { formatNumber, formatProbability, withError } from '../shell/numbers.ts';
import type { Belief, Track } from './beliefs.ts';

/** A longer table would make the page slow. The user chooses its first step. */
const MAX_ROWS = 500;

function cellOf({ value, error, deviation }: Belief): string {
  if (deviation === undefined) return formatProbability(value, error);
  return withError(value, deviation);
}

export function clearTable(): void {
  byId('series-head').replaceChildren();
  byId('series-rows').replaceChildren();
}

export function showTable(steps: number, firstStep: number, { variable, state, beliefs, truth }: Track): void {
  const { name, states } = variable;
  const quantity = states.length > 0 ? `P(${name} = ${states[state]})` : `${name}, mean ± deviation`;
  const passes = [...beliefs.keys()].map((pass) => `${pass} ${quantity}`);
  byId('series-head').replaceChildren(tableHead(['step', ...passes, ...(truth ? ['truth'] : [])]));
  const row = (t: number): HTMLElement => {
    const estimates = [...beliefs.values()].map((each) => each[t]);
    const truthCell = (value: number): string => states[value] ?? formatNumber(value, 4, estimates[0]?.deviation);
    return tableRow(`${t + 1}`, [...estimates.map(cellOf), ...(truth ? [truthCell(truth[t] as number)] : [])]);
  };
  const first = Math.min(firstStep, steps) - 1;
  const length = Math.min(MAX_ROWS, steps - first);
  byId('series-rows').replaceChildren(...Array.from({ length }, (_, i) => row(first + i)));
}
