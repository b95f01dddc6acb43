/** The speed, memory and score of `learn` and `fit` on samples of alarm, beside bnlearn, and `score` beside its peers. */
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fit as fitTo, learn, readModel, score as scoreOf } from '../../src/index.ts';
import { corpusPath } from '../../test/corpus.ts';
import { bestSeconds, type Figure, peakMegabytes, runCommand, runPeer, type Suite } from '../suite.ts';

function versus(value: number | undefined): Figure['peer'] {
  return value === undefined ? undefined : { name: 'bnlearn hc', value };
}

/** `score` on the first rows of a table: the likelihood beside bnlearn's, and one target's predictions beside pyAgrum's. */
async function* scoreFigures(alarm: string, complete: string, incomplete: string, path: string): AsyncIterable<Figure> {
  const model = await readModel(readFileSync(alarm), alarm);
  const firstRows = (text: string): string => `${text.split('\n', 2001).join('\n')}\n`;
  const beside = (name: string, value?: number): Figure['peer'] => (value === undefined ? undefined : { name, value });
  const name = 'score, 2,000 rows of alarm';
  writeFileSync(path, firstRows(complete));
  const { logLikelihood } = await scoreOf(model, firstRows(complete));
  const bnlearn = runPeer('r', 'bench/peers/loglik.R', alarm, path);
  yield {
    name: `${name}, log likelihood`,
    value: logLikelihood,
    unit: 'nats',
    peer: beside('bnlearn logLik', bnlearn?.logLikelihood),
  };
  writeFileSync(path, firstRows(incomplete));
  const { targets } = await scoreOf(model, firstRows(incomplete), { targets: ['HYPOVOLEMIA'] });
  const pyagrum = runPeer('python', 'bench/peers/predict.py', alarm, path, 'HYPOVOLEMIA');
  for (const [figure, unit] of [
    ['accuracy', 'share'],
    ['logLoss', 'nats'],
  ] as const) {
    const value = targets.HYPOVOLEMIA[figure] ?? Number.NaN;
    yield {
      name: `${name} with missing cells, ${figure} of one target`,
      value,
      unit,
      peer: beside('pyAgrum', pyagrum?.[figure]),
    };
  }
}

async function* figures(folder: string): AsyncIterable<Figure> {
  const alarm = corpusPath('networks/alarm.bif');
  const [data, million, output] = ['data.csv', 'million.csv', 'out.bif'].map((name) => join(folder, name));
  runCommand('sample', alarm, '--samples', '1e5', '--seed', '1', '-o', data);
  const text = readFileSync(data, 'utf8');
  const peer = runPeer('r', 'bench/peers/hc.R', data);

  const runs = [];
  for (const seed of [1, 2, 3]) runs.push(await learn(text, { seed }));
  const name = 'learn, 100,000 rows of alarm';
  const score = Math.min(...runs.map((run) => run.score ?? -Infinity));
  yield { name: `${name}, worst score of 3 seeds`, value: score, unit: 'BIC', peer: versus(peer?.bic) };
  const seconds = Math.min(...runs.map((run) => run.seconds));
  yield { name: `${name}, search and fit`, value: seconds, unit: 's', peer: versus(peer?.searching) };
  const whole = await bestSeconds(3, () => runCommand('learn', data, '-o', output, '--seed', '1'));
  yield {
    name: `${name}, from the file`,
    value: whole,
    unit: 's',
    peer: versus(peer && peer.reading + peer.searching),
  };

  const [header, body] = [text.slice(0, text.indexOf('\n') + 1), text.slice(text.indexOf('\n') + 1)];
  writeFileSync(million, header);
  for (let copy = 0; copy < 10; copy++) appendFileSync(million, body);
  let peak = 0;
  const fitting = await bestSeconds(1, () => {
    peak = peakMegabytes('fit', alarm, million, '-o', output);
  });
  yield { name: 'fit, a million rows of alarm, from the file', value: fitting, unit: 's' };
  yield {
    name: 'fit, a million rows of alarm, peak memory',
    value: peak,
    unit: 'MB',
  };

  let state = 1;
  const incomplete = body.replace(/[^,\n]+/g, (cell) => {
    state = (state * 48271) % 2147483647;
    return state < 0.3 * 2147483647 ? '' : cell;
  });
  const em = await fitTo(await readModel(readFileSync(alarm), alarm), header + incomplete, { seed: 1 });
  yield { name: 'fit by EM, 100,000 rows of alarm with 30% of the cells missing', value: em.seconds, unit: 's' };
  yield* scoreFigures(alarm, text, header + incomplete, join(folder, 'test.csv'));
}

export const suite: Suite = async function* () {
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-learning-'));
  try {
    yield* figures(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
};
