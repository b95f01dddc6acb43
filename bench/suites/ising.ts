/** Ising sweeps against plain JavaScript, the distance from Onsager's energy, and scans of the critical points. */
import { type IsingScan, ising, openIsing } from '../../src/index.ts';
import { bestSeconds, type Figure, type Suite } from '../suite.ts';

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
  const length = { burnIn: 0, sweeps, replicas: 1 };
  const result = await ising({ size, temperature: TEMPERATURE, ...length, backend, threads: 1, seed: 1 });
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

/** Where two sizes have the same cumulant, from a straight line through their differences. */
function crossing(small: IsingScan, large: IsingScan): number {
  const points = small.scan.map(({ temperature, binder }, i) => [temperature, large.scan[i].binder - binder]);
  const mean = (term: (x: number, y: number) => number): number =>
    points.reduce((sum, [x, y]) => sum + term(x, y), 0) / points.length;
  const [centre, level] = [mean((x) => x), mean((_, y) => y)];
  return centre - (level * mean((x) => (x - centre) ** 2)) / mean((x, y) => (x - centre) * y);
}

async function* scanFigures(backend: 'cpu' | 'gpu'): AsyncGenerator<Figure> {
  const options = { backend, seed: 1 };
  const where = backend === 'cpu' ? 'all threads' : 'GPU';
  const temperature = Array.from({ length: 16 }, (_, i) => 2 + 0.04 * i);
  for (const size of [16, 64]) {
    const { updates, seconds, diagnostics } = await ising({ ...options, size, temperature });
    const name = `Ising scan, ${size}², 16 temperatures, ${where}`;
    yield { name, value: updates / seconds / 1e9, unit: 'updates/ns' };
    yield { name: `${name}, until converged`, value: diagnostics.converged ? seconds : NaN, unit: 's' };
  }

  const critical = await ising({ ...options, size: 32, temperature: 2 / Math.asinh(1), sweeps: 400_000 });
  const name = "Binder's cumulant at the critical temperature, 32²";
  yield { name: `${name} (0.611 in the limit)`, value: critical.binder, unit: '' };
  yield { name: `${name}, standard error`, value: critical.standardErrors.binder, unit: '' };

  const cubic = { ...options, dimensions: 3, temperature: [4.48, 4.5, 4.52, 4.54], sweeps: 15_000 };
  const [small, large] = [await ising({ ...cubic, size: 8 }), await ising({ ...cubic, size: 16 })];
  yield { name: `Ising scan, 16³, 4 temperatures, ${where}`, value: large.updatesPerSecond / 1e9, unit: 'updates/ns' };
  yield {
    name: 'temperature at which the cumulants of 8³ and 16³ cross (4.512 in the limit)',
    value: crossing(small, large),
    unit: '',
  };
}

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
  yield* scanFigures(backend);
};
