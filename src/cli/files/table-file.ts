/** CSV files and standard input as the streams that the library reads tables from. */
import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../index.ts';
import { fileError } from './files.ts';

/** What messages call the table at this path. */
export function tableName(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** The bytes of a CSV file as they arrive: unpacked if its name ends in `.gz`, and from standard input for `-`. */
export async function* tableChunks(path: string): AsyncGenerator<Uint8Array> {
  const file: Readable = path === '-' ? process.stdin : createReadStream(path);
  // Ctrl-C must also end a wait for the next line.
  const interrupt = (): void => void file.destroy(new Error('interrupted'));
  if (path === '-') process.once('SIGINT', interrupt);
  try {
    yield* /\.gz$/i.test(path) ? pipeline(file, createGunzip(), () => {}) : file;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith('Z_')) throw new InputError(`cannot unpack ${path}: ${message}`);
    throw fileError('read', tableName(path), error);
  } finally {
    process.off('SIGINT', interrupt);
  }
}
