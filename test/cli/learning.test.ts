/** The commands `fit` and `learn`: their files, output and exit status. */
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Command } from 'commander';
import { afterAll, expect, test, vi } from 'vitest';
import { addFit } from '../../src/cli/commands/fit.ts';
import { addLearn } from '../../src/cli/commands/learn.ts';
import { addQuery } from '../../src/cli/commands/query.ts';
import { addSample } from '../../src/cli/commands/sample.ts';
import { addScore } from '../../src/cli/commands/score.ts';
import { loadModel } from '../../src/cli/files/model-file.ts';
import { expectWithinErrors } from '../error-bound.ts';

const folder = mkdtempSync(join(tmpdir(), 'ergodic-learning-'));
const path = (name) => join(folder, name);
const garden = 'examples/garden.csv';
afterAll(() => rmSync(folder, { recursive: true }));

async function run(...args) {
  const program = new Command().exitOverride();
  for (const add of [addFit, addLearn, addQuery, addSample, addScore]) add(program);
  const [out, err] = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  try {
    await program.parseAsync(args, { from: 'user' });
    return { printed: out.mock.calls.join(''), warned: err.mock.calls.join(''), status: process.exitCode ?? 0 };
  } finally {
    vi.restoreAllMocks();
    process.exitCode = undefined;
  }
}

test('fit reads a gzipped table and writes its frequencies', async () => {
  const text = readFileSync(garden, 'utf8');
  writeFileSync(path('garden.csv.gz'), gzipSync(text));
  const { printed } = await run(
    'fit',
    'sprinkler',
    path('garden.csv.gz'),
    '--prior-weight',
    '0',
    '-o',
    path('a.bif'),
    '--json',
  );
  expect(JSON.parse(printed)).toMatchObject({ rows: 300, diagnostics: { converged: true }, backend: 'cpu' });
  expect((await loadModel(path('a.bif'))).nodes[0].probabilities[0]).toBeCloseTo(text.match(/^true/gm).length / 300, 9);
});

test('a fit that is cut short is written, with a warning and status 3', async () => {
  const cut = await run(
    'fit',
    'sprinkler',
    garden,
    '--hidden',
    'Cloudy',
    '--max-iterations',
    '1',
    '-o',
    path('b.json'),
  );
  expect(cut).toMatchObject({ status: 3, warned: expect.stringContaining('not converged') });
  expect((await loadModel(path('b.json'))).variables).toHaveLength(4);
});

test('learn takes arcs in both spellings and prints each family', async () => {
  const { printed } = await run(
    'learn',
    garden,
    '--require',
    'Rain,Cloudy',
    '--require',
    'Cloudy -> Sprinkler',
    '-o',
    path('c.json'),
  );
  expect(printed).toContain('Cloudy (2 states) <- Rain\nSprinkler (2 states) <- Cloudy');
});

test('what sample writes is read back with its weights', async () => {
  const draw = 'sample sprinkler -e WetGrass=true --method likelihood-weighting --samples 4000 --seed 1 --threads 1';
  await run(...draw.split(' '), '--backend', 'cpu', '-o', path('wet.csv'));
  await run('fit', 'sprinkler', path('wet.csv'), '-o', path('wet.json'));
  // Without its weights a sample is cloudy half the time. About 2,900 of these count.
  const cloudy = (await loadModel(path('wet.json'))).nodes[0].probabilities[0];
  expectWithinErrors([[cloudy, 0.3726 / 0.6471, Math.sqrt(0.25 / 2900)]]);
  const { printed } = await run('learn', path('wet.csv'), '-o', path('wet.json'));
  expect(printed).not.toContain('logWeight');
});

test('an untidy table is learned, drawn, scored and filled in', async () => {
  const [training, held] = ['train', 'test'].map((part) => `examples/clinic-${part}.csv`);
  const [model, filled, drawing] = ['clinic.json', 'filled.csv', 'clinic.dot'].map(path);
  const choices = ['--missing', '-999', '--cuts', 'age=50,70', '--bootstrap', '2', '--restarts', '2', '--seed', '1'];
  const learned = await run('learn', training, ...choices, '--dot', drawing, '-o', model);
  expect(learned.printed).toContain('age (bins <50, 50..70, >=70)');
  expect(learned.printed).toMatch(/^age -> pressure +1\.00 +1\.00$/m);
  expect(readFileSync(drawing, 'utf8')).toContain('1.00 / 1.00');

  const { printed } = await run('score', model, held, '-t', 'survived', '--threads', '1');
  await run('query', model, '--evidence-file', held, '-t', 'survived', '--fill', '-o', filled, '--threads', '1');
  const lastCells = (file) =>
    readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => line.split(',').at(-1));
  const [actual, predicted] = [held, filled].map(lastCells);
  const right = actual.filter((cell, i) => cell === predicted[i]).length;
  expect(printed).toContain(`survived, on 200 rows: accuracy ${(right / 200).toFixed(4)}`);

  await run('query', model, '--evidence-file', held, '--fill', '-o', filled, '--threads', '1');
  expect(readFileSync(filled, 'utf8')).not.toMatch(/-999|NA|n\/a|,,/);
});

test('a file that cannot be read leaves no output', async () => {
  writeFileSync(path('cut.csv.gz'), gzipSync(readFileSync(garden)).subarray(0, 100));
  await expect(run('learn', path('cut.csv.gz'), '-o', path('d.json'))).rejects.toThrow(/cannot unpack .*cut.csv.gz/);
  await expect(run('learn', path('none.csv.gz'), '-o', path('d.json'))).rejects.toThrow(/cannot read .*no such file/);
  await expect(run('learn', garden, '-o', path('d.txt'))).rejects.toThrow(/cannot write a model as "txt"/);
  expect(existsSync(path('d.json'))).toBe(false);
});
