/** Reads and writes files, with errors that name the file and no half-written output. */
import { createWriteStream, rmSync, type Stats } from 'node:fs';
import { readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { getSystemErrorMap } from 'node:util';
import { createGzip } from 'node:zlib';
import { checkFileSize, InputError } from '../../index.ts';

type Chunk = string | Uint8Array;

/** An error of the operating system as an error about the file; any other error as it is. */
export function fileError(verb: string, path: string, error: unknown): unknown {
  const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return cause === undefined ? error : new InputError(`cannot ${verb} ${path}: ${cause}`);
}

/** Undefined if there is no such file. */
export function statOf(path: string): Promise<Stats | undefined> {
  return stat(path).catch(() => undefined);
}

export function readBytes(path: string): Promise<Uint8Array> {
  return readFile(path).catch((error) => Promise.reject(fileError('read', path, error)));
}

/** The bytes of a model, of evidence or of a result. A file past the limit is refused unread. */
export async function readDocument(path: string): Promise<Uint8Array> {
  checkFileSize((await statOf(path))?.size ?? 0, path);
  return readBytes(path);
}

/** Streams text to a file, or to standard output if there is no path or it is `-`. */
export async function writeOutput(path: string | undefined, chunks: AsyncIterable<Chunk>): Promise<void> {
  if (path === undefined || path === '-') await pipeline(chunks, process.stdout, { end: false });
  else await writeWhole(path, chunks);
}

/**
 * Writes a file whole or not at all, gzipped if its name ends in `.gz`. A pipe or a device is written directly, since
 * it cannot be replaced.
 */
export async function writeWhole(path: string, content: Chunk | AsyncIterable<Chunk>): Promise<void> {
  const chunks = Readable.from(typeof content === 'string' || content instanceof Uint8Array ? [content] : content);
  const existing = await statOf(path);
  const target = existing?.isFile() ? await realpath(path) : path;
  const partial = existing && !existing.isFile() ? undefined : `${target}.${process.pid}.partial`;
  const terminate = (signal: NodeJS.Signals): void => {
    // A command that listens for the signal itself, as a shard does, is writing what it has.
    if (process.listenerCount(signal) > 0) return;
    if (partial) rmSync(partial, { force: true });
    process.kill(process.pid, signal);
  };
  process.once('SIGTERM', terminate);
  try {
    const file = createWriteStream(partial ?? target, { mode: existing?.mode });
    await pipeline([chunks, ...(/\.gz$/i.test(path) ? [createGzip()] : []), file]);
    if (partial) await rename(partial, target);
  } catch (error) {
    if (partial) await rm(partial, { force: true });
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') process.exit();
    throw fileError('write', path, error);
  } finally {
    process.off('SIGTERM', terminate);
  }
}
