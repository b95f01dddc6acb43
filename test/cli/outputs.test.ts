import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { CLI, ergodic, finished, scratchFolder } from '../command.ts';

const folder = scratchFolder();
const cases = 'JohnCalls\ntrue\n';
writeFileSync(join(folder, 'cases.csv'), cases);
symlinkSync('cases.csv', join(folder, 'link.csv'));
const endless = 'query burglary --method rejection --samples 1e15';

test.each([
  [`${endless} -o nowhere/out.json`, 'cannot write nowhere/out.json: no such file'],
  [`${endless} --pr .`, 'it is a directory'],
  [`${endless} --mar same --pr same`, 'two outputs'],
  [`${endless} --mar out -t Alarm`, 'Burglary is not a target'],
  ['query burglary --method gibbs --samples 1e15 --pr out', 'which --pr needs'],
  ['query burglary --evidence-file cases.csv -o link.csv', 'it is an input'],
  ['query burglary --evidence-file cases.csv --evidence-file link.csv', 'one file only'],
  ['denoise cases.csv -o out.png --uncertainty link.csv', 'it is an input'],
  ['denoise in.png -o link.csv --clean cases.csv', 'it is an input'],
  ['denoise in.png -o out.png --uncertainty out.png', 'two outputs'],
  ['sample burglary --samples 1e15 --json', 'add -o FILE'],
])('%s is refused before any work', async (line, message) => {
  expect(await ergodic(line, folder)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(readFileSync(join(folder, 'cases.csv'), 'utf8')).toBe(cases);
});

test('a name that ends in .gz gets gzip', async () => {
  await ergodic('sample burglary -t Alarm --samples 2 -o two.csv.gz', folder);
  expect(`${gunzipSync(readFileSync(join(folder, 'two.csv.gz')))}`).toMatch(/^Alarm\n\w+\n\w+\n$/);
});

test('a run that is terminated leaves no file', async () => {
  const args = 'sample burglary --samples 1e15 -o ended.csv.gz'.split(' ');
  const child = spawn(process.execPath, [CLI, ...args], { cwd: folder });
  const left = () => readdirSync(folder).filter((name) => name.startsWith('ended'));
  try {
    await expect.poll(left, { timeout: 30_000 }).toHaveLength(1);
  } finally {
    child.kill('SIGTERM');
  }
  await finished(child);
  expect([child.signalCode, left()]).toEqual(['SIGTERM', []]);
});

test('Ctrl-C ends a wait for the next case', async () => {
  const child = spawn(process.execPath, [CLI, ...'query burglary --evidence-file -'.split(' ')]);
  child.stdin.write(cases);
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  expect(await finished(child)).toMatchObject({ status: 1, stderr: 'error: interrupted\n' });
});
