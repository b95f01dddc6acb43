import { createWriteStream } from 'node:fs';
import { readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { getSystemErrorMap } from 'node:util';
import { InputError, textOf } from '../index.ts';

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

/** A text file, gzipped or not. */
export async function readText(path: string): Promise<string> {
  return textOf(await readBytes(path), path);
}

export function parseJson(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${path} is not JSON: ${(error as Error).message}`);
  }
}

/** Streams text to a file, or to standard output if there is no path or it is `-`. */
export async function writeOutput(path: string | undefined, chunks: AsyncIterable<Chunk>): Promise<void> {
  if (path === undefined || path === '-') await pipeline(chunks, process.stdout, { end: false });
  else await writeWhole(path, chunks);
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
