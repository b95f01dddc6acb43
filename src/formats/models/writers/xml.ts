/** The writers of XMLBIF 0.3 and of XDSL. */
import type { Model, Node } from '../../../model/types.ts';
import type { Warn } from '../network-builder.ts';
import { cannotHoldName, networkFor, rowsOf, tablesFor } from './writable.ts';

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';
const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escaped(format: string, name: string): string {
  if (name !== name.trim() || /\p{Cc}/u.test(name)) cannotHoldName(format, name);
  return name.replace(/[&<>"]/g, (mark) => ESCAPES[mark]);
}

function spaced(rows: readonly Float64Array[]): string {
  return rows.map((row) => row.join(' ')).join(' ');
}

export function writeXmlbif(model: Model): string {
  const network = networkFor('XMLBIF', model);
  const tableAt = tablesFor('XMLBIF', network);
  const line = (tag: string, name: string): string => `  <${tag}>${escaped('XMLBIF', name)}</${tag}>\n`;
  const definitions = network.variables.map((_, v) => {
    const { child, parents, rows } = tableAt(v);
    const given = parents.map(({ name }) => line('GIVEN', name)).join('');
    return `<DEFINITION>\n${line('FOR', child.name)}${given}  <TABLE>${spaced(rows)}</TABLE>\n</DEFINITION>\n`;
  });
  const variables = network.variables.map(
    ({ name, states }) =>
      `<VARIABLE TYPE="nature">\n${line('NAME', name)}${states.map((state) => line('OUTCOME', state)).join('')}</VARIABLE>\n`,
  );
  return `${DECLARATION}<BIF VERSION="0.3">\n<NETWORK>\n${line('NAME', network.name)}${variables.join('')}${definitions.join('')}</NETWORK>\n</BIF>\n`;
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
      ...variables[v].states.map((state) => `<state id="${escaped('XDSL', state)}" />`),
      ...(node.parents.length > 0 ? [`<parents>${node.parents.map((parent) => ids[parent]).join(' ')}</parents>`] : []),
      noisy ?? `<probabilities>${spaced(tableAt(v).rows)}</probabilities>`,
    ];
    return `    <${tag} id="${ids[v]}">\n      ${lines.join('\n      ')}\n    </${tag}>\n`;
  });
  const odd = variables
    .flatMap(({ name, states }) => [name, ...states])
    .find((name) => !/^\p{L}[\p{L}\p{N}_]*$/u.test(name));
  if (odd !== undefined)
    warn(`GeNIe itself takes only a letter and then letters, digits and _ as a name, unlike ${JSON.stringify(odd)}`);
  const id = network.name.replace(/\W/g, '_').replace(/^(?![a-z])/i, 'Network');
  return `${DECLARATION}<smile version="1.0" id="${id}" numsamples="10000">\n  <nodes>\n${nodes.join('')}  </nodes>\n</smile>\n`;
}
