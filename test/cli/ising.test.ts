/** The command `ising`: scans, their files, and edge lists. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ergodic, scratchFolder } from '../command.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { comparisonsOf, enumeratedFigures } from '../lattice/ising-truth.ts';

const folder = scratchFolder();
const run = (line) => ergodic(`ising ${line} --backend cpu --threads 1 --seed 1`, folder);

it('prints a scan as a table, and writes it as CSV and SVG', async () => {
  const { stdout, status } = await run('--size 4 --temperature 2.3:2.1:0.1,4 --sweeps 400 -o scan.csv --svg scan.svg');
  expect(status).toBe(0);
  expect(stdout).toMatch(/^4 × 4 spins at 4 temperatures\nT +energy .*\n2\.3 +-1\.5\d+ ± 0\.0/);
  const [header, ...rows] = readFileSync(join(folder, 'scan.csv'), 'utf8').trim().split('\n');
  expect(header).toMatch(/^temperature,energy,energyError,.*,binderError,.*,converged$/);
  expect(rows.map((row) => row.split(',')[0])).toEqual(['2.3', '2.2', '2.1', '4']);
  expect(readFileSync(join(folder, 'scan.svg'), 'utf8')).toMatch(/^<svg.*heat capacity/s);
});

it('scans an edge list, whose energy for a cut is minus its weight', async () => {
  const edges = [
    [0, 1, 30],
    [1, 2, 10],
    [2, 0, 20],
    [2, 3, -10],
  ];
  writeFileSync(join(folder, 'cut.txt'), `4 4\n${edges.map(([i, j, w]) => `${i + 1} ${j + 1} ${w}`).join('\n')}\n`);
  const result = JSON.parse((await run('cut.txt --format maxcut --temperature 5,10,30 --json')).stdout);
  expect(result).toMatchObject({ size: 4, dimensions: null, diagnostics: { converged: true } });
  const couplings = edges.map(([i, j, weight]) => [i, j, -weight / 2]);
  const truthAt = (temperature) => {
    const figures = enumeratedFigures(couplings, [0, 0, 0, 0])(temperature);
    return { ...figures, energy: figures.energy - 50 / 2 / 4 };
  };
  expectWithinErrors(comparisonsOf(result.scan, truthAt), { groups: 32 });
});

it('refuses a range that has no step', async () => {
  const { status, stderr } = await run('--size 4 --temperature 2:3');
  expect([status, stderr]).toEqual([2, expect.stringMatching('FROM:TO:STEP')]);
});
