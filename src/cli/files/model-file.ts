/** The models that commands read and write. The warnings of the readers and writers are printed. */
import { Option } from 'commander';
import {
  EDGE_LIST_FORMATS,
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

export type FormatFlags = Pick<ReadOptions, 'format'>;

export function formatOption(): Option {
  return new Option('--format <kind>', 'read the model as an edge list of this kind').choices(EDGE_LIST_FORMATS);
}

/** The model that a command's argument names: a file, or else a built-in example. */
export async function loadModel(argument: string, options: ReadOptions = {}): Promise<Model> {
  const entry = await statOf(argument);
  if (options.format === undefined && (entry === undefined || entry.isDirectory())) {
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
