import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addInfo } from '../../src/cli/commands/info.ts';

async function info(line: string, ...more: string[]): Promise<string> {
  const program = new Command().exitOverride();
  addInfo(program);
  const write = vi.spyOn(process.stdout, 'write').mockImplementation(() => true);
  try {
    await program.parseAsync(['info', ...line.split(' '), ...more], { from: 'user' });
    return write.mock.calls.map(([text]) => text).join('');
  } finally {
    write.mockRestore();
  }
}

test('every answer is in the JSON', async () => {
  const order = '--order MaryCalls,JohnCalls,Alarm,Burglary,Earthquake';
  const printed = await info(
    `burglary --json --blanket Burglary --independent JohnCalls --from MaryCalls,Burglary --given Alarm ${order}`,
  );
  expect(JSON.parse(printed)).toMatchObject({
    variables: 5,
    arcs: 4,
    parameters: 10,
    treewidth: 2,
    blankets: { Burglary: ['Earthquake', 'Alarm'] },
    independence: { independent: true },
    reordered: { arcs: 6, parameters: 13 },
  });
});

test('a dynamic network lists its parents in the past', async () => {
  expect(await info('umbrella --variables')).toMatch(/Rain +true, false +Rain\[t-1\]/);
});

test('evidence puts posteriors into the drawing', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-info-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [svg, dot] = ['svg', 'dot'].map((extension) => join(folder, `graph.${extension}`));
  await info('burglary -e JohnCalls=true -e MaryCalls=true', '--svg', svg, '--dot', dot);
  expect(readFileSync(svg, 'utf8')).toContain('>28.4%<');
  expect(readFileSync(dot, 'utf8')).toMatch(/"JohnCalls", style=filled/);
});

test.each([
  ['burglary --independent Alarm', /needs two sides/],
  ['burglary -e Alarm=true', /add --svg FILE/],
  ['burglary --order Alarm,Alarm', /Alarm twice/],
  ['harvest --order Subsidy,Harvest,Cost,Buys', /discretise it first/],
  ['umbrella --order Rain,Umbrella', /needs a Bayesian network/],
])('%s is refused with the cause', async (line, message) => {
  await expect(info(line)).rejects.toThrow(message);
});
