import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { posteriorWriter } from '../../src/cli/case-rows.ts';
import { ergodic, scratchFolder } from '../command.ts';

const folder = scratchFolder();

function answer(model, table, flags) {
  writeFileSync(join(folder, 'cases.csv'), table);
  return ergodic(`query ${model} --evidence-file cases.csv ${flags}`, folder);
}

test("--fill replaces a named target's labels by predictions", async () => {
  const table = 'id,Alarm,JohnCalls\n=1+1,false,true\n"a, b",TRUE,false\nc,maybe,true\n';
  const { stdout, status } = await answer('burglary', table, '--fill -t JohnCalls');
  expect([status, stdout]).toEqual([2, `id,Alarm,JohnCalls\n'=1+1,false,false\n"a, b",TRUE,true\nc,maybe,\n`]);
});

test('--fill without targets keeps what the user wrote, and the form of the file', async () => {
  const { stdout, status } = await answer('harvest', 'Subsidy;Harvest;Cost\nNA;-1,50;11,5\nFALSE;4,5;7\n', '--fill');
  expect([status, stdout]).toEqual([0, 'Subsidy;Harvest;Cost;Buys\ntrue;-1,50;11,5;false\nFALSE;4,5;7;false\n']);
});

test("--fill writes a mean with the file's decimal mark", async () => {
  const { stdout } = await answer('harvest', 'Subsidy;Harvest;Cost\ntrue;1,5;3\n', '--fill -t Cost');
  expect(stdout).toBe('Subsidy;Harvest;Cost\ntrue;1,5;8,5\n');
});

test('a written probability keeps seven digits', () => {
  const values = Float64Array.of(
    0,
    1,
    0.999999999,
    0.25,
    0.00999999999,
    0.0012345678912,
    3.3333333333e-6,
    1e-30,
    Number.NaN,
  );
  const rows = values.length;
  const writer = posteriorWriter({ extraColumns: [] }, [{ name: 'A', states: ['x'] }]);
  const [lines, extras, none] = [[...values.keys()], Array(rows).fill([]), new Map()];
  const batch = { rows, lines, extras, marginals: { A: { x: values } }, errors: none, unconverged: none };
  const text = `${writer.rows({ ...batch, logEvidence: values.map((p) => -12 - p), largestError: values })}`;
  const cells = text
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  expect(cells.map((row) => row[1])).toEqual([
    '0',
    '1',
    '1',
    '0.25',
    '0.01',
    '0.001234568',
    '0.000003333333',
    '1e-30',
    '',
  ]);
  expect(cells[3]).toEqual(['3', '0.25', '-12.25', '0.25', 'true', '']);
});
