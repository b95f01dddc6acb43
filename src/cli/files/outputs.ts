/** Refuses, before a command does any work, an output that cannot be written or that would destroy another file. */
import { access, constants, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../../index.ts';
import { fileError, statOf } from './files.ts';

/** The options, of any command, that name files. Every argument is an input, except one called `out`. */
const OUTPUTS = ['output', 'mar', 'pr', 'svg', 'dot', 'uncertainty'];
const INPUTS = ['evidenceFile', 'observations', 'mask', 'clean', 'start'];

/** A regular file's device and inode, which are the same under any of its names. */
async function identity(path: string): Promise<string | undefined> {
  const entry = await stat(path, { bigint: true }).catch(() => undefined);
  return entry?.isFile() ? `${entry.dev}:${entry.ino}` : undefined;
}

async function checkWritable(path: string): Promise<void> {
  if (path === '') throw new InputError('the name of an output file is empty');
  const entry = await statOf(path);
  if (entry?.isDirectory() || path.endsWith('/'))
    throw new InputError(`cannot write ${path}: it is a directory; name a file in it`);
  const target = entry ? path : `${dirname(path)}/`;
  await access(target, constants.W_OK).catch((error) => Promise.reject(fileError('write', path, error)));
}

export async function checkOutputs(command: Command): Promise<void> {
  const flags = command.opts<Record<string, string | undefined>>();
  const out = command.registeredArguments.findIndex((argument) => argument.name() === 'out');
  const dashed = OUTPUTS.find((key) => key !== 'output' && flags[key] === '-');
  if (dashed) throw new InputError(`--${dashed} needs the name of a file; standard output has the report`);
  const named = [command.args[out], ...OUTPUTS.map((key) => flags[key])];
  const outputs = named.filter((path): path is string => path !== undefined && path !== '-');
  const inputs = [...command.args.filter((_, i) => i !== out), ...INPUTS.flatMap((key) => flags[key] ?? [])];
  for (const [i, path] of outputs.entries()) {
    await checkWritable(path);
    const file = await identity(path);
    if (file && (await Promise.all(inputs.map(identity))).includes(file))
      throw new InputError(`cannot write ${path}: it is an input of this command; choose another name`);
    if (!path.startsWith('/dev/') && outputs.slice(0, i).some((other) => resolve(other) === resolve(path)))
      throw new InputError(`${path} is named for two outputs; give each its own file`);
  }
}
