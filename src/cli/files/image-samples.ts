/** Rearranges and rescales the samples of an image, for files whose layout or depth differs from the picture's. */
import type { CheckedPicture, PixelData } from '../../index.ts';

type UnsignedArray = typeof Uint8Array | typeof Uint16Array;

export function depthOf(data: PixelData): string {
  const kind = data[Symbol.toStringTag];
  return `${8 * data.BYTES_PER_ELEMENT}-bit${kind.startsWith('Float') ? ' float' : kind.startsWith('Int') ? ' signed' : ''}`;
}

/** The sample that stands for white, or for opaque. */
export function whiteOf(data: PixelData): number {
  const kind = data[Symbol.toStringTag];
  return kind.startsWith('Float') ? 1 : 256 ** data.BYTES_PER_ELEMENT / (kind.startsWith('Int') ? 2 : 1) - 1;
}

/** A picture of some of the channels of one or more pictures, each given as the picture and the channel's number. */
export function joinChannels(sources: readonly (readonly [CheckedPicture, number])[]): CheckedPicture {
  const [[{ width, height, data: first }]] = sources;
  const channels = sources.length;
  // A `Buffer` has a deprecated constructor.
  const type = (first instanceof Uint8Array ? Uint8Array : first.constructor) as new (length: number) => PixelData;
  const data = new type(width * height * channels);
  for (const [to, [source, from]] of sources.entries()) {
    for (let pixel = 0; pixel < width * height; pixel++)
      data[pixel * channels + to] = source.data[pixel * source.channels + from];
  }
  return { width, height, channels, data };
}

export function pickChannels(picture: CheckedPicture, channels: readonly number[]): CheckedPicture {
  return joinChannels(channels.map((channel) => [picture, channel]));
}

/** Whether red, green and blue are equal in every pixel. */
export function isGrey({ data, channels }: CheckedPicture): boolean {
  for (let at = 0; channels >= 3 && at < data.length; at += channels) {
    if (data[at] !== data[at + 1] || data[at] !== data[at + 2]) return false;
  }
  return true;
}

export function isOpaque({ data, channels }: CheckedPicture): boolean {
  const opaque = whiteOf(data);
  for (let at = channels - 1; at < data.length; at += channels) if (data[at] < opaque) return false;
  return true;
}

/**
 * The samples that should become black and white at a lesser depth. Those are 0 and the type's own white, unless the
 * picture lies outside them or uses so little of them that its detail would be lost. Then they are its own extremes.
 */
export function shownRange({ data, channels }: CheckedPicture, colours: number): [number, number] {
  let [lowest, highest] = [Infinity, -Infinity];
  for (let at = 0; at < data.length; at++) {
    if (at % channels >= colours) continue;
    lowest = Math.min(lowest, data[at]);
    highest = Math.max(highest, data[at]);
  }
  const white = whiteOf(data);
  const isNominal = lowest >= 0 && highest <= white && highest - lowest >= white / 4;
  return isNominal || lowest === highest ? [Math.min(0, lowest), Math.max(white, highest)] : [lowest, highest];
}

/** The picture with `black` to `white` spread over the whole of another type. Channels after the colours are alpha. */
export function rescaled(
  picture: CheckedPicture,
  colours: number,
  type: UnsignedArray,
  [black, white]: readonly number[],
): CheckedPicture {
  const { channels, data: samples } = picture;
  const data = new type(samples.length);
  const [top, opaque] = [whiteOf(data), whiteOf(samples)];
  for (let at = 0; at < data.length; at++) {
    const share = at % channels < colours ? (samples[at] - black) / (white - black) : samples[at] / opaque;
    data[at] = Math.round(top * Math.max(0, Math.min(1, share)));
  }
  return { ...picture, data };
}
