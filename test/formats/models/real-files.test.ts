import { describe, expect, it } from 'vitest';
import { solveExact } from '../../../src/exact/solve.ts';
import { readModel, writeModel } from '../../../src/formats/index.ts';
import { dialects, ROWS } from './samples.ts';

async function read(text, file) {
  const warnings = [];
  return { ...(await readModel(text, file, { onWarning: (message) => warnings.push(message) })), warnings };
}
const exactAnswerOf = (model) => solveExact({ model, findings: new Map(), targets: [2], joint: [] }, 'exact').posterior;
const near = (values) => values.map((value) => expect.closeTo(value, 12));

describe.each([
  ['rows.bif', '0.4, 0.6'],
  ['v03.xml', '0.4 0.6'],
  ['genie.xdsl', '0.4 0.6'],
  ['keys.dsc', '0.4, 0.6'],
  ['counts.net', '2 3'],
  ['bayes.uai', '0.4 0.6'],
])('%s', (file, row) => {
  it('may have a rounding error below zero', async () => {
    const { nodes, warnings } = await read(dialects[file].replace(row, '1.0000001 -6e-8'), file);
    expect([...nodes[2].probabilities]).toEqual(near(ROWS.toSpliced(6, 2, 1, 0)));
    expect(nodes[2].probabilities[7]).toBe(0);
    expect(warnings.join()).toMatch(/rows of "[C2]" hold rounding errors/);
    await expect(read(dialects[file].replace(row, '1.001 -0.001'), file)).rejects.toThrow('holds -0.001');
  });

  it.skipIf(file === 'bayes.uai')('may have a row of zeros', async () => {
    const { nodes, warnings } = await read(dialects[file].replace(row, '0 0'), file);
    expect([...nodes[2].probabilities]).toEqual(near(ROWS.toSpliced(6, 2, 0.5, 0.5)));
    expect(warnings.join()).toContain('rows of "C" hold only zeros');
  });
});

describe('UAI', () => {
  const bayes = (table, comments = ['', '', '']) =>
    `BAYES\n3\n2 3 2\n3\n1 0${comments[0]}\n1 1${comments[1]}\n3 0 1 2${comments[2]}\n2\n0.25 0.75\n3\n0.2 0.3 0.5\n12\n${table}\n`;
  const P_TRUE = 0.25 * (0.2 * 0.1 + 0.3 * 0.2 + 0.5 * 0.3) + 0.75 * (0.2 * 0.4 + 0.3 * 0.5 + 0.5 * 0.75);

  it('keeps evidence that is folded into the tables', async () => {
    const model = await read(bayes(ROWS.map((p, i) => (i % 2 === 0 ? p : 0)).join(' ')), 'a.uai');
    expect(exactAnswerOf(model).logEvidence).toBeCloseTo(Math.log(P_TRUE), 12);
    expect(model.warnings).toEqual([expect.stringContaining('the row (0, 0) of 2 sums to less than 1')]);
  });

  it.each(['0.4 0.4', '0 1.3'])('refuses the row %s, which evidence does not explain', (row) =>
    expect(read(bayes(ROWS.join(' ').replace('0.4 0.6', row)), 'a.uai')).rejects.toThrow('the row (1, 0) of 2 sums to'),
  );

  it('reads the rows of aGrUM in its order, and warns where the writer is unsure', async () => {
    const firstFastest = '0.1 0.9 0.4 0.6 0.2 0.8 0.5 0.5 0.3 0.7 0.75 0.25';
    const exact = await read(bayes(firstFastest, ['   # A', '   # B', '   # C']), 'a.uai');
    const unsure = await read(bayes(ROWS.join(' '), [' # A', ' # B', ' # C']), 'a.uai');
    for (const model of [exact, unsure]) expect(exactAnswerOf(model).marginals.get(2)[0]).toBeCloseTo(P_TRUE, 12);
    expect(exact.warnings).toEqual([expect.stringContaining('aGrUM wrote this file')]);
    expect(unsure.warnings).toEqual([expect.stringContaining('ambiguous')]);
    const field = await read('MARKOV\n2\n2 2\n1 # nbr Factors\n2 0 1\n4 # {0, 1}\n1 2 3 4\n', 'a.uai');
    expect(field.warnings).toEqual([expect.stringContaining('ambiguous')]);
  });

  it("names pgmpy's writer when the child varies slowest", () =>
    expect(read(bayes('0.1 0.2 0.3 0.4 0.5 0.75 0.9 0.8 0.7 0.6 0.5 0.25'), 'a.uai')).rejects.toThrow(/pgmpy.*BIF/));
});

