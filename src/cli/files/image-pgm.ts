/** Binary PGM, which sharp does not read or write. */
import { checkPictureSize, InputError, type Raster } from '../../index.ts';

export function isNetpbm(bytes: Uint8Array): boolean {
  return /^P[1-7][\s#]/.test(String.fromCharCode(...bytes.subarray(0, 3)));
}

const GAP = String.raw`(?:\s|#[^\r\n]*[\r\n])+`;
const HEADER = new RegExp(String.raw`^P5${GAP}(\d+)${GAP}(\d+)${GAP}(\d+)\s`);
const MAX_HEADER_BYTES = 65536;

export function decodePgm(path: string, bytes: Uint8Array): Raster {
  const start = Buffer.from(bytes.subarray(0, MAX_HEADER_BYTES)).toString('latin1');
  if (!start.startsWith('P5')) {
    throw new InputError(
      `${path} is a Netpbm file of type ${start.slice(0, 2)}; only binary PGM (P5) is read, so save it as that or as PNG`,
    );
  }
  const header = HEADER.exec(start);
  if (!header) throw new InputError(`${path}: a PGM header needs a width, a height and a largest level after "P5"`);
  const [width, height, white] = header.slice(1).map(Number);
  checkPictureSize(path, width, height);
  if (white !== 255)
    throw new InputError(`${path}: the largest level of a PGM must be 255, not ${white}; save it as PNG`);
  // A header written on Windows ends in CR LF. Only the file's length tells that LF from a first pixel of level 10.
  const length = header[0].length;
  const windows = start.startsWith('\r\n', length - 1) && bytes.length - length === width * height + 1;
  const data = bytes.subarray(length + Number(windows)).subarray(0, width * height);
  if (data.length < width * height) {
    const needed = `${width} × ${height} pixels need ${width * height} bytes`;
    throw new InputError(`${path} is cut short: ${needed}, and it has ${data.length}`);
  }
  return { width, height, channels: 1, data };
}

export function encodePgm(width: number, height: number, levels: Uint8Array): Uint8Array {
  return Buffer.concat([Buffer.from(`P5\n${width} ${height}\n255\n`), levels]);
}
