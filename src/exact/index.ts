export { markovBlanket, separated } from '../model/independence.ts';
export { type Outline, outlineOf, parameterCount } from '../model/outline.ts';
export { type DiscretiseOptions, discretise } from './discretise.ts';
export { moralise, reorder } from './rebuild.ts';
export { treewidth } from './treewidth.ts';
