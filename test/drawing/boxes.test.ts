/** The labels inside a variable's box. */
import { expect, it } from 'vitest';
import { drawSvg, network, query } from '../../src/index.ts';

const textsOf = (svg, kind) =>
  [...svg.matchAll(new RegExp(`class="${kind}"[^>]*>([^<]*)<`, 'g'))].map(([, text]) => text);

it.each([
  ['at their ends', ['a very long name of state one', 'a very long name of state two']],
  ['in the middle', ['a very long first name of a state', 'a very long second name of a state']],
])('tells apart long states that differ %s', async (_, states) => {
  const svg = await drawSvg(network({ variables: { A: { states, table: [0.5, 0.5] } } }), { marginals: {} });
  expect(new Set(textsOf(svg, 'label')).size).toBe(2);
});

it('writes a mean to the digits that its deviation calls for', async () => {
  const model = network({ variables: { Height: { gaussian: { mean: 8848.86, deviation: 0.21 } } } });
  expect(textsOf(await drawSvg(model, await query(model)), 'caption')).toEqual(['mean 8848.86, sd 0.21']);
});

it('does not call a state impossible because no sample had it', async () => {
  const annotations = { marginals: { A: { true: 0, false: 1 } }, standardErrors: { A: { true: 1e-6, false: 1e-6 } } };
  const svg = await drawSvg(network({ variables: { A: { table: 1e-9 } } }), annotations);
  expect(textsOf(svg, 'number')).toEqual([expect.stringMatching(/0\.1%$/), expect.stringMatching(/99\.9%$/)]);
});
