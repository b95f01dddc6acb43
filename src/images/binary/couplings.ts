/** The couplings of a binary picture, estimated from its own moments. */
import type { Couplings } from '../../lattice/ising/spin-tables.ts';
import type { ImageDevice } from '../device/image-device.ts';
import { clamp, rounded } from '../scene.ts';
import { onTones, type Tones } from './tones.ts';

/**
 * A pixel that differs from eight like neighbours has almost surely been flipped, which gives the flip rate and η.
 * Flips shrink the mean by 1 − 2 rate and the correlation of neighbours by its square, which gives both for the clean
 * picture. A chain with that correlation has the coupling atanh(correlation); the factor for a grid is empirical.
 */
export async function estimateCouplings(device: ImageDevice, tones: Tones): Promise<Couplings & { flipRate: number }> {
  const { width, height, rowStep } = device;
  const call = onTones(device, tones, { shaders: ['images/binary/moments.wgsl'], cost: 1 + 20 / rowStep });
  const [spins, products, surrounded, flipped] = await device.sums(call);
  const pixels = Math.max(0, width - 2) * Math.ceil(Math.max(0, height - 2) / rowStep);
  // The sums start from pseudo-counts, for a picture that is too small to tell.
  const sums = {
    pixels: pixels + 4,
    spins,
    products: products + 2 * 4 * 0.55,
    surrounded: surrounded + 10,
    flipped: flipped + 1,
  };
  const flipRate = Math.min(0.45, sums.flipped / sums.surrounded);
  const shrinkage = 1 - 2 * flipRate;
  const beta = 0.4 * Math.atanh(clamp(sums.products / (2 * sums.pixels) / shrinkage ** 2, 0, 0.995));
  // Only a mean beyond what the coupling sustains on its own (in mean field) calls for h.
  const mean = clamp(sums.spins / sums.pixels / shrinkage, -0.995, 0.995);
  const h = -Math.sign(mean) * Math.max(0, Math.atanh(Math.abs(mean)) - 4 * beta * Math.abs(mean));
  const eta = 0.5 * Math.log((1 - flipRate) / flipRate);
  return { h: rounded(h), beta: rounded(beta), eta: rounded(eta), flipRate: rounded(flipRate) };
}
