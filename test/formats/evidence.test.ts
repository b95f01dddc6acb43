import { expect, test } from 'vitest';
import { readEvidence } from '../../src/formats/index.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';
import { example } from '../../src/model/index.ts';

const read = (text, name = 'e.json') => readEvidence(text, name, example('burglary'));

test('null is unobserved, and the content tells the kind where the name does not', async () => {
  expect(await read('{"Alarm": true, "Burglary": null}', 'e.txt')).toEqual({ Alarm: true });
  expect(await read('1 2 1', 'e.txt')).toEqual({ Alarm: 'false' });
});

test('a Map is not taken for no evidence', () => {
  expect(() => resolveEvidence(example('burglary'), new Map([['Alarm', true]]))).toThrow('plain object');
});

test.each([
  ['{"Alarm": true,\n"Alarm": false}', 'e.json:2: the key "Alarm" is given twice'],
  ['{"Alarm": "tru"}', 'e.json: Alarm has no state "tru"'],
  ['[{"Alarm": true}]', 'e.json: it must hold one object'],
])('%s is refused with its place', (text, message) => expect(read(text)).rejects.toThrow(message));
