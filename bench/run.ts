/** usage: npm run bench -- [SUITE...] [--backend cpu|gpu] [--record], or npm run bench -- --pages */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename, dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { devices } from '../src/index.ts';
import { corpus, hasCorpus } from '../test/corpus.ts';
import { withHeadlines } from './headlines.ts';
import { cellsOf, chartOf, type Run, tablesOf } from './report.ts';
import type { Figure, Suite } from './suite.ts';

/** It gives estimates, which are never stored beside measurements. */
const BUDGET = 'budget';
/**
 * These run only when they are named. `hard-series` and `honesty` take a quarter of an hour each, and `adversarial`
 * twice that.
 */
const ON_REQUEST = ['adversarial', 'hard-series', 'honesty', BUDGET];
const NEED_NO_CORPUS = ['adversarial', BUDGET, 'hard-series', 'ising', 'scaling', 'temporal'];
const RESULTS = 'bench/results.json';
const MANUAL = 'docs/performance.md';

/** Writes the recorded figures into the performance page, its chart and the README. */
function writePages(): void {
  const runs: Run[] = JSON.parse(readFileSync(RESULTS, 'utf8'));
  const [prose] = readFileSync(MANUAL, 'utf8').split(/^### /m);
  writeFileSync(MANUAL, prose + tablesOf(runs));
  writeFileSync('docs/images/speed-ups.svg', chartOf(runs));
  writeFileSync('README.md', withHeadlines(readFileSync('README.md', 'utf8'), runs));
}

const suites = new Map(
  Object.entries(import.meta.glob<{ suite: Suite }>('./suites/*.ts')).map(([path, load]) => [
    basename(path, '.ts'),
    load,
  ]),
);
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { backend: { type: 'string' }, record: { type: 'boolean' }, pages: { type: 'boolean' } },
});
if (values.pages) {
  writePages();
  process.exit(0);
}
const { adapters, auto } = await devices();
const machines = {
  cpu: `${cpus()[0].model.trim()}, ${availableParallelism()} cores, Node ${process.versions.node}`,
  gpu: `${adapters[0]?.name}${adapters[0]?.software ? ' (a software adapter, which says nothing about a GPU)' : ''}`,
};
const backends = (['cpu', 'gpu'] as const).filter((each) => each === (values.backend ?? auto));
const names = positionals.length > 0 ? positionals : [...suites.keys()].filter((name) => !ON_REQUEST.includes(name));
if (backends.length === 0 || names.some((name) => !suites.has(name))) {
  console.error(
    `usage: npm run bench -- [${[...suites.keys()].join('|')}]... [--backend cpu|gpu] [--record] [--pages]`,
  );
  process.exit(2);
}

/** Replaces the last run of the same suite and backend. With --record, the manual follows. */
function store(run: Run): void {
  const path = values.record ? RESULTS : 'out/bench.json';
  const others: Run[] = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : [];
  const keyOf = ({ suite, backend }: Run): string => `${suite} ${backend}`;
  const runs = [...others.filter((other) => keyOf(other) !== keyOf(run)), run].sort((a, b) =>
    keyOf(a).localeCompare(keyOf(b)),
  );
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify(runs, null, 2)}\n`);
  if (values.record) writePages();
}

const [backend] = backends;
for (const name of names) {
  if (!hasCorpus && !NEED_NO_CORPUS.includes(name)) {
    console.log(`${name}: skipped, since there is no corpus at ${corpus} (set ERGODIC_CORPUS)`);
    continue;
  }
  const estimates = `estimates for an NVIDIA H100, from counts on ${machines.cpu}. No GPU is measured`;
  console.log(name === BUDGET ? `${name}: ${estimates}` : `${name}, on ${machines[backend]}`);
  const figures: Figure[] = [];
  const { suite } = await (suites.get(name) as () => Promise<{ suite: Suite }>)();
  for await (const figure of suite(backend)) {
    figures.push(figure);
    console.log(`  ${cellsOf(figure).filter(Boolean).join('  |  ')}`);
  }
  if (name !== BUDGET) store({ suite: name, backend, machine: machines[backend], figures });
}
