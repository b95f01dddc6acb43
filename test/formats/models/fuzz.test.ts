import { expect, it } from 'vitest';
import { readModel, writeModel } from '../../../src/formats/index.ts';
import { seededRandom } from '../../../src/math/random.ts';
import { InputError } from '../../../src/model/errors.ts';
import { everyNode, secondOrder } from '../../model/specs.ts';
import { bnlearnJson, dialects, dynamicXdsl, huginGaussian } from './samples.ts';

const RUNS = Number(process.env.ERGODIC_FUZZ_RUNS ?? 400);
const HOSTILE = [
  ...'"(){}[]<>;,|*%#&\\',
  '/*',
  '-1',
  '0',
  '1e999',
  '4294967296',
  'null',
  '[]',
  '{}',
  '""',
  '__proto__',
  '"constructor"',
  'true',
];

const samples = {
  ...dialects,
  'gaussian.net': huginGaussian,
  'dynamic.xdsl': dynamicXdsl,
  'markov.uai': 'MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n2\n1 2\n6\n1 2 3 4 5 6\n',
  'bnlearn.json': bnlearnJson,
  'nodes.json': JSON.stringify(everyNode),
  'dynamic.json': JSON.stringify(secondOrder),
  'field.json':
    '{"variables":{"A":["a","b"],"B":["c"]},"factors":[{"scope":["A","B"],"energies":[1,2]},{"scope":["A"],"values":{"*":2}}]}',
  'chain.json':
    '{"states":["a","b"],"symbols":["c"],"prior":[0.5,0.5],"transition":[[1,0],[0,1]],"emission":{"*":[1]}}',
};

/** Replaces, drops or repeats a few tokens. Like mostly replaces like, so that many mutants get past the syntax. */
function mutate(text, random) {
  const tokens = text.match(/"[^"]*"|\[[^[\]{}]*\]|\{[^[\]{}\n]{0,40}\}|[\w.]+|\s+|./gs);
  const pick = (items) => items[Math.floor(random() * items.length)];
  for (let left = 1 + Math.floor(random() ** 3 * 3); left > 0; left--) {
    const at = Math.floor(random() * tokens.length);
    const isValue = (token) => /^([\w"]|[[{].)/.test(token ?? '');
    const like = pick(tokens.filter((token) => isValue(token) === isValue(tokens[at])));
    tokens[at] = pick([like, like, like, pick(HOSTILE), pick(HOSTILE), '', tokens[at] + tokens[at]]);
  }
  return tokens.join('');
}

it.each(Object.entries(samples))('a mutant of %s is a sound model or a located error', async (file, text) => {
  const random = seededRandom(text.length);
  for (let run = 0; run < RUNS; run++) {
    const mutant = mutate(text, random);
    const outcome = await readModel(mutant, file).catch((error) => error);
    if (outcome instanceof Error) {
      expect(outcome, `${outcome.stack}\n${mutant}`).toBeInstanceOf(InputError);
      expect(outcome.message, mutant).toMatch(new RegExp(`^${file}(:\\d+)?: `));
    } else {
      // The builders check every number again, and NaN would be written as null.
      const copy = await readModel(await writeModel(outcome, 'json'), 'copy.json');
      expect(copy.variables, mutant).toHaveLength(outcome.variables.length);
    }
  }
});
