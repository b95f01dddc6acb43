import { allParents, type GaussianNode, isContinuous, type Model, type Variable } from '../../../model/types.ts';
import type { Warn } from '../draft.ts';
import { quoted } from '../scanner.ts';
import { cannotHold, networkFor, tablesFor } from './writable.ts';

const FORMAT = 'Hugin NET';

/** Wraps one item a configuration in one level of brackets a parent. */
function bracketed(items: readonly string[], parents: readonly Variable[]): string {
  return parents.reduceRight(
    (level, { states: { length } }) =>
      Array.from(
        { length: level.length / length },
        (_, i) => `(${level.slice(i * length, (i + 1) * length).join('\n    ')})`,
      ),
    items,
  )[0];
}

function normals(node: GaussianNode, name: string, variables: readonly Variable[]): string[] {
  if (node.rows[0].length > 1) cannotHold(FORMAT, `the mixture ${name}`);
  return node.rows.map(([{ intercept, coefficients, deviation }]) => {
    const terms = coefficients.map(
      (value, j) => ` ${value < 0 ? '-' : '+'} ${Math.abs(value)} * ${variables[node.inputs[j]].name}`,
    );
    return `normal(${intercept}${terms.join('')}, ${deviation ** 2})`;
  });
}

function declaration(variable: Variable): string {
  const { name, states } = variable;
  if (!/^[\p{L}\p{N}_.]+$/u.test(name))
    cannotHold(FORMAT, `the name ${JSON.stringify(name)}`, 'rename it, or write BIF or JSON');
  if (states.includes('')) cannotHold(FORMAT, `the state of ${name} that has no name`);
  return isContinuous(variable)
    ? `continuous node ${name}\n{\n}\n`
    : `node ${name}\n{\n  states = (${states.map(quoted).join(' ')});\n}\n`;
}

export function writeHugin(model: Model, warn: Warn): string {
  const network = networkFor(FORMAT, model);
  const { variables } = network;
  const tableAt = tablesFor(FORMAT, network);
  const declarations = variables.map(declaration);
  const potentials = network.nodes.map((node, v) => {
    const { name } = variables[v];
    const items =
      node.type === 'gaussian' ? normals(node, name, variables) : tableAt(v).rows.map((row) => `(${row.join(' ')})`);
    const parents = allParents(node).map((parent) => ` ${variables[parent].name}`);
    const data = bracketed(
      items,
      node.parents.map((parent) => variables[parent]),
    );
    return `potential (${name}${parents.length > 0 ? ' |' : ''}${parents.join('')})\n{\n  data = ${data};\n}\n`;
  });
  const odd = variables.find(({ name }) => !/^[a-z_]\w*$/i.test(name));
  if (odd) warn(`Hugin itself takes only C identifiers as names, and ${JSON.stringify(odd.name)} is none`);
  return `net\n{\n}\n${declarations.join('')}${potentials.join('')}`;
}
