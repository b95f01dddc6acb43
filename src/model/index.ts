export { type Assignment, logProbability, probability } from './density.ts';
export { dynamicNetwork, hiddenMarkov, unroll } from './dynamic.ts';
export { EXAMPLE_NAMES, type ExampleName, example, nearestExample } from './examples.ts';
export { LIMITS } from './limits.ts';
export { field } from './spec/field.ts';
export { network } from './spec/network.ts';
export { specOf } from './spec/spec-of.ts';
export type { DynamicSpec, FieldSpec, HiddenMarkovSpec, ModelSpec, NetworkSpec, NodeSpec } from './spec/types.ts';
