/** Reads the cells of a discrete variable: the names of its states, numbers for one that has bins, and unknown values. */
import { binOf, intervalBounds } from '../../model/bins.ts';
import { Cache } from '../../model/cache.ts';
import { InputError, quoteSome, suggestion } from '../../model/errors.ts';
import type { Variable } from '../../model/types.ts';
import { cellText, type NumberReader, nameIndex, parseNumber } from './csv-cells.ts';
import { isMissing } from './missing-cells.ts';

const [UNKNOWN, MISSING] = [-1, -2];
const RECENT_SLOTS = 64;
const MAX_SHOWN_VALUES = 5;

/** Counts the cells that a learned model takes as missing, because its training data never had their values. */
export class UnknownStates {
  private readonly columns = new Map<string, { cells: number; values: Set<string> }>();

  constructor(private readonly tableName: string) {}

  add(variableName: string, text: string): void {
    const column = this.columns.get(variableName) ?? { cells: 0, values: new Set() };
    this.columns.set(variableName, column);
    column.cells++;
    if (column.values.size <= MAX_SHOWN_VALUES) column.values.add(text);
  }

  get warnings(): string[] {
    return [...this.columns].map(([name, { cells, values }]) => {
      const shown = quoteSome([...values].slice(0, MAX_SHOWN_VALUES));
      const count = cells === 1 ? '1 cell counts' : `${cells.toLocaleString('en')} cells count`;
      const which = `${shown}${values.size > MAX_SHOWN_VALUES ? ' and other values' : ''}`;
      return `${this.tableName}: training never showed ${which} for ${name}, so ${count} as missing`;
    });
  }
}

/**
 * Gives the index of a cell's state, or NaN for a missing one.
 * @param unknown is told of a value that is no state, which is otherwise an error
 */
export function stateReader(
  { name, states }: Variable,
  numbers: NumberReader,
  unknown?: UnknownStates,
): (cell: string) => number {
  const index = nameIndex(states);
  const bounds = intervalBounds(states);
  const stateOf = (cell: string): number => {
    const text = cellText(cell);
    // R's NA is not the state Na, but None and N/A are the states none and n/a.
    const state = index.exact(cell) ?? (text === '' || text === 'NA' ? undefined : index.loose(cell));
    return state ?? (isMissing(text) ? MISSING : UNKNOWN);
  };
  const unknownState = (cell: string, problem?: string): number => {
    const text = cellText(cell);
    if (!unknown)
      throw new InputError(problem ?? `${name} has no state ${JSON.stringify(text)}${suggestion(text, states)}`);
    unknown.add(name, text);
    return Number.NaN;
  };
  if (bounds) {
    return (cell) => {
      const named = index.exact(cell);
      if (named !== undefined) return named;
      const text = cellText(cell);
      if (isMissing(text)) return Number.NaN;
      if (!Number.isFinite(Number(text)) && Number.isNaN(parseNumber(text))) return unknownState(cell);
      const value = numbers.read(cell, name);
      const bin = binOf(bounds, value);
      return bin >= 0
        ? bin
        : unknownState(cell, `${text} is in no bin of ${name}, which go from ${bounds[0]} to ${bounds.at(-1)}`);
    };
  }
  // A discrete column has many rows and few spellings.
  const known = new Cache<string, number>(2 * states.length + 1024);
  // Comparing with the spelling that last had the same length and end letters is faster than hashing all of a cell.
  const recentCells = new Array<string>(RECENT_SLOTS).fill('');
  const recentStates = new Int32Array(RECENT_SLOTS);
  const emptyState = states.includes('') ? states.indexOf('') : Number.NaN;
  return (cell) => {
    const { length } = cell;
    if (length === 0) return emptyState;
    const slot =
      (11 * length + 5 * cell.charCodeAt(0) + cell.charCodeAt(length - 1) + 3 * cell.charCodeAt(length >> 1)) %
      RECENT_SLOTS;
    if (recentCells[slot] !== cell) {
      recentCells[slot] = cell;
      recentStates[slot] = known.get(cell) ?? known.store(cell, stateOf(cell));
    }
    const state = recentStates[slot];
    return state >= 0 ? state : state === MISSING ? Number.NaN : unknownState(cell);
  };
}
