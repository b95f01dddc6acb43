/** Evidence from a pipe, whose kind has to be told from its start without losing that. */
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CLI } from '../command.ts';

function run(input, ...args) {
  const options = { input, encoding: 'utf8' } as const;
  return spawnSync(process.execPath, [CLI, ...args, '--evidence-file', '-', '--json'], options).stdout;
}

test.each([
  ['JSON', '\n{"Rain": true}\n'],
  ['UAI evidence', '1 2 0\n'],
  ['a table', 'Rain\ntrue\n'],
])('query takes %s', (_, input) => {
  expect(JSON.parse(run(input, 'query', 'sprinkler')).marginals.Cloudy.true).toBeCloseTo(0.8, 9);
});
