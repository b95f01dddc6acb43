/** The public part of the model layer: builders, examples, joint probabilities and graph queries. */
export { intervalBounds } from './bins.ts';
export { type Assignment, logProbability, probability } from './density.ts';
export { markovBlanket, separated } from './independence.ts';
export { entriesInOrder, recordInOrder } from './key-order.ts';
export { LIMITS } from './limits.ts';
export { type ArcStrength, type Outline, outlineOf, parameterCount } from './outline.ts';
export { dynamicNetwork, hiddenMarkov, unroll } from './spec/dynamic.ts';
export { EDGE_LIST_FORMATS, type EdgeListFormat, type EdgeListSpec, edgeList } from './spec/edge-list.ts';
export { EXAMPLE_NAMES, type ExampleName, example, nearestExample } from './spec/examples.ts';
export { field } from './spec/field.ts';
export { network } from './spec/network.ts';
export { specOf } from './spec/spec-of.ts';
export type { DynamicSpec, FieldSpec, HiddenMarkovSpec, ModelSpec, NetworkSpec, NodeSpec } from './spec/types.ts';
