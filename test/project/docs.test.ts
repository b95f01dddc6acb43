import { spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withHeadlines } from '../../bench/headlines.ts';
import { CLI, finished, scratchFolder } from '../command.ts';

const pages = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const scratch = scratchFolder();
const read = (path) => readFileSync(path, 'utf8');

/** The names by which links reach a page's headings. */
const anchorsOf = (text) =>
  [...text.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/** A folder like a user's: the examples at hand, and the package installed. */
function userFolder(page) {
  const folder = join(scratch, page);
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(resolve('.'), join(folder, 'node_modules/ergodic'));
  cpSync('examples', join(folder, 'examples'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  return folder;
}

/** The arguments of a process for each `js` block, and for each line of an `sh` block that calls the command. */
function snippetsOf(text) {
  const asCommand = (line) => ['bash', '-c', `set -eo pipefail; ergodic() { "$NODE" "$CLI" "$@"; }; ${line}`];
  return [...text.matchAll(/^```(js|sh)\n(.*?)^```/gms)].flatMap(([, language, code]) =>
    language === 'js'
      ? [[process.execPath, '--input-type=module', '-e', code]]
      : code
          .replaceAll('\\\n', '')
          .split('\n')
          .filter((line) => /^(?!npm).*\bergodic /.test(line))
          .map(asCommand),
  );
}

describe.each(pages)('%s', (page) => {
  const text = read(page);
  const snippets = snippetsOf(text);

  test.skipIf(snippets.length === 0)('its snippets run', async () => {
    const options = {
      cwd: userFolder(page),
      env: { ...process.env, NODE: process.execPath, CLI },
      stdio: ['ignore', 'pipe', 'pipe'],
    };
    for (const [command, ...args] of snippets) {
      const { status, stderr } = await finished(spawn(command, args, options));
      expect(status, `${args.at(-1)}\n${stderr}`).toBe(0);
    }
  });

  test('its links lead to files and headings that exist', () => {
    const broken = [...text.matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(target) || (anchor && !anchorsOf(read(target)).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test('the index lists every page', () => {
  const index = read('docs/README.md');
  const names = pages.map((page) => basename(page)).filter((name) => name !== 'README.md');
  expect(names.filter((name) => !index.includes(`](${name})`))).toEqual([]);
});

test("the README's figures are the recorded ones; npm run bench -- --pages writes them", () => {
  const withoutPadding = (text) => text.replace(/([ -])\1+/g, '$1');
  const readme = read('README.md');
  const rewritten = withHeadlines(readme, JSON.parse(read('bench/results.json')));
  expect(readme.match(/^Measured on/gm)).toHaveLength(2);
  expect(withoutPadding(readme)).toBe(withoutPadding(rewritten));
});

test('the API reference has every export; npm run docs writes it', async () => {
  const headings = [...read('docs/api/README.md').matchAll(/^### (\S+?)(?:\(\))?$/gm)];
  const documented = new Set(headings.map(([, name]) => name.replaceAll('\\', '')));
  const exported = Object.keys(await import('ergodic'));
  expect(exported.filter((name) => !documented.has(name))).toEqual([]);
});

test('the tutorial shows the model that its commands read', () => {
  const [, shown] = read('docs/tutorial.md').match(/^```json\n(.*?)^```/ms);
  expect(JSON.parse(shown)).toEqual(JSON.parse(read('examples/cough.json')));
});
