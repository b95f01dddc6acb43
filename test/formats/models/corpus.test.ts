import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { solveExact } from '../../../src/exact/solve.ts';
import { readModel, readUaiEvidence } from '../../../src/formats/index.ts';
import { resolveEvidence } from '../../../src/model/evidence.ts';
import { corpusPath, corpusText, hasCorpus } from '../../corpus.ts';

const read = (name, options) => readModel(readFileSync(corpusPath(name)), name, options);
const filesIn = (folder, pattern) =>
  hasCorpus ? readdirSync(corpusPath(folder)).filter((file) => pattern.test(file)) : [];

function solve(model, evidence = {}) {
  const problem = {
    model,
    findings: resolveEvidence(model, evidence),
    targets: [...model.variables.keys()],
    joint: [],
  };
  return solveExact(problem, 'exact').posterior;
}

function expectAnswer(model, { evidence, marginals = {}, moments = {}, logZ }) {
  const posterior = solve(model, evidence);
  const index = (name) => model.variables.findIndex((variable) => variable.name === name);
  for (const [name, expected] of Object.entries(marginals)) {
    const { states } = model.variables[index(name)];
    expect(states.toSorted()).toEqual(Object.keys(expected).sort());
    for (const [s, state] of states.entries())
      expect(posterior.marginals.get(index(name))[s]).toBeCloseTo(expected[state], 6);
  }
  for (const [name, { mean, variance }] of Object.entries(moments)) {
    expect(posterior.moments.get(index(name)).mean / mean).toBeCloseTo(1, 4);
    expect(posterior.moments.get(index(name)).variance / variance).toBeCloseTo(1, 4);
  }
  if (logZ !== undefined) expect(posterior.logEvidence).toBeCloseTo(logZ, 5);
}

describe.skipIf(!hasCorpus)('the corpus', () => {
  const expected = hasCorpus ? Object.entries(JSON.parse(corpusText('formats/expected.json'))) : [];

  // The corpus gives this file's marginals by the format, and Ergodic reads it as aGrUM meant it.
  const BY_AGRUM = 'agrum-survey.uai';

  it(`reads ${BY_AGRUM} as the network that it was written from`, async () => {
    const [written, original] = await Promise.all(
      [BY_AGRUM, 'agrum-survey.bif'].map((file) => read(`formats/${file}`)),
    );
    const marginals = (model) => [...solve(model).marginals.values()].flatMap((marginal) => [...marginal]);
    expect(marginals(written)).toEqual(marginals(original).map((p) => expect.closeTo(p, 6)));
  });

  it.each(expected.filter(([file, { status }]) => status === 'valid' && file !== BY_AGRUM))(
    '%s gives its marginals',
    async (file, answer) => {
      const model = await read(`formats/${file}`);
      expect(model.variables).toHaveLength(answer.variables);
      expectAnswer(model, answer);
    },
  );

  it.each([
    ['agrum-short-table.bif', /:58: the table of n6 has 10 numbers and needs 12/],
    ['pgmpy-survey.uai', /pgmpy's faulty UAIWriter/],
    ['genie-influence-diagram.xdsl', /:\d+: \w+ is a node of kind <decision>/],
  ])('%s is refused with its cause', (file, cause) => expect(read(`formats/${file}`)).rejects.toThrow(cause));

  it('warns only of counts and of tables that aGrUM may have reordered', async () => {
    const warned = [];
    for (const [file, { status }] of expected) {
      if (status === 'valid') await read(`formats/${file}`, { onWarning: () => warned.push(file) });
    }
    expect(warned).toEqual([
      'agrum-dog.uai',
      'agrum-survey.uai',
      'agrum-survey.xdsl',
      'agrum-writer.net',
      'hugin-test1.net',
    ]);
  });

  it.each(filesIn('networks', /\.bif/))('%s has the variables and states of its answers', async (file) => {
    const model = await read(`networks/${file}`);
    const [{ evidence, marginals }] = JSON.parse(corpusText(`answers/${file.split('.')[0]}.json`)).cases;
    const free = model.variables.filter(({ name }) => !(name in evidence));
    expect(Object.fromEntries(free.map(({ name, states }) => [name, states.toSorted()]))).toEqual(
      Object.fromEntries(Object.entries(marginals).map(([name, marginal]) => [name, Object.keys(marginal).sort()])),
    );
  });

  it.each(filesIn('uai', /\.uai$/))('%s has the sizes and the evidence of its solution', async (file) => {
    const model = await read(`uai/${file}`);
    const cases = readUaiEvidence(corpusText(`uai/${file}.evid`), file, model);
    expect(cases).toHaveLength(1);
    const solution = corpusText(`uai/${file}.MAR`).trim().split(/\s+/).slice(1).map(Number);
    expect(solution.shift()).toBe(model.variables.length);
    for (const { name, states } of model.variables) {
      const marginal = solution.splice(0, solution.shift());
      expect(marginal).toHaveLength(states.length);
      if (name in cases[0]) expect(marginal[cases[0][name]]).toBe(1);
    }
  });

  it.each(filesIn('gaussian', /\.json$/))('%s gives its posterior', async (file) => {
    expectAnswer(await read(`gaussian/${file}`), JSON.parse(corpusText(`gaussian/answers/${file}`)).cases[0]);
  });

  it('numbers the configurations of mehra with the first parent fastest', async () => {
    const { variables, nodes } = await read('gaussian/mehra.json');
    const { sd } = JSON.parse(corpusText('gaussian/mehra.json')).cpds.t2m;
    const { parents, rows } = nodes[variables.findIndex(({ name }) => name === 't2m')];
    const [years, months, hours] = parents.map((parent) => variables[parent].states.length);
    expect(rows[(2 * months + 5) * hours + 7][0].deviation).toBe(sd[2 + years * (5 + months * 7)]);
  });
});
