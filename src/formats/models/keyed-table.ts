import { InputError } from '../../model/errors.ts';
import { checkTableLength, configurationCount, normaliseRow, rowName } from '../../model/rows.ts';
import type { Variable } from '../../model/types.ts';
import { childFastest, type Draft, tableNode } from './draft.ts';
import type { Scanner } from './scanner.ts';

/** Numbers, and where in the text they stand. */
interface Entry {
  readonly values: Float64Array;
  readonly at: number;
}

/** A table that BIF or DSC gives piece by piece. Rows count before the default, and that before a whole table. */
export class KeyedTable {
  readonly parents: readonly Variable[];
  readonly rowCount: number;
  private readonly child: Variable;
  private readonly values: Float64Array;
  /** Where each row was given; negative if by a wildcard, and 0 if not yet. */
  private readonly places: Int32Array;
  private readonly start: number;
  private whole: Entry | undefined = undefined;
  private fallback: Entry | undefined = undefined;

  constructor(
    private readonly scanner: Scanner,
    private readonly draft: Draft,
    private readonly index: number,
    private readonly parentIndexes: readonly number[],
  ) {
    this.start = scanner.at;
    this.child = draft.variables[index];
    this.parents = draft.family(index, parentIndexes);
    this.rowCount = configurationCount(this.parents);
    this.values = new Float64Array(this.rowCount * this.child.states.length);
    this.places = new Int32Array(this.rowCount);
  }

  /** Leaves the numbers up to a semicolon in the scanner's buffer, and returns their count. */
  private readNumbers(): number {
    const length = this.scanner.fill();
    if (!this.scanner.accept(';') && !this.scanner.sees('}')) this.scanner.unexpected('a number or ";"');
    return length;
  }

  private checkRowLength(length: number, row?: number): void {
    const needed = this.child.states.length;
    if (length === needed) return;
    const name = row === undefined ? `the default row of ${this.child.name}` : rowName(this.child, this.parents, row);
    throw new InputError(`${name} has ${length} numbers and needs ${needed}`);
  }

  /** Reads all the numbers, with the child slowest. */
  readWhole(): void {
    const { at } = this.scanner;
    checkTableLength(this.child.name, this.readNumbers(), this.values.length);
    this.whole = {
      values: childFastest(this.scanner.buffer.subarray(0, this.values.length), this.child.states.length),
      at,
    };
  }

  readDefault(): void {
    const { at } = this.scanner;
    this.checkRowLength(this.readNumbers());
    this.fallback = { values: this.scanner.buffer.slice(0, this.child.states.length), at };
  }

  /** Reads the numbers of one row, or of the several that a wildcard stands for. */
  readRows(rows: readonly number[]): void {
    const { scanner, values, places } = this;
    const { at } = scanner;
    const size = this.readNumbers();
    const { buffer } = scanner;
    this.checkRowLength(size, rows[0]);
    const single = rows.length === 1;
    if (!single) this.draft.reserve(rows.length * size, this.child.name);
    for (let r = 0; r < rows.length; r++) {
      const row = rows[r];
      const repeated = single && places[row] > 0;
      for (let i = 0; i < size; i++) {
        if (repeated && values[row * size + i] !== buffer[i])
          throw new InputError(`${rowName(this.child, this.parents, row)} is given twice`);
        values[row * size + i] = buffer[i];
      }
      places[row] = single ? at : -at;
    }
  }

  finish(): void {
    const { values, places, fallback, whole } = this;
    const size = this.child.states.length;
    for (let row = 0; row < this.rowCount; row++) {
      const start = row * size;
      if (places[row] === 0) {
        if (fallback) values.set(fallback.values, start);
        else if (whole) values.set(whole.values.subarray(start, start + size), start);
        places[row] = (fallback ?? whole)?.at ?? 0;
      }
      const fault = places[row] === 0 ? 'is missing' : normaliseRow(values, start, size);
      if (fault === undefined) continue;
      this.scanner.at = Math.abs(places[row]) || this.start;
      throw new InputError(`${rowName(this.child, this.parents, row)} ${fault}`);
    }
    this.draft.define(this.index, tableNode(this.parentIndexes, values));
  }
}
