import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, ergodic, finished, scratchFolder } from '../command.ts';

const folder = scratchFolder();
const run = (line) => ergodic(line, folder);
const write = (name, content) => writeFileSync(join(folder, name), content);
write('days.csv', 'Umbrella\ntrue\ntrue\n');

test('the four commands give the documented JSON', async () => {
  const json = async (command) => JSON.parse((await run(`${command} umbrella --observations days.csv --json`)).stdout);
  const step = (t, p) => ({ t, marginals: { Rain: { true: expect.closeTo(p, 7) } }, moments: {} });
  expect(await json('filter')).toMatchObject({
    steps: [step(1, 0.86138614), step(2, 0.89083169)],
    logEvidence: expect.any(Number),
    backend: 'cpu',
  });
  expect((await json('smooth')).steps[0]).toMatchObject(step(1, 0.91272617));
  expect((await json('predict')).steps).toMatchObject([step(3, 0.65633267)]);
  expect((await json('decode')).path).toEqual([{ Rain: 'true' }, { Rain: 'true' }]);
});

test('filter answers a row of standard input before the next one comes', async () => {
  const child = spawn(process.execPath, [CLI, 'filter', 'umbrella', '--observations', '-']);
  child.stdin.write('Umbrella\ntrue\n');
  expect(`${await once(child.stdout, 'data')}`).toMatch(/Rain=true.*\n +1 +0\.861386/);
  const ending = finished(child);
  child.stdin.end('true\n');
  expect(await ending).toMatchObject({ status: 0, stdout: expect.stringMatching(/2 +0\.890832/) });
});

test('a long series is written whole as CSV, and a bad one not at all', async () => {
  write('long.csv', `Umbrella\n${'true\n'.repeat(50_000)}`);
  expect((await run('filter umbrella --observations long.csv -o out.csv')).status).toBe(0);
  const lines = readFileSync(join(folder, 'out.csv'), 'utf8').trimEnd().split('\n');
  expect([lines.length, lines[0], lines[50_000].split(',')[0]]).toEqual([50_001, 't,Rain=true,Rain=false', '50000']);
  write('bad.csv', 'Umbrella\ntrue\nmaybe\n');
  const { status, stderr } = await run('filter umbrella --observations bad.csv -o none.csv');
  expect([status, existsSync(join(folder, 'none.csv'))]).toEqual([2, false]);
  expect(stderr).toMatch(/bad\.csv:3: .*no state "maybe"/);
});

test('empty rows at the end are steps, with a warning', async () => {
  write('tail.csv', 'Rain,Umbrella\n,true\n,\n,true\n,\n,\n');
  const { stdout, stderr } = await run('predict umbrella --observations tail.csv --json');
  expect(JSON.parse(stdout).steps[0].t).toBe(6);
  expect(stderr).toMatch(/tail\.csv ends with 2 rows of no readings/);
});

test('too few particles give a warning and status 3', async () => {
  write('road.csv', 'SeenSpeed\n25\n70\n');
  const { status, stdout, stderr } = await run('smooth highway --observations road.csv --samples 1000 --seed 1');
  expect(status).toBe(3);
  expect(stdout).toMatch(/NOT CONVERGED/);
  expect(stderr).toMatch(/warning: the particles degenerated/);
});
