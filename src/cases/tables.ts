/** The factors of a problem as the buffer `tables` of `shaders/cases/propagate.wgsl`. */
import { scaledFactor } from '../model/log-factors.ts';
import type { Factor } from '../model/types.ts';

/** Stands for a positive entry that float32 cannot hold. The kernel refuses any case that uses it. */
const TINY_ENTRY = 2e-38;

/** Where the entries of the number 1 start, and then those of each factor, given the factors' sizes. */
export function tableStarts(sizes: readonly number[]): number[] {
  const starts = [1];
  for (const size of [1, ...sizes]) starts.push(starts[starts.length - 1] + size + 1);
  return starts;
}

export interface PackedTables {
  readonly tables: Float32Array;
  /** The log of what the factors were divided by. */
  readonly logScale: number;
}

/** The number 1 and then the factors of a program's graph, each after its smallest positive entry. */
export function packTables(factors: readonly Factor[]): PackedTables {
  const tables = new Float32Array(factors.reduce((words, { values }) => words + 1 + values.length, 2)).fill(1, 0, 2);
  let [at, logScale] = [2, 0];
  for (const whole of factors) {
    const scaled = scaledFactor(whole);
    const start = at++;
    let smallest = 1;
    for (const value of scaled.factor.values) {
      const entry = value > 0 ? Math.max(value, TINY_ENTRY) : 0;
      if (entry > 0 && entry < smallest) smallest = entry;
      tables[at++] = entry;
    }
    tables[start] = smallest;
    logScale += scaled.logScale;
  }
  return { tables, logScale };
}
