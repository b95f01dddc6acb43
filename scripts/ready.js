// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work on a fresh clone.
// Everything that it prints goes to standard error, which leaves standard output to the command that follows.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** @param {string} path */
const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** @param {string} command */
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (changed('node_modules/.package-lock.json') < changed('package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
}

const sources = ['src', 'shaders'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
const built = Math.min(changed('dist/cli.js'), changed('dist/types/index.d.ts'));
if (sources.some((path) => changed(path) > built)) run('npm run --silent build');
