/** The energy of a grey picture, E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate), and its smoothed forms. */

export interface SmoothnessPrior {
  readonly lambda: number;
  readonly power: 1 | 2;
  readonly truncate: number | null;
}

/** The largest cost of a pair, before λ. */
export function maxPairCost({ power, truncate }: SmoothnessPrior): number {
  return Math.min(255 ** power, truncate ?? Infinity);
}

export function isTruncated(prior: SmoothnessPrior): boolean {
  return maxPairCost(prior) < 255 ** prior.power;
}

/**
 * The `Params` of levels-relax.wgsl at a stage from 0 to 1. Truncation is brought in by graduated non-convexity (Blake
 * and Zisserman 1987): the cost of a pair levels off along a parabola, at first so gently that the whole energy is
 * convex, and in the end at a corner. The corner of the absolute value is rounded too, to `rounding` levels.
 */
export function smoothedPotential(prior: SmoothnessPrior, stage: number, rounding: number): Record<string, number> {
  const maxCost = maxPairCost(prior);
  // The inverse of the parabola's curvature, which shrinks by a constant factor from stage to stage.
  const convexSoftness = Math.max(1, 8 * prior.lambda);
  const softness = convexSoftness * (0.05 / convexSoftness) ** stage;
  if (prior.power === 2)
    return { stiffness: 1, maxSlope: 255, cutoff: Math.sqrt(maxCost * (1 + softness)), concavity: 1 / softness };
  const cutoff = softness > 4 * maxCost ? Math.sqrt(maxCost * softness) : maxCost + softness / 4;
  return { stiffness: 0.5 / rounding, maxSlope: 0.5, cutoff, concavity: 1 / softness };
}
