import { afterEach, expect, test, vi } from 'vitest';
import { platform } from '#platform';
import { findAdapter, listAdapters } from '../../src/backends/webgpu/adapters.ts';

/** A machine whose WebGPU, like Dawn's, gives the first card whose name contains a text. */
function withCards(...names) {
  vi.spyOn(platform, 'adapterNames').mockResolvedValue(names);
  vi.spyOn(platform, 'gpu').mockImplementation(async (text = '') => ({
    requestAdapter: async () => ({ info: { device: names.find((name) => name.includes(text)) } }),
  }));
}

afterEach(() => vi.restoreAllMocks());

test('an adapter is found by its number or by whole words of its name', async () => {
  withCards('Acme X100 Pro', 'Acme X10 Pro', 'Other G5');
  const found = await Promise.all([undefined, 2, '1', 'x10', 'acme', 'OTHER-g5'].map(findAdapter));
  expect(found.map(({ name }) => name.split(' ')[1])).toEqual(['X100', 'G5', 'X10', 'X10', 'X100', 'G5']);
  await expect(findAdapter('x1')).rejects.toThrow('no adapter "x1"; the choices are 0 (Acme X100 Pro), 1 (');
});

test('the second of two identical cards is refused, so that it never stands for the first', async () => {
  withCards('Acme X100', 'Acme X100');
  expect((await listAdapters()).map(({ selectable }) => selectable)).toEqual([true, false]);
  await expect(findAdapter(1)).rejects.toThrow(/adapter 1 cannot be chosen/);
});
