import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { readModel, writeModel } from '../../../src/formats/index.ts';
import { seededRandom } from '../../../src/math/random.ts';
import { InputError } from '../../../src/model/errors.ts';
import { dynamicNetwork, EXAMPLE_NAMES, example, field, logProbability, network } from '../../../src/model/index.ts';
import { everyNode, secondOrder } from '../../model/specs.ts';
import { randomField, randomNetwork } from '../../random-models.ts';
import { huginGaussian } from './samples.ts';

const NAMED_FORMATS = ['bif', 'xmlbif', 'net', 'xdsl', 'json'];
const roundTrip = async (model, format) => readModel(await writeModel(model, format), `copy.${format}`);
const byName = ({ variables }) => new Map(variables.map(({ name, states }) => [name, states]));

/** Compares joint probabilities at random assignments. UAI knows variables and states by position alone. */
function expectSameJoint(model, copy, byPosition) {
  const random = seededRandom(5);
  if (!byPosition) expect(byName(copy)).toEqual(byName(model));
  for (let draw = 0; draw < 30; draw++) {
    const picks = model.variables.map(({ states }) => Math.floor(random() * states.length));
    const assignment = ({ variables }) =>
      Object.fromEntries(variables.map(({ name, states }, v) => [name, states[picks[v]]]));
    expect(logProbability(copy, assignment(byPosition ? copy : model))).toBeCloseTo(
      logProbability(model, assignment(model)),
      9,
    );
  }
}

describe('round trips', () => {
  it.each([...NAMED_FORMATS, 'uai'])('of random networks through %s keep the joint distribution', async (format) => {
    for (let seed = 0; seed < 25; seed++) {
      const model = randomNetwork(seed, {
        variables: 5,
        minStates: 1,
        maxStates: 4,
        compact: seed % 2 === 1,
        zeros: 0.03,
      });
      expectSameJoint(model, await roundTrip(model, format), format === 'uai');
    }
  });

  it.each(['json', 'uai'])('of random fields through %s keep the product and its scale', async (format) => {
    for (let seed = 0; seed < 20; seed++) {
      const model = { ...randomField(seed), logScale: 200 * (seed - 10) };
      expectSameJoint(model, await roundTrip(model, format), format === 'uai');
    }
  });

  it.each(NAMED_FORMATS)('through %s keep any name, or refuse it by name', async (format) => {
    const pieces = fc.constantFrom(
      ...'ab1 "\'\\/*,;:|(){}[]<>&%#=.-é語\n',
      '__proto__',
      'table',
      '&amp;',
      '007',
      '<!--',
    );
    const name = fc.array(pieces, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
    const pair = fc.uniqueArray(name, { minLength: 2, maxLength: 2 });
    const check = async ([a, b], states) => {
      const table = [
        [0.1, 0.9],
        [0.3, 0.7],
      ];
      const model = network({
        name: a,
        variables: { [a]: { states, table: [0.4, 0.6] }, [b]: { states, parents: [a], table } },
      });
      const text = await writeModel(model, format).catch((error) =>
        expect(error.message).toMatch(/^(Hugin NET|X\w+) cannot hold the name/),
      );
      if (typeof text === 'string') expectSameJoint(model, await readModel(text, `copy.${format}`));
    };
    await fc.assert(fc.asyncProperty(fc.oneof(pair, fc.constant(['__proto__', '1'])), pair, check), {
      seed: 3,
      numRuns: 150,
    });
  });

  it('through JSON keep every kind of model as it is', async () => {
    const rounded = (model) =>
      JSON.stringify(model, (_, value) => (typeof value === 'number' ? Number(value.toPrecision(13)) : value));
    for (const model of [network(everyNode), dynamicNetwork(secondOrder), ...EXAMPLE_NAMES.map(example)]) {
      expect(JSON.parse(rounded(await roundTrip(model, 'json')))).toEqual(JSON.parse(rounded(model)));
    }
  });

  it('keep noisy-OR compact in XDSL, and Gaussians in NET', async () => {
    expect((await roundTrip(example('fever'), 'xdsl')).nodes).toEqual(example('fever').nodes);
    const model = await readModel(huginGaussian, 'a.net');
    expect((await roundTrip(model, 'net')).nodes).toEqual(model.nodes);
  });
});

const coins = Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`C${i}`, { table: 0.5 }]));

it.each([
  [example('harvest'), 'a.bif', 'BIF cannot hold the continuous variable Harvest'],
  [example('harvest'), 'a.net', 'Hugin NET cannot hold the probit node Buys'],
  [example('umbrella'), 'a.xdsl', 'XDSL cannot hold a dynamic network'],
  [field({ variables: { A: ['a'] }, factors: [] }), 'a.xml', 'XMLBIF cannot hold a Markov random field'],
  [
    network({ variables: { ...coins, Any: { parents: Object.keys(coins), deterministic: 'or' } } }),
    'a.uai',
    'full table for the deterministic node Any',
  ],
  [example('burglary'), 'a.dsc', 'cannot write a model as "dsc"'],
])('says what a format cannot hold (%#)', async (model, file, message) => {
  await expect(writeModel(model, file)).rejects.toThrow(message);
  await expect(writeModel(model, file)).rejects.toThrow(InputError);
});

describe('the JSON Schema', () => {
  const schema = z.fromJSONSchema(JSON.parse(readFileSync('schema/model-1.schema.json', 'utf8')));
  const faults = (spec) => schema.safeParse(spec).error?.issues[0].message;

  it('accepts what the builders take and the writer gives', async () => {
    expect([everyNode, secondOrder].map(faults)).toEqual([undefined, undefined]);
    for (const model of [network(everyNode), randomField(1), ...EXAMPLE_NAMES.map(example)]) {
      expect(faults(JSON.parse(await writeModel(model, 'json')))).toBeUndefined();
    }
  });

  it('accepts the example files that name it, and so does the reader', async () => {
    const files = readdirSync('examples').filter((file) => file.endsWith('.json'));
    const texts = files
      .map((file) => readFileSync(`examples/${file}`, 'utf8'))
      .filter((text) => text.includes('$schema'));
    expect(texts.length).toBeGreaterThan(2);
    for (const text of texts) {
      expect(faults(JSON.parse(text))).toBeUndefined();
      expect((await readModel(text, 'a.json')).variables.length).toBeGreaterThan(1);
    }
  });

  it.each([{ tabel: 0.5 }, { table: 1.5 }, { gaussian: { deviation: -1 } }, { deterministic: 'nand' }])(
    'rejects %j',
    (A) => {
      expect(faults({ variables: { A } })).toBeDefined();
    },
  );
});

it('refuses a misspelt option', async () => {
  await expect(writeModel(example('sprinkler'), 'bif', { onwarning() {} })).rejects.toThrow(
    'did you mean "onWarning"?',
  );
});
