/**
 * Writes TIFF 6.0, since sharp writes neither signed samples nor a profile that it is handed. A picture with a profile
 * reaches the other formats through such a file too.
 */
import { promisify } from 'node:util';
import { deflate } from 'node:zlib';
import type { ImageFile } from './image.ts';

/** The types of a field's values, by their numbers in the file. A rational is given as two whole numbers. */
const [SHORT, LONG, RATIONAL, BYTES] = [3, 4, 5, 7];
type TiffField = readonly [tag: number, type: number, values: ArrayLike<number>];

const HEADER_BYTES = 8;
const STRIP_BYTES = 2 ** 20;
const RESOLUTION_DENOMINATOR = 1000;

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** The directory, which starts at `offset`, followed by the values that do not fit into their entries. */
function directory(fields: readonly TiffField[], offset: number): Buffer[] {
  const entries = Buffer.alloc(2 + 12 * fields.length + 4);
  const parts = [entries];
  let next = offset + entries.length;
  entries.writeUInt16LE(fields.length);
  for (const [i, [tag, type, values]] of fields.entries()) {
    const bytes = bytesOf(new (type === BYTES ? Uint8Array : type === SHORT ? Uint16Array : Uint32Array)(values));
    entries.writeUInt16LE(tag, 2 + 12 * i);
    entries.writeUInt16LE(type, 4 + 12 * i);
    entries.writeUInt32LE(values.length / (type === RATIONAL ? 2 : 1), 6 + 12 * i);
    if (bytes.length <= 4) bytes.copy(entries, 10 + 12 * i);
    else {
      entries.writeUInt32LE(next, 10 + 12 * i);
      // Every value starts at an even offset.
      parts.push(Buffer.concat([bytes], bytes.length + (bytes.length % 2)));
      next += parts[parts.length - 1].length;
    }
  }
  return parts;
}

/** The parts of the file, in order. */
export async function encodeTiff(image: ImageFile, compresses: boolean): Promise<Buffer[]> {
  const { width, height, channels, data, profile, density, isCmyk } = image;
  const rowBytes = data.byteLength / height;
  const rows = Math.min(height, Math.ceil(STRIP_BYTES / rowBytes));
  const plain = Array.from({ length: Math.ceil(height / rows) }, (_, i) =>
    bytesOf(data).subarray(i * rows * rowBytes, (i + 1) * rows * rowBytes),
  );
  const strips = compresses ? await Promise.all(plain.map((strip) => promisify(deflate)(strip))) : plain;
  let end = HEADER_BYTES;
  const offsets = strips.map(({ length }) => {
    end += length;
    return end - length;
  });
  const kind = data[Symbol.toStringTag];
  const sampleFormat = kind.startsWith('Float') ? 3 : kind.startsWith('Int') ? 2 : 1;
  const resolution = density && [
    Math.round(Math.min(density * RESOLUTION_DENOMINATOR, 2 ** 32 - 1)),
    RESOLUTION_DENOMINATOR,
  ];
  const hasAlpha = channels === (isCmyk ? 5 : 4) || channels === 2;
  const fields: Record<string, TiffField | undefined | false | 0> = {
    imageWidth: [256, LONG, [width]],
    imageLength: [257, LONG, [height]],
    bitsPerSample: [258, SHORT, Array(channels).fill(8 * data.BYTES_PER_ELEMENT)],
    compression: [259, SHORT, [compresses ? 8 : 1]],
    photometricInterpretation: [262, SHORT, [isCmyk ? 5 : channels < 3 ? 1 : 2]],
    stripOffsets: [273, LONG, offsets],
    samplesPerPixel: [277, SHORT, [channels]],
    rowsPerStrip: [278, LONG, [rows]],
    stripByteCounts: [279, LONG, strips.map(({ length }) => length)],
    xResolution: resolution && [282, RATIONAL, resolution],
    yResolution: resolution && [283, RATIONAL, resolution],
    resolutionUnit: resolution && [296, SHORT, [2]],
    extraSamples: hasAlpha && [338, SHORT, [2]],
    sampleFormat: [339, SHORT, Array(channels).fill(sampleFormat)],
    iccProfile: profile && [34675, BYTES, profile],
  };
  const padding = Buffer.alloc(end % 2);
  const header = Buffer.from('II*\0\0\0\0\0', 'latin1');
  header.writeUInt32LE(end + padding.length, 4);
  const present = Object.values(fields).filter((field): field is TiffField => Array.isArray(field));
  return [header, ...strips, padding, ...directory(present, end + padding.length)];
}
