/** Integrals of log-concave functions, however sharp or far out, by zooming in on a grid. It uses no code of the product. */

/** The log of a mass, and the means of some functions under it. */
export interface Mass {
  readonly log: number;
  readonly means: readonly number[];
}

const ZOOM_POINTS = 16;
const POINTS = 240;
const LOG_DROP = 25;

export function pooled(parts: readonly Mass[], logFactor = 0): Mass {
  const top = parts.reduce((most, { log }) => Math.max(most, log), -Infinity);
  const means = Array(parts[0].means.length).fill(0);
  let total = 0;
  for (const part of parts) {
    const weight = Math.exp(part.log - top);
    if (!(weight > 0)) continue;
    total += weight;
    for (let i = 0; i < means.length; i++) means[i] += weight * part.means[i];
  }
  return { log: top + Math.log(total) + logFactor, means: means.map((sum) => sum / total) };
}

export function integrate(f: (x: number) => Mass, from: number, to: number): Mass {
  let [low, high] = [from, to];
  for (let zoom = 0; zoom < 40; zoom++) {
    const step = (high - low) / ZOOM_POINTS;
    const logs = Array.from({ length: ZOOM_POINTS + 1 }, (_, i) => f(low + i * step).log);
    const level = Math.max(...logs) - LOG_DROP;
    const first = Math.max(0, logs.findIndex((log) => log >= level) - 1);
    const last = Math.min(ZOOM_POINTS, logs.findLastIndex((log) => log >= level) + 1);
    [low, high] = [low + first * step, low + last * step];
    if (last - first > ZOOM_POINTS - 3) break;
  }
  const step = (high - low) / POINTS;
  const cells = Array.from({ length: POINTS }, (_, i) => f(low + (i + 0.5) * step));
  // A sharp edge lies between two cells whose logs differ a lot, and those are cut finer.
  const top = Math.max(...cells.map(({ log }) => log));
  const isAtEdge = (i: number): boolean =>
    [cells[i - 1], cells[i + 1]].some(
      (other) => other && Math.abs(other.log - cells[i].log) > 1 && Math.max(other.log, cells[i].log) > top - 6,
    );
  const refined = cells.map((cell, i) => {
    if (!isAtEdge(i)) return cell;
    const parts = Array.from({ length: 32 }, (_, k) => f(low + (i + (k + 0.5) / 32) * step));
    return pooled(parts, -Math.log(32));
  });
  return pooled(refined, Math.log(step));
}

export function logNormal(x: number, mean: number, deviation: number): number {
  return -0.5 * ((x - mean) / deviation) ** 2 - Math.log(deviation * Math.sqrt(2 * Math.PI));
}

/** log Φ(z), by formula 7.1.26 of Abramowitz and Stegun near the middle, and by the asymptotic series beyond. */
export function logBelow(z: number): number {
  if (z > 0) return z === Infinity ? 0 : Math.log1p(-Math.exp(logBelow(-z)));
  if (z < -3.5) {
    const u = 1 / (z * z);
    return logNormal(z, 0, 1) - Math.log(-z) + Math.log1p(u * (-1 + u * (3 + u * (-15 + 52 * u))));
  }
  const t = 1 / (1 - (0.3275911 * z) / Math.SQRT2);
  const fit = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return Math.log(fit / 2) - 0.5 * z * z;
}

/** The log probability that a standard normal is between two ends. */
export function logBetween(low: number, high: number): number {
  if (low + high > 0) return logBetween(-high, -low);
  if ((high - low) * (1 - low) < 0.02) return logNormal((low + high) / 2, 0, 1) + Math.log(high - low);
  return (
    logBelow(high) + (low === -Infinity ? 0 : Math.log(-Math.expm1(Math.min(-1e-9, logBelow(low) - logBelow(high)))))
  );
}
