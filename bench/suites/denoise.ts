/** Denoising: its quality on standard images, its speed, and binary annealing against an exact graph cut. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readImage, writeImage } from '../../src/cli/files/image.ts';
import { denoise, openDenoise, type Raster } from '../../src/index.ts';
import { corpusPath, hasCorpus } from '../../test/corpus.ts';
import { flipped, noisy } from '../../test/images/noise.ts';
import { type Figure, peerScript, runCommand, runPeer, type Suite } from '../suite.ts';

type Backend = Parameters<Suite>[0];

const image = (name: string): Promise<Raster> => readImage(corpusPath(`images/${name}.png`));

/** The first channel of a picture, repeated to fill a size. */
function tiled({ width, height, channels, data }: Raster, across = width, down = height): Raster {
  const at = (_: number, i: number): number =>
    data[((Math.floor(i / across) % height) * width + ((i % across) % width)) * channels];
  return { width: across, height: down, channels: 1, data: new Uint8Array(across * down).map(at) };
}

function thresholded(picture: Raster, threshold: number): Raster {
  return { ...picture, data: picture.data.map((level) => (level >= threshold ? 255 : 0)) };
}

async function* quality(backend: Backend): AsyncIterable<Figure> {
  const options = { backend, threads: 1, seed: 1 };
  for (const [name, threshold] of [
    ['horse', 128],
    ['text', 100],
  ] as const) {
    const clean = thresholded(tiled(await image(name)), threshold);
    const { accuracy = 0 } = await denoise(flipped(clean, 0.1), { ...options, clean });
    yield { name: `${name} with 10% flipped, restored`, value: 100 * accuracy, unit: '%' };
  }
  const clean = await image('camera');
  const { psnr = 0 } = await denoise(noisy(clean, 20), { ...options, clean });
  yield { name: 'camera with noise of deviation 20, PSNR', value: psnr, unit: 'dB' };
  const { seconds } = await denoise(noisy(tiled(clean, 4096, 4096), 20), options);
  yield { name: 'grey denoising, 4096², default options, 1 thread', value: seconds, unit: 's' };
  for (const [name, lambda, truncate] of [
    ['house', 5, null],
    ['penguin', 25, 200],
  ] as const) {
    const [input, mask] = await Promise.all([image(`${name}-input`), image(`${name}-mask`)]);
    const result = await denoise(input, { ...options, method: 'anneal', mask, lambda, power: 2, truncate });
    yield { name: `Middlebury ${name}, annealed`, value: result.energy, unit: 'energy' };
    yield { name: `Middlebury ${name}, annealing, 1 thread`, value: result.seconds, unit: 's' };
  }
}

/** The command runs as a process of its own, so its seconds include compiling the kernels. */
async function* againstGraphCut(backend: Backend, folder: string): AsyncIterable<Figure> {
  const [input, output] = [join(folder, 'noisy.png'), join(folder, 'restored.png')];
  const picture = flipped(thresholded(tiled(await image('horse'), 4096, 4096), 128), 0.1);
  await writeImage(input, picture);
  const couplings = ['--h', '0', '--beta', '1', '--eta', '2.1'];
  const options = ['--method', 'anneal', '--backend', backend, '--threads', '1', '--seed', '1', '--json'];
  const { seconds, energy } = JSON.parse(runCommand('denoise', input, '-o', output, ...couplings, ...options));
  const cut = runPeer('python', peerScript('time_maxflow.py'), input, ...couplings);
  const peer = cut && { name: 'Boykov-Kolmogorov cut', value: cut.seconds };
  yield { name: 'binary annealing, 4096², 1 thread', value: seconds, unit: 's', peer };
  if (!cut) return;
  const run = await openDenoise(picture, { h: 0, beta: 1, eta: 2.1, backend });
  const start = (await run.measure().finally(() => run.close())).energy;
  yield {
    name: 'binary annealing, 4096², distance to the minimum closed',
    value: (100 * (start - energy)) / (start - cut.energy),
    unit: '%',
  };
}

export const suite: Suite = async function* (backend) {
  if (!hasCorpus) return;
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-bench-'));
  try {
    yield* quality(backend);
    yield* againstGraphCut(backend, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
};
