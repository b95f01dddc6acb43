// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work on a fresh clone.
// Everything that it prints goes to standard error, which leaves standard output to the command that follows.
import './check-node.js';
import { execSync, spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** @param {string} path */
const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** @param {string} command */
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

/** An install that was made under another Node, or on another system, lacks the binaries that these packages load. */
const binariesLoad = () =>
  spawnSync(process.execPath, ['--input-type=module', '-e', 'import "vite"; import "sharp";']).status === 0;

const sources = ['src', 'shaders'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
const built = Math.min(changed('dist/cli.js'), changed('dist/types/index.d.ts'));
const isStale = sources.some((path) => changed(path) > built);
// `npm start` on a finished build needs no build tools, and should not wait for them to load.
const needsTools = isStale || process.env.npm_lifecycle_event !== 'start';

if (changed('node_modules/.package-lock.json') < changed('package-lock.json') || (needsTools && !binariesLoad())) {
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
}
if (isStale) run('npm run --silent build');
