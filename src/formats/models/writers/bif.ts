/** Writes BIF, with a labelled row for each configuration of a variable's parents. */
import { configurationStates } from '../../../model/rows.ts';
import type { Model } from '../../../model/types.ts';
import { quoted } from '../scanner.ts';
import { networkFor, tablesFor, type WrittenTable } from './writable.ts';

/** Quotes only where they are needed, since some readers take none. */
function word(name: string): string {
  return name === '' || /[\s\p{Cc}{}(),;|"*]|\/\//u.test(name) ? quoted(name) : name;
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

export function writeBif(model: Model): string {
  const network = networkFor('BIF', model);
  const tableAt = tablesFor('BIF', network);
  const blocks = network.variables.map((_, v) => probabilityBlock(tableAt(v)));
  const variables = network.variables.map(
    ({ name, states }) =>
      `variable ${word(name)} {\n  type discrete [ ${states.length} ] { ${states.map(word).join(', ')} };\n}\n`,
  );
  const name = /^[a-z]\w*$/i.test(network.name) ? network.name : quoted(network.name);
  return `network ${name} {\n}\n${variables.join('')}${blocks.join('')}`;
}
