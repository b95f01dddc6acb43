/** XMLBIF. In version 0.3 the child varies fastest in a table; before, it varied slowest. */
import { InputError } from '../../model/errors.ts';
import type { Network } from '../../model/types.ts';
import { childFastest, NetworkBuilder, type Warn } from './network-builder.ts';
import { notesIn, readNetworkProperties } from './properties.ts';
import { childrenNamed, numbersOf, onlyChild, type XmlElement } from './xml.ts';

const propertiesOf = (element: XmlElement): string[] => childrenNamed(element, 'property').map(({ text }) => text);

function declare(builder: NetworkBuilder, variable: XmlElement): void {
  const name = onlyChild(variable, 'name').text;
  const type = (variable.attributes.get('type') ?? childrenNamed(variable, 'type')[0]?.text ?? 'nature').toLowerCase();
  if (!['nature', 'discrete', 'chance'].includes(type))
    throw new InputError(`${name} is a ${type} node, which a discrete Bayesian network cannot hold`);
  const states = childrenNamed(variable, 'outcome', 'value').map(({ text }) => text);
  builder.declare(name, states, notesIn(propertiesOf(variable), builder.omitted));
}

function define(builder: NetworkBuilder, definition: XmlElement, childSlowest: boolean): void {
  const child = builder.index(onlyChild(definition, 'for').text);
  const { name, states } = builder.variables[child];
  const [piece] = childrenNamed(definition, 'entry', 'default');
  if (piece) throw new InputError(`${name} is given by <${piece.tag}>, and only a whole <table> is read`);
  const parents = childrenNamed(definition, 'given').map(({ text }) => builder.index(text));
  if (propertiesOf(definition).some(Boolean)) builder.omitted.add('properties of tables');
  const values = numbersOf(onlyChild(definition, 'table'));
  builder.defineTable(child, parents, childSlowest ? childFastest(values, states.length) : values);
}

/** The root is `<BIF>`, or the `<NETWORK>` alone. */
export function xmlbifNetwork(root: XmlElement, fileName: string, warn: Warn): Network {
  const builder = new NetworkBuilder();
  const network = root.tag === 'network' ? root : root.at(() => onlyChild(root, 'network'));
  const version = Number.parseFloat(root.attributes.get('version') ?? '');
  builder.name = childrenNamed(network, 'name')[0]?.text ?? '';
  readNetworkProperties(propertiesOf(network), builder);
  for (const variable of childrenNamed(network, 'variable')) variable.at(() => declare(builder, variable));
  for (const definition of childrenNamed(network, 'definition', 'probability')) {
    const childSlowest = Number.isNaN(version) ? definition.tag === 'probability' : version < 0.3;
    definition.at(() => define(builder, definition, childSlowest));
  }
  return builder.finish(fileName, warn);
}
