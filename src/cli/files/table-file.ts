/** CSV files and standard input as the streams that the library reads tables from. */
import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../index.ts';
import { fileError } from './files.ts';

const MAX_PEEKED_CHUNKS = 64;

/** What messages call the table at this path. */
export function tableName(path: string): string {
  return path === '-' ? 'standard input' : path;
}

async function* readChunks(path: string): AsyncGenerator<Uint8Array> {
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

/** The sources whose start has been looked at. A pipe cannot be opened again, so its reader goes on from there. */
const peeked = new Map<string, AsyncGenerator<Uint8Array>>();

/** The bytes of a file as they arrive: unpacked if its name ends in `.gz`, and from standard input for `-`. */
export function tableChunks(path: string): AsyncGenerator<Uint8Array> {
  const chunks = peeked.get(path) ?? readChunks(path);
  peeked.delete(path);
  return chunks;
}

/** The start of a file or a pipe, past any blank lines. The next `tableChunks` of this path still gives all of it. */
export async function peekText(path: string): Promise<string> {
  const rest = tableChunks(path);
  const start: Uint8Array[] = [];
  let text = '';
  while (text.trim() === '' && start.length < MAX_PEEKED_CHUNKS) {
    const { done, value } = await rest.next();
    if (done) break;
    start.push(value);
    text += new TextDecoder().decode(value);
  }
  async function* whole(): AsyncGenerator<Uint8Array> {
    try {
      yield* start;
      yield* rest;
    } finally {
      await rest.return(undefined);
    }
  }
  peeked.set(path, whole());
  return text;
}
