/** Reads a user's file in a worker, to learn whether it can be used and by which view. */
import { checkFileSize, type DynamicNetwork } from '../../src/index.ts';
import { ForeignTableError, tabulated } from '../series/readings.ts';
import type { Link } from './protocol.ts';
import { loadModel, readModelFile, readPictureFile, type Source } from './sources.ts';

export type FileKind = 'picture' | 'model' | 'table';

interface FileQuestion {
  readonly file: File;
  readonly kind: FileKind;
  /** The dynamic models that a table may belong to, the likeliest first. */
  readonly models: ReadonlyMap<string, Source>;
}

interface CheckedFile {
  /** A copy, since a browser refuses to read a file again once it has changed on disk. */
  readonly file: File;
  readonly isDynamic?: boolean;
  /** For a table, the first of the models whose variables it names. */
  readonly model?: string;
}

async function modelOfTable(file: File, models: FileQuestion['models']): Promise<string> {
  let refusal: ForeignTableError | undefined;
  for (const [name, source] of models) {
    try {
      await tabulated((await loadModel(source)).model as DynamicNetwork, file);
      return name;
    } catch (error) {
      if (!(error instanceof ForeignTableError)) throw error;
      refusal ??= error;
    }
  }
  throw refusal;
}

export async function checkFile({ file: given, kind, models }: FileQuestion, link: Link<CheckedFile>): Promise<void> {
  checkFileSize(given.size, given.name);
  const content = await given.arrayBuffer().catch(() => {
    throw new Error(`${given.name} cannot be read; if it is a folder, open the files in it`);
  });
  const file = new File([content], given.name, { type: given.type });
  if (kind === 'table') return link.send({ file, model: await modelOfTable(file, models) });
  if (kind === 'model') return link.send({ file, isDynamic: (await readModelFile(file)).model.kind === 'dynamic' });
  (await readPictureFile(file)).close();
  link.send({ file });
}
