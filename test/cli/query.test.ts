import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasAdapter } from '../backends.ts';
import { CLI, ergodic, finished, scratchFolder } from '../command.ts';
import { expectWithinErrors } from '../error-bound.ts';

const folder = scratchFolder();
const run = (line) => ergodic(line, folder);
const json = async (line) => JSON.parse((await run(`${line} --json`)).stdout);
const write = (name, content) => writeFileSync(join(folder, name), content);
const calls = 'burglary -e JohnCalls=true -e MaryCalls=true';

describe('query', () => {
  test('prints a table with bars, and the documented JSON', async () => {
    const { stdout, stderr, status } = await run(`query ${calls} --method likelihood-weighting`);
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(/^Burglary +true +0\.2[789]\d+ +± 0\.00\d+ +█{6}/);
    expect(await json(`query ${calls} --seed 7`)).toMatchObject({
      seed: 7,
      backend: 'cpu',
      adapter: null,
      logEvidence: expect.closeTo(Math.log(0.0020841), 5),
      marginals: { Burglary: { true: expect.closeTo(0.28417184, 8) } },
      standardErrors: { Burglary: { true: 0 } },
      diagnostics: { converged: true },
      warnings: [],
    });
  });

  test('takes every form of evidence', async () => {
    write('calls.json', '\uFEFF{"JohnCalls": true, "marycalls": "TRUE"}');
    expect((await json('query burglary --evidence-file calls.json')).marginals.Burglary.true).toBeCloseTo(
      0.28417184,
      8,
    );
    expect((await json('query sprinkler -e Cloudy!=true')).marginals.Rain.true).toBeCloseTo(0.2, 12);
    expect((await json('query sprinkler --likelihood Cloudy=3,1')).marginals.Cloudy.true).toBeCloseTo(0.75, 12);
    expect((await json('query sprinkler --do Rain=true')).marginals.Cloudy.true).toBeCloseTo(0.5, 12);
    expect((await json('query sprinkler --joint Cloudy,Rain')).joint.rows[0].probability).toBeCloseTo(0.4, 12);
    for (const interval of ['Harvest=4..6', 'Harvest>4 -e Harvest<6']) {
      expect((await json(`query harvest -e ${interval} -t Subsidy`)).logEvidence).toBeCloseTo(Math.log(0.682689), 3);
    }
  });

  test.each([
    ['query burglary -e Burglery=true', 2, /no variable "Burglery"; did you mean "Burglary"/],
    ['query burglary -e Alarm=ture', 2, /Alarm has no state "ture"/],
    ['query burglary -e Alarm', 2, /VARIABLE=VALUE/],
    ['query burglary -e Alarm=true -e Alarm=false', 2, /given twice/],
    ['query burglary --samples 0', 2, /samples must be a whole number/],
    ['query burglary --samples many', 2, /must be a number/],
    ['query missing.bif', 2, /cannot read missing.bif/],
    ['query harvest -e Cost=high', 2, /Cost is continuous/],
    ['query harvest -e Cost=5 --method rejection', 2, /Give an interval/],
    ['query umbrella', 2, /dynamic network/],
    ['query sprinkler -e Rain=false -e Sprinkler=false -e WetGrass=true', 1, /impossible/],
    [
      `query ${calls} -e Burglary=true -e Earthquake=true --method rejection --samples 100 --seed 1`,
      1,
      /none of 100 samples/,
    ],
    [`query ${calls} --method rejection --samples 1e5 --tolerance 0.0001 --seed 1`, 3, /above the tolerance/],
  ])('%s ends with status %d', async (line, expected, message) => {
    const { status, stdout, stderr } = await run(line);
    expect([status, stderr]).toEqual([expected, expect.stringMatching(message)]);
    expect(stdout + stderr).not.toMatch(/NaN|\n +at /);
  });

  test('Ctrl-C prints the estimate so far', async () => {
    // The signal is sent once the command listens for it, however long it takes to start.
    const interrupt = `process.on('newListener', (name) => {
      if (name === 'SIGINT') setTimeout(() => process.kill(process.pid, name), 300).unref();
    })`;
    const child = spawn(process.execPath, [
      `--import=data:text/javascript,${encodeURIComponent(interrupt)}`,
      CLI,
      ...`query ${calls} --method likelihood-weighting --samples 1e14 --json`.split(' '),
    ]);
    const { status, stdout } = await finished(child);
    expect(status).toBe(3);
    expect(JSON.parse(stdout).warnings).toContain('the run was interrupted');
  });

  test.skipIf(!hasAdapter)('the process ends by itself after using the GPU', async () => {
    expect(await json(`query ${calls} --method likelihood-weighting --samples 1e4 --backend gpu`)).toMatchObject({
      backend: 'gpu',
    });
  });
});

