import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { network, query, sample } from '../../src/index.ts';
import { BlockSchedule } from '../../src/samplers/forward/block-schedule.ts';
import { expectAgreement } from '../agreement.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { seededRandom } from '../random-models.ts';

test('the shards of a schedule have every sample once, and the kernel is told the size of each block', () =>
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 3e7 }),
      fc.integer({ min: 1, max: 5000 }),
      fc.integer({ min: 1, max: 300 }),
      fc.nat(),
      (samples, cost, count, at) => {
        const schedules = Array.from(
          { length: count },
          (_, index) => new BlockSchedule(samples, cost, { index, count }),
        );
        expect(schedules.reduce((sum, each) => sum + each.samplesBefore(each.blocks), 0)).toBe(samples);
        const [first] = schedules;
        const from = at % first.blocks;
        const { blocks, firstNumber, firstSize, doublings, lastSize } = first.range(from, first.blocks);
        let told = lastSize;
        for (let i = 0; i < blocks - 1; i++)
          told += firstSize * 2 ** Math.min(doublings, Math.floor(((firstNumber % 256) + i * count) / 256));
        expect(told).toBe(first.samplesBefore(first.blocks) - first.samplesBefore(from));
      },
    ),
    { seed: 1, numRuns: 200 },
  ));

describe.each(backends)('packed samples on the %s', (backend) => {
  test('a program of many stages, with wide and narrow levels and several types of node', async () => {
    // A chain runs beside thousands of independent pairs, some of which are observed.
    const random = seededRandom(2);
    const p = () => 0.2 + 0.6 * random();
    const variables = { C0: { table: 0.4 } };
    const evidence = { C1199: 'true' };
    for (let i = 1; i < 1200; i++) variables[`C${i}`] = { parents: [`C${i - 1}`], table: { true: 0.995, false: 0.01 } };
    for (let i = 0; i < 1500; i++) {
      variables[`A${i}`] = { states: ['x', 'y', 'z'], table: [0.1, 0.3, 0.6] };
      variables[`B${i}`] = { parents: [`A${i}`], table: { x: p(), y: p(), z: p() } };
      variables[`N${i}`] = { parents: [`B${i}`], deterministic: 'not' };
      if (i % 500 === 0) evidence[`N${i}`] = 'true';
    }
    const model = network({ variables });
    const truth = await query(model, { evidence, method: 'exact' });
    expectAgreement(
      await query(model, { evidence, method: 'likelihood-weighting', backend, samples: 33_000, seed: 1 }),
      truth,
      { groups: 64 },
    );
  });

  test('columns hold the possible samples, for states that fit a byte and states that do not', async () => {
    const states = Array.from({ length: 300 }, (_, k) => `s${k}`);
    const model = network({
      variables: {
        Wide: { states, table: states.map(() => 1 / 300) },
        High: { parents: ['Wide'], table: states.map((_, k) => (k >= 270 ? [1, 0] : [0, 1])) },
        Odd: { parents: ['Wide'], table: states.map((_, k) => (k % 2 === 1 ? [1, 0] : [0, 1])) },
      },
    });
    const samples = 20_001;
    let kept = 0;
    for await (const { columns, logWeights } of sample(model, {
      evidence: { High: 'true' },
      method: 'rejection',
      samples,
      backend,
      seed: 1,
    })) {
      const [wide, high, odd] = columns;
      expect(columns.map((column) => column.constructor)).toEqual([Uint32Array, Uint8Array, Uint8Array]);
      expect(
        wide.every((k, i) => k >= 270 && k < 300 && high[i] === 0 && odd[i] === 1 - (k % 2) && logWeights[i] === 0),
      ).toBe(true);
      kept += wide.length;
    }
    expectWithinErrors([[kept / samples, 0.1, Math.sqrt(0.09 / samples)]]);
  });
});

test.each(['gibbs', 'likelihood-weighting'])(
  'float32 sums of equal terms leave %s unbiased in a long run',
  async (method) => {
    // Gibbs adds the same probabilities in every sweep, and weighting adds one of two weights.
    const model = network({
      variables: {
        A: { states: ['usual', 'rare', 'rarer'], table: [0.9871, 0.0093, 0.0036] },
        E: { parents: ['A'], table: { usual: 0.37, rare: 0.71, rarer: 0.37 } },
      },
    });
    const evidence = { E: 'true' };
    const truth = await query(model, { evidence, method: 'enumeration' });
    const result = await query(model, { evidence, method, backend: 'cpu', samples: 1e8, seed: 1 });
    expectAgreement(result, truth);
    if (method === 'gibbs') expect(Math.abs(result.marginals.A.rarer - truth.marginals.A.rarer)).toBeLessThan(6e-8);
  },
);
