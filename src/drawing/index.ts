export { drawDot } from './dot.ts';
export { type Layout, layoutModel } from './layout.ts';
export { drawSvg, type Picture } from './svg.ts';
