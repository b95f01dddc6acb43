/** A probability of 0 in the given model stays 0, unless the data shows that very case. */
import { describe, expect, test } from 'vitest';
import { fit as fitTo } from '../../src/learning/index.ts';
import { dynamicNetwork, network } from '../../src/model/index.ts';
import { simulate } from './simulate.ts';

const zerosOf = (table) => [...table.keys()].filter((i) => table[i] === 0);
const states = ['new', 'worn', 'broken'];
const wear = dynamicNetwork({
  prior: { S: { states, table: [1, 0, 0] } },
  variables: {
    S: { states, parents: ['S[t-1]'], table: { new: [0.7, 0.3, 0], worn: [0, 0.7, 0.3], broken: [0, 0, 1] } },
    Noisy: { parents: ['S'], table: { new: 0.1, worn: 0.5, broken: 0.9 } },
  },
});

describe('in a table', () => {
  const model = network({ variables: { A: { states: ['a', 'b', 'c'], table: [0.5, 0.5, 0] } } });

  test('the prior is shared among the possible states', async () => {
    const { model: fitted, warnings } = await fitTo(model, 'A\na\na\nb\n');
    expect([[...fitted.nodes[0].probabilities], warnings]).toEqual([[2.5 / 4, 1.5 / 4, 0], []]);
  });

  test('a case that is shown is possible', async () => {
    const { model: fitted, warnings } = await fitTo(model, 'A\na\nc\n');
    expect(fitted.nodes[0].probabilities[2]).toBeCloseTo(4 / 9, 12);
    expect(warnings).toEqual([expect.stringMatching(/ruled out.*"A"/)]);
  });
});

describe('in a series', () => {
  test.each([undefined, 0, 5])(
    'a hidden chain and its prior keep theirs, with prior weight %s',
    async (priorWeight) => {
      const data = Array.from({ length: 20 }, (_, run) =>
        simulate(wear, 8, { seed: run + 1, hidden: ['S'] }).map((row) => ({ run, ...row })),
      ).flat();
      const options = { hidden: ['S'], series: 'run', priorWeight, seed: 1, restarts: 2, maxIterations: 10 };
      const { model } = await fitTo(wear, data, options);
      expect(zerosOf(model.transition[0].probabilities)).toEqual([2, 3, 6, 7]);
      expect(zerosOf(model.prior.nodes[0].probabilities)).toEqual([1, 2]);
    },
  );

  test('a gap that only a ruled-out step can bridge gives up the zeros that could, and no other', async () => {
    const { model } = await fitTo(wear, 'S,Noisy\nnew,false\nworn,true\nbroken,true\n,true\nworn,false\n');
    expect(zerosOf(model.transition[0].probabilities)).toEqual([2, 3]);
  });
});

describe('in a noisy-MAX', () => {
  const model = network({
    variables: {
      A: { table: 0.5 },
      B: { table: 0.5 },
      C: {
        states: ['absent', 'low', 'high'],
        noisyMax: {
          ranking: ['absent', 'low', 'high'],
          causes: { A: { true: [0.4, 0.6, 0] }, B: { true: [0, 0.5, 0.5] } },
        },
      },
    },
  });
  const zerosAfter = async (rows) => {
    const { effects, leak } = (await fitTo(model, rows, { seed: 1 })).model.nodes[2];
    return [effects[0].subarray(0, 3), effects[1].subarray(0, 3), leak].map(zerosOf);
  };

  test.each([0, 0.3])('they stay with %d of the cells missing', async (missing) => {
    expect(await zerosAfter(simulate(model, 100, { missing }))).toEqual([[2], [0], [1, 2]]);
  });

  test.each([
    [{ A: false, B: false, C: 'low' }, [[2], [0], [2]]],
    [{ A: true, B: false, C: 'high' }, [[], [0], [1, 2]]],
    [{ A: null, B: true, C: 'absent' }, [[2], [], [1, 2]]],
  ])('the case %j gives up only the zero that it contradicts', async (row, zeros) => {
    expect(await zerosAfter([...simulate(model, 100), row])).toEqual(zeros);
  });
});
