/** Writes Hugin NET: discrete tables, and `normal(mean, variance)` for continuous nodes. */

import { intervalBounds } from '../../../model/bins.ts';
import { allParents, type GaussianNode, isContinuous, type Model, type Variable } from '../../../model/types.ts';
import { withYFlipped } from '../hugin-nodes.ts';
import { learnedProperties } from '../learned-properties.ts';
import type { Warn } from '../network-builder.ts';
import { quoted } from '../scanner.ts';
import { cannotHold, cannotHoldName, networkFor, tablesFor, warnOfFullTables } from './writable.ts';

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

type HuginAttribute = readonly [key: string, value: string | undefined];

/** The attributes that have a value, between braces. */
function block(attributes: readonly HuginAttribute[]): string {
  return `{\n${attributes.map(([key, value]) => (value === undefined ? '' : `  ${key} = ${value};\n`)).join('')}}\n`;
}

const textValue = (text?: string): string | undefined => (text ? quoted(text).replace(/\r?\n/g, '\\n') : undefined);
const pairValue = (pair?: readonly number[]): string | undefined => pair && `(${pair.map(Math.round).join(' ')})`;

/** @param nodeSize the size that the file gives all nodes */
function declaration(variable: Variable, nodeSize: Variable['size']): string {
  const { name, states, label, description, position, size, stateLabels = [] } = variable;
  if (!/^[\p{L}\p{N}_.]+$/u.test(name)) cannotHoldName(FORMAT, name);
  if (states.includes('')) cannotHold(FORMAT, `the state of ${name} that has no name`);
  const bounds = intervalBounds(states);
  const attributes = block([
    ['label', textValue(label)],
    ['position', pairValue(position)],
    ['states', isContinuous(variable) ? undefined : `(${states.map(quoted).join(' ')})`],
    ['subtype', bounds && 'interval'],
    ['state_values', bounds && `(${bounds.join(' ').toLowerCase()})`],
    ['HR_Desc', textValue(description)],
    ['HR_NodeSize', size && size.join() !== nodeSize?.join() ? `"(${size.map(Math.round).join(', ')})"` : undefined],
    ...stateLabels.map((text, i): HuginAttribute => [`HR_State_${i}`, textValue(text)]),
  ]);
  return `${isContinuous(variable) ? 'continuous node' : 'node'} ${name}\n${attributes}`;
}

export function writeHugin(model: Model, warn: Warn): string {
  const network = networkFor(FORMAT, model);
  const { variables } = network;
  const tableAt = tablesFor(FORMAT, network);
  const nodeSize = variables.find(({ size }) => size)?.size;
  const declarations = withYFlipped(variables).map((variable) => declaration(variable, nodeSize));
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
  warnOfFullTables(FORMAT, network, warn);
  const header = block([
    ['name', textValue(network.name)],
    ['label', textValue(network.label)],
    ['node_size', pairValue(nodeSize)],
    ['HR_Desc', textValue(network.description)],
    ...learnedProperties(network).map(([key, value]): HuginAttribute => [key, textValue(value)]),
  ]);
  return `net\n${header}${declarations.join('')}${potentials.join('')}`;
}
