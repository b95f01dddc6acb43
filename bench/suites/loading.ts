import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readModel } from '../../src/index.ts';
import { corpusText } from '../../test/corpus.ts';
import { bestSeconds, runPeer, type Suite } from '../suite.ts';

const RUNS = 5;

/** A Python program that prints the shortest time of `load`, without that of its imports. */
function timed(setup: string, load: string, runs: number): string {
  return [
    'import json, sys, timeit',
    setup,
    `print(json.dumps({"seconds": min(timeit.repeat(lambda: ${load}, number=1, repeat=${runs}))}))`,
  ].join('\n');
}

const PEERS = [
  ['pyAgrum', 'python', timed('import pyagrum', 'pyagrum.loadBN(sys.argv[1])', RUNS)],
  ['pgmpy', 'pgmpy', timed('from pgmpy.readwrite import BIFReader', 'BIFReader(sys.argv[1], n_jobs=1).get_model()', 1)],
] as const;

/** From a plain BIF file on disk to a model. */
export const suite: Suite = async function* () {
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-'));
  const path = join(folder, 'munin.bif');
  try {
    writeFileSync(path, corpusText('networks/munin.bif'));
    const load = (): Promise<unknown> => readModel(readFileSync(path), path);
    yield { name: 'loading munin.bif, first time', value: await bestSeconds(1, load), unit: 's' };
    const value = await bestSeconds(RUNS, load);
    for (const [name, interpreter, program] of PEERS) {
      const seconds = runPeer(interpreter, '-c', program, path)?.seconds;
      if (seconds !== undefined) yield { name: 'loading munin.bif', value, unit: 's', peer: { name, value: seconds } };
      else if (name === PEERS[0][0]) yield { name: 'loading munin.bif', value, unit: 's' };
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
};