describe('sample', () => {
  test('writes rows whose weights give the posterior', async () => {
    expect((await run(`sample ${calls} --method likelihood-weighting --samples 3e5 --seed 1 -o rows.csv`)).status).toBe(
      0,
    );
    const [header, ...rows] = readFileSync(join(folder, 'rows.csv'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    expect(header).toEqual(['Burglary', 'Earthquake', 'Alarm', 'JohnCalls', 'MaryCalls', 'logWeight']);
    expect(rows).toHaveLength(3e5);
    const weights = { true: 0.9 * 0.7, false: 0.05 * 0.01 };
    expect(rows.every((row) => Math.abs(row[5] - Math.log(weights[row[2]])) < 1e-5)).toBe(true);
    const alarms = rows.filter((row) => row[2] === 'true').length;
    expectWithinErrors([[alarms, 3e5 * 0.002516442, Math.sqrt(755)]]);
  });

  test('leaves the old file alone when it fails', async () => {
    write('kept.csv', 'precious');
    const { status } = await run(
      'sample sprinkler -e Rain=false -e Sprinkler=false -e WetGrass=true --samples 9 -o kept.csv',
    );
    expect([status, readFileSync(join(folder, 'kept.csv'), 'utf8')]).toEqual([1, 'precious']);
    expect(readdirSync(folder).filter((name) => name.includes('partial'))).toEqual([]);
  });

  test('stops quietly when the pipe closes', async () => {
    const script = `set -o pipefail; "$0" "$1" sample sprinkler --samples 1e12 | head -n 1`;
    const outcome = await finished(spawn('bash', ['-c', script, process.execPath, CLI]));
    expect(outcome).toEqual({ status: 0, stdout: 'Cloudy,Sprinkler,Rain,WetGrass\n', stderr: '' });
  });

  test.skipIf(!existsSync('/dev/full'))('reports a full disk', async () => {
    expect(await run('sample sprinkler --samples 1e5 -o /dev/full')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/no space left/),
    });
  });
});

describe('a table of cases', () => {
  test.each(['auto', 'likelihood-weighting', 'gibbs'])(
    '%s answers each row, and goes on after a bad one',
    async (method) => {
      write('cases.csv', 'id,JohnCalls,MaryCalls\na,true,true\nb,maybe,true\nc,,NA\n');
      const { status, stdout, stderr } = await run(
        `query burglary --evidence-file cases.csv -t Burglary --method ${method}`,
      );
      const [header, a, b, c] = stdout
        .trim()
        .split('\n')
        .map((line) => line.split(','));
      expect(header.slice(0, 4)).toEqual(['line', 'id', 'Burglary=true', 'Burglary=false']);
      expect(Math.abs(a[2] - 0.28417184)).toBeLessThan(0.01);
      expect(b.slice(0, 3)).toEqual(['3', 'b', '']);
      expect(Math.abs(c[2] - 0.001)).toBeLessThan(0.001);
      expect([status, stderr]).toEqual([2, expect.stringMatching(/cases.csv:3: .*maybe/)]);
    },
  );
});

test('merge pools shard files, and names those that are missing', async () => {
  const query = `query ${calls} --method likelihood-weighting --samples 1e6 --seed 3`;
  for (const i of [0, 1, 2, 3]) write(`${i}.json`, (await run(`${query} --shard ${i}/4 --json`)).stdout);
  expect((await json('merge 0.json 1.json 2.json 3.json')).marginals.Burglary.true).toBeCloseTo(
    (await json(query)).marginals.Burglary.true,
    7,
  );
  expect(await run('merge 0.json 3.json')).toMatchObject({ status: 3, stderr: expect.stringMatching(/missing: 1-2/) });
});

test('explain gives the most probable assignment', async () => {
  const { assignment, logProbability } = await json(`explain ${calls}`);
  expect(assignment).toEqual({ Burglary: 'false', Earthquake: 'false', Alarm: 'true' });
  expect(logProbability).toBeCloseTo(Math.log(0.999 * 0.998 * 0.001 * 0.9 * 0.7), 9);
});

test('a state that was never seen is an upper bound, and the hint resolves it', async () => {
  write('rare.json', JSON.stringify({ version: 1, variables: { Meltdown: { table: 3e-11 } } }));
  const query = 'query rare.json --method importance --seed 1 --threads 1';
  const { stdout } = await run(query);
  expect(stdout).toMatch(/^Meltdown +true +< \d\.\de-\d\n/);
  const [hint] = /-t Meltdown --relative-tolerance \S+/.exec(stdout);
  expect((await run(`${query} ${hint}`)).stdout).toMatch(
    /^Meltdown +true +3\.0+e-11 +± \d\.\de-\d+\n +false +0\.99999999997/,
  );
});
