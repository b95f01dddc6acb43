/** Runs that are stepped, changed and drawn. */
import { describe, expect, it } from 'vitest';
import { modelOf } from '../../src/images/denoise.ts';
import { denoise, openDenoise } from '../../src/images/index.ts';
import { denoiseProblem } from '../../src/images/problem.ts';
import { openRun } from '../../src/lattice/run.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { backends } from '../backends.ts';
import { blobs, flipped, noisy, shapes } from '../lattice/truth.ts';

const pictures = {
  binary: flipped(blobs(71, 101), 0.1),
  grey: noisy(shapes(37, 51), 20),
  colour: noisy(shapes(37, 51, 3), 20),
};

describe.each(backends)('a run on the %s', (backend) => {
  describe.each(Object.entries(pictures))('of a %s picture', (kind, picture) => {
    it.each(['gibbs', 'anneal'])('shows no seams where %s has to cut it into bands', async (method) => {
      const options = { method, sweeps: 10, backend, seed: 1 };
      const context = new RunContext(options);
      const device = await context.anyBackend();
      const stride = kind === 'binary' && backend === 'cpu' ? 8 : 32;
      const small = { ...device, bufferWords: stride * (kind === 'binary' ? 10 * 34 : 20) };
      const run = await openRun(context, {}, () => modelOf(small, denoiseProblem(picture, options), 1));
      await run.finish();
      const whole = await denoise(picture, { ...options, uncertainty: method === 'gibbs' });
      expect(run.lattice.bands).toHaveLength(4);
      expect(await run.picture()).toEqual(whole.picture);
      expect(await run.measure()).toEqual({ energy: whole.energy });
      if (whole.uncertainty) expect(await run.picture('uncertainty')).toEqual(whole.uncertainty);
      await run.close();
    });

    it('draws a magnified viewport of each view, transparent off the picture', async () => {
      const run = await openDenoise(picture, { sweeps: 20, backend, seed: 2 });
      await run.step(17);
      for (const view of ['input', 'state', 'estimate', 'uncertainty']) {
        const { data, channels, width } = await run.picture(view);
        const drawn = await run.draw(view, { width: 70, height: 9, left: -2, top: 30, scale: 0.5 });
        const errors = Array.from(drawn, (byte, i) => {
          const [x, y] = [(((i >> 2) % 70) >> 1) - 2, 30 + (Math.floor((i >> 2) / 70) >> 1)];
          if (x < 0) return byte;
          return Math.abs(byte - (i % 4 === 3 ? 255 : data[(y * width + x) * channels + ((i % 4) % channels)]));
        });
        // A drawing has only the rounded opponent colours to go on.
        expect(Math.max(...errors)).toBeLessThanOrEqual(kind === 'colour' ? 2 : 0);
      }
      await run.close();
    });
  });
});

it.runIf(backends.includes('gpu'))('presents to a canvas what it draws', async () => {
  const run = await openDenoise(pictures.colour, { backend: 'gpu', seed: 1 });
  await run.step(2);
  // Node has no canvas, so a texture that can be read back stands in. 1 is COPY_SRC, and 9 is MAP_READ | COPY_DST.
  let texture = null;
  const context = {
    canvas: { width: 64, height: 20 },
    configure({ device, format, usage }) {
      texture = device.createTexture({ size: [64, 20], format, usage: usage | 1 });
    },
    getCurrentTexture: () => texture,
  };
  await run.present('state', context, { scale: 0.75 });
  const buffer = run.device.createBuffer({ size: 256 * 20, usage: 9 });
  const encoder = run.device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 256 }, [64, 20]);
  run.device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(1);
  const shown = new Uint8ClampedArray(buffer.getMappedRange().slice(0));
  expect(shown).toEqual(await run.draw('state', { ...context.canvas, scale: 0.75 }));
  await run.close();
});

it('reaches the picture of denoise however it is stepped', async () => {
  const options = { method: 'anneal', sweeps: 40, seed: 3, backend: 'cpu' };
  const run = await openDenoise(pictures.binary, options);
  while (!run.done) await run.step(3);
  const { picture, sweeps } = await denoise(pictures.binary, options);
  expect([await run.picture(), run.sweeps, run.progress]).toEqual([picture, sweeps, 1]);
  await run.close();
});

it('takes changes in the order of the calls, and refuses bad ones whole', async () => {
  const clean = blobs(71, 101);
  const run = await openDenoise(pictures.binary, { clean, seed: 4, backend: 'cpu' });
  const calls = [
    run.set({ temperature: 50 }),
    run.step(3),
    run.measure(),
    run.set({ method: 'icm' }),
    run.finish(),
    run.measure(),
  ];
  const [, , hot, , , cold] = await Promise.all(calls);
  expect(hot.accuracy).toBeLessThan(0.6);
  expect(cold.energy).toBeLessThan(hot.energy);
  await expect(run.set({ eta: 9, beta: -1 })).rejects.toThrow('beta must be');
  expect(run.parameters.eta).toBeLessThan(2);
  await run.restart();
  expect((await run.picture('state')).data).toEqual(pictures.binary.data);
  await run.close();
});

it('restores a channel at a time to the result of a stepped run, at a given temperature', async () => {
  const options = { temperature: 400, sweeps: 20, clean: shapes(37, 51, 3), backend: 'cpu', seed: 5 };
  const run = await openDenoise(pictures.colour, options);
  await run.finish();
  const together = {
    picture: await run.picture(),
    uncertainty: await run.picture('uncertainty'),
    ...(await run.measure()),
  };
  expect(await denoise(pictures.colour, { ...options, uncertainty: true })).toMatchObject({
    ...together,
    updates: run.updates,
  });
  await run.close();
});

it('reports progress, and stops when it is aborted', async () => {
  const controller = new AbortController();
  const onProgress = ({ fraction }) => fraction > 0 && controller.abort();
  await expect(denoise(pictures.grey, { sweeps: 1e6, signal: controller.signal, onProgress })).rejects.toThrow('abort');
});

it('can be stepped on after an aborted finish, and is stopped by the signal that it was opened with', async () => {
  const [opened, finishing] = [new AbortController(), new AbortController()];
  const run = await openDenoise(pictures.grey, { sweeps: 1e6, backend: 'cpu', signal: opened.signal });
  await expect(run.finish({ signal: finishing.signal, onProgress: () => finishing.abort() })).rejects.toThrow('abort');
  const { sweeps } = run;
  expect((await run.measure()).energy).toBeGreaterThan(0);
  await run.step(300);
  expect(run.sweeps).toBe(sweeps + 300);
  opened.abort();
  await expect(run.step()).rejects.toThrow('abort');
  await expect(run.finish()).rejects.toThrow('abort');
  await run.close();
});

it('refuses a misspelt option of each method, and suggests the right one', async () => {
  await expect(openDenoise(pictures.grey, { lamda: 1 })).rejects.toThrow('did you mean "lambda"?');
  const run = await openDenoise(pictures.grey, { backend: 'cpu' });
  await expect(run.set({ lamda: 1 })).rejects.toThrow('set has no option "lamda"; did you mean "lambda"?');
  await expect(run.finish({ onprogress() {} })).rejects.toThrow('did you mean "onProgress"?');
  await expect(run.draw('state', { width: 4, height: 4, scal: 1 })).rejects.toThrow('did you mean "scale"?');
  await expect(run.present('state', {}, { lef: 1 })).rejects.toThrow('did you mean "left"?');
  await run.close();
});
