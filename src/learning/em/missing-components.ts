/**
 * Cuts the missing cells of the data into connected components: cells that share no family are independent given the
 * observed ones. A missing cell with no observed descendant is barren, and is left out. Equal components are merged.
 */
import { Cache } from '../../model/cache.ts';
import { cellAt, missingRows } from '../data/dataset.ts';
import { type FamilyData, readCase } from '../data/families.ts';
import type { LearningContext } from '../options.ts';

/** One case of a family, as a factor over its missing values. Equal factors are one object. */
export interface CaseFactor {
  readonly id: number;
  /** The index of the family. */
  readonly family: number;
  /** With NaN for those that are missing. */
  readonly values: readonly number[];
  /** The places of the missing ones in `values`. */
  readonly missing: readonly number[];
}

/** The factor graph of a component. Its variables, the unknowns, are numbered in order of time. */
export interface ComponentGraph {
  /** The number of states of each unknown; 0 for a continuous one. */
  readonly sizes: readonly number[];
  /** For each factor, the unknown at each of its `missing` places. */
  readonly scopes: readonly (readonly number[])[];
}

export interface MissingComponent {
  /** Equal graphs are one object, so that their inference is planned once. */
  readonly graph: ComponentGraph;
  readonly factors: readonly CaseFactor[];
  /** The line of the first row that it comes from. */
  readonly line: number;
  /** The total weight of the rows that it comes from. */
  weight: number;
}

/** A factor at its place in the data. Cells are numbered row · columns + column. */
interface PlacedFactor {
  readonly factor: CaseFactor;
  readonly childCell: number;
  readonly missingCells: readonly number[];
}

class FactorFinder {
  /** By slice · columns + the child's column. */
  private readonly familyAt: number[] = [];
  /** For each family, its factors so far, and scratch space for a case. */
  private readonly known: Cache<string, CaseFactor>[];
  private readonly values: number[][];
  private count = 0;

  constructor(private readonly data: FamilyData) {
    const { families, columns } = data;
    for (const [f, { slice, child }] of families.entries()) this.familyAt[slice * columns.length + child.column] = f;
    this.known = families.map(() => new Cache());
    this.values = families.map(({ variables }) => variables.map(() => 0));
  }

  /** The factors in a range of rows, found by walking up from the observed cells through their missing parents. */
  find(start: number, end: number): PlacedFactor[] {
    const { families, columns, slices } = this.data;
    const width = columns.length;
    const pending: number[] = [];
    for (let cell = start * width; cell < end * width; cell++) {
      if (!Number.isNaN(cellAt(columns[cell % width], Math.floor(cell / width)))) pending.push(cell);
    }
    const reached = new Set<number>();
    const placed: PlacedFactor[] = [];
    for (const childCell of pending) {
      const row = Math.floor(childCell / width);
      const f = this.familyAt[slices[row] * width + (childCell % width)];
      if (readCase(columns, families[f], row, this.values[f])) continue;
      const factor = this.factorOf(f, this.values[f]);
      const { variables } = families[f];
      const missingCells = factor.missing.map((j) => (row - variables[j].lag) * width + variables[j].column);
      for (const cell of missingCells) if (!reached.has(cell) && reached.add(cell)) pending.push(cell);
      placed.push({ factor, childCell, missingCells });
    }
    return placed.sort((a, b) => a.childCell - b.childCell);
  }

  private factorOf(family: number, values: readonly number[]): CaseFactor {
    const key = values.join();
    const known = this.known[family].get(key);
    if (known) return known;
    const missing = [...values.keys()].filter((j) => Number.isNaN(values[j]));
    return this.known[family].store(key, { id: this.count++, family, values: [...values], missing });
  }
}

/** Groups the factors that are joined by missing cells, by union-find with path halving. */
function connectedGroups(placed: readonly PlacedFactor[]): Iterable<PlacedFactor[]> {
  const parentOf = new Map<number, number>();
  const rootOf = (cell: number): number => {
    let root = cell;
    for (let parent = parentOf.get(root); parent !== undefined; parent = parentOf.get(root)) {
      const grandparent = parentOf.get(parent) ?? parent;
      parentOf.set(root, grandparent);
      root = grandparent;
    }
    return root;
  };
  for (const { missingCells } of placed) {
    for (let j = 1; j < missingCells.length; j++) {
      const [a, b] = [rootOf(missingCells[0]), rootOf(missingCells[j])];
      if (a !== b) parentOf.set(Math.max(a, b), Math.min(a, b));
    }
  }
  const groups = new Map<number, PlacedFactor[]>();
  for (const each of placed) {
    const root = rootOf(each.missingCells[0]);
    if (!groups.get(root)?.push(each)) groups.set(root, [each]);
  }
  return groups.values();
}

function graphOf(
  group: readonly PlacedFactor[],
  data: FamilyData,
  known: Cache<string, ComponentGraph>,
): ComponentGraph {
  // Each unknown is the child of one factor.
  const unknowns = group.filter((each) => each.missingCells.at(-1) === each.childCell).map((each) => each.childCell);
  const numbers = new Map(unknowns.map((cell, i) => [cell, i]));
  const sizes = unknowns.map((cell) => data.variables[cell % data.variables.length].states.length);
  const scopes = group.map(({ missingCells }) => missingCells.map((cell) => numbers.get(cell) as number));
  const key = `${sizes}|${scopes.join(';')}`;
  return known.get(key) ?? known.store(key, { sizes, scopes });
}

export interface DataRow {
  readonly row: number;
  readonly weight: number;
}

function incompleteRows({ columns, lines, weights }: FamilyData): DataRow[] {
  const incomplete = new Uint8Array(lines.length);
  for (const column of columns) for (const row of missingRows(column)) incomplete[row] = 1;
  const rows: DataRow[] = [];
  for (let row = 0; row < lines.length; row++) {
    if (incomplete[row] && weights?.[row] !== 0) rows.push({ row, weight: weights?.[row] ?? 1 });
  }
  return rows;
}

/** The first row, the end and the weight of each independent range that may have missing cells: a series, or a row. */
function* incompleteRanges(data: FamilyData, rows?: readonly DataRow[]): Generator<number[]> {
  const { lines, seriesStarts, independent } = data;
  if (!independent) return yield* seriesStarts.map((start, i) => [start, seriesStarts[i + 1] ?? lines.length, 1]);
  for (const { row, weight } of rows ?? incompleteRows(data)) yield [row, row + 1, weight];
}

/** @param rows only these, if the rows are independent */
export async function findMissingComponents(
  data: FamilyData,
  context: LearningContext,
  rows?: readonly DataRow[],
): Promise<MissingComponent[]> {
  const { columns, lines, independent } = data;
  const finder = new FactorFinder(data);
  const graphs = new Cache<string, ComponentGraph>();
  const components = new Cache<string, MissingComponent>();
  for (const [start, end, weight] of incompleteRanges(data, rows)) {
    for (const group of connectedGroups(finder.find(start, end))) {
      // In a series, the same factors can lie at other distances from each other.
      const firstRow = Math.floor(group[0].childCell / columns.length);
      const origin = firstRow * columns.length;
      const key = group
        .map(({ factor: { id }, childCell }) => (independent ? id : `${id}@${childCell - origin}`))
        .join();
      let component = components.get(key);
      if (!component) {
        const factors = group.map(({ factor }) => factor);
        component = components.store(key, {
          graph: graphOf(group, data, graphs),
          factors,
          line: lines[firstRow],
          weight: 0,
        });
      }
      component.weight += weight;
    }
    if (context.pauseIsDue) await context.pause();
  }
  return [...components.values()];
}
