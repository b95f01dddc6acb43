/** A model's graph as SVG, with posteriors in its nodes and the observed variables in another colour. */
import { resolveEvidence } from '../model/evidence.ts';
import type { ArcStrength } from '../model/outline.ts';
import type { Finding, Moments } from '../model/problem.ts';
import { isRecord } from '../model/spec/shape.ts';
import { isContinuous, type Model, type Variable } from '../model/types.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import { ARC_LEGEND, type ArcStyle, arcStyles } from './arc-strengths.ts';
import { drawMoments, drawStates, drawValue, nameLabel, PADDING, TITLE_HEIGHT } from './boxes.ts';
import { type Box, layoutModel, type Point } from './layout.ts';
import { element, rectangle, rounded, text, tooltip } from './markup.ts';

type PartialByName<T> = Readonly<Record<string, T | undefined>>;

/** What to show in the nodes. The result of a query has this shape. */
export interface Annotations {
  readonly marginals?: PartialByName<PartialByName<number>>;
  readonly standardErrors?: PartialByName<PartialByName<number>>;
  readonly moments?: PartialByName<Moments>;
  readonly evidence?: PartialByName<unknown>;
  /** What `learn` gives with `bootstrap`. It is shown on the arcs. */
  readonly arcStrengths?: readonly ArcStrength[];
}

/** The other members of a query's result. They are accepted and not drawn. */
const RESULT_MEMBERS =
  'method seed backend adapter seconds warnings samples logEvidence logEvidenceError joint diagnostics shard';
const byVariableOption = option.that('an object with an entry for each variable', isRecord);

export const ANNOTATION_CHECKS: OptionChecks<Annotations> = {
  marginals: byVariableOption,
  standardErrors: byVariableOption,
  moments: byVariableOption,
  evidence: option.checkedOnUse,
  arcStrengths: option.that(
    'a list of { from, to, strength, direction }',
    (arcs) => Array.isArray(arcs) && arcs.every((arc) => [arc?.strength, arc?.direction].every(Number.isFinite)),
  ),
  ...Object.fromEntries(RESULT_MEMBERS.split(' ').map((name) => [name, option.checkedOnUse])),
};

/** The plain colour comes first for the renderers that do not know CSS variables. */
function paint(property: 'fill' | 'stroke', name: string, colour: string): string {
  return `${property}:${colour};${property}:var(--ergodic-${name},${colour});`;
}

const STYLE_RULES = {
  text: `font:11px system-ui,sans-serif;${paint('fill', 'text', '#1f2933')}`,
  '.background': paint('fill', 'background', '#ffffff'),
  '.edge': `fill:none;stroke-width:1.2;${paint('stroke', 'edge', '#7b8794')}`,
  '.weak': 'stroke-dasharray:5 4;',
  '.arrow': paint('fill', 'edge', '#7b8794'),
  '.frame': `${paint('fill', 'node', '#f5f8fb')}${paint('stroke', 'border', '#9aa5b1')}`,
  '.name': 'font-size:13px;font-weight:600;text-anchor:middle;',
  '.caption': 'text-anchor:middle;',
  '.label': 'text-anchor:end;',
  '.number': 'text-anchor:end;',
  '.hit': 'fill:none;pointer-events:all;',
  '.track': paint('fill', 'track', '#dde3ea'),
  '.bar': paint('fill', 'bar', '#4c8fd1'),
  '.whisker': `fill:none;${paint('stroke', 'text', '#1f2933')}`,
  '.observed .frame': `stroke-width:2;${paint('fill', 'observed-node', '#fff1dc')}${paint('stroke', 'observed', '#d97a12')}`,
  '.observed .bar': paint('fill', 'observed', '#d97a12'),
  '.past .frame': 'stroke-dasharray:4 3;',
};

function own<T>(record: PartialByName<T> | undefined, name: string): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

function posterior(variable: Variable, finding: Finding | undefined, annotations: Annotations, box: Box): string {
  const { name, states } = variable;
  if (isContinuous(variable)) {
    if (finding?.type === 'value') return drawValue(finding.value, box);
    const moments = own(annotations.moments, name);
    return moments ? drawMoments(moments, box) : drawValue(undefined, box);
  }
  const estimates = states.map((state, i) => ({
    state,
    probability: finding?.type === 'state' ? Number(finding.state === i) : own(own(annotations.marginals, name), state),
    error: own(own(annotations.standardErrors, name), state) ?? 0,
  }));
  return drawStates(estimates, box);
}

