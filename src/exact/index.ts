/** The public functions that need exact inference to rebuild or measure a model. Queries come through src/query. */
export { type DiscretiseOptions, discretise } from './discretise.ts';
export { moralise, reorder } from './rebuild.ts';
export { treewidth } from './treewidth.ts';
