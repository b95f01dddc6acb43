/** Denoising: its quality on standard images, its speed, and binary annealing against an exact graph cut. */
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readImage, writeImage } from '../../src/cli/files/image.ts';
import { type DenoiseOptions, denoise, openDenoise, type Raster } from '../../src/index.ts';
import { corpusPath, hasCorpus } from '../../test/corpus.ts';
import { flipped, grainy, noisy } from '../../test/images/noise.ts';
import { type Figure, peakMegabytes, peerScript, runCommand, runPeer, type Suite } from '../suite.ts';

type Backend = Parameters<Suite>[0];

const read = (path: string): Promise<Raster> => readImage(corpusPath(path)) as Promise<Raster>;
const image = (name: string): Promise<Raster> => read(`images/${name}.png`);

/** A picture repeated to fill a size. Only its first channel is kept, unless `channels` says more. */
function tiled(picture: Raster, across = picture.width, down = picture.height, channels = 1): Raster {
  const { width, height, data } = picture;
  const at = (_: number, i: number): number => {
    const pixel = Math.floor(i / channels);
    const source = (Math.floor(pixel / across) % height) * width + ((pixel % across) % width);
    return data[source * picture.channels + (i % channels)];
  };
  return { width: across, height: down, channels, data: new Uint8Array(across * down * channels).map(at) };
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

const KINDS = { grey: 'grey-033.png', colour: 'colour-19.png' };
/** The mean PSNR of Lebrun's BM3D on the photographs with noise of deviation 25, which it was told. */
const BM3D = { grey: 28.36, colour: 32.11 };

/** Means over the corpus's photographs, with nothing told about the noise. */
async function* photographs(backend: Backend): AsyncIterable<Figure> {
  const names = readdirSync(corpusPath('photos'));
  for (const kind of ['grey', 'colour'] as const) {
    const photos = await Promise.all(
      names.filter((name) => name.startsWith(kind)).map((name) => read(`photos/${name}`)),
    );
    for (const [noise, prior, spoil] of [
      ['noise of deviation 25', 'patches', (clean: Raster) => noisy(clean, 25)],
      ['noise of deviation 25', 'pairwise', (clean: Raster) => noisy(clean, 25)],
      ['grain of deviation 15', 'patches', (clean: Raster) => grainy(clean, 15)],
    ] as const) {
      let [decibels, covered] = [0, 0];
      for (const clean of photos) {
        const {
          psnr = 0,
          picture,
          uncertainty,
        } = await denoise(spoil(clean), { backend, prior, clean, uncertainty: true, seed: 1 });
        const within = uncertainty?.data.filter((shade, i) => Math.abs(picture.data[i] - clean.data[i]) <= shade / 4);
        decibels += psnr / photos.length;
        covered += (100 * (within?.length ?? 0)) / clean.data.length / photos.length;
      }
      const name = `${kind} photographs with ${noise}, ${prior}`;
      const peer = prior === 'patches' && noise.startsWith('noise') ? { name: 'BM3D', value: BM3D[kind] } : undefined;
      yield { name: `${name}, PSNR`, value: decibels, unit: 'dB', peer };
      yield { name: `${name}, pixels within two deviations`, value: covered, unit: '%' };
    }
  }
}

/** The seconds of a run, and the percentage of this thread's time that was spent outside the kernels. */
async function profiled(picture: Raster, options: DenoiseOptions): Promise<{ seconds: number; host: number }> {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  const { seconds } = await denoise(picture, options);
  const { nodes, samples = [] } = (await session.post('Profiler.stop')).profile;
  session.disconnect();
  const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
  // The profiler's own start shows as a native `dispatch`.
  const urls = samples.flatMap((id) => {
    const { url = '', functionName } = frames.get(id) ?? {};
    return url === '' && functionName === 'dispatch' ? [] : [url];
  });
  return { seconds, host: (100 * urls.filter((url) => !url.startsWith('wasm')).length) / urls.length };
}

/** Two sizes show that the time grows linearly. The kernels have been compiled by the runs before. */
async function* speed(backend: Backend, folder: string): AsyncIterable<Figure> {
  const where = backend === 'cpu' ? ', 1 thread' : '';
  for (const [kind, file] of Object.entries(KINDS)) {
    const photo = await read(`photos/${file}`);
    for (const side of [1024, backend === 'cpu' ? 2048 : 4096]) {
      const picture = noisy(tiled(photo, side, side, photo.channels), 25);
      for (const prior of ['patches', 'pairwise'] as const) {
        const { seconds, host } = await profiled(picture, { prior, backend, threads: 1, seed: 1 });
        const name = `${kind}, ${side}², ${prior}${where}`;
        yield { name: `${name}, for each megapixel`, value: (1e6 * seconds) / side ** 2, unit: 's' };
        if (backend === 'cpu' && side > 1024) yield { name: `${name}, the host's share`, value: host, unit: '%' };
      }
    }
  }
  // The memory does not depend on the picture's contents, and this one is the quickest to restore.
  const [input, output] = [join(folder, 'large.tif'), join(folder, 'restored.tif')];
  const plain = { width: 512, height: 512, channels: 3, data: new Uint8Array(3 * 512 ** 2).fill(128) };
  await writeImage(input, tiled(noisy(plain, 25), 8192, 8192, 3));
  yield {
    name: 'colour, 8192², the whole command',
    value: peakMegabytes('denoise', input, '-o', output, '--backend', backend),
    unit: 'MB',
  };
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
    yield* photographs(backend);
    yield* speed(backend, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
};
