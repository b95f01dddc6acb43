import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Command } from 'commander';
import { afterAll, expect, it } from 'vitest';
import { addConvert } from '../../src/cli/commands/convert.ts';
import { loadModel } from '../../src/cli/files/model-file.ts';
import { example, unroll } from '../../src/model/index.ts';

const folder = mkdtempSync(join(tmpdir(), 'ergodic-'));
afterAll(() => rmSync(folder, { recursive: true }));

function convert(...args) {
  const program = new Command().exitOverride();
  addConvert(program);
  return program.parseAsync(['convert', ...args], { from: 'user' });
}

it('converts a built-in to a gzipped file, and loads that', async () => {
  const path = join(folder, 'steps.bif.gz');
  await convert('umbrella', path, '--unroll', '3');
  expect(gunzipSync(readFileSync(path)).toString()).toMatch(/^network umbrella/);
  expect(await loadModel(path)).toEqual(unroll(example('umbrella'), 3));
});

it('leaves no file when the format cannot hold the model', async () => {
  await expect(convert('harvest', join(folder, 'harvest.bif'))).rejects.toThrow('cannot hold');
  expect(readdirSync(folder).filter((file) => file.startsWith('harvest'))).toEqual([]);
});

it('says what it could not find', async () => {
  await expect(loadModel('sprinkle')).rejects.toThrow('did you mean "sprinkler"?');
  await expect(loadModel('missing.bif')).rejects.toThrow('cannot read missing.bif');
  await expect(loadModel(folder)).rejects.toThrow('cannot read');
});
