import { resolveEvidence } from '../model/evidence.ts';
import { outlineOf } from '../model/outline.ts';
import type { Model } from '../model/types.ts';
import type { Annotations } from './svg.ts';

/** Graphviz reads backslash escapes and HTML entities in a label. */
function quoted(text: string): string {
  return `"${text
    .replace(/["\\]/g, '\\$&')
    .replaceAll('&', '&amp;')
    .replace(/\p{Cc}/gu, ' ')}"`;
}

/** The model's graph in Graphviz's DOT language, with the observed variables filled. */
export function drawDot(model: Model, { evidence }: Pick<Annotations, 'evidence'> = {}): string {
  const findings = resolveEvidence(model, evidence);
  const { variables, directed, edges } = outlineOf(model);
  const style = (v: number): string => {
    if (v >= model.variables.length) return ', style=dashed';
    return findings.has(v) ? ', style=filled, fillcolor="#ffd9a3"' : '';
  };
  const lines = [
    ...variables.map(({ name }, v) => `  v${v} [label=${quoted(name)}${style(v)}];\n`),
    ...edges.map(([from, to]) => `  v${from} ${directed ? '->' : '--'} v${to};\n`),
  ];
  return `${directed ? 'digraph' : 'graph'} ${quoted(model.name)} {\n${lines.join('')}}\n`;
}
