/**
 * What `learn` stores with a model, as properties of the network in BIF, XMLBIF, NET and XDSL. The values hold no quotes,
 * spaces or semicolons, since the readers of other tools differ on those.
 */
import type { Network } from '../../model/types.ts';

const LEARNED = 'ergodic_learned';
/** The variables' own spellings of a missing cell, encoded as the query of a URL: `age=-999&ward=unknown`. */
const MISSING = 'ergodic_missing';

export function isLearnedKey(key: string): boolean {
  return key === LEARNED || key === MISSING;
}

export function learnedProperties({ learned, variables }: Network): [key: string, value: string][] {
  const spellings = variables.flatMap(({ name, missing = [] }) => missing.map((text) => [name, text]));
  const properties = { [LEARNED]: learned ? 'true' : '', [MISSING]: `${new URLSearchParams(spellings)}` };
  return Object.entries(properties).filter(([, value]) => value !== '');
}

export function withLearnedProperties(network: Network, properties: ReadonlyMap<string, string>): Network {
  const spellings = new Map<string, string[]>();
  for (const [name, text] of new URLSearchParams(properties.get(MISSING))) {
    if (!spellings.get(name)?.push(text)) spellings.set(name, [text]);
  }
  const variables = network.variables.map((variable) => {
    const missing = spellings.get(variable.name);
    return missing ? { ...variable, missing } : variable;
  });
  return { ...network, variables, ...(properties.get(LEARNED) === 'true' && { learned: true }) };
}
