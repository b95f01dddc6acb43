import { afterEach, describe, expect, test, vi } from 'vitest';
import { Heap } from '../../src/backends/cpu/heap.ts';
import { openBackend } from '../../src/backends/open.ts';
import { DeviceError, estimates, example, query } from '../../src/index.ts';
import { hasAdapter } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';

const model = example('sprinkler');
const options = { evidence: { Sprinkler: 'true', WetGrass: 'true' }, method: 'likelihood-weighting', seed: 1 };

function expectRight({ marginals, standardErrors }) {
  expectWithinErrors([[marginals.Rain.true, 0.32038835, standardErrors.Rain.true]], { rounding: 1e-7 });
}

afterEach(() => vi.restoreAllMocks());

describe.skipIf(!hasAdapter)('on a GPU', () => {
  test.each(['likelihood-weighting', 'gibbs'])('%s finishes on the CPU when the device is lost', async (method) => {
    const held = await openBackend({ backend: 'gpu' });
    const onProgress = () => held.device.destroy();
    // A short run of weighting has no estimate to report until its sums are pooled, so it loses its third submission.
    const { queue } = held.device;
    const submit = queue.submit.bind(queue);
    if (method !== 'gibbs') {
      vi.spyOn(queue, 'submit')
        .mockImplementationOnce(submit)
        .mockImplementationOnce(submit)
        .mockImplementation(onProgress);
    }
    const result = await query(model, { ...options, method, backend: 'gpu', samples: 3e6, onProgress });
    held.close();
    expect(result).toMatchObject({
      backend: 'cpu',
      samples: 3e6,
      warnings: [expect.stringMatching(/went on with the CPU/)],
    });
    expectRight(result);
  });

  test('a failed allocation is an error, never a buffer of zeros', async () => {
    const backend = await openBackend({ backend: 'gpu' });
    expect(() => backend.buffer(backend.bufferWords + 1)).toThrow(DeviceError);
    const buffer = backend.buffer(4);
    buffer.gpu.destroy();
    await expect(backend.read(buffer)).rejects.toThrow(DeviceError);
    backend.close();
  });

  test('queries give back every buffer', async () => {
    const held = await openBackend({ backend: 'gpu' });
    const [create, live] = [held.device.createBuffer.bind(held.device), new Set()];
    held.device.createBuffer = (descriptor) => {
      const buffer = create(descriptor);
      const destroy = buffer.destroy.bind(buffer);
      buffer.destroy = () => live.delete(buffer) && destroy();
      live.add(buffer);
      return buffer;
    };
    const all = await Promise.all(
      [1, 2, 3, 4].map((seed) => query(model, { ...options, seed, backend: 'gpu', samples: 1e4 })),
    );
    held.close();
    all.forEach(expectRight);
    expect(live.size).toBe(0);
  });
});

test('concurrent queries give what each gives alone', async () => {
  const run = (seed) => query(model, { ...options, seed, backend: 'cpu', threads: 2, samples: 5e6 });
  const together = await Promise.all([1, 2, 3].map(run));
  for (const result of together) expect(result.marginals).toEqual((await run(result.seed)).marginals);
});

test('a cancelled run gives its estimate so far', async () => {
  const controller = new AbortController();
  const result = await query(model, {
    ...options,
    samples: 1e14,
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
  expect(result).toMatchObject({ diagnostics: { converged: false }, warnings: ['the run was interrupted'] });
  expectRight(result);
});

test('1,000 queries, some left early, leave nothing on the heap', async () => {
  const [allocate, free] = [vi.spyOn(Heap.prototype, 'allocate'), vi.spyOn(Heap.prototype, 'free')];
  for (let seed = 0; seed < 990; seed++) await query(model, { ...options, seed, backend: 'cpu', samples: 64 });
  for (let i = 0; i < 10; i++)
    for await (const _ of estimates(model, { ...options, backend: 'cpu', samples: 1e14 })) break;
  await expect.poll(() => allocate.mock.calls.length - free.mock.calls.length, { timeout: 60_000 }).toBe(0);
});