const ARROW_LENGTH = 8;
const LEGEND = { width: 180, height: 22 };

/** A smooth curve through the midpoints of a route, and an arrowhead along its last stretch. */
function drawEdge(route: readonly Point[], directed: boolean, arc?: ArcStyle): string {
  const at = (x: number, y: number): string => `${rounded(x)} ${rounded(y)}`;
  const [before, tip] = route.slice(-2);
  const scale = directed
    ? (ARROW_LENGTH + (arc?.lineWidth ?? 0)) / (Math.hypot(tip.x - before.x, tip.y - before.y) || 1)
    : 0;
  const [dx, dy] = [(tip.x - before.x) * scale, (tip.y - before.y) * scale];
  const [x, y] = [tip.x - dx, tip.y - dy];
  const bends = route.slice(1, -1).map((bend, i) => {
    const next = route[i + 2];
    return `Q${at(bend.x, bend.y)} ${next === tip ? at(x, y) : at((bend.x + next.x) / 2, (bend.y + next.y) / 2)}`;
  });
  const look = arc && { class: arc.isWeak ? 'edge weak' : 'edge', style: `stroke-width:${rounded(arc.lineWidth)}` };
  const line = element('path', {
    class: 'edge',
    ...look,
    d: `M${at(route[0].x, route[0].y)}${bends.join('')}L${at(x, y)}`,
  });
  const head = `M${at(tip.x, tip.y)}L${at(x - 0.4 * dy, y + 0.4 * dx)}L${at(x + 0.4 * dy, y - 0.4 * dx)}z`;
  return directed ? line + element('path', { class: 'arrow', d: head }) : line;
}

/** A label hides the line behind it. */
function drawLabel({ x, y }: Point, { label }: ArcStyle): string {
  return rectangle('background', x - 32, y - 7, 64, 14) + text('caption', x, y + 4, label);
}

/** The model's graph as an SVG document. With marginals or moments, each node holds its posterior. */
export async function drawSvg(model: Model, annotations: Annotations = {}): Promise<string> {
  checkOptions('drawSvg', annotations, ANNOTATION_CHECKS);
  const findings = resolveEvidence(model, annotations.evidence);
  const bars = annotations.marginals !== undefined || annotations.moments !== undefined;
  const edgeLabels = annotations.arcStrengths !== undefined;
  const layout = await layoutModel(model, { bars, edgeLabels });
  const { outline, boxes, routes, labels } = layout;
  const width = edgeLabels ? Math.max(layout.width, LEGEND.width) : layout.width;
  const height = layout.height + (edgeLabels ? LEGEND.height : 0);
  const arcs = arcStyles(outline, annotations.arcStrengths);
  const nodes = outline.variables.map((variable, v) => {
    const box = boxes[v];
    const parts = [
      tooltip(variable.name),
      element('rect', { class: 'frame', width: box.width, height: box.height, rx: PADDING }),
      text('name', box.width / 2, TITLE_HEIGHT - (bars ? 7 : 4), nameLabel(variable.name)),
      bars ? posterior(variable, findings.get(v), annotations, box) : '',
    ];
    const transform = `translate(${rounded(box.x)} ${rounded(box.y)})`;
    if (v >= model.variables.length) return element('g', { class: 'node past', transform }, parts.join(''));
    const className = findings.has(v) ? 'node observed' : 'node';
    return element('g', { class: className, 'data-variable': v, transform }, parts.join(''));
  });
  const style = Object.entries(STYLE_RULES).map(([selector, rule]) => `.ergodic-graph ${selector}{${rule}}`);
  const content = [
    tooltip(model.name),
    element('style', {}, style.join('')),
    element('rect', { class: 'background', width, height }),
    ...routes.map((route, i) => drawEdge(route, outline.directed, arcs[i])),
    ...arcs.flatMap((arc, i) => (arc ? drawLabel(labels[i], arc) : [])),
    ...nodes,
    ...(edgeLabels ? [text('caption', width / 2, height - 8, ARC_LEGEND)] : []),
  ];
  const frame = { width, height, viewBox: `0 0 ${rounded(width)} ${rounded(height)}` };
  return `${element('svg', { xmlns: 'http://www.w3.org/2000/svg', class: 'ergodic-graph', ...frame }, content.join('\n'))}\n`;
}
