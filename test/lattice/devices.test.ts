/** Lattice jobs on a GPU that is slow to report, fails, or wants another format for its canvas. */
import { setTimeout } from 'node:timers/promises';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { openBackend } from '../../src/backends/open.ts';
import { DeviceError, ising, openDenoise, openIsing, segment } from '../../src/index.ts';
import { RunHistory } from '../../src/lattice/history.ts';
import { IsingModel } from '../../src/lattice/ising/ising-model.ts';
import { Stepper } from '../../src/lattice/stepper.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { hasAdapter } from '../backends.ts';

const setup = { size: 40, temperature: 3, start: 'random', seed: 1 };

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

describe.skipIf(!hasAdapter)('on a GPU', () => {
  it('makes many measured sweeps for each dispatch and each wait', async () => {
    const { GPUBuffer, GPUComputePassEncoder, GPUQueue } = (await import('webgpu')).globals;
    const dispatches = vi.spyOn(GPUComputePassEncoder.prototype, 'dispatchWorkgroups');
    const waits = [vi.spyOn(GPUBuffer.prototype, 'mapAsync'), vi.spyOn(GPUQueue.prototype, 'onSubmittedWorkDone')];
    let batches = 0;
    await ising({
      ...setup,
      size: 8,
      sweeps: 3000,
      burnIn: 0,
      replicas: 1,
      backend: 'gpu',
      onProgress: () => batches++,
    });
    expect(dispatches.mock.calls.length).toBeLessThanOrEqual(4 * (batches + 2) + 3000 / 128);
    // A batch's sweeps and its records are submitted apart. The others are those of the sums and of opening the device.
    expect(waits[0].mock.calls.length + waits[1].mock.calls.length).toBeLessThan(2 * batches + 12);
  });

  it('gives the result of the CPU when the device is lost', async () => {
    const costs = Array.from({ length: 32 }, (_, i) => Math.sin(i));
    const jobs = [
      (options) => ising({ ...setup, sweeps: 300, ...options }),
      (options) => segment({ width: 4, height: 4, labels: 2, costs, beta: 1 }, { seed: 1, ...options }),
    ];
    for (const job of jobs) {
      const held = await openBackend({ backend: 'gpu' });
      const { energy, backend, warnings } = await job({ backend: 'gpu', onProgress: () => held.device.destroy() });
      held.close();
      expect([energy, backend]).toEqual([(await job({ backend: 'cpu' })).energy, 'cpu']);
      expect(warnings.at(-1)).toMatch('went on with the CPU');
    }
  });

  it.each(['step', 'measure', 'restart'])(
    'repeats a stepped run on the CPU if %s finds the device lost',
    async (next) => {
      const runs = await Promise.all(['gpu', 'cpu'].map((backend) => openIsing({ ...setup, backend })));
      const [lost, twin] = runs;
      for (const run of runs) {
        await run.step(2);
        await run.restart();
        await run.set({ temperature: 2, field: -0.1 });
        await run.step(5);
        run.device?.destroy();
        await run[next]();
      }
      expect(await lost.picture()).toEqual(await twin.picture());
      expect([lost.sweeps, lost.origin, lost.parameters]).toEqual([twin.sweeps, twin.origin, twin.parameters]);
      expect(lost.warnings).toEqual([expect.stringMatching('went on with the CPU')]);
      await expect(lost.present('state', {})).rejects.toThrow(DeviceError);
      await Promise.all(runs.map((run) => run.close()));
    },
  );

  it('presents in the format that the browser prefers', async () => {
    const data = Uint8Array.from({ length: 3 * 64 }, (_, i) => (i * 37) % 256);
    const run = await openDenoise({ width: 8, height: 8, data }, { backend: 'gpu' });
    vi.stubGlobal('navigator', { gpu: { getPreferredCanvasFormat: () => 'bgra8unorm' } });
    const { format, bytes } = await presented(run, 'input', { width: 64, height: 4 });
    const rgba = await run.draw('input', { width: 64, height: 4, scale: 0.25 });
    await run.close();
    expect(format).toBe('bgra8unorm');
    expect(bytes).toEqual(rgba.map((_, i) => rgba[i % 2 === 0 ? i ^ 2 : i]));
  });
});

/** Node has no canvas, so a texture that can be read back stands in. 1 is COPY_SRC, and 9 is MAP_READ | COPY_DST. */
async function presented(run, view, canvas) {
  let texture = null;
  const configure = ({ device, format, usage }) => {
    texture = device.createTexture({ size: canvas, format, usage: usage | 1 });
  };
  await run.present(view, { canvas, configure, getCurrentTexture: () => texture }, { scale: 0.25 });
  const buffer = run.device.createBuffer({ size: 4 * canvas.width * canvas.height, usage: 9 });
  const encoder = run.device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * canvas.width }, canvas);
  run.device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(1);
  return { format: texture.format, bytes: new Uint8ClampedArray(buffer.getMappedRange().slice(0)) };
}

it('does not wait for a slow driver in short steps, until much work is queued', async () => {
  const cpu = await openBackend({ backend: 'cpu' });
  let report = null;
  const reported = new Promise((resolve) => {
    report = resolve;
  });
  const slow = { ...cpu, latency: 0.1, run: () => reported };
  const model = new IsingModel(slow, { size: 1024, temperature: 2 }, 1);
  const stepper = new Stepper(new RunContext({}), model, model.schedule);
  for (let call = 0; call < 50; call++) await stepper.step(2);
  const long = stepper.step(1000).then(() => 'returned');
  expect(await Promise.race([long, setTimeout(20, 'waiting')])).toBe('waiting');
  report();
  await long;
  expect(stepper.sweeps).toBe(1100);
  cpu.close();
});

it('forgets the calls of a run once the CPU would need over a minute to repeat them', () => {
  const history = new RunHistory(1e9);
  for (const call of [{ sweeps: 20 }, { sweeps: 30 }, { restart: true }]) history.add(call);
  expect(history.calls).toEqual([{ sweeps: 50 }, { restart: true }]);
  history.add({ sweeps: 10 });
  expect(history.calls).toBeUndefined();
});
