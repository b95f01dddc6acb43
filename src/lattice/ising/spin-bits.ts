/** Converts black-and-white pictures between a byte a pixel on the host and a bit a site on the device. */
import type { Checkerboard, LatticeBuffers } from '../lattice.ts';

/** A byte for each pixel; those below the threshold are black. */
export interface Thresholded {
  readonly tones: Uint8Array;
  readonly threshold: number;
}

/** The word for up to 32 sites, which are `firstPixel` and every second pixel after it. */
function pack({ tones, threshold }: Thresholded, firstPixel: number, sites: number): number {
  let bits = 0;
  for (let pixel = firstPixel + 2 * (sites - 1); pixel >= firstPixel; pixel -= 2) {
    bits = (bits << 1) | ((tones[pixel] - threshold) >>> 31);
  }
  return bits;
}

function unpack(word: number, tones: Uint8Array, firstPixel: number, sites: number, dark: number, light: number): void {
  for (let pixel = firstPixel, bits = word; pixel < firstPixel + 2 * sites; pixel += 2, bits >>= 1) {
    tones[pixel] = light ^ (-(bits & 1) & (dark ^ light));
  }
}

export function writeBits(grid: Checkerboard, targets: readonly LatticeBuffers[], picture: Thresholded): void {
  grid.write(targets, (words, start, firstPixel, sites) => {
    for (let site = 0; site < sites; site += 32) {
      words[start + (site >> 5)] = pack(picture, firstPixel + 2 * site, Math.min(32, sites - site));
    }
  });
}

/** A byte for each pixel: `dark` where it is black, else `light`. */
export async function readBits(grid: Checkerboard, source: LatticeBuffers, dark = 0, light = 255): Promise<Uint8Array> {
  const tones = new Uint8Array(grid.lattice.width * grid.lattice.height);
  await grid.read(source, (words, start, firstPixel, sites) => {
    for (let site = 0; site < sites; site += 32) {
      unpack(words[start + (site >> 5)] | 0, tones, firstPixel + 2 * site, Math.min(32, sites - site), dark, light);
    }
  });
  return tones;
}
