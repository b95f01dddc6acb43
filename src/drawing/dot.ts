/** A model's graph in Graphviz's DOT language. */
import { resolveEvidence } from '../model/evidence.ts';
import { outlineOf } from '../model/outline.ts';
import type { Model } from '../model/types.ts';
import { checkOptions } from '../runtime/options.ts';
import { ARC_LEGEND, arcStyles } from './arc-strengths.ts';
import { ANNOTATION_CHECKS, type Annotations } from './svg.ts';

/** Graphviz reads backslash escapes and HTML entities in a label. */
function quoted(text: string): string {
  const escaped = text.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;');
  return `"${escaped.replace(/\p{Cc}/gu, ' ')}"`;
}

/** The model's graph in Graphviz's DOT language, with the observed variables filled and any strengths on the arcs. */
export function drawDot(model: Model, annotations: Pick<Annotations, 'evidence' | 'arcStrengths'> = {}): string {
  checkOptions('drawDot', annotations, ANNOTATION_CHECKS);
  const findings = resolveEvidence(model, annotations.evidence);
  const outline = outlineOf(model);
  const { variables, directed, edges } = outline;
  const attributes = arcStyles(outline, annotations.arcStrengths).map((arc) =>
    arc
      ? ` [label=" ${arc.label}", fontsize=10, penwidth=${arc.lineWidth.toFixed(1)}${arc.isWeak ? ', style=dashed' : ''}]`
      : '',
  );
  const style = (v: number): string => {
    if (v >= model.variables.length) return ', style=dashed';
    return findings.has(v) ? ', style=filled, fillcolor="#ffd9a3"' : '';
  };
  const lines = [
    ...variables.map(({ name }, v) => `  v${v} [label=${quoted(name)}${style(v)}];\n`),
    ...edges.map(([from, to], i) => `  v${from} ${directed ? '->' : '--'} v${to}${attributes[i]};\n`),
    annotations.arcStrengths ? `  label=${quoted(ARC_LEGEND)};\n` : '',
  ];
  return `${directed ? 'digraph' : 'graph'} ${quoted(model.name)} {\n${lines.join('')}}\n`;
}
