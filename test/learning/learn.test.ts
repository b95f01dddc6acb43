/** `learn`: its scores and search against an exhaustive one, its constraints, and how it reads columns. */
import { describe, expect, test } from 'vitest';
import { learn } from '../../src/learning/index.ts';
import { example, network } from '../../src/model/index.ts';
import { randomNetwork } from '../random-models.ts';
import { simulate } from './simulate.ts';

const skeleton = (arcs) => arcs.map((arc) => arc.toSorted().join('-')).sort();
const arcsOf = ({ nodes, variables }) =>
  nodes.flatMap((node, v) =>
    [...node.parents, ...node.inputs].map((parent) => [variables[parent].name, variables[v].name]),
  );

/** A family's score by the textbook. BDeu is the probability of each row in turn, given the rows before it. */
function familyScore(data, child, parents, equivalentSize) {
  const size = (name) => new Set(data.map((row) => row[name])).size;
  const [r, q] = [size(child), parents.reduce((product, parent) => product * size(parent), 1)];
  const counts = new Map();
  const keys = data
    .map((row) => parents.map((parent) => row[parent]).join())
    .map((key, i) => [key, `${key}|${data[i][child]}`]);
  let bdeu = 0;
  for (const [row, cell] of keys) {
    bdeu += Math.log(
      ((counts.get(cell) ?? 0) + equivalentSize / (q * r)) / ((counts.get(row) ?? 0) + equivalentSize / q),
    );
    for (const key of [row, cell]) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const logLikelihood = keys.reduce((sum, [row, cell]) => sum + Math.log(counts.get(cell) / counts.get(row)), 0);
  return equivalentSize ? bdeu : logLikelihood - (Math.log(data.length) / 2) * q * (r - 1);
}

/** The best score of any graph, by dynamic programming over the sets of variables. */
function bestScore(data, equivalentSize) {
  const names = Object.keys(data[0]);
  const sets = [...Array(2 ** names.length).keys()];
  const local = names.map((child, v) =>
    sets.map((set) =>
      set & (1 << v)
        ? -Infinity
        : familyScore(
            data,
            child,
            names.filter((_, i) => set & (1 << i)),
            equivalentSize,
          ),
    ),
  );
  const best = [0];
  for (const set of sets.slice(1)) {
    const ending = (v) =>
      set & (1 << v)
        ? best[set ^ (1 << v)] + Math.max(...local[v].filter((_, parents) => (parents & ~set) === 0))
        : -Infinity;
    best[set] = Math.max(...names.map((_, v) => ending(v)));
  }
  return best.at(-1);
}

test.each([1, 2, 3, 4])('finds the best graph of random network %i, by both scores', async (seed) => {
  const data = simulate(randomNetwork(seed, { variables: 5, zeros: 0 }), 500, { seed });
  expect((await learn(data, { seed })).score).toBeCloseTo(bestScore(data), 6);
  expect((await learn(data, { seed, score: 'bdeu', equivalentSampleSize: 5 })).score).toBeCloseTo(
    bestScore(data, 5),
    6,
  );
});

const mixed = network({
  variables: {
    A: { table: 0.4 },
    B: { parents: ['A'], table: { true: 0.8, false: 0.3 } },
    X: { gaussian: { mean: 100, deviation: 2 } },
    Y: {
      parents: ['A', 'X'],
      gaussian: {
        true: { coefficients: { X: 1 }, deviation: 1 },
        false: { mean: 153, coefficients: { X: -0.5 }, deviation: 2 },
      },
    },
    Z: { parents: ['Y'], gaussian: { coefficients: { Y: 0.5 }, deviation: 1 } },
  },
});

test('mixed columns get the conditional Gaussian BIC', async () => {
  const { arcs, score, logLikelihood } = await learn(simulate(mixed, 2000), { seed: 1 });
  expect(arcs).toEqual(arcsOf(mixed));
  expect(score).toBeCloseTo(logLikelihood - (Math.log(2000) / 2) * (1 + 2 + 2 + 6 + 3), 1);
});

test.each([example('sprinkler'), mixed])('the arcs of $name are found with 20% of the cells missing', async (truth) => {
  const { arcs, score, inference } = await learn(simulate(truth, 3000, { missing: 0.2 }), { seed: 1 });
  expect(skeleton(arcs)).toEqual(skeleton(arcsOf(truth)));
  expect([score, inference]).toEqual([null, 'exact']);
});

test.each([
  [0, 'tabu-search'],
  [0.2, 'structural-em'],
])(
  'with %d of the cells missing, %s reports progress that never falls, and can be aborted',
  async (missing, method) => {
    const data = simulate(example('sprinkler'), 200, { missing });
    const fractions = [];
    const onProgress = ({ fraction }) => fractions.push(fraction);
    expect(await learn(data, { seed: 1, maxIterations: 2, tolerance: 0, onProgress })).toMatchObject({ method });
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect([fractions[0], fractions.at(-1)]).toEqual([0, 1]);
    const abort = new AbortController();
    const abortSearch = ({ stage }) => stage === 'searching' && abort.abort();
    await expect(learn(data, { signal: abort.signal, onProgress: abortSearch })).rejects.toThrow(/abort/i);
  },
);

describe('what the user says about arcs', () => {
  const truth = example('sprinkler');
  const data = simulate(truth, 2000);

  test('is obeyed', async () => {
    const forbidden = [
      ['Cloudy', 'Rain'],
      ['Rain', 'Cloudy'],
    ];
    const { arcs } = await learn(data, { seed: 1, required: [['WetGrass', 'Cloudy']], forbidden, maxParents: 2 });
    expect(arcs).toContainEqual(['WetGrass', 'Cloudy']);
    expect(skeleton(arcs)).not.toContain('Cloudy-Rain');
    expect((await learn(data, { maxParents: 1 })).model.nodes.every((node) => node.parents.length <= 1)).toBe(true);
  });

  test('a start gives its states and its directions', async () => {
    const { model, arcs } = await learn(data, { start: truth, restarts: 0 });
    expect(model.variables).toEqual(truth.variables);
    expect(arcs).toEqual(arcsOf(truth));
  });

  test.each([
    [
      {
        required: [
          ['Rain', 'Cloudy'],
          ['Cloudy', 'Rain'],
        ],
      },
      /required arcs.*cycle/,
    ],
    [{ required: [['Rain', 'Cloudy']], forbidden: [['Rain', 'Cloudy']] }, /Rain -> Cloudy.*also forbidden/],
    [{ required: [['Rain', 'Cloudy']], maxParents: 0 }, /Cloudy starts with 1 parent/],
    [{ forbidden: [['Rainn', 'Cloudy']] }, /did you mean "Rain"/],
    [{ required: ['Rain', 'Cloudy'] }, /required must be a list of pairs of names/],
    [{ start: 'sprinkler' }, /start must be a Bayesian network/],
    [{ maxparents: 1 }, /learn has no option "maxparents"; did you mean "maxParents"/],
  ])('%j is refused', async (options, message) => {
    await expect(learn(data, options)).rejects.toThrow(message);
  });
});

describe('columns', () => {
  const lines = Array.from(
    { length: 1200 },
    (_, i) =>
      `${i + 1};p${i};${i % 2 ? 'TRUE' : 'false'};${['1', '2,0', '10', '1,0', 'NA'][i % 5]};${(i * 37) % 1201},25;`,
  );
  const text = `Survey of May\n\nrow;Patient;Sick;Dose;Mass;Empty\n${lines.join('\n')}\n`;

  test('get their kinds from their cells', async () => {
    const { model, warnings } = await learn(text, { restarts: 0 });
    expect(model.variables).toEqual([
      { name: 'Sick', states: ['TRUE', 'false'] },
      { name: 'Dose', states: ['1', '2', '10'] },
      { name: 'Mass', states: [] },
    ]);
    expect(warnings[0]).toMatch(/not used: "row", "Patient", "Empty"/);
  });

  test('or from the user', async () => {
    const { model } = await learn(text, { restarts: 0, continuous: ['dose'], ignore: ['Mass', 'Sick'] });
    expect(model.variables).toEqual([{ name: 'Dose', states: [] }]);
  });

  test('a word among numbers, a repeated name and a short row are located', async () => {
    await expect(learn(text.replace(';37,25;', ';heavy;'))).rejects.toThrow(
      /:5: column 5: Mass .* "heavy" is not a number/,
    );
    await expect(learn('id,x\n1,2\n2,3\nTotal,5\n')).rejects.toThrow(/:4: this is a row of totals/);
    await expect(learn('a,b,a\nx,y,z\n')).rejects.toThrow(/:1: columns 1 and 3 are both "a"/);
    await expect(learn('a,b,c\nx,y,z\nx,y\n')).rejects.toThrow(/:3: the row has 2 cells/);
  });
});
