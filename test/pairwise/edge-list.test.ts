import { expect, test } from 'vitest';
import { edgeList, explain, logProbability, readModel } from '../../src/index.ts';

const CLEAN = '3 4\n1 2 1.5\n2 3 -2\n3 3 0.25\n2 1 1\n';
const EDGES = [
  [0, 1, 1.5],
  [1, 2, -2],
  [2, 2, 0.25],
  [1, 0, 1],
];
const ENERGY_OF_EDGE = {
  maxcut: (a, b, weight) => (a === b ? 0 : -weight),
  ising: (a, b, weight, isLoop) => -weight * (1 - 2 * a) * (isLoop ? 1 : 1 - 2 * b),
  qubo: (a, b, weight) => weight * a * b,
};

test.each(Object.keys(ENERGY_OF_EDGE))('a %s file has the energy that defines it', async (format) => {
  const model = await readModel(CLEAN, 'graph.txt', { format });
  const energies = Array.from({ length: 8 }, (_, bits) => {
    const states = [0, 1, 2].map((v) => (bits >> v) & 1);
    const energy = EDGES.reduce((sum, [i, j, w]) => sum + ENERGY_OF_EDGE[format](states[i], states[j], w, i === j), 0);
    const assignment = Object.fromEntries(
      model.variables.map(({ name, states: names }, v) => [name, names[states[v]]]),
    );
    expect(logProbability(model, assignment)).toBeCloseTo(-energy, 12);
    return energy;
  });
  const { energy, cut } = await explain(model);
  expect([energy, cut]).toEqual([Math.min(...energies), format === 'maxcut' ? 2.5 : undefined]);
});

test.each([
  '\uFEFF3 4 \r\n1\t2\t1.5\r\n\r\n2  3 -2\r\n3 3 .25\r\n2 1 +1',
  '# a graph\nc\nc of three\n3,4,\n1,2,15e-1 % heavy\n2, 3, \u22122\n3;3;0.25\n2,1,1.0\n,,\n',
])('%j reads as the clean file does', async (text) => {
  const [model, clean] = await Promise.all([text, CLEAN].map((each) => readModel(each, 'g.csv', { format: 'qubo' })));
  expect({ ...model }).toEqual({ ...clean });
});

test('vertices may count from 0, and weights may be left out', async () => {
  const { assignment, cut } = await explain(await readModel('3 2\n0 1\n1 2\n', 'path', { format: 'maxcut' }));
  expect([Object.keys(assignment), cut]).toEqual([['0', '1', '2'], 2]);
});

test.each([
  ['1 2 1\n2 3 1\n', /g:1: an edge list starts with/],
  ['3 2\n1 2 1\n', /ends after 1 of the 2 edges/],
  ['3 1\n1 2 1\n2 3 1\n', /g:3: there are more than the 1 edges/],
  ['3 1\n1 4 1\n', /g:2: there is no vertex 4/],
  ['3 2\n0 1 1\n2 3 1\n', /g:3: there is no vertex 3/],
  ['3 1\n1 2 1,5\n', /g:2: expected two vertices and a weight, not "1 2 1,5"/],
  ['3 2\n1 2 1\n2 3\n', /g:3: some edges have a weight/],
  ['3 1\n1 2 1e999\n', /g:2: a weight must be within/],
  ['3 1e9\n', /g:1: too many edges/],
])('%j is refused', async (text, message) => {
  await expect(readModel(text, 'g', { format: 'maxcut' })).rejects.toThrow(message);
});

test.each([
  [{ to: [2] }, /edge 0 joins 0 and 2, but the vertices are 0 to 1/],
  [{ weights: [NaN] }, /edge 0 has the weight NaN/],
  [{ weights: [1, 2] }, /one number for each edge/],
  [{ weight: [1] }, /did you mean "weights"/],
  [{ format: undefined }, /needs "format"/],
])('the builder refuses %j', (change, message) => {
  expect(() => edgeList({ format: 'ising', vertices: 2, from: [0], to: [1], ...change })).toThrow(message);
});
