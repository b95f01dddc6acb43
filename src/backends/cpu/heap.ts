/** The CPU backend's memory: a WebAssembly memory for all jobs, with a first-fit allocator. Addresses are in bytes. */
import { platform } from '#platform';
import { DeviceError } from '../../model/errors.ts';

const PAGE_BYTES = 65536;
const FIRST_PAGES = 16;
/** 4 GiB, all that a 32-bit address reaches. */
export const MAX_PAGES = 65536;
/** Free around every block, since a vector load also reads for inactive lanes, and so that no cache line is shared. */
const MARGIN_BYTES = 256;

/** The share of a limited address space that the heap takes. Threads and the host's own arrays need the rest. */
const ADDRESS_SPACE_SHARE = 0.4;

/** A memory reserves its maximum at once. Phones refuse a large one, so it is halved until it is granted. */
function largestMemory(shared: boolean): WebAssembly.Memory {
  const addressSpace = platform.addressSpace();
  const allowed = Math.min(MAX_PAGES, Math.floor((ADDRESS_SPACE_SHARE * addressSpace) / PAGE_BYTES));
  for (let maximum = allowed; maximum >= FIRST_PAGES; maximum >>= 1) {
    try {
      return new WebAssembly.Memory({ initial: FIRST_PAGES, maximum, shared });
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
  if (addressSpace === Infinity) throw new DeviceError('the CPU backend was refused even 1 MB of WebAssembly memory');
  throw new DeviceError(
    'the limit on virtual memory (ulimit -v) is too low for the 10 GB of addresses that Node reserves for WebAssembly. ' +
      'Raise the limit, or set the environment variable NODE_OPTIONS=--disable-wasm-trap-handler',
  );
}

export class Heap {
  readonly memory: WebAssembly.Memory;
  /** The blocks in use, by address. */
  private readonly blocks: { start: number; end: number }[] = [];
  /** Memory from here on has never been used, so it is zero and costs nothing until it is touched. */
  private untouched = 0;

  constructor(shared: boolean) {
    this.memory = largestMemory(shared);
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
