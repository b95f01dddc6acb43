import { describe, expect, it } from 'vitest';
import {
  decode,
  dynamicNetwork,
  example,
  filter,
  filterStream,
  predict,
  readCases,
  simulate,
  smooth,
} from '../../src/index.ts';

const umbrella = example('umbrella');
const rain = ({ steps }) => steps.map(({ marginals }) => marginals.Rain.true);
const table = (model, text) => readCases(model, text, { name: 'days.csv', series: true });

describe('readings', () => {
  it('are refused where a column of times skips a step or goes back', async () => {
    const timed = (name, times) => table(umbrella, `${name},Umbrella\n${times.map((t) => `${t},true\n`).join('')}`);
    await expect(smooth(umbrella, await timed('t', [1, 2, 5]))).rejects.toThrow(/days.csv:4: t goes from 2 to 5/);
    await expect(filter(umbrella, await timed('Time', [0, 10, 0]))).rejects.toThrow(/Time goes from 10 to 0/);
    const expected = rain(await filter(umbrella, Array(4).fill({ Umbrella: true })));
    expect(rain(await filter(umbrella, await timed('time', [0.1, 0.21, '', 0.39])))).toEqual(expected);
    expect(rain(await filter(umbrella, await timed('visit', [1, 2, 5, 9])))).toEqual(expected);
  });

  it('give one answer in every form', async () => {
    const rows = [{ Umbrella: true }, {}, { Umbrella: null }, { Umbrella: undefined }, { Umbrella: 'false' }];
    const expected = rain(await smooth(umbrella, rows));
    const forms = [
      rows.values(),
      { columns: { Umbrella: [0, Number.NaN, Number.NaN, Number.NaN, 1] } },
      await table(umbrella, 'Umbrella\ntrue\n\nNA\n?\nfalse\n\n'),
    ];
    for (const form of forms) expect(rain(await smooth(umbrella, form))).toEqual(expected);
  });

  it.each([
    [[{}, { Umbrela: true }], /row 2: no variable "Umbrela"; did you mean "Umbrella"/],
    [[{ Umbrella: ['true'] }], /row 1: a reading of Umbrella is one state/],
    [[true], /row 1: it must be/],
    [{ columns: { Umbrella: [0, 2] } }, /row 2: Umbrella must be the index of a state/],
    [[], /no readings/],
    ['days.csv', /must be a list of rows/],
  ])('are refused with the cause (%#)', async (observations, message) => {
    await expect(filter(umbrella, observations)).rejects.toThrow(message);
  });

  it('name the row that is impossible', async () => {
    const model = dynamicNetwork({
      prior: { Broken: { table: 0.5 } },
      variables: {
        Broken: { parents: ['Broken[t-1]'], table: { true: 1, false: 0.1 } },
        Lamp: { parents: ['Broken'], table: { true: 1, false: 0 } },
      },
    });
    for (const task of [filter, smooth, decode]) {
      for (const method of ['exact', 'particles']) {
        const cases = await table(model, 'Lamp\nfalse\ntrue\nfalse\n');
        await expect(task(model, cases, { method, backend: 'cpu', samples: 1024 })).rejects.toThrow(
          'row 3 (days.csv:4)',
        );
      }
    }
  });
});

it('answers a reading before it asks for the next, and lets go of the source', async () => {
  let [asked, closed] = [0, false];
  async function* endless() {
    try {
      for (;;) yield { Umbrella: ++asked > 0 };
    } finally {
      closed = true;
    }
  }
  for await (const { steps } of filterStream(umbrella, endless())) {
    expect(steps[0].t).toBe(asked);
    if (asked === 3) break;
  }
  expect(closed).toBe(true);
});

it('refuses a misspelt option, and suggests the right one', async () => {
  const streamed = (...given) => filterStream(...given).next();
  for (const task of [filter, smooth, predict, decode, streamed])
    await expect(task(umbrella, [{}], { tolerence: 0.1 })).rejects.toThrow(/"tolerence"; did you mean "tolerance"/);
  await expect(predict(umbrella, [], { step: 2 })).rejects.toThrow(/did you mean "steps"/);
  await expect(filter(umbrella, [{}], { steps: 2 })).rejects.toThrow(/filter has no option "steps"/);
  expect(() => simulate(umbrella, 1, { sead: 1 })).toThrow(/did you mean "seed"/);
});

it('is cancelled by a signal', async () => {
  await expect(smooth(umbrella, [{}], { signal: AbortSignal.abort(new Error('enough')) })).rejects.toThrow('enough');
});

it('refuses a static model, and an exact method where there is none', async () => {
  await expect(filter(example('burglary'), [{}])).rejects.toThrow(/not a dynamic network/);
  await expect(filter(example('highway'), [{}], { method: 'exact' })).rejects.toThrow(/no exact method/);
});

it('simulates the stationary frequencies', () => {
  const { Rain, Umbrella } = simulate(umbrella, 40_000, { seed: 1 }).columns;
  expect(Rain.filter((state, i) => state === Rain[i - 1]).length / 40_000).toBeCloseTo(0.7, 1.7);
  expect(Umbrella.filter((state) => state === 0).length / 40_000).toBeCloseTo(0.55, 1.5);
});
