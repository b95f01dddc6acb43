/** The CPU backend's memory: a WebAssembly memory for all jobs, with a first-fit allocator. Addresses are in bytes. */
import { DeviceError } from '../../model/errors.ts';

const PAGE_BYTES = 65536;
/** 4 GiB, all that a 32-bit address reaches. */
export const MAX_PAGES = 65536;
/** Free around every block, since a vector load also reads for inactive lanes, and so that no cache line is shared. */
const MARGIN_BYTES = 256;

export class Heap {
  readonly memory: WebAssembly.Memory;
  /** The blocks in use, by address. */
  private readonly blocks: { start: number; end: number }[] = [];
  /** Memory from here on has never been used, so it is zero and costs nothing until it is touched. */
  private untouched = 0;

  constructor(shared: boolean) {
    this.memory = new WebAssembly.Memory({ initial: 16, maximum: MAX_PAGES, shared });
  }

  /** A block of zeros. */
  allocate(words: number): number {
    const bytes = Math.ceil((4 * words) / MARGIN_BYTES) * MARGIN_BYTES + MARGIN_BYTES;
    let start = MARGIN_BYTES;
    let index = 0;
    while (index < this.blocks.length && this.blocks[index].start - start < bytes) start = this.blocks[index++].end;
    const end = start + bytes;
    const missing = end - this.memory.buffer.byteLength;
    try {
      if (missing > 0) this.memory.grow(Math.ceil(missing / PAGE_BYTES));
    } catch {
      throw new DeviceError(`the CPU backend has no room for another ${Math.ceil(bytes / 2 ** 20)} MB`);
    }
    this.view(start, Math.max(0, Math.min(end, this.untouched) - start) / 4).fill(0);
    this.untouched = Math.max(this.untouched, end);
    this.blocks.splice(index, 0, { start, end });
    return start;
  }

  free(address: number): void {
    const index = this.blocks.findIndex(({ start }) => start === address);
    if (index >= 0) this.blocks.splice(index, 1);
  }

  /** Valid until the next allocation. */
  view(address: number, words: number): Uint32Array {
    return new Uint32Array(this.memory.buffer, address, words);
  }
}
