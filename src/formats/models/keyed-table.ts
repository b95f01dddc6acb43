/** A table that BIF or DSC gives piece by piece. Its rows override the default row, which overrides a whole table. */

import { InputError } from '../../model/errors.ts';
import { checkTableLength, configurationCount, rowName } from '../../model/rows.ts';
import type { Variable } from '../../model/types.ts';
import { tableNode } from '../../model/types.ts';
import { childFastest, type NetworkBuilder } from './network-builder.ts';
import type { Scanner } from './scanner.ts';

/** Numbers, and where in the text they stand. */
interface LocatedNumbers {
  readonly values: Float64Array;
  readonly at: number;
}

export class KeyedTable {
  readonly parents: readonly Variable[];
  readonly rowCount: number;
  private readonly child: Variable;
  private readonly values: Float64Array;
  /** Where each row was given; negative if by a wildcard, and 0 if not yet. */
  private readonly places: Int32Array;
  private readonly start: number;
  private whole: LocatedNumbers | undefined = undefined;
  private defaultRow: LocatedNumbers | undefined = undefined;

  constructor(
    private readonly scanner: Scanner,
    private readonly builder: NetworkBuilder,
    private readonly index: number,
    private readonly parentIndexes: readonly number[],
  ) {
    this.start = scanner.at;
    this.child = builder.variables[index];
    this.parents = builder.reserveRows(index, parentIndexes);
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
    const given = this.scanner.buffer.subarray(0, this.values.length);
    this.whole = { values: childFastest(given, this.child.states.length), at };
  }

  readDefault(): void {
    const { at } = this.scanner;
    this.checkRowLength(this.readNumbers());
    this.defaultRow = { values: this.scanner.buffer.slice(0, this.child.states.length), at };
  }

  /** Reads the numbers of one row, or of the several that a wildcard stands for. */
  readRows(rows: readonly number[]): void {
    const { scanner, values, places } = this;
    const { at } = scanner;
    const size = this.readNumbers();
    const { buffer } = scanner;
    this.checkRowLength(size, rows[0]);
    const single = rows.length === 1;
    if (!single) this.builder.reserve(rows.length * size, this.child.name);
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
    const { values, places, defaultRow, whole } = this;
    const size = this.child.states.length;
    for (let row = 0; row < this.rowCount; row++) {
      const start = row * size;
      if (places[row] === 0) {
        if (defaultRow) values.set(defaultRow.values, start);
        else if (whole) values.set(whole.values.subarray(start, start + size), start);
        places[row] = (defaultRow ?? whole)?.at ?? 0;
      }
      const problem = places[row] === 0 ? 'is missing' : this.builder.repairRow(values, start, this.child);
      if (problem === undefined) continue;
      this.scanner.at = Math.abs(places[row]) || this.start;
      throw new InputError(`${rowName(this.child, this.parents, row)} ${problem}`);
    }
    this.builder.define(this.index, tableNode(this.parentIndexes, values));
  }
}
