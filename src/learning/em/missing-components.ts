/**
 * The missing cells of the data, cut into small problems. Cells that share no family are independent given the rest,
 * and a missing cell with nothing observed below it tells nothing, so it is left out. Equal problems are merged.
 */
import { cellAt } from '../data/dataset.ts';
import type { Pace } from '../pace.ts';
import { childOf, type Layout, readFamily } from '../units.ts';

/** One family of one row, with NaN for the values that are missing: its holes. Equal terms are one object. */
export interface Term {
  readonly id: number;
  readonly unit: number;
  readonly values: readonly number[];
  /** The places of the holes in `values`. */
  readonly holes: readonly number[];
}

/** How the terms of a piece share its unknowns, which are numbered in order of time. */
export interface Shape {
  /** The number of states of each unknown; 0 for a continuous one. */
  readonly sizes: readonly number[];
  /** For each term, the unknown in each of its holes. */
  readonly scopes: readonly (readonly number[])[];
}

export interface Piece {
  readonly shape: Shape;
  readonly terms: readonly Term[];
  /** The line of the first row that it comes from. */
  readonly line: number;
  weight: number;
}

/** A family at its place in the data, with the cells of its holes. */
interface Site {
  readonly term: Term;
  readonly cells: readonly number[];
  readonly cell: number;
}

function interned<T>(known: Map<string, T>, key: string, make: () => T): T {
  let value = known.get(key);
  if (value === undefined) {
    value = make();
    known.set(key, value);
  }
  return value;
}

/** Finds the families with holes that matter in the rows from `start` to `end`. A cell is row · columns + column. */
function siteFinder({ units, columns, slices }: Layout): (start: number, end: number) => Site[] {
  const width = columns.length;
  const unitAt: number[] = [];
  for (const [u, unit] of units.entries()) unitAt[unit.slice * width + childOf(unit).column] = u;
  const terms = units.map(() => new Map<string, Term>());
  const values = units.map(({ family }) => family.map(() => 0));
  let count = 0;
  return (start, end) => {
    const pending: number[] = [];
    for (let cell = start * width; cell < end * width; cell++) {
      if (!Number.isNaN(cellAt(columns[cell % width], Math.floor(cell / width)))) pending.push(cell);
    }
    const reached = new Set<number>();
    const sites: Site[] = [];
    for (const cell of pending) {
      const row = Math.floor(cell / width);
      const u = unitAt[slices[row] * width + (cell % width)];
      const { family } = units[u];
      if (readFamily(columns, units[u], row, values[u])) continue;
      const term = interned(terms[u], values[u].join(), () => {
        const holes = [...family.keys()].filter((j) => Number.isNaN(values[u][j]));
        return { id: count++, unit: u, values: [...values[u]], holes };
      });
      const cells = term.holes.map((j) => (row - family[j].lag) * width + family[j].column);
      for (const hole of cells) if (!reached.has(hole) && reached.add(hole)) pending.push(hole);
      sites.push({ term, cells, cell });
    }
    return sites.sort((a, b) => a.cell - b.cell);
  };
}

/** The groups of sites that are joined by their holes. */
function connected(sites: readonly Site[]): Iterable<Site[]> {
  const above = new Map<number, number>();
  const root = (cell: number): number => {
    let top = cell;
    for (let next = above.get(top); next !== undefined; next = above.get(top)) {
      const beyond = above.get(next) ?? next;
      above.set(top, beyond);
      top = beyond;
    }
    return top;
  };
  for (const { cells } of sites) {
    for (let j = 1; j < cells.length; j++) {
      const [a, b] = [root(cells[0]), root(cells[j])];
      if (a !== b) above.set(Math.max(a, b), Math.min(a, b));
    }
  }
  const groups = new Map<number, Site[]>();
  for (const site of sites) {
    const top = root(site.cells[0]);
    if (!groups.get(top)?.push(site)) groups.set(top, [site]);
  }
  return groups.values();
}

function shapeOf(group: readonly Site[], { variables }: Layout): Shape {
  // Each unknown is the child of one site.
  const unknowns = group.filter(({ cells, cell }) => cells[cells.length - 1] === cell).map(({ cell }) => cell);
  const numbers = new Map(unknowns.map((cell, i) => [cell, i]));
  return {
    sizes: unknowns.map((cell) => variables[cell % variables.length].states.length),
    scopes: group.map(({ cells }) => cells.map((cell) => numbers.get(cell) as number)),
  };
}

export async function findPieces(layout: Layout, pace: Pace): Promise<Piece[]> {
  const { columns, lines, weights, starts, independent } = layout;
  const gaps = new Uint8Array(lines.length);
  for (const column of columns) {
    const hasGap = column instanceof Int16Array ? column.includes(-1) : column.includes(Number.NaN);
    for (let row = 0; hasGap && row < gaps.length; row++) if (Number.isNaN(cellAt(column, row))) gaps[row] = 1;
  }
  const sitesIn = siteFinder(layout);
  const shapes = new Map<string, Shape>();
  const pieces = new Map<string, Piece>();
  for (let block = 0; block < (independent ? lines : starts).length; block++) {
    const [start, end] = independent ? [block, block + 1] : [starts[block], starts[block + 1] ?? lines.length];
    if ((independent && !gaps[start]) || weights?.[start] === 0) continue;
    for (const group of connected(sitesIn(start, end))) {
      // In a series, the same terms can lie at other distances from each other.
      const first = Math.floor(group[0].cell / columns.length);
      const key = group
        .map(({ term, cell }) => (independent ? term.id : `${term.id}@${cell - first * columns.length}`))
        .join();
      const piece = interned(pieces, key, () => {
        const own = shapeOf(group, layout);
        const shape = interned(shapes, `${own.sizes}|${own.scopes.join(';')}`, () => own);
        return { shape, terms: group.map((site) => site.term), line: lines[first], weight: 0 };
      });
      piece.weight += weights?.[start] ?? 1;
    }
    if (pace.due()) await pace.rest();
  }
  return [...pieces.values()];
}
