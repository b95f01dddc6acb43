import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { csvLine, query, queryCases, readCases, type StaticModel, sample } from '../../src/index.ts';
import { corpusPath } from '../../test/corpus.ts';
import { seededRandom } from '../../test/random-models.ts';
import { networkCase } from '../problems.ts';
import { bestSeconds, peakMegabytes, runPeer, type Suite } from '../suite.ts';

const ROWS = 100_000;
const COLUMNS = ['HISTORY', 'CVP', 'PCWP', 'HRBP', 'EXPCO2', 'PRESS', 'PAP', 'BP'];

/** Sampled readings, with a fifth of the cells empty. */
async function tableOf(model: StaticModel): Promise<string[]> {
  const random = seededRandom(1);
  const lines = [csvLine(COLUMNS)];
  for await (const { variables, columns, logWeights } of sample(model, {
    samples: ROWS,
    targets: COLUMNS,
    seed: 1,
    backend: 'cpu',
  })) {
    for (const i of logWeights.keys())
      lines.push(csvLine(columns.map((column, j) => (random() < 0.2 ? '' : variables[j].states[column[i]]))));
  }
  return lines;
}

export const suite: Suite = async function* (backend) {
  const { model, evidence } = await networkCase('alarm', 'mild');
  const lines = await tableOf(model);
  if (backend === 'cpu') {
    const folder = mkdtempSync(join(tmpdir(), 'ergodic-bench-'));
    const [network, cases] = [corpusPath('networks/alarm.bif'), join(folder, 'cases.csv')];
    writeFileSync(cases, lines.join(''));
    let peak = 0;
    const seconds = await bestSeconds(1, () => {
      peak = peakMegabytes('query', network, '--evidence-file', cases, '-o', '/dev/null');
    });
    const looped = runPeer('python', 'bench/peers/cases.py', network, cases, '2000');
    rmSync(folder, { recursive: true });
    const peer = looped && { name: 'pyAgrum LazyPropagation', value: looped.rows / looped.seconds };
    yield { name: 'the command: 100,000 cases of alarm, CSV to CSV', value: ROWS / seconds, unit: 'rows/s', peer };
    yield { name: 'the command: 100,000 cases of alarm, peak memory', value: peak, unit: 'MB' };
  }
  const options = { method: 'likelihood-weighting', backend, threads: 1, seed: 1 } as const;
  const rows = 4000;
  const best = { together: 0, alone: 0 };
  // The best of three runs each, taken in turns, since a shared machine's speed wanders.
  for (let turn = 0; turn < 3; turn++) {
    const seconds = await bestSeconds(1, async () => {
      const cases = await readCases(model, lines.slice(0, rows + 1).join(''));
      for await (const _ of queryCases(model, cases, { ...options, samples: 1e4 }));
    });
    const alone = await query(model, { ...options, evidence, tolerance: 0, timeLimit: 2 });
    best.together = Math.max(best.together, (rows * 1e4) / seconds);
    best.alone = Math.max(best.alone, alone.samples / alone.seconds);
  }
  const value = best.together / best.alone;
  yield { name: 'likelihood weighting, 10,000 samples a case, against one long query', value, unit: '×' };
};