describe('states that stand for numbers', () => {
  const net = (attributes) => `net {} node A { ${attributes} } potential (A) { model_data = ( ); }`;
  const xdsl = (body) =>
    `<smile id="n"><nodes><cpt id="A">${body}<probabilities>0.5 0.5</probabilities></cpt></nodes></smile>`;

  it.each([
    [net('states = ("" ""); subtype = number; state_values = (-2.5 1);'), ['-2.5', '1']],
    [net('state_values = (1 2); subtype = number; states = ("0" "1");'), ['1', '2']],
    [net('states = ("1.0" "two"); subtype = number; state_values = (1 2);'), ['1.0', 'two']],
    [net('states = ("" "" ""); subtype = interval; state_values = (-infinity 0 7 infinity);'), ['<0', '0..7', '>=7']],
    [net('states = ("" ""); subtype = boolean;'), ['false', 'true']],
    [xdsl('<state/><state/><intervals>-1 0.5 inf</intervals>'), ['-1..0.5', '>=0.5']],
    [xdsl('<state/><state/><pointvalues>10 5</pointvalues>'), ['10', '5']],
    [xdsl('<state/><state/>'), ['State0', 'State1']],
  ])('are named by them (%#)', async (text, states) => {
    const model = await readModel(text);
    expect(model.variables[0].states).toEqual(states);
    for (const format of ['net', 'xdsl'])
      expect((await readModel(await writeModel(model, format))).variables[0].states).toEqual(states);
  });

  it('keep their own names, with the bounds as labels', async () => {
    const { variables } = await readModel(xdsl('<state id="lo"/><state id="hi"/><intervals>0 1 3</intervals>'));
    expect(variables[0]).toMatchObject({ states: ['lo', 'hi'], stateLabels: ['0..1', '1..3'] });
  });

  it('must be as many as the numbers', () =>
    expect(readModel(net('states = ("" ""); subtype = interval; state_values = (0 1);'))).rejects.toThrow(
      'A has 2 states and 1 intervals',
    ));
});

it.each([
  dialects['v03.xml'].replace(/^.*<BIF [^>]*>|<\/BIF>/gs, ''),
  dialects['v03.xml'].replace('<!-- last -->', '<!- the\nlast ->').replace('<NETWORK>', '<!- a - b -><NETWORK>'),
])('reads XMLBIF without its root, or with short comments (%#)', async (text) => {
  expect([...(await readModel(text, 'a.xml')).nodes[2].probabilities]).toEqual(ROWS);
});

it.each([
  ['a.dne', 'bnet N {};', /Netica.*XDSL/],
  ['a.txt', '// ~->[DNET-1]->~\nbnet N {};', /Netica.*XDSL/],
  ['a.neta', '\0\0', /Netica/],
  ['a.rds', '\0\0', /write\.bif/],
  ['a.bif', 'variable A { type discrete [ 2 ] { [1.5, 3), [3, 9) }; }', /a\.bif:1: .*pgmpy.*XMLBIF/],
  ['a.net', dialects['counts.net'].replace('(2 8)', '...'), /pgmpy.*BIF/],
])('names the tool that wrote %s, and the way round', (file, text, message) =>
  expect(readModel(text, file)).rejects.toThrow(message),
);

it.each([
  ['own.json', (text) => text.replaceAll('"t"', '"é"')],
  ['own.json', (text) => text.replaceAll('"A"', '"é"').replaceAll('"B"', '"è"')],
  ['counts.net', (text) => text.replace('"x" "y"', '"é" "è"')],
  ['counts.net', (text) => text.replace('"x"', '"\x95\\"')],
  ['v03.xml', (text) => text.replace('>x<', '>é<').replace('>y<', '>è<')],
])('says that %s is not UTF-8 (%#)', (file, change) =>
  expect(readModel(Buffer.from(change(dialects[file]), 'latin1'), file)).rejects.toThrow(/:\d+:? .*not UTF-8/),
);

it('reads a replacement character that is really there, and a label that is not UTF-8', async () => {
  const stored = await readModel(Buffer.from(dialects['own.json'].replace('"C"', '"\uFFFD"')), 'a.json');
  expect(stored.variables[2].name).toBe('\uFFFD');
  const text = dialects['counts.net'].replace('node A {', 'node A { label = "é";');
  expect((await readModel(Buffer.from(text, 'latin1'), 'a.net')).omitted.join()).toContain('not UTF-8');
});
