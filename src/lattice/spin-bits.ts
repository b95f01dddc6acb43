/** Moves black-and-white pictures between a byte a pixel and the bits of a board. */
import type { Backend } from '../backends/backend.ts';
import { type Board, bufferAt, eachRow, type Lattice, placesOf, planeWords } from './lattice.ts';

/** A byte for each pixel; those below the threshold are black. */
export interface Thresholded {
  readonly tones: Uint8Array;
  readonly threshold: number;
}

function packRow(
  words: Uint32Array,
  word: number,
  { tones, threshold }: Thresholded,
  pixel: number,
  sites: number,
): void {
  for (let first = 0; first < sites; first += 32) {
    let bits = 0;
    const start = pixel + 2 * first;
    for (let at = start + 2 * Math.min(31, sites - first - 1); at >= start; at -= 2) {
      bits = (bits << 1) | ((tones[at] - threshold) >>> 31);
    }
    words[word + (first >> 5)] = bits;
  }
}

export function writeBits(backend: Backend, lattice: Lattice, boards: readonly Board[], picture: Thresholded): void {
  for (const place of placesOf(lattice)) {
    const words = new Uint32Array(planeWords(lattice, place));
    eachRow(lattice, place, (word, pixel, sites) => packRow(words, word, picture, pixel, sites));
    for (const board of boards) backend.write(bufferAt(board, place), words);
  }
}

function unpackRow(
  words: Int32Array,
  word: number,
  tones: Uint8Array,
  pixel: number,
  sites: number,
  dark: number,
  light: number,
): void {
  for (let first = 0; first < sites; first += 32) {
    let bits = words[word + (first >> 5)];
    const end = pixel + 2 * Math.min(sites, first + 32);
    for (let at = pixel + 2 * first; at < end; at += 2) {
      tones[at] = light ^ (-(bits & 1) & (dark ^ light));
      bits >>= 1;
    }
  }
}

/** A byte for each pixel: `dark` where it is black, else `light`. */
export async function readBits(
  backend: Backend,
  lattice: Lattice,
  board: Board,
  dark = 0,
  light = 255,
): Promise<Uint8Array> {
  const tones = new Uint8Array(lattice.width * lattice.height);
  for (const place of placesOf(lattice)) {
    const words = new Int32Array(await backend.read(bufferAt(board, place)));
    eachRow(lattice, place, (word, pixel, sites) => unpackRow(words, word, tones, pixel, sites, dark, light));
  }
  return tones;
}
