/** Models in the format of the UAI competitions. Variables and states are named by their index. */
import { assembleField, checkFactor } from '../../model/assemble.ts';
import { InputError } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { checkTableLength, configurationCount } from '../../model/rows.ts';
import { within } from '../../model/spec/shape.ts';
import type { Factor, StaticModel } from '../../model/types.ts';
import { UAI_SYNTAX } from '../uai-results.ts';
import { baseName, NetworkBuilder } from './network-builder.ts';
import { type Scanner, scan } from './scanner.ts';

function readVariables(scanner: Scanner, builder: NetworkBuilder): void {
  const count = scanner.count('the number of variables', LIMITS.variables);
  for (let i = 0; i < count; i++) {
    const length = scanner.count(`the number of states of variable ${i}`, LIMITS.states);
    const states = Array.from({ length }, (_, state) => String(state));
    builder.declare(String(i), states);
  }
}

function readScopes(scanner: Scanner, variables: number): number[][] {
  const scopes: number[][] = [];
  for (let left = scanner.count('the number of tables'); left > 0; left--) {
    const length = scanner.count('the size of a scope', variables);
    scopes.push(Array.from({ length }, () => scanner.count('a variable', variables - 1)));
  }
  return scopes;
}

/** A table of a directed model also becomes the distribution of the last variable of its scope. */
function readFactor(scanner: Scanner, builder: NetworkBuilder, scope: number[], i: number, directed: boolean): Factor {
  const name = `factor ${i}`;
  const length = scanner.count(`the size of ${name}`);
  const start = scanner.at;
  checkTableLength(name, length, configurationCount(scope.map((index) => builder.variables[index])));
  if (!directed) builder.reserve(length, name);
  const values = scanner.numbers(length);
  if (values.length < length) scanner.unexpected(`number ${values.length + 1} of the ${length} of ${name}`);
  const end = scanner.at;
  // An error in the values is reported at the table's first line.
  scanner.at = start;
  if (!directed) checkFactor(builder.variables, { scope, values }, name);
  else if (scope.length === 0) throw new InputError(`${name} of a BAYES file has no variable`);
  else builder.defineTable(scope[scope.length - 1], scope.slice(0, -1), values);
  scanner.at = end;
  return { scope, values };
}

export function parseUai(text: string, fileName: string): StaticModel {
  const builder = new NetworkBuilder();
  const { directed, factors } = scan(text, fileName, UAI_SYNTAX, (scanner) => {
    const directed = scanner.keyword('bayes');
    if (!directed && !scanner.keyword('markov')) scanner.unexpected('BAYES or MARKOV');
    readVariables(scanner, builder);
    const scopes = readScopes(scanner, builder.variables.length);
    const factors = scopes.map((scope, i) => readFactor(scanner, builder, scope, i, directed));
    return scanner.done ? { directed, factors } : scanner.unexpected('the end of the file');
  });
  if (directed) return builder.finish(fileName);
  return within(fileName, () => assembleField(baseName(fileName), builder.variables, factors));
}
