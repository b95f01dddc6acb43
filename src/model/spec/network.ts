/** Builds a Bayesian network from its spec, one node at a time. */
import { assembleNetwork } from '../assemble.ts';
import { entriesInOrder } from '../key-order.ts';
import { type EntryBudget, entryBudget } from '../limits.ts';
import { configurationCount } from '../rows.ts';
import { isContinuous, type Network, type Node, type TableNode } from '../types.ts';
import {
  type Declaration,
  declareAll,
  lookupIn,
  type NodeContext,
  type ParentLookup,
  parentIndexes,
  probabilityRow,
  variableOf,
} from './declare.ts';
import { deterministicNode } from './deterministic-nodes.ts';
import { gaussianNode, mixtureNode, softmaxNode, thresholdNode } from './linear-nodes.ts';
import { noisyMaxNode, noisyOrNode } from './noisy-nodes.ts';
import { modelNotes } from './read-notes.ts';
import { byConfiguration, fail, header, isRecord, texts } from './shape.ts';
import type { CheckNodes, NetworkSpec, NodeSpecs, SchemaOf } from './types.ts';

function tableFromSpec(spec: unknown, path: string, context: NodeContext): TableNode {
  const { child, parents, reserve } = context;
  const size = child.states.length;
  reserve(configurationCount(parents) * size, child.name);
  const rows = byConfiguration(spec, path, parents, (value, place, listed) => {
    // In a list, one number for each configuration could not be told from a single row given by mistake.
    if (listed && typeof value === 'number') fail(place, `expected a row of ${size} probabilities, not ${value}`);
    return probabilityRow(value, place, child);
  });
  const probabilities = new Float64Array(rows.length * size);
  for (const [i, row] of rows.entries()) probabilities.set(row, i * size);
  return { type: 'table', ...parentIndexes(context), probabilities };
}

const discreteBuilders = {
  table: tableFromSpec,
  noisyOr: noisyOrNode,
  noisyMax: noisyMaxNode,
  deterministic: deterministicNode,
};
const builders: Record<Declaration['distribution'], (spec: unknown, path: string, context: NodeContext) => Node> = {
  ...discreteBuilders,
  gaussian: gaussianNode,
  mixture: mixtureNode,
  probit: (...given) => thresholdNode('probit', ...given),
  logit: (...given) => thresholdNode('logit', ...given),
  softmax: softmaxNode,
};

export function buildNode(
  child: Declaration,
  lookup: ParentLookup,
  reserve: EntryBudget,
  path = `${child.path}.${child.distribution}`,
): Node {
  const { fields, distribution } = child;
  const spec = fields[distribution];
  // A noisy node need not list its parents: they are the keys of its causes.
  const causes = distribution.startsWith('noisy') && isRecord(spec) && isRecord(spec.causes) ? spec.causes : {};
  const place = fields.parents === undefined ? `${path}.causes` : `${child.path}.parents`;
  const all = texts(fields.parents ?? entriesInOrder(causes).map(([name]) => name), place).map((name) =>
    lookup(name, place),
  );
  if (new Set(all.map(({ index }) => index)).size < all.length) fail(place, 'a parent is listed twice');
  const inputs = all.filter(isContinuous);
  if (inputs.length > 0 && distribution in discreteBuilders) {
    const { name } = inputs[0];
    fail(place, `${name} is continuous, which ${distribution} cannot depend on; use probit, logit or softmax`);
  }
  const parents = all.filter((parent) => !isContinuous(parent));
  return builders[distribution](spec, path, { child, parents, inputs, reserve });
}

/** Builds a Bayesian network. In TypeScript its type carries the names of its variables and their states. */
export function network<const V extends NodeSpecs>(
  spec: NetworkSpec<V & NoInfer<CheckNodes<V>>>,
): Network<SchemaOf<V>> {
  const fields = header(spec, 'network', ['variables', 'learned']);
  const { learned = false } = fields;
  if (typeof learned !== 'boolean') fail('learned', `expected true or false, not ${JSON.stringify(learned)}`);
  const declared = declareAll(fields.variables);
  const lookup = lookupIn(declared);
  const reserve = entryBudget();
  const nodes = declared.map((child) => buildNode(child, lookup, reserve));
  const built = assembleNetwork(fields.name, declared.map(variableOf), nodes) as Network<SchemaOf<V>>;
  return { ...built, ...modelNotes(fields), ...(learned && { learned }) };
}
