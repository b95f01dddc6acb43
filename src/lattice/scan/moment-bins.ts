/**
 * The sums of a scan on the host, for each slot and each bin of consecutive samples. When the bins are full, each two
 * are merged, so the memory is bounded however long the run is.
 */
import { recordLayout } from '../../backends/layout.ts';
import type { ScanSystem } from './system.ts';

const POWERS = ['weight', 'used', 'energy', 'energy2', 'absolute', 'absolute2', 'absolute4', 'signed'] as const;
/**
 * Weighted sums of powers of the energy and of the absolute and signed magnetisation, all for each spin, in the device's
 * unit of energy. `used` counts the samples that do not point against a ferromagnet's field.
 */
export const MOMENTS = recordLayout('MOMENTS', POWERS);
/** The same about the first sample of a chunk, as moments.wgsl writes them. */
export const CHUNK = recordLayout('CHUNK', ['firstEnergy', 'firstMagnetisation', 'absolute3', ...POWERS]);

export class MomentBins {
  samples = 0;
  private readonly bins: Float64Array[] = [];

  /** @param maxBins a power of two */
  constructor(
    private readonly system: ScanSystem,
    readonly rungs: number,
    readonly replicas: number,
    readonly maxBins: number,
  ) {}

  get count(): number {
    return this.bins.length;
  }

  /** The samples of a bin when the run has so many. */
  lengthAt(samples: number): number {
    return 2 ** Math.max(0, Math.ceil(Math.log2(samples / this.maxBins)));
  }

  /** Adds the CHUNK records of `samples` more samples, from the sample `first` on, in chunks of `chunk`. */
  add(chunks: Float32Array, first: number, samples: number, chunk: number): void {
    const slots = this.rungs * this.replicas;
    const length = this.lengthAt(first + samples);
    for (let old = this.lengthAt(first); old < length; old *= 2) this.mergePairs();
    for (let at = 0, sample = first; at < chunks.length; sample += chunk) {
      const index = Math.floor(sample / length);
      this.bins[index] ??= new Float64Array(slots * MOMENTS.words);
      for (let slot = 0; slot < slots; slot++, at += CHUNK.words) this.addChunk(chunks, at, this.bins[index], slot);
    }
    this.samples = first + samples;
  }

  /** For each replica of a temperature, its MOMENTS over the bins from `first` to before `end`. */
  byReplica(rung: number, first: number, end = this.count): Float64Array[] {
    const sums = Array.from({ length: this.replicas }, () => new Float64Array(MOMENTS.words));
    for (const bin of this.bins.slice(first, end)) {
      for (const [replica, sum] of sums.entries()) addMoments(sum, bin, rung * this.replicas + replica);
    }
    return sums;
  }

  /** For each bin from `first` on, its MOMENTS over the replicas of a temperature. */
  byBin(rung: number, first: number): Float64Array[] {
    return this.bins.slice(first).map((bin) => {
      const sum = new Float64Array(MOMENTS.words);
      for (let replica = 0; replica < this.replicas; replica++) addMoments(sum, bin, rung * this.replicas + replica);
      return sum;
    });
  }

  private mergePairs(): void {
    const { bins } = this;
    for (let index = 0; index < bins.length; index++) {
      const merged = index >> 1;
      if (index % 2 === 0) bins[merged] = bins[index];
      else for (let i = 0; i < bins[merged].length; i++) bins[merged][i] += bins[index][i];
    }
    bins.length = Math.ceil(bins.length / 2);
  }

  /** Moves a chunk's powers from its first sample to 0, by the binomial theorem. */
  private addChunk(chunks: Float32Array, at: number, bin: Float64Array, slot: number): void {
    const [from, to] = [CHUNK.offsets, MOMENTS.offsets];
    const out = slot * MOMENTS.words;
    const weight = chunks[at + from.weight];
    const e = chunks[at + from.firstEnergy] / this.system.sites;
    const m = chunks[at + from.firstMagnetisation] / this.system.sites;
    const a = Math.abs(m);
    const [de, da, da2] = [chunks[at + from.energy], chunks[at + from.absolute], chunks[at + from.absolute2]];
    bin[out + to.weight] += weight;
    bin[out + to.used] += chunks[at + from.used];
    bin[out + to.energy] += de + e * weight;
    bin[out + to.energy2] += chunks[at + from.energy2] + e * (2 * de + e * weight);
    bin[out + to.absolute] += da + a * weight;
    bin[out + to.absolute2] += da2 + a * (2 * da + a * weight);
    bin[out + to.absolute4] +=
      chunks[at + from.absolute4] + a * (4 * chunks[at + from.absolute3] + a * (6 * da2 + a * (4 * da + a * weight)));
    bin[out + to.signed] += chunks[at + from.signed] + m * weight;
  }
}

/** Adds one MOMENTS record of `records` to `sum`. */
export function addMoments(sum: Float64Array, records: Float64Array, record = 0): Float64Array {
  for (let i = 0; i < MOMENTS.words; i++) sum[i] += records[record * MOMENTS.words + i];
  return sum;
}
