/** XMLBIF. In version 0.3 the child varies fastest in a table; before, it varied slowest. */
import { InputError } from '../../model/errors.ts';
import type { Network } from '../../model/types.ts';
import { childFastest, Draft } from './draft.ts';
import { childrenNamed, type Element, numbersOf, onlyChild } from './xml.ts';

function declare(draft: Draft, variable: Element): void {
  const name = onlyChild(variable, 'name').text;
  const type = (variable.attributes.get('type') ?? childrenNamed(variable, 'type')[0]?.text ?? 'nature').toLowerCase();
  if (!['nature', 'discrete', 'chance'].includes(type))
    throw new InputError(`${name} is a ${type} node, which a discrete Bayesian network cannot hold`);
  draft.declare(
    name,
    childrenNamed(variable, 'outcome', 'value').map(({ text }) => text),
  );
}

function define(draft: Draft, definition: Element, childSlowest: boolean): void {
  const child = draft.index(onlyChild(definition, 'for').text);
  const { name, states } = draft.variables[child];
  const [piece] = childrenNamed(definition, 'entry', 'default');
  if (piece) throw new InputError(`${name} is given by <${piece.tag}>, and only a whole <table> is read`);
  const parents = childrenNamed(definition, 'given').map(({ text }) => draft.index(text));
  const values = numbersOf(onlyChild(definition, 'table'));
  draft.defineTable(child, parents, childSlowest ? childFastest(values, states.length) : values);
}

export function xmlbifNetwork(root: Element, fileName: string): Network {
  const draft = new Draft();
  const network = root.at(() => onlyChild(root, 'network'));
  const version = Number.parseFloat(root.attributes.get('version') ?? '');
  draft.name = childrenNamed(network, 'name')[0]?.text ?? '';
  for (const variable of childrenNamed(network, 'variable')) variable.at(() => declare(draft, variable));
  for (const definition of childrenNamed(network, 'definition', 'probability')) {
    const childSlowest = Number.isNaN(version) ? definition.tag === 'probability' : version < 0.3;
    definition.at(() => define(draft, definition, childSlowest));
  }
  return draft.finish(fileName);
}
