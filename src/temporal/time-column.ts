/** Each row of a table is one step. A column of times that says otherwise means that rows are missing or out of order. */
import type { Cases } from '../formats/tables/cases.ts';
import { InputError } from '../model/errors.ts';
import type { Observations } from './readings.ts';

const TIME_COLUMN = /^(?:t|step|time)$/i;
/** A clock may jitter, so an interval may differ from the first by so much of it. */
const JITTER = 0.5;

async function* evenlySpaced({ name, batches, extraColumns }: Cases, column: number): Cases['batches'] {
  let [before, interval] = [Number.NaN, Number.NaN];
  for await (const batch of batches) {
    for (const [row, cells] of batch.extras.entries()) {
      // A cell that is empty, or no number, is taken to be on time.
      const written = Number(cells[column].replace(',', '.') || Number.NaN);
      const time = Number.isNaN(written) ? before + interval : written;
      if (Math.abs(time - before - interval) > JITTER * Math.abs(interval)) {
        const cause = `${extraColumns[column]} goes from ${before} to ${time}, but each row is one step`;
        const repair = 'Add a row for each missing step, or rename the column to take the rows as they are';
        throw new InputError(`${name}:${batch.lines[row]}: ${cause}. ${repair}`);
      }
      interval ||= time - before;
      before = time;
    }
    yield batch;
  }
}

/** The same observations, which throw when they reach a row whose time is out of step. */
export function withCheckedTimes(observations: Observations): Observations {
  const cases = observations as Partial<Cases> | undefined;
  const column = cases?.extraColumns?.findIndex((name) => TIME_COLUMN.test(name)) ?? -1;
  return column < 0 ? observations : { ...(cases as Cases), batches: evenlySpaced(cases as Cases, column) };
}
