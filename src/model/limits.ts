/** The largest model that is built or read. Anything larger is refused before its memory is taken. */
import { InputError } from './errors.ts';

export const LIMITS = {
  variables: 1_000_000,
  /** Of one variable. */
  states: 65_536,
  /** Of all the variables of a file together. */
  totalStates: 2 ** 22,
  /** Of all the tables of one model together. */
  tableEntries: 2 ** 25,
  /** Of a model that is written as text, and of a compact node that is expanded into a table. */
  writtenEntries: 2 ** 22,
  /** The Markov order of a dynamic network. */
  lags: 1000,
  /** Of a model file, after unzipping. */
  fileBytes: 2 ** 28,
} as const;

export function checkLimit(what: string, count: number, limit: number): void {
  if (count <= limit) return;
  const shown = count < 1e15 ? count.toLocaleString('en-US') : 'more than 1e15';
  throw new InputError(`too many ${what}: ${shown}, and the limit is ${limit.toLocaleString('en-US')}`);
}

/** Adds the table entries of `owner` to those of its model, and throws once they pass the limit. */
export type EntryBudget = (entries: number, owner: string) => void;

export function entryBudget(): EntryBudget {
  let taken = 0;
  return (entries, owner) => {
    taken += entries;
    checkLimit(`table entries in the model with those of ${owner}`, taken, LIMITS.tableEntries);
  };
}
