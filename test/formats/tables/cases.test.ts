import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { csvLine, readCases } from '../../../src/formats/tables/cases.ts';

const variables = [
  { name: 'Rain', states: ['true', 'false'] },
  { name: 'Level', states: ['1', '2.5', 'NA'] },
  { name: 'Cost', states: [] },
];

async function read(source, options = {}, model = { variables }) {
  const cases = await readCases(model, source, { name: 'f.csv', ...options });
  const table = { extraColumns: cases.extraColumns, rows: [], lines: [], extras: [], errors: [] };
  const width = cases.observed.length;
  for await (const { lines, values, extras, errors } of cases.batches) {
    table.rows.push(...lines.map((_, i) => [...values.subarray(i * width, (i + 1) * width)]));
    table.lines.push(...lines);
    table.extras.push(...extras);
    table.errors.push(...errors.values());
  }
  return table;
}

async function* inChunks(text, size) {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

describe('a table as spreadsheets save it', () => {
  test.each(
    Object.entries({
      clean: 'Rain,Level,Cost\ntrue,1,1234.5\nfalse,2.5,-0.25\n?,NA,NA\n',
      semicolons: 'Rain;Level;Cost\r\nTRUE;1,0;1.234,5\r\nFALSE;2,5;-0,25\r\n;NA;',
      tabs: 'Cost\tRain\tLevel\r1 234,5\ttrue\t1.0\r-,25\tfalse\t2.50\r?\t\tNA\r',
      'a mark and sep=': '\uFEFFsep=;\nRain;Level;Cost\ntrue;1;1234.5\nfalse;2.5;-2.5E-01\nNA;NA;?\n',
      'spaces and case': ' RAIN , level ,"Cost"\n True , 1 ,"1,234.5"\n "false", 2.5 , \u22120.25\n , NA , \n',
      'titles and gaps':
        'Weather; "May", 2020\n\n,,,,\nRain,Level,Cost,,\n\ntrue,1,1234.5,,\n,,,,\nfalse,2.5,-0.25\n,NA,,,\n\n',
    }),
  )('%s', async (_, text) => {
    const expected = [
      [0, 0, 1234.5],
      [1, 1, -0.25],
      [Number.NaN, 2, Number.NaN],
    ];
    for (const source of [text, new TextEncoder().encode(text), inChunks(text, 1), inChunks(text, 7)]) {
      expect(await read(source)).toMatchObject({ rows: expected, errors: [], extraColumns: [] });
    }
  });

  test('1,234 follows the other numbers of its file, and is refused where they do not tell', async () => {
    expect((await read('Rain,Cost\ntrue,"1,234"\ntrue,0.5\n')).rows[0][1]).toBe(1234);
    expect((await read('Rain;Cost\ntrue;1.234\ntrue;0,5\n')).rows[0][1]).toBe(1234);
    expect((await read('Rain;Cost\ntrue;1,234\n')).rows[0][1]).toBe(1.234);
    expect((await read('Cost\n1,234\n2,5\n')).rows).toEqual([[1.234], [2.5]]);
    expect((await read('Rain,Cost\ntrue,"1,234"\n')).errors[0]).toMatch(/f.csv:2: column 2: "1,234" is ambiguous/);
  });

  test('other encodings are refused by name', async () => {
    await expect(read(Buffer.from('\uFEFFRain\ntrue\n', 'utf16le'))).rejects.toThrow(/f.csv is not UTF-8/);
  });
});

describe('columns', () => {
  test('extra ones pass through, and line numbers count the lines inside a cell', async () => {
    const text = ',id,Rain,note\n0,7,true,"a,\n""b"""\n1,8,false,\n';
    for (const source of [text, inChunks(text, 3)]) {
      expect(await read(source)).toMatchObject({
        extraColumns: ['column 1', 'id', 'note'],
        extras: [
          ['0', '7', 'a,\n"b"'],
          ['1', '8', ''],
        ],
        lines: [2, 4],
      });
    }
  });

  test('a near miss is an error, unless that variable has its own column', async () => {
    await expect(read('Rain,Levl\n')).rejects.toThrow(/f.csv:1: column 2: no variable "Levl"; did you mean "Level"/);
    await expect(read('Title\nRains,id\n')).rejects.toThrow(/f.csv:2: .*did you mean "Rain"/);
    const model = { variables: ['X2', 'D'].map((name) => ({ name, states: [] })) };
    expect((await read('id,t,X1,X2\n', {}, model)).extraColumns).toEqual(['id', 't', 'X1']);
  });

  test('a repeated column, no header and no text are errors', async () => {
    await expect(read('Rain,Cost,RAIN\n')).rejects.toThrow('f.csv:1: columns 1 and 3 are both "RAIN"');
    await expect(read('true,1\n')).rejects.toThrow(/f.csv has no header/);
    await expect(read('')).rejects.toThrow(/f.csv is empty/);
  });
});

test('a bad row is reported, and the others go on', async () => {
  const text = 'Rain,Cost\ntru,1\ntrue\ntrue,1,2\n"true"x,1\ntrue,0x10\n"true,1\nfalse,3\n';
  const { rows, errors } = await read(text);
  expect(errors).toEqual([
    'f.csv:2: column 1: Rain has no state "tru"; did you mean "true"?',
    'f.csv:3: the row has 1 cell, but the header has 2',
    'f.csv:4: the row has 3 cells, but the header has 2',
    'f.csv:5: a quote is not closed at the end of its cell',
    'f.csv:6: column 2: Cost is continuous, and "0x10" is not a number',
    'f.csv:7: a quote is not closed at the end of its cell',
  ]);
  expect(rows.at(-1)).toEqual([1, 3]);
  expect((await read(inChunks(text, 2))).errors).toEqual(errors);
});

test('a byte-order mark in the middle of a file is read alike wherever a chunk starts', async () => {
  const text = 'id,Cost\n1,2\n\uFEFF"a,b",3\n';
  expect(await read(inChunks(text, 1))).toEqual(await read(text));
});

test('a misspelt option is refused', async () => {
  await expect(read('Rain\n', { serie: true })).rejects.toThrow(
    /readCases has no option "serie"; did you mean "series"/,
  );
});

test('a row of totals is no case', async () => {
  expect((await read('id,Cost\n1,2\nTotal,2\n')).errors).toEqual([
    'f.csv:3: this is a row of totals ("Total"), not a case; delete it',
  ]);
});

test('in a series an empty row is a missing reading', async () => {
  const gap = Number.NaN;
  expect((await read('Rain\ntrue\n\n\nfalse\n\n', { series: true })).rows).toEqual([[0], [gap], [gap], [1]]);
  expect((await read('Rain\ntrue\n""\n', { series: true })).rows).toEqual([[0], [gap]]);
  expect((await read('Rain,Cost\n,\n\ntrue,2\n', { series: true })).rows).toEqual([
    [gap, gap],
    [0, 2],
  ]);
  expect((await read('Rain\ntrue\n\nfalse\n')).rows).toEqual([[0], [1]]);
});

test('in a series an empty row is no step where a column counts on across it', async () => {
  const text = 'day,Rain\n3,true\n,\n4,false\n,\n6,true\n';
  for (const source of [text, inChunks(text, 2)]) {
    expect((await read(source, { series: true })).rows.flat()).toEqual([0, 1, Number.NaN, 0]);
  }
});

test('a row is yielded before the next arrives, and leaving lets go of the source', async () => {
  const log = [];
  async function* source() {
    try {
      for (const line of ['Rain,Cost\n', 'false,2\n', 'true,3\n']) {
        log.push(line);
        yield line;
      }
    } finally {
      log.push('closed');
    }
  }
  const cases = await readCases({ variables }, source());
  for await (const batch of cases.batches) {
    expect([...batch.values]).toEqual([1, 2]);
    break;
  }
  expect(log).toEqual(['Rain,Cost\n', 'false,2\n', 'closed']);
});

describe('writing', () => {
  test('formulas stay text, and numbers stay numbers', () => {
    expect(csvLine(['=x', '+', '@a', '-1', '>=7.5', 'a;=b', 'say "hi"', -2, Number.NaN])).toBe(
      `'=x,'+,'@a,-1,>=7.5,"a;=b","say ""hi""",-2,\n`,
    );
  });

  test('any states come back', async () => {
    const name = fc.stringOf(fc.constantFrom(...`=+-@'",; \t\naA1.?é`), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(fc.uniqueArray(name, { minLength: 1 }), async (states) => {
      const text = csvLine(['=v', '__proto__']) + states.map((state) => csvLine([state, 1])).join('');
      const model = {
        variables: [
          { name: '=v', states },
          { name: '__proto__', states: [] },
        ],
      };
      expect((await read(inChunks(text, 5), {}, model)).rows).toEqual(states.map((_, i) => [i, 1]));
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test('a quoted name in the header may span lines', async () => {
  const model = { variables: [{ name: 'A', states: ['x', 'y'] }] };
  const cases = await readCases(model, 'A,"patient\nnumber"\ny,7\n');
  expect(cases.extraColumns).toEqual(['patient\nnumber']);
  const { value } = await cases.batches[Symbol.asyncIterator]().next();
  expect([value.lines, [...value.values], value.errors.size]).toEqual([[3], [1], 0]);
});

test('what other programs write for a missing cell is missing, unless it is a state', async () => {
  const markers = ['NaN', 'n/a', '#N/A', 'null', 'None', '<NA>', '\\N', '.'];
  const { rows, errors } = await read(`Rain,Cost\n${markers.map((marker) => `${marker},${marker}\n`).join('')}`);
  expect([rows.flat().filter(Number.isNaN).length, errors]).toEqual([16, []]);
  const model = { variables: [{ name: 'Pain', states: ['none', 'null', 'Na'] }] };
  expect((await read('Pain\nNone\nNULL\nNA\nNa\n', {}, model)).rows.flat()).toEqual([0, 1, Number.NaN, 2]);
});

test('a point that may group thousands is not taken for a decimal mark', async () => {
  expect((await read('Rain;Cost\ntrue;2.500\ntrue;1.200.000\n')).rows.map((row) => row[1])).toEqual([2500, 1.2e6]);
  expect((await read('Rain;Cost\ntrue;2.500\ntrue;980\n')).errors[0]).toMatch(/"2.500" is ambiguous among the whole/);
  const late = await read(inChunks('Rain;Cost\ntrue;2.500\ntrue;0,5\n', 1));
  expect(late.errors).toEqual([expect.stringMatching(/:3: .*"2.500" is ambiguous further up/)]);
});

test('a column t is not the variable T', async () => {
  const model = { variables: ['T', 'P'].map((name) => ({ name, states: [] })) };
  expect(await read('t,T\n1,20.5\n', {}, model)).toMatchObject({ rows: [[20.5]], extraColumns: ['t'] });
  await expect(read('t,P\n1,3\n', {}, model)).rejects.toThrow(/column 1: "t" is ambiguous/);
  expect((await read('t,p\n1,3\n', {}, model)).rows).toEqual([[1, 3]]);
});

test('a summary is told from a case with such a label', async () => {
  const { errors } = await read('name,Cost\nAda,1\nBo,2\nMax,3\nMean,2\nMax,3\n');
  expect(errors).toEqual([/:5: .*statistics/, /:6: .*statistics/].map((message) => expect.stringMatching(message)));
  expect((await read('Loss,Rain\nPartial,true\nTotal,false\n')).errors).toEqual([]);
});
