/** Ising sweeps against plain JavaScript, and the distance from Onsager's energy. */
import { ising, openIsing } from '../../src/index.ts';
import { bestSeconds, type Suite } from '../suite.ts';

const TEMPERATURE = 2.269;

/** The same heat-bath sweep in plain JavaScript: a byte a spin, a table of thresholds, an inlined generator, no branch. */
function plainSweep(spins: Uint8Array, size: number, thresholds: Int32Array, generator: Int32Array): void {
  let a = generator[0];
  let b = generator[1];
  let c = generator[2];
  let d = generator[3];
  // The size is a power of two, so a mask wraps.
  const wrap = size - 1;
  for (let colour = 0; colour < 2; colour++) {
    for (let y = 0; y < size; y++) {
      const row = y * size;
      const above = ((y - 1) & wrap) * size;
      const below = ((y + 1) & wrap) * size;
      for (let x = (y + colour) & 1; x < size; x += 2) {
        const bits = (((a + b) | 0) + d) | 0;
        d = (d + 1) | 0;
        a = b ^ (b >>> 9);
        b = (c + (c << 3)) | 0;
        c = (((c << 21) | (c >>> 11)) + bits) | 0;
        const up = spins[above + x] + spins[below + x] + spins[row + ((x - 1) & wrap)] + spins[row + ((x + 1) & wrap)];
        spins[row + x] = ((bits >>> 1) - thresholds[up]) >>> 31;
      }
    }
  }
  generator.set([a, b, c, d]);
}

async function plainRate(size: number): Promise<number> {
  const spins = new Uint8Array(size * size).fill(1);
  const thresholds = Int32Array.from([-4, -2, 0, 2, 4], (sum) => 2 ** 31 / (1 + Math.exp((-2 * sum) / TEMPERATURE)));
  const generator = Int32Array.of(0x243f6a88, 0x13198a2e, 0x299f31d0, 1);
  return spins.length / (await bestSeconds(30, () => plainSweep(spins, size, thresholds, generator))) / 1e9;
}

async function sweepRate(size: number, sweeps: number, backend: 'cpu' | 'gpu'): Promise<number> {
  const run = await openIsing({ size, temperature: TEMPERATURE, backend, threads: 1, seed: 1 });
  try {
    return (size * size * sweeps) / (await bestSeconds(4, () => run.step(sweeps))) / 1e9;
  } finally {
    await run.close();
  }
}

/** With the start of the job included. */
async function measuredRate(size: number, sweeps: number, backend: 'cpu' | 'gpu'): Promise<number> {
  const result = await ising({ size, temperature: TEMPERATURE, burnIn: 0, sweeps, backend, threads: 1, seed: 1 });
  return result.updates / result.seconds / 1e9;
}

/** Sizes, each with the sweeps for a fraction of a second. A measured run has five times as many. */
const LATTICES = {
  cpu: [
    [256, 4000],
    [2048, 100],
  ],
  gpu: [
    [256, 50_000],
    [2048, 20_000],
    [8192, 4000],
    [32768, 500],
  ],
};

export const suite: Suite = async function* (backend) {
  const unit = 'updates/ns';
  const where = backend === 'cpu' ? '1 thread' : 'GPU';
  const peer = { name: 'plain JavaScript', value: await plainRate(2048) };
  for (const [size, sweeps] of LATTICES[backend]) {
    const row = { unit, peer: size === 2048 ? peer : undefined };
    yield { name: `Ising sweeps, ${size}², ${where}`, value: await sweepRate(size, sweeps, backend), ...row };
    const value = await measuredRate(size, 5 * sweeps, backend);
    yield { name: `Ising sweeps, each one measured, ${size}², ${where}`, value, ...row };
  }
  const { energy } = await ising({ size: 512, temperature: 2, backend, seed: 1 });
  yield {
    name: "Ising at 512² and T = 2, distance from Onsager's energy",
    value: Math.abs(energy + 1.74556458),
    unit: 'a spin',
  };
};
