import { afterEach, expect, test, vi } from 'vitest';
import { Heap } from '../../src/backends/cpu/heap.ts';
import { DeviceError } from '../../src/index.ts';

afterEach(() => vi.restoreAllMocks());

test('where a large memory is refused, as on a phone, the heap takes a smaller one', () => {
  const { Memory } = WebAssembly;
  vi.spyOn(WebAssembly, 'Memory').mockImplementation(
    class {
      constructor(limits) {
        if (limits.maximum > 5000) throw new RangeError('Out of memory');
        // biome-ignore lint/correctness/noConstructorReturn: the mock hands out a real memory
        return new Memory(limits);
      }
    },
  );
  const heap = new Heap(true);
  expect(heap.view(heap.allocate(2 ** 25), 2 ** 25).length).toBe(2 ** 25);
  expect(() => heap.allocate(2 ** 26)).toThrow(DeviceError);
});
