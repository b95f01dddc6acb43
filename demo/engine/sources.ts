/** Where a job's input comes from, and how a worker reads a model or a picture from there. */
import { checkPictureSize, example, InputError, type Model, readModel } from '../../src/index.ts';

/** A user's file. It reaches a worker as a fresh copy each time, so its key tells whether it has been read. */
export interface UserFile {
  readonly file: File;
  readonly key: number;
}

/** The name of an example, or a file. */
export type Source = string | UserFile;

interface Loaded {
  readonly model: Model;
  readonly warnings: readonly string[];
}

let last: (Loaded & { readonly key: number }) | undefined;

export const bytesOf = async (file: File): Promise<Uint8Array> => new Uint8Array(await file.arrayBuffer());

export async function readModelFile(file: File): Promise<Loaded> {
  const warnings: string[] = [];
  const model = await readModel(await bytesOf(file), file.name, { onWarning: (warning) => warnings.push(warning) });
  return { model, warnings };
}

export async function loadModel(source: Source): Promise<Loaded> {
  if (typeof source === 'string') return { model: example(source), warnings: [] };
  if (last?.key !== source.key) last = { key: source.key, ...(await readModelFile(source.file)) };
  return last;
}

/** The caller closes the bitmap. */
export async function readPictureFile(file: File): Promise<ImageBitmap> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new InputError(`${file.name}: this browser cannot read it as a picture; try PNG, JPEG or WebP`);
  });
  checkPictureSize(file.name, bitmap.width, bitmap.height);
  return bitmap;
}
