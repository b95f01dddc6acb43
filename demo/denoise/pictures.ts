/** The noisy picture that the Denoise view restores: generated or read from a file, and given noise on the device. */
import { addNoise, openDenoise, type Raster } from '../../src/index.ts';
import type { BackendChoice } from '../engine/protocol.ts';
import { readPictureFile } from '../engine/sources.ts';
import { formatNumber } from '../shell/numbers.ts';
import { painted } from './bitmaps.ts';
import type { Kind, PictureRequest } from './messages.ts';
import { landscape, lettering } from './scenes.ts';

export interface NoisyPicture {
  readonly kind: Kind;
  readonly picture: Raster;
  /** What the result is measured against, or else why there is nothing. */
  readonly clean?: Raster;
  readonly unmeasured?: string;
}

interface Original {
  readonly kind: Kind;
  readonly picture: Raster;
  /** In words, if it has so much noise of its own that it cannot stand for the truth. */
  readonly ownNoise?: string;
}

/** A file with less noise than this counts as clean: a share of flipped pixels, or a deviation in levels. */
const CLEAN = { flipRate: 0.002, noise: 3 };

function generated(kind: Kind, size: number): Original {
  const picture = painted(size, size, (context) => {
    context.scale(size / 1000, size / 1000);
    (kind === 'binary' ? lettering : landscape)(context);
  });
  return { kind, picture };
}

/** The library finds what kind of picture it is, how to make it black and white, and how noisy it is. */
async function decoded(file: File, wanted: Kind | undefined, backend: BackendChoice): Promise<Original> {
  const bitmap = await readPictureFile(file);
  const given = painted(bitmap.width, bitmap.height, (context) => context.drawImage(bitmap, 0, 0));
  bitmap.close();
  const run = await openDenoise(given, { binary: wanted && wanted === 'binary', backend });
  try {
    const { parameters } = run;
    if (parameters.kind !== 'binary') {
      const ownNoise = parameters.noise > CLEAN.noise ? `σ = ${formatNumber(parameters.noise, 2)}` : undefined;
      return { kind: wanted ?? parameters.kind, picture: given, ownNoise };
    }
    const { flipRate = 0 } = parameters;
    const ownNoise = flipRate > CLEAN.flipRate ? `${formatNumber(100 * flipRate, 2)}% flipped` : undefined;
    return { kind: 'binary', picture: await run.picture('input'), ownNoise };
  } finally {
    await run.close();
  }
}

export async function noisyPicture({ picture: source, noise, backend }: PictureRequest): Promise<NoisyPicture> {
  const isFile = 'file' in source;
  const {
    kind,
    picture: original,
    ownNoise,
  } = isFile ? await decoded(source.file, source.kind, backend) : generated(source.kind, source.size);
  const amount = kind === 'binary' ? { flipRate: noise / 100 } : { deviation: noise, grey: kind === 'grey' };
  const isAsGiven = isFile && noise === 0 && source.kind !== 'grey';
  const { picture, clean } = isAsGiven ? { picture: original } : await addNoise(original, { ...amount, backend });
  if (ownNoise) {
    const unmeasured = `Accuracy needs a clean picture, and this file has noise of its own (${ownNoise}).`;
    return { kind, picture, unmeasured };
  }
  if (noise === 0) return { kind, picture, unmeasured: 'Accuracy needs the clean picture: add noise to one.' };
  return { kind, picture, clean };
}
