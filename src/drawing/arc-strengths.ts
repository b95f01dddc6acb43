/** The strengths and directions of arcs, as both kinds of drawing show them. */
import { variableIndex } from '../model/evidence.ts';
import type { ArcStrength, Outline } from '../model/outline.ts';

export const ARC_LEGEND = 'arcs: strength / direction';

export interface ArcStyle {
  readonly label: string;
  readonly lineWidth: number;
  /** Fewer than half of the resamples have the arc. */
  readonly isWeak: boolean;
}

/** A style for each edge of the outline that has a strength. */
export function arcStyles(outline: Outline, strengths: readonly ArcStrength[] = []): (ArcStyle | undefined)[] {
  const byEdge = new Map(
    strengths.map((arc) => [[arc.from, arc.to].map((name) => variableIndex(outline, name)).join(), arc]),
  );
  return outline.edges.map((edge) => {
    const arc = byEdge.get(edge.join());
    if (arc === undefined) return undefined;
    const { strength, direction } = arc;
    const label = `${strength.toFixed(2)} / ${direction.toFixed(2)}`;
    return { label, lineWidth: 0.6 + 2.2 * strength, isWeak: strength < 0.5 };
  });
}
