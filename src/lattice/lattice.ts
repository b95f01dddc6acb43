import latticeSource from '../../shaders/lattice/lattice.wgsl?raw';
import random from '../../shaders/math/random.wgsl?raw';
import type { Backend, BackendOptions, DeviceBuffer, Dispatch, Kernel } from '../backends/backend.ts';
import { openBackend } from '../backends/open.ts';
import { DeviceError } from '../model/errors.ts';
import { Station } from '../runtime/station.ts';

/** Whole rows of a grid that share buffers. */
export interface Band {
  readonly top: number;
  readonly rows: number;
}

/**
 * How a grid lies on the device. The site (x, y) has colour (x + y) % 2 and is number x >> 1 of its row. Each colour of
 * each band has its own buffer, made of planes of (rows + 2) × stride words; row y of the grid is row y − top + 1
 * there.
 */
export interface Lattice {
  readonly width: number;
  readonly height: number;
  readonly sitesPerWord: 1 | 32;
  readonly stride: number;
  readonly bands: readonly Band[];
  /** The columns of words that a workgroup takes, and the rows. */
  readonly lanes: number;
  readonly strip: number;
}

/** The buffers of one quantity, by band and colour. */
export type Board = readonly (readonly DeviceBuffer[])[];

/** One colour of one band, which is what one dispatch covers. */
export interface Place extends Band {
  readonly band: number;
  readonly colour: number;
}

/** Larger buffers would gain nothing, and each passes through the host whole. */
const BAND_WORDS = 2 ** 25;

/**
 * Opens a backend for sweeps over so many words. Threads meet after every half-sweep, which a small grid does not
 * repay.
 * @param work about how many seconds the job would take on one CPU core
 */
export function openForGrid(options: BackendOptions, words: number, work?: number): Promise<Backend> {
  return openBackend(optionsFor(options, words), work);
}

function optionsFor({ backend, threads }: BackendOptions, words: number): BackendOptions {
  return { backend, threads: threads ?? (words < 2 ** 15 ? 1 : undefined) };
}

/** Runs a whole job on a backend like that of `openForGrid`. If the device fails, it starts over on the CPU. */
export async function runForGrid<Result>(
  options: BackendOptions,
  words: number,
  work: number,
  job: (backend: Backend) => Promise<Result>,
): Promise<Result & { readonly warnings: readonly string[] }> {
  const station = new Station(optionsFor(options, words));
  try {
    return { ...(await station.restarting(async () => job(await station.open(work)))), warnings: station.warnings };
  } finally {
    station.close();
  }
}

/** @param planes the most planes that any of the grid's buffers has */
export function layOut(backend: Backend, width: number, height: number, sitesPerWord: 1 | 32, planes: number): Lattice {
  const columns = Math.ceil(width / 2 / sitesPerWord);
  const lanes = backend.kind === 'cpu' ? 8 : columns > 32 ? 64 : 32;
  const stride = Math.ceil(columns / lanes) * lanes;
  const strip = sitesPerWord === 32 ? 32 : 16;
  const rowsIn = (words: number): number => Math.floor(words / (planes * stride)) - 2;
  if (rowsIn(backend.bufferWords) < Math.min(strip, height)) {
    throw new DeviceError(`a grid ${width} wide is too wide for this device's buffers; use the backend "cpu"`);
  }
  const most = strip * Math.max(1, Math.floor(rowsIn(Math.min(BAND_WORDS, backend.bufferWords)) / strip));
  const bands: Band[] = [];
  for (let top = 0; top < height; top += most) bands.push({ top, rows: Math.min(most, height - top) });
  return { width, height, sitesPerWord, stride, bands, lanes, strip };
}

export function planeWords({ stride }: Lattice, { rows }: Band): number {
  return (rows + 2) * stride;
}

export function newBoard(backend: Backend, lattice: Lattice, planes = 1): Board {
  return lattice.bands.map((band) => [0, 1].map(() => backend.buffer(planes * planeWords(lattice, band))));
}

/** All bands of colour 0, then all of colour 1: the order of a sweep. */
export function placesOf({ bands }: Lattice): Place[] {
  return [0, 1].flatMap((colour) => bands.map(({ top, rows }, band) => ({ top, rows, band, colour })));
}

export function bufferAt(board: Board, { band, colour }: Place): DeviceBuffer {
  return board[band][colour];
}

export function groupsOf({ stride, lanes, strip }: Lattice, { rows }: Band): number {
  return (stride / lanes) * Math.ceil(rows / strip);
}

/** Compiles the files of `shaders/grid`, given by name, behind the generator and the walk over the lattice. */
export function compileWalk(
  backend: Backend,
  { lanes, strip }: Lattice,
  files: Readonly<Record<string, string>>,
  constants: Readonly<Record<string, number>> = {},
): Promise<Kernel> {
  const sources = Object.entries({ random, lattice: latticeSource, ...files });
  const shaders = sources.map(([name, source]) => ({ name: `${name}.wgsl`, source }));
  return backend.compile({ shaders, lanes, constants: { STRIP: strip, ...constants } });
}

/**
 * A dispatch that walks one place of a board. A band reads its neighbours' rows where they lie, so there are no seams.
 */
export function walk(
  lattice: Lattice,
  board: Board,
  place: Place,
  { kernel, buffers, params }: Omit<Dispatch, 'groups'>,
): Dispatch {
  const { width, height, stride, bands } = lattice;
  const { band, colour, top, rows } = place;
  const before = (band + bands.length - 1) % bands.length;
  const [other, above, below] = [band, before, (band + 1) % bands.length].map((each) => board[each][1 - colour]);
  return {
    kernel,
    buffers: { own: board[band][colour], other, above, below, ...buffers },
    params: { width, height, stride, top, rows, rowsAbove: bands[before].rows, colour, ...params },
    groups: groupsOf(lattice, place),
  };
}

/** Calls `visit` for each row of a place, with its first word in a plane, its first pixel, and its number of sites. */
export function eachRow(
  { width, stride }: Lattice,
  { top, rows, colour }: Place,
  visit: (word: number, pixel: number, sites: number) => void,
): void {
  for (let row = 0; row < rows; row++) {
    const indent = (top + row + colour) & 1;
    visit((row + 1) * stride, (top + row) * width + indent, (width + 1 - indent) >> 1);
  }
}
