// Installs the package outside the checkout, from `npm pack` and from a git URL, and runs the main job with each:
// as a command, as a library in Node with its types, and in a fresh Vite app in Chromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import puppeteer from 'puppeteer-core';
import { build, preview } from 'vite';

const scratch = mkdtempSync(join(tmpdir(), 'ergodic-install-'));
const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
const check = (p) => assert.ok(Math.abs(p - 0.28417184) < 0.01, `P(Burglary) is ${p}`);

const program = `import { example, query } from 'ergodic';
const evidence = { JohnCalls: 'true', MaryCalls: 'true' };
const result = await query(example('burglary'), { evidence, method: 'likelihood-weighting', samples: 3e7, threads: 2 });
console.log(result.marginals.Burglary.true);`;

const typed = `import { network, query } from 'ergodic';
const model = network({ variables: { Rain: { states: ['yes', 'no'], table: [0.2, 0.8] } } });
export const p: number = (await query(model)).marginals.Rain.yes;
// @ts-expect-error: there is no such state.
await query(model, { evidence: { Rain: 'maybe' } });`;

function install(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{"type": "module", "private": true}');
  writeFileSync(join(folder, 'main.js'), program);
  writeFileSync(join(folder, 'typed.ts'), typed);
  run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', source);
  const args = 'query burglary -e JohnCalls=true -e MaryCalls=true --method gibbs --json'.split(' ');
  check(JSON.parse(run(folder, 'node_modules/.bin/ergodic', ...args)).marginals.Burglary.true);
  check(Number(run(folder, 'node', 'main.js')));
  run(
    folder,
    resolve('node_modules/.bin/tsc'),
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    'typed.ts',
  );
  return folder;
}

async function inBrowser(root) {
  writeFileSync(
    join(root, 'index.html'),
    '<link rel="icon" href="data:,"><script type="module" src="main.js"></script>',
  );
  await build({ root, configFile: false, logLevel: 'warn' });
  const headers = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };
  const server = await preview({ root, configFile: false, preview: { port: 0, headers } });
  const args = [
    '--disable-background-networking',
    '--disable-component-update',
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const browser = await puppeteer.launch({ executablePath: run('.', 'which', 'chromium').trim(), args });
  try {
    const page = await browser.newPage();
    const printed = new Promise((done, fail) => {
      page.on('console', (message) => message.type() === 'log' && done(message.text())).on('pageerror', fail);
      setTimeout(fail, 60_000, new Error('the page printed nothing')).unref();
    });
    await page.goto(server.resolvedUrls.local[0]);
    check(Number(await printed));
  } finally {
    await browser.close();
    await server.close();
  }
}

try {
  const archive = run('.', 'npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', scratch)
    .trim()
    .split('\n')
    .at(-1);
  await inBrowser(install('packed', join(scratch, archive)));
  install('from-git', `git+${pathToFileURL('.')}`);
  console.log('The packed package and the git URL both install and run.');
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
