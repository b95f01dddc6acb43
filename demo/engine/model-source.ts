import { checkFileSize, example, type Model, readModel } from '../../src/index.ts';

/** A user's file. It reaches a worker as a fresh copy each time, so its key tells whether it has been read. */
export interface ModelFile {
  readonly file: File;
  readonly key: number;
}

/** The name of an example, or a file. */
export type ModelSource = string | ModelFile;

interface Loaded {
  readonly model: Model;
  readonly warnings: readonly string[];
}

let last: (Loaded & { readonly key: number }) | undefined;

export async function loadModel(source: ModelSource): Promise<Loaded> {
  if (typeof source === 'string') return { model: example(source), warnings: [] };
  const { file, key } = source;
  if (last?.key === key) return last;
  checkFileSize(file.size, file.name);
  const warnings: string[] = [];
  const bytes = new Uint8Array(await file.arrayBuffer());
  const model = await readModel(bytes, file.name, { onWarning: (warning) => warnings.push(warning) });
  last = { key, model, warnings };
  return last;
}
