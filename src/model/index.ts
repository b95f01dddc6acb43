export { type Assignment, logProbability, probability } from './density.ts';
export { dynamicNetwork, hiddenMarkov, unroll } from './dynamic.ts';
export { EXAMPLE_NAMES, type ExampleName, example, nearestExample } from './examples.ts';
export { field } from './field.ts';
export { LIMITS } from './limits.ts';
export { network } from './network.ts';
export type { DynamicSpec, FieldSpec, HiddenMarkovSpec, ModelSpec, NetworkSpec, NodeSpec } from './spec.ts';
export { specOf } from './spec-of.ts';
