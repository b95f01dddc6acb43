import { afterEach, describe, expect, test, vi } from 'vitest';
import { openBackend } from '../../src/backends/open.ts';
import { backends, hasAdapter } from '../backends.ts';

const source = `struct Params { added: u32 }
  var<storage, read_write> words: array<u32>;
  fn invoke(group: u32, lane: u32) { words[lane] += params.added; }`;

async function openAdder(kind) {
  const backend = await openBackend({ backend: kind });
  const kernel = await backend.compile({ shaders: [{ name: 'add', source }], lanes: 4 });
  const words = backend.buffer(4);
  const adding = (added) => ({ kernel, buffers: { words }, params: { added }, groups: 1 });
  const read = async (...range) => [...new Uint32Array(await backend.read(words, ...range))];
  return { backend, words, adding, read };
}

afterEach(() => vi.restoreAllMocks());

test.each(backends)('on the %s, calls that are not awaited take effect in their order', async (kind) => {
  const { backend, words, adding, read } = await openAdder(kind);
  backend.run([adding(1)]);
  const reads = [read(1, 1), read(0, 0), read(1, 3)];
  backend.write(words, Uint32Array.of(10), 1);
  reads.push(read());
  backend.run(Array.from({ length: 1100 }, (_, i) => adding(i)));
  reads.push(read(0, 1));
  backend.free(words);
  expect(await Promise.all(reads)).toEqual([[1], [], [1, 1, 1], [1, 10, 1, 1], [1 + (1099 * 1100) / 2]]);
  backend.close();
});

describe.skipIf(!hasAdapter)('on a GPU', () => {
  test('runs and the reads after them cost one wait, and make nothing new', async () => {
    const { GPUBuffer, GPUDevice, GPUQueue } = (await import('webgpu')).globals;
    const { backend, adding, read } = await openAdder('gpu');
    const batch = () => Promise.all([backend.run([adding(1)]), backend.run([adding(2)]), read(0, 1), read(2, 2)]);
    await batch();
    const spies = [
      vi.spyOn(GPUBuffer.prototype, 'mapAsync'),
      vi.spyOn(GPUQueue.prototype, 'onSubmittedWorkDone'),
      vi.spyOn(GPUDevice.prototype, 'createBuffer'),
      vi.spyOn(GPUDevice.prototype, 'createBindGroup'),
    ];
    await batch();
    expect((await batch()).slice(2)).toEqual([[9], [9, 9]]);
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([2, 0, 0, 0]);
    backend.close();
  });
});
