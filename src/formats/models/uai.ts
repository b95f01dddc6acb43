/** Models in the format of the UAI competitions. Variables and states are named by their index. */
import { assembleField, checkFactor } from '../../model/assemble.ts';
import { InputError } from '../../model/errors.ts';
import { entryBudget, LIMITS } from '../../model/limits.ts';
import { checkTableLength, configurationCount, normaliseRow, rowName } from '../../model/rows.ts';
import { fail, within } from '../../model/spec/shape.ts';
import type { Factor, StaticModel, Variable } from '../../model/types.ts';
import { UAI_SYNTAX } from '../uai-results.ts';
import { baseName, childFastest, NetworkBuilder, ROUNDING_ERROR, type Warn } from './network-builder.ts';
import { placeOf, type Scanner, scan } from './scanner.ts';

/** A table, and where in the text it starts. */
interface UaiTable extends Factor {
  readonly at: number;
}

/** aGrUM ends each scope with three spaces and the child's name, and lists rows with the first parent fastest. */
const AGRUM_COMMENT = /^ {3}# \S/;
const ANY_COMMENT = /^[ \t]*#/;
const AGRUM_FIELD = /^\d+ # nbr Factors/m;

const WARNINGS = {
  agrum:
    'the "# name" after each scope shows that aGrUM wrote this file, so its rows are read with the first parent ' +
    'fastest, as aGrUM lists them. If they are in the order of the UAI format, remove those comments',
  ambiguous:
    'the order of the rows is ambiguous. They are read by the UAI format, with the last parent fastest, but aGrUM, ' +
    'which also puts a comment after each scope, has the first parent fastest; have aGrUM save BIF instead',
  field:
    "the order of the tables is ambiguous: aGrUM wrote this file, and it lists a factor's variables in any order. " +
    'They are read by the UAI format; check that the last variable of each scope is the one that varies fastest',
};

function readVariables(scanner: Scanner, builder: NetworkBuilder): void {
  const count = scanner.count('the number of variables', LIMITS.variables);
  for (let i = 0; i < count; i++) {
    const length = scanner.count(`the number of states of variable ${i}`, LIMITS.states);
    const states = Array.from({ length }, (_, state) => String(state));
    builder.declare(String(i), states);
  }
}

/** Also gives the first characters after each scope. */
function readScopes(scanner: Scanner, variables: number): { scopes: number[][]; endings: string[] } {
  const scopes: number[][] = [];
  const endings: string[] = [];
  for (let left = scanner.count('the number of tables'); left > 0; left--) {
    const length = scanner.count('the size of a scope', variables);
    scopes.push(Array.from({ length }, () => scanner.count('a variable', variables - 1)));
    endings.push(scanner.text.slice(scanner.at, scanner.at + 12));
  }
  return { scopes, endings };
}

function readTables(scanner: Scanner, variables: readonly Variable[], scopes: readonly number[][]): UaiTable[] {
  const reserve = entryBudget();
  return scopes.map((scope, i) => {
    const name = `factor ${i}`;
    const length = scanner.count(`the size of ${name}`);
    const { at } = scanner;
    checkTableLength(name, length, configurationCount(scope.map((index) => variables[index])));
    reserve(length, name);
    const values = scanner.numbers(length);
    if (values.length < length) scanner.unexpected(`number ${values.length + 1} of the ${length} of ${name}`);
    return { scope, values, at };
  });
}

/** The rows of `size` numbers that are no distributions, each with its number. */
function* improperRows(values: Float64Array, size: number): Generator<[number, Float64Array]> {
  const scratch = values.map((value) => (value > -ROUNDING_ERROR ? Math.max(0, value) : value));
  for (let start = 0; start < values.length; start += size)
    if (normaliseRow(scratch, start, size)) yield [start / size, scratch.subarray(start, start + size)];
}

/**
 * Files for the competitions have evidence folded into their tables, by setting entries to 0 or by leaving a variable
 * one state. If these tables are like that, it gives the name of a row that shows it.
 * @param mayBeCut whether the text ends in a digit, so that its last row proves nothing
 */
