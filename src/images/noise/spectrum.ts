/**
 * Tells the noise from the picture in the power spectrum of its flattest cells. Texture that is left there falls off
 * as a power of the frequency, and varies from cell to cell. Noise is the same in every cell, and is white, or is level
 * at low frequencies and then falls ever faster.
 */
import { clamp } from '../scene.ts';
import { BLOCK_PIXELS, meanOf, radiusOf } from './model.ts';

/** The spectrum of the flattest cells, and how much the cells of middling and of high frequencies differ. */
export interface FlatSpectrum {
  readonly powers: readonly number[];
  /** The ratio of the tenth percentile of the cells' energy to the second. Noise alone gives about 1.15. */
  readonly spreads: { readonly middle: number; readonly high: number };
  /** The mean `evenness` of those cells. */
  readonly evenness: number;
}

const RINGS = [1, 2, 3, 4, 5, 6, 7, 8];
const TEXTURE_EXPONENTS = [2, 2.5, 3];
/** The ratios that are tried of the texture's power at the first ring to the white noise's. */
const TEXTURE_RATIOS = [0, ...Array.from({ length: 50 }, (_, i) => 0.1 * 1.3 ** i)];

function ringOf(coefficient: number): number {
  return Math.min(RINGS.length, Math.round(radiusOf(coefficient)));
}

/** 0 up to `from`, 1 from `to`, and linear between. `to` may be the lower. */
function ramp(value: number, from: number, to: number): number {
  return clamp((value - from) / (to - from), 0, 1);
}

/**
 * Fits white noise plus texture to the mean powers of the rings. The misfit is the root mean square of the log ratios.
 */
function fitWhite(rings: readonly number[]): { white: number; misfit: number } {
  let best = { white: 0, misfit: Infinity };
  for (const exponent of TEXTURE_EXPONENTS) {
    for (const ratio of TEXTURE_RATIOS) {
      const [first, ...logs] = RINGS.map((ring, i) => Math.log(rings[i] / (1 + ratio / ring ** exponent)));
      // The outer rings have more coefficients, and less texture.
      const level = logs.reduce((sum, log, i) => sum + log * RINGS[i + 1], 0) / (meanOf(RINGS.slice(1)) * logs.length);
      // Shading adds to the first ring, so that may be higher than the fit, but not lower.
      const misfit = Math.sqrt(meanOf([Math.min(first, level), ...logs].map((log) => (log - level) ** 2)));
      if (misfit < best.misfit) best = { white: Math.exp(level), misfit };
    }
  }
  return best;
}

function ringMeans(powers: readonly number[]): number[] {
  return RINGS.map((ring) => meanOf(powers.filter((_, i) => ringOf(i) === ring)));
}

/**
 * The measured powers of one axis, less its shading. Ramps and stripes show only in the first row and column of
 * coefficients, where noise is never far stronger than beside them. The coarsest are bounded by the trend of the next.
 */
function withoutShading(measured: readonly number[]): number[] {
  const powers = measured.map((power, i) => {
    const beside = measured[i < 8 ? i + 8 : i % 8 === 0 ? i + 1 : i];
    return power > 4 * beside && radiusOf(i) > 1 ? beside : Math.min(power, 4 * beside);
  });
  const rings = ringMeans(powers);
  const trend = clamp(rings[1] / rings[2], 1, 5);
  const first = Math.min(rings[0], rings[1] * trend);
  return powers.map((power, i) =>
    ringOf(i) === 0 ? first * trend ** 0.5 : ringOf(i) === 1 ? (power * first) / rings[0] : power,
  );
}

/** The spectrum of one axis: as measured, the white noise in it, and how badly that and texture explain it. */
function fitAxis(powers: readonly number[]): { measured: number[]; white: number; misfit: number } {
  return { measured: withoutShading(powers), ...fitWhite(ringMeans(powers)) };
}

/** The noise's spectrum as measured, and the part of it that is surely not texture. */
export function noiseIn({ powers, spreads, evenness }: FlatSpectrum): { measured: number[]; sure: number[] } {
  const axes = Array.from({ length: powers.length / BLOCK_PIXELS }, (_, axis) =>
    fitAxis(powers.slice(axis * BLOCK_PIXELS, (axis + 1) * BLOCK_PIXELS).map((power) => Math.max(power, 1e-20))),
  );
  // The more the spectrum could be texture's, the more alike the cells must be for it to count as noise.
  const maxSpread = 1.3 + 0.3 * ramp(axes[0].misfit, 0.25, 0.4);
  const alike = ramp(spreads.middle, maxSpread + 0.08, maxSpread - 0.05);
  const [brightness, ...differences] = axes.map(({ measured, white, misfit }, axis) => {
    // Colour differences have little texture, so there the spectrum alone can tell.
    const share = Math.max(alike * ramp(misfit, 0.1, 0.18), axis > 0 ? ramp(misfit, 0.3, 0.45) : 0);
    // Fine texture also passes for white noise, but differs more from cell to cell, and is not quite white.
    const doubt = axis > 0 ? 0 : ramp(spreads.high, 1.3, 1.6) * ramp(misfit, 0.12, 0.2);
    const floor = white * (1 - 0.6 * doubt);
    return measured.map((power) => floor + share * (power - floor));
  });
  // In a small drawing, even the flattest cells may have an edge.
  const notEdges = ramp(evenness, 0.25, 0.4);
  // Noise that is in both colour differences is in the brightness too.
  const inColours = (i: number): number =>
    differences.length > 0 ? Math.min(axes[0].measured[i], ...differences.map((axis) => axis[i])) : 0;
  return {
    measured: axes.flatMap(({ measured }) => measured),
    sure: [...brightness.map((power, i) => Math.max(power, inColours(i))), ...differences.flat()].map(
      (power) => power * notEdges,
    ),
  };
}
