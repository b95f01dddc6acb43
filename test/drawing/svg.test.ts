import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { expect, test } from 'vitest';
import { drawDot, drawSvg, layoutModel } from '../../src/drawing/index.ts';
import { example } from '../../src/model/spec/examples.ts';
import { query } from '../../src/query/index.ts';
import { binaryNetwork, gridField, table } from '../exact/models.ts';
import { randomNetwork } from '../random-models.ts';

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '',
  isArray: (name) => ['g', 'rect', 'path'].includes(name),
});
const nodesOf = (svg: string) => parser.parse(svg).svg.g;
const widthOf = (state, name: string) => Number(state.rect.find((rect) => rect.class === name).width);

test('boxes do not overlap, and parents are above their children', async () => {
  const { boxes, outline } = await layoutModel(randomNetwork(1, { variables: 40, maxStates: 12 }), { bars: true });
  const before = (a, b) => a.x + a.width <= b.x || a.y + a.height <= b.y;
  for (const [i, a] of boxes.entries()) expect(boxes.slice(0, i).every((b) => before(a, b) || before(b, a))).toBe(true);
  for (const [parent, child] of outline.edges)
    expect(boxes[parent].y + boxes[parent].height).toBeLessThan(boxes[child].y);
});

test('bars are as long as their probabilities, with whiskers on estimates and evidence marked', async () => {
  const picture = {
    marginals: { Burglary: { true: 0.25, false: 0.75 } },
    standardErrors: { Burglary: { true: 0.01, false: 0 } },
    evidence: { JohnCalls: false },
  };
  const nodes = nodesOf(await drawSvg(example('burglary'), picture));
  const shares = (node) => node.g.map((state) => widthOf(state, 'bar') / widthOf(state, 'track'));
  expect([shares(nodes[0]), shares(nodes[3])]).toEqual([
    [0.25, 0.75],
    [0, 1],
  ]);
  expect(nodes[0].g.map((state) => state.path?.[0].class)).toEqual(['whisker', undefined]);
  expect(nodes.filter((node) => node.class === 'node observed').map((node) => node['data-variable'])).toEqual(['3']);
});

test('names stay text', async () => {
  const names = ['<b>&"x"</b>', '__proto__', 'a\\"b\u0001'];
  const plain = binaryNetwork(names.map(() => table([], [0.5, 0.5])));
  const model = {
    ...plain,
    name: '</title>',
    variables: names.map((name) => ({ name, states: ['<5', 'constructor'] })),
  };
  const svg = await drawSvg(model, { marginals: {} });
  expect(XMLValidator.validate(svg)).toBe(true);
  expect(svg).not.toContain('NaN');
  expect(nodesOf(svg).map((node) => node.title)).toEqual([names[0], names[1], 'a\\"b\uFFFD']);
  expect(drawDot(model)).toContain('v2 [label="a\\\\\\"b "]');
});

test('a field has no arrows, and a dynamic network shows its past', async () => {
  expect(await drawSvg(gridField(2))).not.toContain('class="arrow"');
  expect(drawDot(gridField(2)).match(/--/g)).toHaveLength(4);
  expect(nodesOf(await drawSvg(example('umbrella'))).at(-1)).toMatchObject({ class: 'node past', title: 'Rain[t-1]' });
});

test('a model too large to draw is refused', async () => {
  await expect(drawSvg(gridField(60))).rejects.toThrow(/write DOT instead/);
});

test('a misspelt option is refused', async () => {
  const model = example('burglary');
  await expect(drawSvg(model, { marginal: {} })).rejects.toThrow('did you mean "marginals"?');
  await expect(layoutModel(model, { bar: true })).rejects.toThrow('did you mean "bars"?');
  expect(() => drawDot(model, { evidense: {} })).toThrow('did you mean "evidence"?');
  await expect(drawSvg(model, { moments: [] })).rejects.toThrow('moments must be an object');
});

test.each([
  { method: 'exact', joint: ['Burglary', 'Alarm'] },
  { method: 'likelihood-weighting', samples: 1000, seed: 1, backend: 'cpu', shard: { index: 1, count: 2 } },
])('the whole result of a query is accepted as annotations: %j', async (options) => {
  const model = example('burglary');
  const evidence = { JohnCalls: true };
  const annotations = { ...(await query(model, { ...options, evidence })), evidence };
  expect(await drawSvg(model, annotations)).toContain('class="bar"');
  expect(drawDot(model, annotations)).toContain('style=filled');
});
