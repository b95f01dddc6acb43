/** Every job on a grid outlives a lost GPU. */
import { describe, expect, it } from 'vitest';
import { denoise, ising, segment } from '../../src/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { hasAdapter } from '../backends.ts';
import { blobs, flipped, noisy, shapes } from '../lattice/truth.ts';
import { losingDevice } from '../lost-device.ts';

const costs = Array.from({ length: 20 * 10 * 3 }, seededRandom(1));
const JOBS = {
  'binary denoise': (options) => denoise(flipped(blobs(71, 41), 0.1), { ...options, uncertainty: true }),
  'colour denoise': (options) => denoise(noisy(shapes(37, 21, 3), 20), { ...options, uncertainty: true }),
  ising: (options) => ising({ size: 32, temperature: 4, ...options }),
  segment: (options) => segment({ width: 20, height: 10, labels: 3, costs, beta: 0.5 }, options),
};

describe.skipIf(!hasAdapter)('when the GPU is lost', () => {
  it.each(Object.keys(JOBS))('%s gives the answer of the CPU, with a warning', async (name) => {
    const options = { sweeps: 300, seed: 1 };
    const result = await losingDevice((onProgress) => JOBS[name]({ ...options, backend: 'gpu', onProgress }));
    const { seconds: _, updatesPerSecond: __, ...expected } = await JOBS[name]({ ...options, backend: 'cpu' });
    expect(result).toMatchObject({ ...expected, warnings: [expect.stringMatching(/went on with the CPU/)] });
  });
});
