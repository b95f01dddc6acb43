/** Reads spins, which have a bit a site on the device, as a picture with a byte a pixel. */
import type { Checkerboard, LatticeBuffers } from '../lattice.ts';

function unpack(word: number, tones: Uint8Array, firstPixel: number, sites: number): void {
  for (let pixel = firstPixel, bits = word; pixel < firstPixel + 2 * sites; pixel += 2, bits >>= 1) {
    tones[pixel] = bits & 1 ? 0 : 255;
  }
}

/** A byte for each pixel: 0 where it is black, else 255. */
export async function readBits(grid: Checkerboard, source: LatticeBuffers): Promise<Uint8Array> {
  const tones = new Uint8Array(grid.lattice.width * grid.lattice.height);
  await grid.read(source, (words, start, firstPixel, sites) => {
    for (let site = 0; site < sites; site += 32) {
      unpack(words[start + (site >> 5)] | 0, tones, firstPixel + 2 * site, Math.min(32, sites - site));
    }
  });
  return tones;
}
