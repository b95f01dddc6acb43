import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readModel } from '../../../src/formats/index.ts';
import { Scanner } from '../../../src/formats/models/scanner.ts';
import { tableOf } from '../../../src/model/density.ts';
import { LIMITS } from '../../../src/model/index.ts';
import { dialects, dynamicXdsl, huginGaussian, ROWS } from './samples.ts';

const tableNamed = ({ variables, nodes }, name) => {
  const v = variables.findIndex((variable) => variable.name === name);
  return [...tableOf(variables, nodes[v], v)];
};
const near = (values) => values.map((value) => expect.closeTo(value, 14));
const bytes = (text) => new TextEncoder().encode(text);

describe.each(Object.entries(dialects))('%s', (file, text) => {
  const expectRows = (model) => expect(tableNamed(model, model.variables[2].name)).toEqual(near(ROWS));
  it('gives the asymmetric table', async () => expectRows(await readModel(text, file)));
  it('reads the same with a BOM, CRLF, gzip and an upper-case name', async () => {
    expectRows(await readModel(gzipSync(`\uFEFF${text.replaceAll('\n', '\r\n')}`), `${file}.gz`.toUpperCase()));
  });
  it('is known by its content', async () => expectRows(await readModel(text, 'download')));
  it('is refused, or still right, wherever it is cut off', async () => {
    for (let length = 0; length < text.length; length += 3) {
      await readModel(text.slice(0, length), file).then(
        (model) => model.variables.length > 2 && expectRows(model),
        (error) => expect(`${error.name} ${error.message}`).toMatch(`InputError ${file}`),
      );
    }
  });
});

it('reads numbers exactly as JavaScript does', () => {
  const spellings = fc
    .double({ noNaN: true, noDefaultInfinity: true })
    .chain((x) => fc.constantFrom(String(x), x.toExponential(3).replace('e+308', 'E+307')));
  const decimals = fc
    .tuple(fc.double({ min: 0, max: 1, noNaN: true }), fc.nat(25))
    .map(([x, digits]) => x.toFixed(digits));
  const same = (text) =>
    new Scanner(`${text} ${text},${text};`, { marks: ',;', comment: '#' }).numbers().join() ===
    new Array(3).fill(Number(text)).join();
  fc.assert(fc.property(fc.oneof(spellings, decimals), same), { seed: 1, numRuns: 3000 });
});

it('reads unquoted BIF names with spaces, brackets and signs', async () => {
  const text = `variable Blood type { type discrete [ 4 ] { Not known, Not, (0-5], >=7.5/h }; }
    variable B { type discrete [ 1 ] { only }; }
    probability ( Blood type ) { table 0.1, 0.2, 0.3, 0.4; }
    probability ( B | Blood type ) { (Not) 1; (Not known) 1; ((0-5]) 1; (>=7.5/h) 1; }`;
  const { variables } = await readModel(text, 'a.bif');
  expect(variables[0]).toEqual({ name: 'Blood type', states: ['Not known', 'Not', '(0-5]', '>=7.5/h'] });
});

it("reads Hugin's normals as mean and variance", async () => {
  const { nodes } = await readModel(huginGaussian, 'a.net');
  expect(nodes[2]).toMatchObject({ parents: [0], inputs: [1] });
  expect(nodes[2].rows.flat()).toEqual([
    { weight: 1, intercept: -1, coefficients: [-0.5], deviation: 3 },
    { weight: 1, intercept: 2, coefficients: [1], deviation: 0.5 },
  ]);
});

it('unrolls a dynamic XDSL file, with its deterministic and noisy-max nodes', async () => {
  const model = await readModel(dynamicXdsl, 'a.xdsl');
  const parents = model.variables.map(({ name }, v) =>
    [name, ...model.nodes[v].parents.map((p) => model.variables[p].name)].join(' '),
  );
  expect(parents).toEqual(['Start', 'S[0] Start', 'S[1] S[0]', 'S[2] S[1] S[0]', 'End S[2]']);
  expect(tableNamed(model, 'S[0]')).toEqual([0, 1, 1, 0]);
  expect(tableNamed(model, 'S[2]')[2]).toBe(0.2);
  expect(tableNamed(model, 'End')).toEqual(near([0.1, 0.9, 1 - 0.9 * 0.4, 0.9 * 0.4]));
});

it('refuses a misspelt option', async () => {
  await expect(readModel(dialects['rows.bif'], 'a.bif', { dinamic: true })).rejects.toThrow('did you mean "dynamic"?');
});

it('refuses entities that expand without bound', async () => {
  const text = dialects['v03.xml'].replace('"me"', `"${'m'.repeat(5000)}"`).replace('>C<', `>${'&who;'.repeat(30)}<`);
  await expect(readModel(text, 'a.xml')).rejects.toThrow(/a.xml: not well-formed XML: .*limit/);
});

