/** Writes Hugin NET: discrete tables, and `normal(mean, variance)` for continuous nodes. */
import { allParents, type GaussianNode, isContinuous, type Model, type Variable } from '../../../model/types.ts';
import type { Warn } from '../network-builder.ts';
import { quoted } from '../scanner.ts';
import { cannotHold, cannotHoldName, networkFor, tablesFor } from './writable.ts';

const FORMAT = 'Hugin NET';

/** Nests the items, one for each configuration, in a level of brackets for each parent. */
function bracketed(items: readonly string[], parents: readonly Variable[]): string {
  let level = items;
  for (const { states } of parents.toReversed()) {
    const group = (i: number): string => level.slice(i * states.length, (i + 1) * states.length).join('\n    ');
    level = Array.from({ length: level.length / states.length }, (_, i) => `(${group(i)})`);
  }
  return level[0];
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
  if (!/^[\p{L}\p{N}_.]+$/u.test(name)) cannotHoldName(FORMAT, name);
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
    const discrete = node.parents.map((parent) => variables[parent]);
    const data = bracketed(items, discrete);
    return `potential (${name}${parents.length > 0 ? ' |' : ''}${parents.join('')})\n{\n  data = ${data};\n}\n`;
  });
  const odd = variables.find(({ name }) => !/^[a-z_]\w*$/i.test(name));
  if (odd) warn(`Hugin itself takes only C identifiers as names, and ${JSON.stringify(odd.name)} is none`);
  return `net\n{\n}\n${declarations.join('')}${potentials.join('')}`;
}
