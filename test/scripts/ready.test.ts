import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../command.ts';

const asNode = (version) =>
  `--import=data:text/javascript,Object.defineProperty(process.versions,"node",{value:"${version}"})`;

it.each([
  ['18.20.4', 1],
  ['20.18.3', 1],
  ['20.19.0', 0],
  ['22.11.0', 1],
  ['22.12.0', 0],
  ['23.11.0', 1],
  ['26.1.0', 0],
])('Node %s gives the status %d', (version, expected) => {
  const { status, stderr } = spawnSync(process.execPath, [asNode(version), 'scripts/check-node.js']);
  expect(status).toBe(expected);
  expect(`${stderr}`).toMatch(expected === 0 ? /^$/ : `22.12, or 24.0 or later. This is Node ${version}.`);
});

describe.skipIf(process.platform === 'win32')('an install', () => {
  const scratch = scratchFolder();

  /** What `ready.js` asks of npm in a built checkout whose vite is this program. */
  function npmCalls(name, vite) {
    const root = join(scratch, name);
    const write = (path, text = '') => {
      mkdirSync(join(root, path, '..'), { recursive: true });
      writeFileSync(join(root, path), text, { mode: 0o755 });
    };
    for (const path of ['src/a', 'shaders/a', 'package-lock.json', 'node_modules/.package-lock.json']) write(path);
    for (const path of ['dist/cli.js', 'dist/types/index.d.ts', 'node_modules/sharp/index.js']) write(path);
    write('node_modules/vite/index.js', vite);
    write('bin/npm', '#!/bin/sh\necho "$1"');
    for (const path of ['package.json', 'scripts']) cpSync(path, join(root, path), { recursive: true });
    const env = { PATH: join(root, 'bin') + delimiter + process.env.PATH };
    return `${spawnSync(process.execPath, ['scripts/ready.js'], { cwd: root, env }).stderr}`;
  }

  it('is left alone if it works', () => expect(npmCalls('sound', '')).toBe(''));
  it('is made again if a binary is missing', () =>
    expect(npmCalls('broken', 'throw new Error("Cannot find native binding")')).toBe('ci\n'));
});