it('follows the encoding that XML declares, and its entities', async () => {
  const text = dialects['v03.xml']
    .replace('"1.0"', '"1.0" encoding="ISO-8859-1"')
    .replaceAll('>C<', '>é &amp;lt; &#x3b1;&who;<');
  expect((await readModel(Buffer.from(text, 'latin1'), 'a.xml')).variables[2].name).toBe('é &lt; αme');
});

it.each([
  ['rows.bif', '0.4, 0.6', '0.4, 0.4', 'rows.bif:10: the row (y, p) of C sums to 0.8'],
  ['rows.bif', '0.4, 0.6', '1.4, -0.4', 'rows.bif:10: the row (y, p) of C holds -0.4'],
  ['rows.bif', '0.4, 0.6', '0,4, 0,6', 'rows.bif:10: the row (y, p) of C has 4 numbers and needs 2'],
  ['rows.bif', '0.4, 0.6', 'NaN, 0.6', 'rows.bif:10: expected a number or ";", not "NaN"'],
  ['rows.bif', '(y, p)', '(y, pp)', 'rows.bif:10: B has no state "pp"; did you mean "p"?'],
  ['rows.bif', '(y, p)', '(x, p)', 'the row (x, p) of C is given twice'],
  ['rows.bif', '(y, p) 0.4, 0.6;', '', 'rows.bif:8: the row (y, p) of C is missing'],
  ['rows.bif', '[ 3 ]', '[ 4 ]', 'rows.bif:4: B declares 4 states and lists 3'],
  ['rows.bif', '| A, B', '| A, D', 'rows.bif:8: no variable "D"'],
  ['rows.bif', '( A ) { table', '( A | C ) { default', 'rows.bif: the network has a cycle: A → C → A'],
  ['v03.xml', '<VARIABLE>', '<VARIABLE TYPE="utility">', 'v03.xml:4: A is a utility node'],
  ['v03.xml', '0.4 0.6', '0.4', 'v03.xml:9: the table of C has 11 numbers and needs 12'],
  ['genie.xdsl', '</nodes>', '<equation id="E"/></nodes>', 'E is a node of kind <equation>'],
  ['counts.net', 'node B', 'decision B', 'counts.net:3: B is a node of kind "decision"'],
  ['counts.net', 'data = (1 1);', 'model_data = (Distribution(1, 1));', 'A is given by expressions'],
  ['keys.dsc', '(1, 0)', '(2, 0)', 'expected a state of A from 0 to 1, not 2'],
  ['bayes.uai', '\n12\n', '\n1e15\n', 'has 1000000000000000 numbers and needs 12'],
  ['bayes.uai', 'BAYES\n3', 'BAYES\n3e9', 'bayes.uai:2: expected the number of variables'],
  ['own.json', '"parents"', '"parent"', 'own.json: variables.C: no key "parent"; did you mean "parents"?'],
  ['own.json', '"version": 1', '"version": 2', 'version: this Ergodic reads version 1, not 2'],
  ['own.json', '"version": 1', '"kind": "feld"', 'did you mean "field"?'],
  ['own.json', '"B": {', '"A": {', 'own.json:3: the key "A" is given twice'],
  ['own.json', '"B": {', '"B" {', 'own.json:3: not valid JSON'],
])('%s with %j changed to %j is refused', async (file, from, to, message) => {
  await expect(readModel(dialects[file].replace(from, to), file)).rejects.toThrow(message);
});

it.each([
  [Buffer.from(dialects['rows.bif'], 'utf16le'), 'UTF-16'],
  [Buffer.from(dialects['rows.bif'].replaceAll('C', 'é'), 'latin1'), 'not UTF-8'],
  [gzipSync(dialects['rows.bif']).subarray(0, 50), 'damaged or cut off'],
  [bytes(' \n'), 'the file is empty'],
  [bytes('<html></html>'), 'neither XMLBIF nor XDSL'],
])('names what is wrong with the bytes (%#)', (content, message) =>
  expect(readModel(content, 'a.bif')).rejects.toThrow(message),
);

it('refuses a small file that asks for a huge table', async () => {
  const names = Array.from({ length: 40 }, (_, i) => `V${i}`);
  const variables = names.map((name) => `variable ${name} { type discrete [2] {a, b}; }`).join('\n');
  await expect(
    readModel(`${variables} probability (${names.join(' ')}) { default 0.5 0.5; }`, 'a.bif'),
  ).rejects.toThrow('too many table entries');
});

it('stops unzipping at the limit', async () => {
  const member = gzipSync(Buffer.alloc(2 ** 22, ' '));
  const zipped = Buffer.concat(new Array(LIMITS.fileBytes / 2 ** 22 + 1).fill(member));
  await expect(readModel(zipped, 'a.bif.gz')).rejects.toThrow(
    'unzipped: the file holds more than the limit of 256 MiB',
  );
});
