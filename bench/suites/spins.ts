/**
 * Spin models: the cuts that annealing finds on the Gset, Gibbs's updates a second on a 100² field, and how soon a
 * million edges are sampled. With ERGODIC_PEERS set, the baseline `anneal.c` is compiled with `cc` and run beside them.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { explain, type Field, query, readModel } from '../../src/index.ts';
import { corpusText, hasCorpus } from '../../test/corpus.ts';
import { type Figure, peerScript, type Suite } from '../suite.ts';

const SECONDS = 10;
const GIBBS_SIDE = 100;
/** A torus of this side has a million edges. */
const LARGE_SIDE = 708;

/** What `anneal.c` reaches on one core. */
function runBaseline(edges: string, seconds: number): { cut: number; updatesPerSecond: number } | undefined {
  if (process.env.ERGODIC_PEERS === undefined) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-'));
  try {
    const program = join(folder, 'anneal');
    execFileSync('cc', ['-O3', '-march=native', peerScript('anneal.c'), '-lm', '-o', program]);
    return JSON.parse(execFileSync(program, [String(seconds)], { input: edges, encoding: 'utf8' }));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The edge list of a square torus whose couplings have one size and irregular signs. */
function torusText(side: number, size: number): string {
  const sites = side ** 2;
  const lines = Array.from({ length: 2 * sites }, (_, edge) => {
    const site = edge >> 1;
    const other = edge % 2 ? (site + side) % sites : site - (site % side) + ((site + 1) % side);
    return `${site + 1} ${other + 1} ${Math.sin(edge * edge) > 0 ? size : -size}`;
  });
  return `${sites} ${lines.length}\n${lines.join('\n')}\n`;
}

async function isingModel(text: string): Promise<Field> {
  return (await readModel(text, 'torus', { format: 'ising' })) as Field;
}

async function* cuts(backend: 'cpu' | 'gpu'): AsyncGenerator<Figure> {
  const bestKnown: Record<string, number> = JSON.parse(corpusText('gset/best-known.json'));
  for (const [name, best] of Object.entries(bestKnown)) {
    const text = corpusText(`gset/${name}.txt`);
    const model = await readModel(text, name, { format: 'maxcut' });
    const shortfall = (cut = 0): number => 100 * (1 - cut / best);
    const baseline = runBaseline(text, SECONDS);
    const peer = baseline && { name: `anneal.c, ${SECONDS} s`, value: shortfall(baseline.cut) };
    for (const timeLimit of [SECONDS, SECONDS / 2]) {
      const { cut } = await explain(model, { backend, threads: 2, seed: 1, timeLimit });
      const label = `explain, ${name}, ${timeLimit} s${backend === 'cpu' ? ', 2 threads' : ''}`;
      yield { name: label, value: shortfall(cut), unit: '% below the best known cut', peer };
    }
  }
}

async function gibbsRate(backend: 'cpu' | 'gpu'): Promise<Figure> {
  const model = await isingModel(torusText(GIBBS_SIDE, 0.1));
  const options = { backend, threads: 1, seed: 1, method: 'gibbs', samples: backend === 'cpu' ? 3e5 : 4e8 } as const;
  const { samples, seconds, diagnostics } = await query(model, options);
  const sweeps = samples + Number(diagnostics.warmUpSweeps) * Number(diagnostics.chains);
  const baseline = runBaseline(torusText(GIBBS_SIDE, 1), SECONDS / 2);
  return {
    name: `Gibbs, a ${GIBBS_SIDE}² field${backend === 'cpu' ? ', 1 thread' : ''}`,
    value: (sweeps * GIBBS_SIDE ** 2) / seconds / 1e6,
    unit: 'million updates/s',
    peer: baseline && { name: 'anneal.c', value: baseline.updatesPerSecond / 1e6 },
  };
}

async function secondsUntilSampling(backend: 'cpu' | 'gpu'): Promise<Figure> {
  const text = torusText(LARGE_SIDE, 0.1);
  const started = performance.now();
  const controller = new AbortController();
  let seconds = 0;
  const onProgress = (): void => {
    seconds ||= (performance.now() - started) / 1000;
    controller.abort();
  };
  const monitor = { signal: controller.signal, onProgress };
  await query(await isingModel(text), { ...monitor, backend, seed: 1, method: 'gibbs', targets: ['1'] });
  return { name: 'Gibbs, a million edges, from the text to the first estimate', value: seconds, unit: 's' };
}

export const suite: Suite = async function* (backend) {
  yield await gibbsRate(backend);
  yield await secondsUntilSampling(backend);
  if (hasCorpus) yield* cuts(backend);
};
