/** The buffer in which kernels count a grid of spins, with a slot for each sweep of a batch. */
import type { Backend, DeviceBuffer, Shader } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { Checkerboard } from '../lattice.ts';

export const COUNTS = recordLayout('COUNTS', ['unlikePairs', 'black', 'differing']);

const ADD_COUNTS = { cpu: 'lattice/ising/add-counts-cpu.wgsl', gpu: 'lattice/ising/add-counts-gpu.wgsl' } as const;

/** The pairs of unlike neighbours, the black sites, and the sites that differ from a second picture. */
export type SpinCounts = typeof COUNTS.offsets;

/**
 * A slot has a record for each band on a GPU, which keeps each count below 2³², and one for each workgroup on the CPU.
 * Calls take effect in order, so the next batch can use the buffer before the read of the last one has come back.
 */
export class CountSlots {
  /** The files that define `countWord` and `addCounts`. */
  readonly shaders: readonly Shader[];
  buffer: DeviceBuffer;
  private readonly backend: Backend;
  /** The first record of each band in a slot, and then the number of records. */
  private readonly starts = [0];

  constructor({ backend, lattice, sublattices }: Checkerboard) {
    this.backend = backend;
    this.shaders = ['lattice/ising/count-word.wgsl', ADD_COUNTS[backend.kind]];
    for (const band of lattice.bands.keys()) {
      this.starts.push(this.starts[band] + (backend.kind === 'cpu' ? sublattices[band].groups : 1));
    }
    this.buffer = backend.buffer(this.slotRecords * COUNTS.words);
  }

  /** Makes room for so many slots, and sets them to 0. It may replace `buffer`. */
  clear(slots: number): void {
    const words = slots * this.slotRecords * COUNTS.words;
    if (words > this.buffer.words) {
      this.backend.free(this.buffer);
      this.buffer = this.backend.buffer(words);
    } else if (words > 0) this.backend.write(this.buffer, new Uint32Array(words));
  }

  /** The members of `Params` that make a dispatch over one band count into a slot. */
  params(slot: number, band: number): { firstRecord: number; records: number } {
    const { starts } = this;
    return { firstRecord: slot * this.slotRecords + starts[band], records: starts[band + 1] - starts[band] };
  }

  /** The totals of the first slots, after every dispatch so far. */
  async read(slots: number): Promise<SpinCounts[]> {
    const slotWords = this.slotRecords * COUNTS.words;
    const words = new Uint32Array(await this.backend.read(this.buffer, 0, slots * slotWords));
    const { unlikePairs, black, differing } = COUNTS.offsets;
    const total = (slot: number, member: number): number => {
      let sum = 0;
      for (let at = member; at < slotWords; at += COUNTS.words) sum += words[slot * slotWords + at];
      return sum;
    };
    return Array.from({ length: slots }, (_, slot) => ({
      unlikePairs: total(slot, unlikePairs),
      black: total(slot, black),
      differing: total(slot, differing),
    }));
  }

  get slotRecords(): number {
    return this.starts[this.starts.length - 1];
  }
}
