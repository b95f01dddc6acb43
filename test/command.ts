import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll } from 'vitest';

export const CLI = resolve('dist/cli.js');

/** A folder that is removed after the file's tests. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** How a child process ended. */
export async function finished(child) {
  const ended = new Promise((done) => child.on('close', done));
  const [stdout, stderr, status] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
  return { stdout, stderr, status };
}

/** Runs the built command. Its arguments are split at spaces. */
export function ergodic(line, cwd) {
  return finished(spawn(process.execPath, [CLI, ...line.split(' ')], { cwd, stdio: ['ignore', 'pipe', 'pipe'] }));
}
