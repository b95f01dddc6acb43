import { expect, it } from 'vitest';
import { entriesInOrder, query, readModel, recordInOrder, writeModel } from '../../src/index.ts';

const TEXT = `{ "variables": {
  "Z": { "states": ["10", "-1", "2", "more"], "table": { "more": 0.1, "10": 0.4, "2": 0.2, "-1": 0.3 } },
  "7": { "states": ["1", "0"], "parents": ["Z"], "table": [[1, 0], [0, 1], [0, 1], [1, 0]] },
  "3": { "table": 0.5 } } }`;
const ORDER = /"?Z\b.*\b10\b.*-1\b.*\b2\b.*more.*[\n"]7\b.*[\n"]3\b/s;

it('lists a record in its own order, and leaves it plain data', () => {
  const entries = [
    ['b', 1],
    ['2', 2],
    ['__proto__', 3],
    ['1', 4],
  ];
  const record = recordInOrder(entries);
  expect(entriesInOrder(record)).toEqual(entries);
  expect(JSON.stringify(record)).toBe('{"b":1,"2":2,"__proto__":3,"1":4}');
  expect(Object.keys(structuredClone(record))).toEqual(['1', '2', 'b', '__proto__']);
});

it('keeps the order of a JSON file through reading, writing and a query', async () => {
  const model = await readModel(TEXT, 'a.json');
  expect(model.variables.map(({ name }) => name)).toEqual(['Z', '7', '3']);
  expect(await readModel(await writeModel(model, 'json'), 'a.json')).toEqual(model);
  const { marginals, standardErrors } = await query(model);
  expect(entriesInOrder(marginals['7']).map(([state]) => state)).toEqual(['1', '0']);
  for (const record of [marginals, standardErrors]) expect(JSON.stringify(record)).toMatch(ORDER);
});
