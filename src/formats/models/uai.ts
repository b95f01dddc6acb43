/** Models in the format of the UAI competitions. Variables and states are named by their index. */
import { assembleField, checkFactor } from '../../model/assemble.ts';
import { InputError } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { checkTableLength, configurationCount } from '../../model/rows.ts';
import { within } from '../../model/spec/shape.ts';
import type { Factor, StaticModel } from '../../model/types.ts';
import { UAI_SYNTAX } from '../uai-results.ts';
import { baseName, Draft } from './draft.ts';
import { type Scanner, scan } from './scanner.ts';

function readVariables(scanner: Scanner, draft: Draft): void {
  const count = scanner.count('the number of variables', LIMITS.variables);
  for (let i = 0; i < count; i++) {
    const length = scanner.count(`the number of states of variable ${i}`, LIMITS.states);
    draft.declare(
      String(i),
      Array.from({ length }, (_, state) => String(state)),
    );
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

export function parseUai(text: string, fileName: string): StaticModel {
  const draft = new Draft();
  const factors = scan(text, fileName, UAI_SYNTAX, (scanner) => {
    const directed = scanner.keyword('bayes');
    if (!directed && !scanner.keyword('markov')) scanner.unexpected('BAYES or MARKOV');
    readVariables(scanner, draft);
    const read = readScopes(scanner, draft.variables.length).map((scope, i): Factor => {
      const name = `factor ${i}`;
      const length = scanner.count(`the size of ${name}`);
      const start = scanner.at;
      checkTableLength(name, length, configurationCount(scope.map((index) => draft.variables[index])));
      if (!directed) draft.reserve(length, name);
      const values = scanner.numbers(length);
      if (values.length < length) scanner.unexpected(`number ${values.length + 1} of the ${length} of ${name}`);
      const end = scanner.at;
      scanner.at = start;
      if (!directed) checkFactor(draft.variables, { scope, values }, name);
      else if (scope.length === 0) throw new InputError(`${name} of a BAYES file has no variable`);
      else draft.defineTable(scope[scope.length - 1], scope.slice(0, -1), values);
      scanner.at = end;
      return { scope, values };
    });
    if (!scanner.done) scanner.unexpected('the end of the file');
    return directed ? undefined : read;
  });
  if (!factors) return draft.finish(fileName);
  return within(fileName, () => assembleField(baseName(fileName), draft.variables, factors));
}
