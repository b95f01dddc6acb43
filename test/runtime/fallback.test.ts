/** The command on machines whose GPU or memory fails it. Each test also shows that the process ends by itself. */
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasAdapter } from '../backends.ts';
import { CLI, ergodic, finished, scratchFolder } from '../command.ts';

const folder = scratchFolder();
writeFileSync(join(folder, 'cases.csv'), 'WetGrass\ntrue\nfalse\n');
writeFileSync(join(folder, 'days.csv'), 'Umbrella\ntrue\ntrue\nfalse\n');
writeFileSync(join(folder, 'noisy.pgm'), `P5 8 8 255\n${'\0\0\0\0@@P@'.repeat(8)}`);

function withFault(fault, line, env = {}) {
  const args = ['--import', new URL('faulty-driver.mjs', import.meta.url).href, CLI, ...line.split(' ')];
  return finished(
    spawn(process.execPath, args, { cwd: folder, env: { ...process.env, ...env, ERGODIC_FAULT: fault } }),
  );
}

const warningsOf = ({ stderr }) => stderr.split('\n').filter((line) => /^warning: .*GPU/.test(line));

const particles = 'umbrella --observations days.csv --method particles --samples 2e4';
const COMMANDS = [
  'query sprinkler -e WetGrass=true --method likelihood-weighting --samples 1e4',
  'query sprinkler -e WetGrass=true --method gibbs --samples 1e5',
  'query sprinkler --evidence-file cases.csv --method likelihood-weighting --samples 1e4',
  'sample sprinkler --samples 100 -o rows.csv',
  'explain sprinkler -e WetGrass=true --method anneal',
  'denoise noisy.pgm -o restored.pgm',
  'ising --size 16 --temperature 5',
  `filter ${particles}`,
  `smooth ${particles}`,
  `predict ${particles} --steps 2`,
  `decode ${particles}`,
];

describe.skipIf(!hasAdapter).each([
  ['refusesShaders', /refused a shader: .*went on with the CPU/],
  ['losesDevice', /GPU (device was lost|failed).*went on with the CPU/],
])('with a driver that %s', (fault, warning) => {
  test.each(COMMANDS)('%s goes on with the CPU', async (command) => {
    const result = await withFault(fault, `${command} --backend gpu --threads 1 --seed 1 --json`);
    expect([result.status, warningsOf(result)], result.stderr).toEqual([0, [expect.stringMatching(warning)]]);
    expect(JSON.parse(result.stdout.trim().split('\n').at(-1))).toMatchObject({ backend: 'cpu', adapter: null });
  });
});

describe.runIf(process.platform === 'linux')('on Linux', () => {
  test.each([
    ['lacksDawn', /Dawn did not load/],
    ['lacksVulkan', /libvulkan\.so\.1, is not installed/],
  ])('a machine that has a GPU but %s is told so', async (fault, cause) => {
    expect((await withFault(fault, 'devices')).stdout).toMatch(cause);
    const refused = await withFault(fault, 'sample sprinkler --samples 1 --backend gpu');
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(cause)]);
  });

  test('a long job is told once that the GPU cannot be used, and a machine without one hears nothing', async () => {
    const line = 'query burglary --method rejection --samples 1e8 --threads 1';
    const told = await withFault('lacksDawn', line);
    expect([told.status, warningsOf(told)]).toEqual([0, [expect.stringMatching(/cannot be used: Dawn did not load/)]]);
    expect(await withFault('lacksDawn', line, { ERGODIC_NO_GPU: '1' })).toMatchObject({ status: 0, stderr: '' });
  });

  test('under a limit on virtual memory, the command says how to run, and then runs', async () => {
    const line =
      'ulimit -v 4000000; "$0" "$1" query sprinkler --method rejection --samples 2e7 --backend cpu --threads 12';
    const run = (env) =>
      finished(spawn('sh', ['-c', line, process.execPath, CLI], { env: { ...process.env, ...env } }));
    const first = await run({});
    // Where V8 checks bounds without guard pages, nothing needs setting.
    const options = first.status === 0 ? '' : /NODE_OPTIONS=(\S+)/.exec(first.stderr)[1];
    expect(await run({ NODE_OPTIONS: options })).toMatchObject({ status: 0, stderr: '' });
  });
});

test.skipIf(!hasAdapter)('an adapter is chosen by its number or its name, and an unknown one is refused', async () => {
  const { adapters } = JSON.parse((await ergodic('devices --json')).stdout);
  const { name } = adapters.findLast(({ selectable }) => selectable);
  const draw = (adapter) => ergodic(`sample sprinkler --samples 9 -o rows.csv --json --adapter ${adapter}`, folder);
  for (const choice of [adapters.findIndex((each) => each.name === name), name.split(',')[0].toUpperCase()]) {
    expect(JSON.parse((await draw(choice)).stdout)).toMatchObject({ backend: 'gpu', adapter: name });
  }
  expect(await draw(adapters.length)).toMatchObject({ status: 2, stderr: expect.stringContaining(`(${name})`) });
});
