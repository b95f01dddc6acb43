/** Named buffers that are kept from one batch to the next, and replaced only when they are too small. */
import type { Backend, DeviceBuffer } from './backend.ts';

/** A buffer below this many words doubles when it grows, so that it is seldom replaced. */
const DOUBLING_WORDS = 2 ** 20;

export class BufferSet {
  constructor(
    private readonly backend: Backend,
    readonly buffers: Record<string, DeviceBuffer> = {},
  ) {}

  get words(): number {
    return Object.values(this.buffers).reduce((sum, { words }) => sum + words, 0);
  }

  /** Makes sure that each buffer has at least so many words. One that is replaced loses its contents. */
  reserve(sizes: Readonly<Record<string, number>>): void {
    for (const [name, words] of Object.entries(sizes)) {
      const old = this.buffers[name];
      if (old?.words >= words) continue;
      if (old) this.backend.free(old);
      this.buffers[name] = this.backend.buffer(Math.max(1, words, Math.min(2 * (old?.words ?? 0), DOUBLING_WORDS)));
    }
  }

  free(): void {
    for (const buffer of Object.values(this.buffers)) this.backend.free(buffer);
  }
}
