/** Drawings of a model, as SVG or for Graphviz. */
export { drawDot } from './dot.ts';
export { type Layout, layoutModel } from './layout.ts';
export { type Annotations, drawSvg } from './svg.ts';
