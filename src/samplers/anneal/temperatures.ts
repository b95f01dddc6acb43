/**
 * The temperatures of a cooling, from what single changes cost at a local optimum. So they scale with the model's
 * energies, whatever their unit. The shares suit spin glasses, which freeze at about a quarter of the typical cost.
 */

/** The first temperature, as a share of the root mean square of the costs. */
const HOT_SHARE = 0.27;
/** The last, as a share of a small cost: the one that this part of all the costs are below. */
const COLD_SHARE = 0.15;
const SMALL_QUANTILE = 0.1;
const MIN_RATIO = 4;
const MAX_RATIO = 1e6;

/**
 * They fall by equal ratios, which gives each scale of energy the same time.
 * @param gaps the costs, in log probability
 * @param heat multiplies the first temperature
 */
export function temperaturesOf(gaps: Float64Array, levels: number, heat = 1): number[] {
  const costs = gaps.filter((gap) => gap > 0).sort();
  const largest = costs.at(-1) ?? 1;
  const meanSquare = costs.reduce((sum, cost) => sum + (cost / largest) ** 2, 0) / costs.length || 1;
  const hot = heat * HOT_SHARE * largest * Math.sqrt(meanSquare);
  const cold = COLD_SHARE * (costs[Math.floor(SMALL_QUANTILE * costs.length)] ?? 1);
  const ratio = Math.max(MIN_RATIO, Math.min(MAX_RATIO, hot / cold));
  return Array.from({ length: levels }, (_, level) => hot / ratio ** (level / (levels - 1)));
}
