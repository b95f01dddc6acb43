/** The models that commands read and write. The warnings of the readers and writers are printed. */
import {
  EXAMPLE_NAMES,
  example,
  InputError,
  type Model,
  nearestExample,
  type ReadOptions,
  readModel,
  writeModel,
} from '../../index.ts';
import { warn } from '../terminal.ts';
import { readDocument, statOf, writeWhole } from './files.ts';

/** The model that a command's argument names: a file, or else a built-in example. */
export async function loadModel(argument: string, options: ReadOptions = {}): Promise<Model> {
  const entry = await statOf(argument);
  if (entry === undefined || entry.isDirectory()) {
    const nearest = nearestExample(argument);
    if (nearest === argument.toLowerCase()) return example(nearest);
    if (entry === undefined && !/[./\\]/.test(argument)) {
      const hint = nearest ? `did you mean "${nearest}"?` : `the examples are ${EXAMPLE_NAMES.join(', ')}`;
      throw new InputError(`no file or built-in example ${JSON.stringify(argument)}; ${hint}`);
    }
  }
  return readModel(await readDocument(argument), argument, { ...options, onWarning: warn });
}

/** Writes a model in the format of the path's extension, gzipped if that ends in `.gz`. */
export async function saveModel(model: Model, path: string): Promise<void> {
  await writeWhole(path, await writeModel(model, path, { onWarning: warn }));
}
