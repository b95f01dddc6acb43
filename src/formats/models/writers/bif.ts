/** Writes BIF, with a labelled row for each configuration of a variable's parents. */
import { configurationStates } from '../../../model/rows.ts';
import type { Model, Variable } from '../../../model/types.ts';
import { learnedProperties } from '../learned-properties.ts';
import type { Warn } from '../network-builder.ts';
import { quoted } from '../scanner.ts';
import { networkFor, tablesFor, type WrittenTable, warnOfFullTables, warnOfLostNotes } from './writable.ts';

/** Quotes only where they are needed, since some readers take none. */
function word(name: string): string {
  return name === '' || /[\s\p{Cc}{}(),;|"*]|\/\//u.test(name) ? quoted(name) : name;
}

/** Labels and descriptions stay out, since other readers take a word such as "variable" in free text for a keyword. */
function variableBlock({ name, states, position }: Variable): string {
  const type = `  type discrete [ ${states.length} ] { ${states.map(word).join(', ')} };\n`;
  return `variable ${word(name)} {\n${type}${position ? `  property position = "(${position.join(', ')})";\n` : ''}}\n`;
}

function probabilityBlock({ child, parents, rows }: WrittenTable): string {
  if (parents.length === 0) return `probability ( ${word(child.name)} ) {\n  table ${rows[0].join(', ')};\n}\n`;
  const labels = parents.map(({ states }) => states.map(word));
  const lines = rows.map((row, i) => {
    const key = configurationStates(parents, i).map((state, p) => labels[p][state]);
    return `  (${key.join(', ')}) ${row.join(', ')};\n`;
  });
  return `probability ( ${word(child.name)} | ${parents.map(({ name }) => word(name)).join(', ')} ) {\n${lines.join('')}}\n`;
}

export function writeBif(model: Model, warn: Warn): string {
  const network = networkFor('BIF', model);
  const tableAt = tablesFor('BIF', network);
  const blocks = network.variables.map((_, v) => probabilityBlock(tableAt(v)));
  const variables = network.variables.map(variableBlock);
  warnOfFullTables('BIF', network, warn);
  warnOfLostNotes('BIF', network, ['position'], warn);
  const name = /^[a-z]\w*$/i.test(network.name) ? network.name : quoted(network.name);
  const properties = learnedProperties(network).map(([key, value]) => `  property ${key} = "${value}";\n`);
  return `network ${name} {\n${properties.join('')}}\n${variables.join('')}${blocks.join('')}`;
}
