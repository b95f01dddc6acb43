import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { readModel, writeModel } from '../../../src/formats/index.ts';
import { dynamicNetwork, example, field, hiddenMarkov, network, specOf, unroll } from '../../../src/model/index.ts';
import { dialects } from './samples.ts';

const TEXT = 'It\'s "wet" & <cold>; 100% {é}\nA second line = more';
const spec = {
  name: 'weather',
  label: 'The weather',
  description: TEXT,
  variables: {
    Rain: { label: 'Does it rain?', description: TEXT, position: [10, 20], size: [80, 40], table: 0.2 },
    Road: {
      position: [200, 150],
      size: [90, 30],
      states: ['wet', 'dry'],
      stateLabels: { dry: 'Dry & safe' },
      parents: ['Rain'],
      table: { true: [0.9, 0.1], false: [0.2, 0.8] },
    },
  },
};

async function written(model, format) {
  const warnings = [];
  const text = await writeModel(model, format, { onWarning: (message) => warnings.push(message) });
  return { text, warnings, copy: await readModel(text, `copy.${format}`) };
}

it.each(['json', 'net', 'xdsl'])('%s keeps every note, without a warning', async (format) => {
  const { copy, warnings } = await written(network(spec), format);
  expect(copy).toEqual(network(spec));
  expect(specOf(copy)).toMatchObject({
    label: spec.label,
    variables: { Road: { stateLabels: { dry: 'Dry & safe' } } },
  });
  expect(warnings).toEqual([]);
});

it.each([
  ['xmlbif', { label: 'Does it rain?', description: TEXT, position: [10, 20] }, 'sizes of nodes, labels of states'],
  ['bif', { position: [10, 20] }, 'labels, descriptions, sizes of nodes, labels of states'],
  ['uai', {}, 'labels, descriptions, positions, sizes of nodes, labels of states'],
])('%s keeps what it has a place for, and names the rest', async (format, kept, dropped) => {
  const { copy, warnings } = await written(network(spec), format);
  const { name, states, ...notes } = copy.variables[0];
  expect(notes).toEqual(kept);
  expect(warnings.at(-1)).toMatch(new RegExp(`dropped: ${dropped}$`));
});

it("writes positions as each tool reads them, with Hugin's y upwards", async () => {
  expect((await written(network(spec), 'net')).text).toMatch(/node Rain[^}]*position = \(10 150\)/);
  expect((await written(network(spec), 'xdsl')).text).toContain('<position>200 150 290 180</position>');
});

it.each([
  ['rows.bif', 'variable A {', 'variable A { property "position = (3, 4)" ; property owner me;', 'property owner'],
  ['keys.dsc', 'node A {', 'node A { position: (3, 4); cost = 7;', 'cost'],
  ['counts.net', /position = \(1 2\)/g, 'position = (3 4)', 'experience'],
  [
    'genie.xdsl',
    '</nodes>',
    '</nodes><extensions><genie><submodel><node id="A"><interior color="ff0000"/><position>3 4 9 9</position></node></submodel></genie></extensions>',
    '<interior>',
  ],
])('reads a position from %s, and says on writing what it could not keep', async (file, from, to, lost) => {
  const model = await readModel(dialects[file].replace(from, to), file);
  expect(model.variables[0].position).toEqual([3, 4]);
  expect((await written(model, 'json')).warnings).toEqual([expect.stringContaining(`"${lost}"`)]);
});

it('says which nodes lose their short form', async () => {
  expect((await written(example('fever'), 'bif')).warnings).toEqual([expect.stringContaining('"Fever"')]);
});

it('keeps the descriptions of every kind of JSON model, and sets unrolled slices side by side', async () => {
  const description = 'about';
  const Rain = { description, position: [5, 7], parents: ['Rain[t-1]'], table: { '*': 0.5 } };
  const dynamic = dynamicNetwork({ description, prior: { Rain: { description, table: 0.5 } }, variables: { Rain } });
  const chain = { description, states: ['a'], symbols: ['b'], prior: [1], transition: [[1]], emission: [[1]] };
  for (const model of [dynamic, hiddenMarkov(chain), field({ description, variables: { A: ['a'] }, factors: [] })]) {
    const { copy } = await written(model, 'json');
    expect(copy).toEqual(model);
    expect(copy.description).toBe(description);
  }
  const [, first, second] = unroll(dynamic, 2).variables;
  expect(second).toMatchObject({ description, position: [expect.toSatisfy((x) => x > first.position[0]), 7] });
});

it('takes the descriptions that format 1 always took, and checks the other notes', () => {
  const withNotes = (notes) => network({ variables: { A: { ...notes, table: 0.5 } } }).variables[0];
  expect(withNotes({ description: ['one', 'two'] }).description).toBe('one\ntwo');
  expect(() => withNotes({ position: [1] })).toThrow('variables.A.position: has 1 numbers and needs 2');
  expect(() => withNotes({ stateLabels: { ture: 'x' } })).toThrow('is no state of A');
  const schema = z.fromJSONSchema(JSON.parse(readFileSync('schema/model-1.schema.json', 'utf8')));
  expect(schema.safeParse(spec).error).toBeUndefined();
});
