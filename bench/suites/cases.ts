/** Tables of cases: the whole command, columns in memory, EM on the same kernel, and weighting many cases at once. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  csvLine,
  fit as fitTo,
  query,
  queryCases,
  queryColumns,
  readCases,
  type StaticModel,
  sample,
} from '../../src/index.ts';
import { corpusPath } from '../../test/corpus.ts';
import { seededRandom } from '../../test/random-models.ts';
import { networkCase } from '../problems.ts';
import { bestSeconds, type Figure, peakMegabytes, runPeer, type Suite } from '../suite.ts';

const ROWS = 100_000;
/** A timed file has the sampled rows so many times, so that starting the command counts for little. */
const COPIES = 5;
const MONITORS = ['HISTORY', 'CVP', 'PCWP', 'HRBP', 'EXPCO2', 'PRESS', 'PAP', 'BP'];
const TARGETS = { alarm: 'HYPOVOLEMIA', hailfinder: 'R5Fcst' };

/** The lines of a sampled table, with a share of the cells empty. By default every variable has a column. */
async function tableOf(model: StaticModel, missing: number, targets?: readonly string[]): Promise<string[]> {
  const random = seededRandom(1);
  const lines: string[] = [];
  for await (const { variables, columns, logWeights } of sample(model, {
    samples: ROWS,
    targets,
    seed: 1,
    backend: 'cpu',
  })) {
    if (lines.length === 0) lines.push(csvLine(variables.map(({ name }) => name)));
    for (const i of logWeights.keys())
      lines.push(csvLine(columns.map((column, j) => (random() < missing ? '' : variables[j].states[column[i]]))));
  }
  return lines;
}

async function* commandFigures(folder: string, monitorLines: readonly string[]): AsyncGenerator<Figure> {
  const [cases, output] = ['cases.csv', 'answers.csv'].map((name) => join(folder, name));
  const write = ([header, ...body]: readonly string[]): void =>
    writeFileSync(cases, header + body.join('').repeat(COPIES));
  let peak = 0;
  const rate = async (network: string, ...flags: string[]): Promise<number> => {
    const seconds = await bestSeconds(1, () => {
      peak = peakMegabytes(
        'query',
        corpusPath(`networks/${network}.bif`),
        '--evidence-file',
        cases,
        '-o',
        output,
        ...flags,
      );
    });
    return (COPIES * ROWS) / seconds;
  };
  const unit = 'rows/s';
  write(monitorLines);
  const looped = runPeer('python', 'bench/peers/cases.py', corpusPath('networks/alarm.bif'), cases, '2000');
  const peer = looped && { name: 'pyAgrum LazyPropagation', value: looped.rows / looped.seconds };
  const monitors = 'CSV to CSV, alarm, 8 columns';
  yield { name: `${monitors}, every target, 1 thread`, value: await rate('alarm', '--threads', '1'), unit, peer };
  yield { name: `${monitors}, every target, peak memory`, value: peak, unit: 'MB' };
  yield {
    name: `${monitors}, one target, 1 thread`,
    value: await rate('alarm', '-t', TARGETS.alarm, '--threads', '1'),
    unit,
  };
  for (const [network, target] of Object.entries(TARGETS)) {
    write(await tableOf((await networkCase(network, 'mild')).model, 0.2));
    for (const threads of new Set([1, availableParallelism()])) {
      const name = `CSV to CSV, ${network}, every column, one target, ${threads} thread${threads > 1 ? 's' : ''}`;
      yield { name, value: await rate(network, '-t', target, '--threads', `${threads}`), unit };
    }
  }
}

export const suite: Suite = async function* (backend) {
  const { model, evidence } = await networkCase('alarm', 'mild');
  const lines = await tableOf(model, 0.2, MONITORS);
  if (backend === 'cpu') {
    const folder = mkdtempSync(join(tmpdir(), 'ergodic-bench-'));
    try {
      yield* commandFigures(folder, lines);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
  const inMemory = 20 * ROWS;
  const random = seededRandom(1);
  const columns = Object.fromEntries(
    MONITORS.map((name) => [name, new Int8Array(inMemory).map(() => Math.floor(3 * random()) - 1)]),
  );
  const columnSeconds = await bestSeconds(3, () => queryColumns(model, columns, { targets: [TARGETS.alarm], backend }));
  yield { name: 'columns in memory, alarm, 8 columns, one target', value: inMemory / columnSeconds, unit: 'rows/s' };

  const incomplete = (await tableOf(model, 0.3)).join('');
  const em = await fitTo(model, incomplete, { seed: 1, backend });
  const emName = 'EM, 100,000 rows of alarm with 30% of the cells missing';
  yield { name: emName, value: em.seconds, unit: 's' };
  // So small a tolerance keeps the E-step in float64.
  const exact = await fitTo(model, incomplete, { seed: 1, tolerance: 0, maxIterations: em.history.length });
  yield { name: `${emName}, against float64`, value: exact.seconds / em.seconds, unit: '×' };
  const gap = Math.abs(exact.logLikelihood - em.logLikelihood) / ROWS;
  yield { name: `${emName}, gap in log likelihood`, value: gap, unit: 'nats a row' };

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
