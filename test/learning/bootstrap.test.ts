/** The bootstrap of `learn`: compelled arcs against a list of all equivalent graphs, the counts, and the drawings. */
import { describe, expect, test } from 'vitest';
import { drawDot, drawSvg } from '../../src/drawing/index.ts';
import { learn } from '../../src/learning/index.ts';
import { arcStrengthsOf } from '../../src/learning/structure/bootstrap.ts';
import { compelledParents } from '../../src/learning/structure/equivalence.ts';
import { network } from '../../src/model/index.ts';
import { seededRandom } from '../random-models.ts';
import { simulate } from './simulate.ts';

function permutations(items) {
  if (items.length === 0) return [[]];
  return items.flatMap((item, i) => permutations(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));
}

function vStructures(arcs) {
  const joined = (a, b) => arcs.some((arc) => arc.includes(a) && arc.includes(b));
  const found = arcs.flatMap(([a, c]) =>
    arcs.filter(([b, d]) => d === c && a < b && !joined(a, b)).map(([b]) => `${a}${c}${b}`),
  );
  return found.sort().join();
}

test('an arc is compelled if every equivalent graph that keeps the fixed arcs has it', () => {
  const random = seededRandom(3);
  const variables = [0, 1, 2, 3, 4];
  const orders = permutations(variables);
  for (let trial = 0; trial < 400; trial++) {
    const arcs = variables.flatMap((b) => variables.filter((a) => a < b && random() < 0.65).map((a) => [a, b]));
    const fixed = arcs.filter(() => trial % 4 > 0 && random() < 0.25).map(String);
    const equivalent = orders
      .map((place) => arcs.map(([a, b]) => (place[a] < place[b] ? [a, b] : [b, a])))
      .filter(
        (graph) => fixed.every((arc) => graph.map(String).includes(arc)) && vStructures(graph) === vStructures(arcs),
      );
    const expected = arcs.filter(([a], i) => equivalent.every((graph) => graph[i][0] === a));
    const parentSets = variables.map((v) => arcs.filter(([, b]) => b === v).map(([a]) => a));
    const found = compelledParents(parentSets, (a, b) => fixed.includes(`${a},${b}`));
    expect(arcs.filter(([a, b]) => found[b].has(a))).toEqual(expected);
  }
});

test('an arc that can be turned round counts half for each direction', () => {
  const variables = ['A', 'B', 'C'].map((name) => ({ name, states: [] }));
  const [collider, single, empty] = [
    [[], [], [0, 1]],
    [[2], [], []],
    [[], [], []],
  ];
  const free = [
    [1, 2],
    [0, 2],
    [0, 1],
  ];
  expect(arcStrengthsOf(variables, [[], [0], []], [collider, single, single, empty], free).map(Object.values)).toEqual([
    ['A', 'B', 0, 0],
    ['A', 'C', 0.75, 2 / 3],
    ['B', 'A', 0, 0],
    ['B', 'C', 0.25, 1],
    ['C', 'A', 0.75, 1 / 3],
    ['C', 'B', 0.25, 0],
  ]);
});

describe('learn with a bootstrap', () => {
  const noisyCopy = (parent) => ({ parents: [parent], table: { true: 0.9, false: 0.1 } });
  const truth = network({
    variables: {
      A: { table: 0.5 },
      B: { table: 0.5 },
      C: { noisyOr: { causes: { A: 0.8, B: 0.8 }, leak: 0.05 } },
      D: { table: 0.5 },
      E: noisyCopy('D'),
      X: { parents: ['E'], gaussian: { true: { mean: 3, deviation: 1 }, false: { deviation: 1 } } },
    },
  });
  const data = simulate(truth, 1500);
  const find = ({ arcStrengths }, from, to) => arcStrengths.find((arc) => arc.from === from && arc.to === to);

  test('is sure of strong arcs, and of the directions that data or constraints settle', async () => {
    const result = await learn(data, { bootstrap: 20, seed: 1 });
    expect(find(result, 'A', 'C').strength).toBe(1);
    expect(find(result, 'A', 'C').direction).toBeGreaterThan(0.8);
    expect(find(result, 'E', 'X')).toMatchObject({ strength: 1, direction: 1 });
    expect(Math.abs(find(result, 'D', 'E').direction - 0.5)).toBeLessThan(0.25);
    expect(find(result, 'A', 'D')?.strength ?? 0).toBeLessThan(0.5);
    expect(result.model).toEqual((await learn(data, { seed: 1 })).model);
    const forbidden = await learn(data, { bootstrap: 3, seed: 1, forbidden: [['E', 'D']] });
    expect(find(forbidden, 'D', 'E').direction).toBe(1);
  });

  test('takes missing cells, a column with one cell among them, and reports progress that never falls', async () => {
    const holed = simulate(truth, 200, { missing: 0.1 }).map((row, i) => ({ ...row, Z: i === 7 ? 2.5 : null }));
    const fractions = [];
    const onProgress = ({ fraction }) => fractions.push(fraction);
    const result = await learn(holed, { bootstrap: 6, restarts: 1, continuous: ['Z'], seed: 1, onProgress });
    expect(find(result, 'E', 'X').strength).toBeGreaterThan(0.8);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  });

  test('is shown on the arcs of both drawings', async () => {
    const arcStrengths = [
      { from: 'D', to: 'E', strength: 0.35, direction: 0.6 },
      { from: 'E', to: 'D', strength: 0.35, direction: 0.4 },
      { from: 'A', to: 'C', strength: 1, direction: 0.9 },
    ];
    const svg = await drawSvg(truth, { arcStrengths });
    expect(svg.match(/\d\.\d\d \/ \d\.\d\d/g)).toEqual(['1.00 / 0.90', '0.35 / 0.60']);
    expect(svg.match(/class="edge weak"/g)).toHaveLength(1);
    expect(drawDot(truth, { arcStrengths })).toMatch(/v3 -> v4 \[label=" 0.35 \/ 0.60".*dashed/);
  });
});
