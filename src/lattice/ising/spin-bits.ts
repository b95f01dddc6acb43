/** Converts black-and-white pictures between a byte a pixel on the host and a bit a site on the device. */
import type { Checkerboard, LatticeBuffers } from '../lattice.ts';

/** A byte for each pixel; those below the threshold are black. */
export interface Thresholded {
  readonly tones: Uint8Array;
  readonly threshold: number;
}

export function writeBits(grid: Checkerboard, targets: readonly LatticeBuffers[], picture: Thresholded): void {
  grid.write(targets, (words, start, firstPixel, sites) => {
    const { tones, threshold } = picture;
    for (let site = 0; site < sites; site += 32) {
      let bits = 0;
      const lowest = firstPixel + 2 * site;
      for (let pixel = lowest + 2 * Math.min(31, sites - site - 1); pixel >= lowest; pixel -= 2) {
        bits = (bits << 1) | ((tones[pixel] - threshold) >>> 31);
      }
      words[start + (site >> 5)] = bits;
    }
  });
}

/** A byte for each pixel: `dark` where it is black, else `light`. */
export async function readBits(grid: Checkerboard, source: LatticeBuffers, dark = 0, light = 255): Promise<Uint8Array> {
  const tones = new Uint8Array(grid.lattice.width * grid.lattice.height);
  await grid.read(source, (words, start, firstPixel, sites) => {
    for (let site = 0; site < sites; site += 32) {
      let bits = words[start + (site >> 5)] | 0;
      const end = firstPixel + 2 * Math.min(sites, site + 32);
      for (let pixel = firstPixel + 2 * site; pixel < end; pixel += 2) {
        tones[pixel] = light ^ (-(bits & 1) & (dark ^ light));
        bits >>= 1;
      }
    }
  });
  return tones;
}
