/**
 * How a run's samples are divided into blocks. A block's size and its random numbers depend on its number alone, never
 * on timing or on the backend. Shards take the blocks in turn, so together they draw what one run would.
 */
import { LANES } from '../../plan/steps/layouts.ts';
import { MAX_GROUP_SAMPLES } from '../packing.ts';
import type { Shard } from '../sampler.ts';

/** Blocks start small and double in size after this many, so that a short run has enough of them for its errors. */
export const BLOCKS_PER_SIZE = 256;
/** A run too short for so many blocks that fill a GPU's workgroup gets smaller blocks. */
const MIN_BLOCKS = 64;
/** The work of one lane in a full-size block, which takes a CPU core a millisecond or two, and a GPU about ten. */
const MAX_LANE_WORK = 2 ** 16;
const MAX_LANE_SAMPLES = 1024;

/** Some blocks of one shard that follow each other, as the kernel is told of them. */
export interface BlockRange {
  readonly blocks: number;
  /** The number of the first, and how far apart the numbers are. */
  readonly firstNumber: number;
  readonly numberStep: number;
  /** The size doubles at most so often from that of the first block. The last block may be cut short. */
  readonly firstSize: number;
  readonly doublings: number;
  readonly lastSize: number;
}

/** A block's number as two members of `Params`. */
export function numberParams(number: number): { firstNumber: number; highNumber: number } {
  return { firstNumber: number % 2 ** 32, highNumber: Math.floor(number / 2 ** 32) };
}

/** The size of the largest blocks for a plan that costs so much for each sample. */
export function maxBlockSamples(cost: number): number {
  const laneSamples = 2 ** Math.floor(Math.log2(Math.min(MAX_LANE_SAMPLES, MAX_LANE_WORK / cost)));
  return Math.max(MAX_GROUP_SAMPLES, LANES * laneSamples);
}

/** The blocks of one shard, which it counts by an index of its own. */
export class BlockSchedule {
  /** How many blocks this shard has; infinite for a run with no set length. */
  readonly blocks: number;
  private readonly firstSize: number;
  private readonly doublings: number;
  /** The number of the last block of all shards, and how many samples it lacks of its full size. */
  private readonly lastNumber: number;
  private readonly shortfall: number;

  /** @param samples of all shards together */
  constructor(
    samples: number,
    cost: number,
    private readonly shard: Shard,
  ) {
    this.firstSize = Math.max(LANES, Math.min(MAX_GROUP_SAMPLES, 2 ** Math.floor(Math.log2(samples / MIN_BLOCKS))));
    this.doublings = Math.log2(maxBlockSamples(cost) / this.firstSize);
    let [number, left] = [0, samples];
    while (number < this.doublings * BLOCKS_PER_SIZE && left > BLOCKS_PER_SIZE * this.fullSizeOf(number)) {
      left -= BLOCKS_PER_SIZE * this.fullSizeOf(number);
      number += BLOCKS_PER_SIZE;
    }
    const size = this.fullSizeOf(number);
    this.lastNumber = number + Math.ceil(left / size) - 1;
    this.shortfall = Math.ceil(left / size) * size - left;
    this.blocks = this.indexesBelow(this.lastNumber + 1);
  }

  /** The samples of the blocks before this index. */
  samplesBefore(index: number): number {
    let samples = 0;
    for (let doubling = 0, from = 0; from < index; doubling++) {
      const to =
        doubling === this.doublings ? index : Math.min(index, this.indexesBelow((doubling + 1) * BLOCKS_PER_SIZE));
      samples += (to - from) * this.firstSize * 2 ** doubling;
      from = to;
    }
    return index > 0 && this.numberOf(index - 1) === this.lastNumber ? samples - this.shortfall : samples;
  }

  /** The first index after `from` that has so many samples since `from`, or else `end`. */
  indexAfter(from: number, samples: number, end: number): number {
    const goal = this.samplesBefore(from) + samples;
    let [low, high] = [from + 1, end];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.samplesBefore(middle) >= goal) high = middle;
      else low = middle + 1;
    }
    return high;
  }

  range(from: number, end: number): BlockRange {
    const firstNumber = this.numberOf(from);
    const firstSize = this.fullSizeOf(firstNumber);
    const doublings = this.doublings - Math.log2(firstSize / this.firstSize);
    const lastSize = this.samplesBefore(end) - this.samplesBefore(end - 1);
    return { blocks: end - from, firstNumber, numberStep: this.shard.count, firstSize, doublings, lastSize };
  }

  private numberOf(index: number): number {
    return this.shard.index + index * this.shard.count;
  }

  private indexesBelow(number: number): number {
    return Math.max(0, Math.ceil((number - this.shard.index) / this.shard.count));
  }

  private fullSizeOf(number: number): number {
    return this.firstSize * 2 ** Math.min(this.doublings, Math.floor(number / BLOCKS_PER_SIZE));
  }
}
