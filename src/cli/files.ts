import { createWriteStream } from 'node:fs';
import { readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../index.ts';

type Chunk = string | Uint8Array;

/** An error of the operating system as an error about the file; any other error as it is. */
export function fileError(verb: string, path: string, error: unknown): unknown {
  const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return cause === undefined ? error : new InputError(`cannot ${verb} ${path}: ${cause}`);
}

export async function readBytes(path: string): Promise<Uint8Array> {
  try {
    return await readFile(path);
  } catch (error) {
    throw fileError('read', path, error);
  }
}

/** Writes a file whole or not at all. A pipe or a device is written directly, since it cannot be replaced. */
export async function writeWhole(path: string, content: Chunk | AsyncIterable<Chunk>): Promise<void> {
  const chunks = Readable.from(typeof content === 'string' || content instanceof Uint8Array ? [content] : content);
  const existing = await stat(path).catch(() => undefined);
  const target = existing?.isFile() ? await realpath(path) : path;
  const partial = existing && !existing.isFile() ? undefined : `${target}.${process.pid}.partial`;
  try {
    await pipeline(chunks, createWriteStream(partial ?? target, { mode: existing?.mode }));
    if (partial) await rename(partial, target);
  } catch (error) {
    if (partial) await rm(partial, { force: true });
    throw fileError('write', path, error);
  }
}
