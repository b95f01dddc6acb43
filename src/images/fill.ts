/**
 * A first guess for missing pixels, from a pyramid of ever smaller pictures. A sweep spreads a change by only one
 * pixel, so sweeps alone would take very long to reach the middle of a large hole.
 */

/** One channel of a picture, with a 1 in `missing` for each pixel that is unknown. */
interface MaskedChannel {
  readonly width: number;
  readonly height: number;
  readonly values: Uint8Array;
  readonly missing: Uint8Array;
}

function halved({ width, height, values, missing }: MaskedChannel): MaskedChannel {
  const [across, down] = [(width + 1) >> 1, (height + 1) >> 1];
  const half = {
    width: across,
    height: down,
    values: new Uint8Array(across * down),
    missing: new Uint8Array(across * down),
  };
  for (let cell = 0; cell < across * down; cell++) {
    const left = 2 * (cell % across);
    const top = 2 * Math.floor(cell / across);
    let sum = 0;
    let known = 0;
    for (let y = top; y < Math.min(height, top + 2); y++) {
      for (let pixel = y * width + left; pixel < y * width + Math.min(width, left + 2); pixel++) {
        sum += missing[pixel] ? 0 : values[pixel];
        known += 1 - missing[pixel];
      }
    }
    half.values[cell] = known > 0 ? Math.round(sum / known) : 0;
    half.missing[cell] = Number(known === 0);
  }
  return half;
}

/** Fills the missing pixels in place, by bilinear interpolation of the same picture at half the size. */
export function fillHoles(channel: MaskedChannel): void {
  const { width, height, values, missing } = channel;
  if (values.length === 1 || !missing.includes(1)) return;
  const half = halved(channel);
  fillHoles(half);
  // The second nearest cell of the smaller picture, along one axis.
  const secondNearest = (at: number, cells: number): number =>
    Math.max(0, Math.min(cells - 1, (at >> 1) + (at & 1 ? 1 : -1)));
  for (let y = 0; y < height; y++) {
    const [near, far] = [(y >> 1) * half.width, secondNearest(y, half.height) * half.width];
    for (let x = 0; x < width; x++) {
      if (!missing[y * width + x]) continue;
      const next = secondNearest(x, half.width);
      const nearRow = 3 * half.values[near + (x >> 1)] + half.values[near + next];
      const farRow = 3 * half.values[far + (x >> 1)] + half.values[far + next];
      values[y * width + x] = (3 * nearRow + farRow + 8) >> 4;
    }
  }
}
