/** The writers of XMLBIF 0.3 and of XDSL. */

import { intervalBounds } from '../../../model/bins.ts';
import type { Model, Network, Node, Variable, VariableNotes } from '../../../model/types.ts';
import { learnedProperties } from '../learned-properties.ts';
import type { Warn } from '../network-builder.ts';
import { DEFAULT_STYLE } from '../xdsl-notes.ts';
import { cannotHoldName, networkFor, rowsOf, tablesFor, warnOfFullTables, warnOfLostNotes } from './writable.ts';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';
const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** GeNIe needs a box for every node. Those that have none are set out in rows. */
const GRID = { columns: 8, step: [160, 100], size: [120, 50] };

/** XML cannot hold control characters, so a space takes the place of any but a line break or a tab. */
function escapedText(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, ' ').replace(/[&<>"]/g, (mark) => ESCAPES[mark]);
}

function escaped(format: string, name: string): string {
  if (name !== name.trim() || /\p{Cc}/u.test(name)) cannotHoldName(format, name);
  return escapedText(name);
}

function spaced(rows: readonly Float64Array[]): string {
  return rows.map((row) => row.join(' ')).join(' ');
}

function properties({ label, description, position }: VariableNotes): string {
  const given = Object.entries({ label, description, position: position && `(${position.join(', ')})` });
  return given.map(([key, value]) => (value ? `  <PROPERTY>${key} = ${escapedText(value)}</PROPERTY>\n` : '')).join('');
}

export function writeXmlbif(model: Model, warn: Warn): string {
  const network = networkFor('XMLBIF', model);
  const tableAt = tablesFor('XMLBIF', network);
  const line = (tag: string, name: string): string => `  <${tag}>${escaped('XMLBIF', name)}</${tag}>\n`;
  const definitions = network.variables.map((_, v) => {
    const { child, parents, rows } = tableAt(v);
    const given = parents.map(({ name }) => line('GIVEN', name)).join('');
    return `<DEFINITION>\n${line('FOR', child.name)}${given}  <TABLE>${spaced(rows)}</TABLE>\n</DEFINITION>\n`;
  });
  const variables = network.variables.map((variable) => {
    const outcomes = variable.states.map((state) => line('OUTCOME', state)).join('');
    return `<VARIABLE TYPE="nature">\n${line('NAME', variable.name)}${outcomes}${properties(variable)}</VARIABLE>\n`;
  });
  warnOfFullTables('XMLBIF', network, warn);
  warnOfLostNotes('XMLBIF', network, ['label', 'description', 'position'], warn);
  const learned = learnedProperties(network).map(
    ([key, value]) => `  <PROPERTY>${key} = ${escapedText(value)}</PROPERTY>\n`,
  );
  const header = line('NAME', network.name) + properties(network) + learned.join('');
  return `${DECLARATION}<BIF VERSION="0.3">\n<NETWORK>\n${header}${variables.join('')}${definitions.join('')}</NETWORK>\n</BIF>\n`;
}

/**
 * Undefined for a node that GeNIe's noisy-MAX cannot express. That lists the child's states strongest first, and needs
 * each parent to have a state without effect, which comes last in its strengths.
 */
function noisyMaxBody(node: Node): string | undefined {
  if (node.type !== 'noisy-max' || node.parents.length === 0) return undefined;
  const size = node.ranking.length;
  if (node.ranking.some((state, rank) => state !== size - 1 - rank)) return undefined;
  const effects = node.effects.map((effect) => rowsOf(effect, size));
  const inert = effects.map((rows) => rows.findLastIndex((row) => row.subarray(0, -1).every((p) => p === 0)));
  if (inert.includes(-1)) return undefined;
  const strengths = effects.map((rows, i) => [...[...rows.keys()].filter((state) => state !== inert[i]), inert[i]]);
  const rows = strengths.flatMap((order, i) => order.map((state) => effects[i][state]));
  return `<strengths>${strengths.flat().join(' ')}</strengths>\n      <parameters>${spaced([...rows, node.leak])}</parameters>`;
}

/** States that are named after intervals are written as GeNIe writes those, without ids. */
function stateLines({ states, stateLabels }: Variable): string[] {
  const bounds = intervalBounds(states);
  const lines = states.map((state, i) => {
    const label = stateLabels?.[i] ? ` label="${escapedText(stateLabels[i])}"` : '';
    return `<state${bounds ? '' : ` id="${escaped('XDSL', state)}"`}${label} />`;
  });
  return bounds ? [...lines, `<intervals>${bounds.join(' ').replaceAll('Infinity', 'inf')}</intervals>`] : lines;
}

function commentLines(description?: string): string[] {
  return description ? [`<comment>${escapedText(description).replaceAll('\n', '\\n')}</comment>`] : [];
}

/** GeNIe's own part of the file, which has the labels, the descriptions and the positions. */
function genieExtension({ variables, order, label, description }: Network, id: string): string {
  if (!(label ?? description ?? variables.some((each) => each.label ?? each.description ?? each.position ?? each.size)))
    return '';
  const style = Object.entries(DEFAULT_STYLE).map(
    ([tag, attributes]) =>
      `<${tag}${Object.entries(attributes)
        .map(([key, value]) => ` ${key}="${value}"`)
        .join('')} />`,
  );
  const nodes = order.flatMap((v, i) => {
    const { name, label = name, description, position, size = GRID.size } = variables[v];
    const [x, y] =
      position ?? [i % GRID.columns, Math.floor(i / GRID.columns)].map((n, axis) => 20 + n * GRID.step[axis]);
    const box = [x, y, x + size[0], y + size[1]].map(Math.round).join(' ');
    const parts = [
      `<name>${escapedText(label)}</name>`,
      ...style,
      `<position>${box}</position>`,
      ...commentLines(description),
    ];
    return [`<node id="${escapedText(name)}">`, ...parts.map((part) => `  ${part}`), '</node>'];
  });
  const body = [...commentLines(description), ...nodes].map((line) => `      ${line}\n`).join('');
  return `  <extensions>\n    <genie version="1.0" app="Ergodic" name="${escapedText(label ?? id)}">\n${body}    </genie>\n  </extensions>\n`;
}

export function writeXdsl(model: Model, warn: Warn): string {
  const network = networkFor('XDSL', model);
  const { variables } = network;
  const tableAt = tablesFor('XDSL', network);
  const ids = variables.map(({ name }) => (/\s/.test(name) ? cannotHoldName('XDSL', name) : escaped('XDSL', name)));
  const nodes = network.order.map((v) => {
    const node = network.nodes[v];
    const noisy = noisyMaxBody(node);
    const tag = noisy ? 'noisymax' : 'cpt';
    const lines = [
      ...stateLines(variables[v]),
      ...(node.parents.length > 0 ? [`<parents>${node.parents.map((parent) => ids[parent]).join(' ')}</parents>`] : []),
      noisy ?? `<probabilities>${spaced(tableAt(v).rows)}</probabilities>`,
    ];
    return `    <${tag} id="${ids[v]}">\n      ${lines.join('\n      ')}\n    </${tag}>\n`;
  });
  const odd = variables
    .flatMap(({ name, states }) => [name, ...(intervalBounds(states) ? [] : states)])
    .find((name) => !/^\p{L}[\p{L}\p{N}_]*$/u.test(name));
  if (odd !== undefined)
    warn(`GeNIe itself takes only a letter and then letters, digits and _ as a name, unlike ${JSON.stringify(odd)}`);
  warnOfFullTables('XDSL', network, warn, (node) => noisyMaxBody(node) !== undefined);
  const id = network.name.replace(/\W/g, '_').replace(/^(?![a-z])/i, 'Network');
  const learned = learnedProperties(network).map(
    ([key, value]) => `    <property id="${key}">${escapedText(value)}</property>\n`,
  );
  const header = learned.length > 0 ? `  <properties>\n${learned.join('')}  </properties>\n` : '';
  return `${DECLARATION}<smile version="1.0" id="${id}" numsamples="10000">\n${header}  <nodes>\n${nodes.join('')}  </nodes>\n${genieExtension(network, id)}</smile>\n`;
}