function rowWithEvidence(
  tables: readonly UaiTable[],
  variables: readonly Variable[],
  mayBeCut: boolean,
): string | undefined {
  let found: string | undefined;
  for (const { scope, values } of tables) {
    const family = scope.map((v) => variables[v]);
    const [child] = family.splice(-1);
    for (const [index, row] of improperRows(values, child.states.length)) {
      if (row.some((value) => value < 0) || row.reduce((a, b) => a + b) > 1) return undefined;
      const isLast = values === tables.at(-1)?.values && (index + 1) * row.length === values.length;
      if ((row.length === 1 || row.includes(0)) && !(isLast && mayBeCut)) found ??= rowName(child, family, index);
    }
  }
  return found;
}

/** pgmpy lists each table with the child slowest, so that its columns sum to one, and not its rows. */
function isTransposed(tables: readonly UaiTable[], variables: readonly Variable[]): boolean {
  const allProper = (arrange: typeof childFastest): boolean =>
    tables.every(({ scope, values }) => {
      const size = variables[scope[scope.length - 1]].states.length;
      return improperRows(arrange(values, size), size).next().done;
    });
  return !allProper((values) => values) && allProper(childFastest);
}

export function parseUai(text: string, fileName: string, warn: Warn): StaticModel {
  const builder = new NetworkBuilder();
  const { variables } = builder;
  const { directed, tables, endings } = scan(text, fileName, UAI_SYNTAX, (scanner) => {
    const directed = scanner.keyword('bayes');
    if (!directed && !scanner.keyword('markov')) scanner.unexpected('BAYES or MARKOV');
    readVariables(scanner, builder);
    const { scopes, endings } = readScopes(scanner, variables.length);
    const tables = readTables(scanner, variables, scopes);
    return scanner.done ? { directed, tables, endings } : scanner.unexpected('the end of the file');
  });
  const forEachTable = (action: (table: UaiTable, name: string) => void): void => {
    for (const [i, table] of tables.entries())
      within(
        () => placeOf(text, fileName, table.at),
        () => action(table, `factor ${i}`),
      );
  };
  const asField = (): StaticModel => {
    forEachTable((table, name) => checkFactor(variables, table, name));
    const factors = tables.map(({ scope, values }) => ({ scope, values }));
    return within(fileName, () => assembleField(baseName(fileName), variables, factors));
  };
  if (!directed) {
    if (AGRUM_FIELD.test(text) && tables.some(({ scope }) => scope.length > 1)) warn(`${fileName}: ${WARNINGS.field}`);
    return asField();
  }

  forEachTable(({ scope }, name) => {
    if (scope.length === 0) throw new InputError(`${name} of a BAYES file has no variable`);
  });
  if (isTransposed(tables, variables)) {
    const cause = "the columns of its tables sum to 1, and not the rows: pgmpy's faulty UAIWriter writes them so";
    fail(fileName, `${cause}; have pgmpy save BIF or XMLBIF instead`);
  }
  const folded = rowWithEvidence(tables, variables, /[\d.]/.test(text.slice(-1)));
  if (folded !== undefined) {
    const field = asField();
    warn(
      `${fileName}: ${folded} sums to less than 1, as when evidence is folded into the tables. They are read ` +
        'unchanged, as a Markov random field, whose log evidence includes that evidence',
    );
    return field;
  }
  const commented = endings.every((ending) => ANY_COMMENT.test(ending));
  const byAgrum = endings.every((ending) => AGRUM_COMMENT.test(ending));
  forEachTable(({ scope, values }) => {
    const parents = scope.slice(0, -1);
    builder.defineTable(scope[scope.length - 1], byAgrum ? parents.reverse() : parents, values);
  });
  const network = builder.finish(fileName, warn);
  if (commented && tables.some(({ scope }) => scope.length > 2))
    warn(`${fileName}: ${byAgrum ? WARNINGS.agrum : WARNINGS.ambiguous}`);
  return network;
}
