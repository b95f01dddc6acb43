/** How `learn` and `fit` read a table: missing cells, labels, the names of columns, and rows that are not cases. */
import { describe, expect, test } from 'vitest';
import { fit as fitTo, learn } from '../../src/learning/index.ts';
import { dynamicNetwork, network } from '../../src/model/index.ts';

/** A table of 120 rows. Each column cycles through a list, or is a function of the row. */
function table(columns, rows = 120) {
  const cell = (column, i) => (Array.isArray(column) ? column[i % column.length] : column(i));
  const lines = Array.from({ length: rows }, (_, i) => Object.values(columns).map((column) => cell(column, i)));
  return `${[Object.keys(columns), ...lines].join('\n')}\n`;
}

const measured = (i) => (20 + 9 * Math.sin(i * i)).toFixed(2);
const side = ['left', 'left', 'right', 'left', 'right', 'right', 'left'];
const read = (text, options) => learn(text, { seed: 1, restarts: 0, ...options });

async function statesOf(cells, options) {
  const { model, warnings } = await read(table({ V: cells, Side: side }), options);
  return { states: model.variables[0].states, warned: warnings.join('\n') };
}

describe('missing cells', () => {
  const markers = ['NA', 'NaN', 'nan', 'n/a', 'N/A', '#N/A', 'null', 'NULL', '<NA>', 'NaT', '\\N', '.', '?'];

  test.each([...markers, 'None'])('%s among numbers is an empty cell', async (marker) => {
    const withGaps = (gap) => table({ X: (i) => (i % 9 ? measured(i) : gap), Sick: ['True', 'False', 'True', gap] });
    const [marked, empty] = [await read(withGaps(marker)), await read(withGaps(''))];
    expect([marked.model, marked.warnings]).toEqual([empty.model, []]);
  });

  test.each(markers)('%s among words is no state', async (marker) => {
    expect((await statesOf(['oak', 'ash', marker])).states).toEqual(['ash', 'oak']);
  });

  test.each([
    [['EMEA', 'NA', 'LATAM'], ['EMEA', 'LATAM', 'NA'], /"NA" is taken as a state of V.*--missing "V=NA"/],
    [['ZA', 'NA', 'BW', ''], ['BW', 'NA', 'ZA'], /"NA" is taken as a state/],
    [['YES', 'NO', 'NA'], ['NO', 'YES'], /"NA" is taken as a missing cell of V.*--keep "V=NA"/],
    [['Mild', 'None', 'Severe'], ['Mild', 'None', 'Severe'], /"None" is taken as a state/],
    [['1', '2', 'None'], ['1', '2'], /"None" is taken as a missing cell/],
    [['1', '2', '-'], ['-', '1', '2'], /"-" is taken as a state/],
    [['K', 'Na', 'none'], ['K', 'Na', 'none'], /^$/],
  ])('%j has the states %j, and a doubt is reported', async (cells, states, warning) => {
    expect(await statesOf(cells)).toEqual({ states, warned: expect.stringMatching(warning) });
  });

  test('the user has the last word', async () => {
    expect(await statesOf(['alt', 'null'], { keep: ['V=null'] })).toEqual({ states: ['alt', 'null'], warned: '' });
    expect(await statesOf(['US', 'NA', '-'], { missing: ['NA', '-'] })).toEqual({ states: ['US'], warned: '' });
    const { model } = await read(table({ X: (i) => (i % 9 ? measured(i) : -999) }), { missing: ['X=-999'] });
    expect(model.nodes[0].rows[0][0].deviation).toBeLessThan(9);
    await expect(statesOf(['a'], { keep: ['Sid=NA'] })).rejects.toThrow(/did you mean "Side"/);
  });

  test("a formula's error is not a state", async () => {
    await expect(statesOf(['a', 'b', '#REF!'])).rejects.toThrow(/:4: column 1: #REF! is the error of a formula/);
  });
});

test.each([
  [
    ['02', '2', '3'],
    ['02', '2', '3'],
  ],
  [
    ['007', '042'],
    ['007', '042'],
  ],
  [
    ['2.10', '2.1', '2.2'],
    ['2.1', '2.10', '2.2'],
  ],
  [
    ['3.9', '3.10'],
    ['3.10', '3.9'],
  ],
  [
    ['2E3', '2000'],
    ['2000', '2E3'],
  ],
  [
    ['1.0', '2.0'],
    ['1', '2'],
  ],
  [
    ['0.50', '1.25'],
    ['0.5', '1.25'],
  ],
  [
    ['2024-03-01', '01.03.2024', '3/1/24'],
    ['01.03.2024', '2024-03-01', '3/1/24'],
  ],
])('the labels %j are the states %j', async (cells, states) => {
  expect((await statesOf(cells)).states).toEqual(states);
});

test('1.0 beside 1 is one state unless the user keeps it, and codes with leading zeros are no measurements', async () => {
  expect(await statesOf(['1', '1.0', '2'])).toEqual({
    states: ['1', '2'],
    warned: expect.stringMatching(/"1", "1.0"/),
  });
  expect((await statesOf(['1', '1.0'], { keep: ['1.0'] })).states).toEqual(['1', '1.0']);
  expect((await statesOf((i) => String(((i * 5) % 12) + 1).padStart(2, '0'))).states).toHaveLength(12);
});

test('a code such as -999 far from the other numbers gets a warning', async () => {
  const withCode = (code, cells) => (i) => (i % 10 === 0 ? code : cells(i));
  expect((await statesOf(withCode(-999, measured))).warned).toContain('--missing "V=-999"');
  expect((await statesOf(withCode(-999, measured), { missing: ['-999'] })).warned).toBe('');
  expect((await statesOf(withCode(999, (i) => 7.5 * i))).warned).toBe('');
});

describe('the name of a column', () => {
  test.each(['logWeight', 'weight', 'count', 'id', 'pipe_ID', 't', 'case'])('%s changes nothing', async (name) => {
    for (const cells of [measured, ['x', 'y', 'y']]) {
      const [named, plain] = await Promise.all([name, 'V'].map((each) => read(table({ Side: side, [each]: cells }))));
      expect([named.model.nodes, named.score]).toEqual([plain.model.nodes, plain.score]);
    }
  });

  test('is not needed to tell that it numbers the rows', async () => {
    const { model } = await read(table({ Ticket: (i) => 500 + ((i * 37) % 150), Side: side }));
    expect(model.variables.map(({ name }) => name)).toEqual(['Side']);
  });
});

describe('log weights', () => {
  const coin = network({ variables: { A: { table: 0.5 } } });
  const shareOf = async (cells, options, name = 'logWeight') => {
    const { model } = await fitTo(coin, table({ A: ['true', 'false'], [name]: cells }), { priorWeight: 0, ...options });
    return model.nodes[0].probabilities[0];
  };

  test('count if sample wrote them or the user names them, and not otherwise', async () => {
    expect(await shareOf(['0e0', `${-Math.log(3)}e0`])).toBeCloseTo(0.75, 12);
    expect(await shareOf([0, -Math.log(3)], { logWeights: 'w' }, 'w')).toBeCloseTo(0.75, 12);
    expect(await shareOf([-3.51, -1.2])).toBe(0.5);
    expect(await shareOf([3.06, 9.5, 4])).toBe(0.5);
    expect(await shareOf([Math.log(20), Math.log(9000), ''])).toBeCloseTo(0.5, 12);
  });

  test.each([
    ['discrete evidence', [0, -Math.log(3)]],
    ['a field', [Math.log(60), Math.log(20)]],
    ['a sharp reading', [Math.log(1.5), Math.log(0.5)]],
    ['whole energies', [-12000, -12002]],
  ])('without their mark are refused, with both ways on: %s', async (_, cells) => {
    const message = /logWeight is ambiguous.*--log-weights.*--no-log-weights/;
    await expect(shareOf(cells)).rejects.toThrow(message);
    await expect(read(table({ Side: side, logWeight: cells }))).rejects.toThrow(message);
    expect(await shareOf(cells, { logWeights: 'logWeight' })).toBeCloseTo(1 / (1 + Math.exp(cells[1] - cells[0])), 9);
    expect(await shareOf(cells, { logWeights: false })).toBe(0.5);
  });

  test('that are all equal are no variable, and a column that is not the last is a measurement', async () => {
    const namesIn = async (columns) => (await read(table(columns))).model.variables.map(({ name }) => name);
    expect(await namesIn({ Side: side, logWeight: [0] })).toEqual(['Side']);
    expect(await namesIn({ logWeight: (i) => Math.log(2 + i), Side: side })).toEqual(['logWeight', 'Side']);
  });
});

describe('a row that is no case', () => {
  const amount = (i) => 10 + ((i * i) % 23);
  const sumOf = (from, to) => Array.from({ length: to - from }, (_, i) => amount(from + i)).reduce((a, b) => a + b);
  const sales = table({ Shop: ['north', 'south', 'east'], Amount: amount, Side: side });
  const [header, ...lines] = sales.trim().split('\n');
  const subtotals = [
    header,
    ...lines.slice(0, 60),
    `Total,${sumOf(0, 60)},`,
    ...lines.slice(60),
    `Total,${sumOf(60, 120)},`,
  ];

  test.each([
    ['a total', `${sales}Total,5,\n`, /:122: this is a row of totals \("Total"\)/],
    ['an average', `${sales}Average,21.3,\n`, /:122: this is a row of statistics/],
    ['a label in the last column', `${sales},5,Sum\n`, /:122: this is a row of totals/],
    ['sums with no label', `${sales},${sumOf(0, 120)},\n`, /:122: this is a row of totals/],
    ['sums on top', sales.replace('\n', `\nYhteensä,${sumOf(0, 120)},\n`), /:2: this is a row of totals/],
    ['subtotals', subtotals.join('\n'), /:123: this is a row of totals/],
    ['a note', `${sales}Source: the tills,,\n`, /:122: this is a note/],
    ['a repeated header', table({ A: side, B: ['x', 'y'] }).repeat(2), /:1: .*header is repeated/],
    ['a case in place of the header', lines.join('\n'), /:1: .*no header/],
  ])('is refused: %s', async (_, text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  test('is refused by fit too', async () => {
    const model = network({ variables: { Amount: { gaussian: { deviation: 1 } } } });
    await expect(fitTo(model, `${sales},${sumOf(0, 120)},\n`)).rejects.toThrow(/:122: this is a row of totals/);
  });

  test('is told from a state of the same name', async () => {
    expect((await statesOf(['Partial', 'Total'])).states).toEqual(['Partial', 'Total']);
    expect((await read(`${sales}Total,15,left\n`)).rows).toBe(121);
  });
});

test.each([
  [1e170, /:\d+: .* too large/],
  [1e-170, /:\d+: .* too small/],
])('numbers of the size %d are refused for that', async (size, message) => {
  await expect(read(table({ X: (i) => measured(i) * size, Side: side }))).rejects.toThrow(message);
});

test('series whose rows take turns are fitted as if they stood one after another', async () => {
  const chain = dynamicNetwork({
    prior: { S: { table: 0.5 } },
    variables: { S: { parents: ['S[t-1]'], table: { true: 0.5, false: 0.5 } } },
  });
  const stateAt = (unit, t) => Math.floor(t / (unit + 3)) % 2 === 0;
  const byTime = table({ unit: (i) => i % 3, S: (i) => stateAt(i % 3, Math.floor(i / 3)) });
  const byUnit = table({ unit: (i) => Math.floor(i / 40), S: (i) => stateAt(Math.floor(i / 40), i % 40) });
  const [a, b] = await Promise.all([byTime, byUnit].map((text) => fitTo(chain, text, { series: 'unit', seed: 1 })));
  expect(a.model).toEqual(b.model);
});
