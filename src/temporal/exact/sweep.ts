/** Runs `sweep.wat` over blocks of steps of a model whose one stage is a square matrix. */

import type { Readings } from '../series.ts';
import { weighInLogs } from './factored.ts';
import type { Ring, Stage } from './stages.ts';
import source from './sweep.wat?raw';

/** The numbers in a block's rows, which stay in the first-level cache; and the fewest steps in a block. */
const BLOCK_VALUES = 2048;
const MIN_STEPS = 64;

let compiled: Promise<WebAssembly.Module> | undefined;

export interface Sweep {
  /** The most steps in a block. */
  readonly steps: number;
  readonly stride: number;
  /** Row 0 is the state before the block, and row i + 1 that after its step i. */
  readonly rows: Float64Array;
  /** Laid out as `rows`: each state before its likelihood. */
  readonly predicted: Float64Array;
  /** What each step's row summed to. */
  readonly sums: Float64Array;
  /** Of `best`: for each step and state, the best state before it. */
  readonly links: Uint16Array;
  /** Takes `count` steps from row `first`. Returns the sum of the logs that were taken out of their likelihoods. */
  run(readings: Readings, first: number, count: number): number;
}

/** Fills rows with likelihoods, scaled to a largest of 1. Each symbol of a lone discrete sensor is worked out once. */
function filler(stage: Stage, sizes: readonly number[], stride: number, inLogs: boolean, rows: Float64Array) {
  const { size, taps } = stage;
  /** The likelihoods, then the log of their scale. */
  const compute = (values: Float64Array, readings: Readings, row: number): Float64Array => {
    for (let j = 0; j < size; j++) values[j] = 0;
    const log = weighInLogs(stage, readings, row, values, 0);
    values[stride] = log;
    for (let j = 0; j < size; j++) {
      const scaled = log > -Infinity ? values[j] : log;
      values[j] = inLogs ? scaled : Math.exp(scaled);
    }
    return values;
  };
  const scratch = new Float64Array(stride + 1);
  const known = taps.map((): Float64Array[] => []);
  return (readings: Readings, first: number, count: number, direction: number): number => {
    const read = taps.filter(({ variable }) => readings.columns[variable]);
    const symbols = read.length === 1 && sizes[read[0].variable] > 0 ? readings.columns[read[0].variable] : undefined;
    const bySymbol = known[taps.indexOf(read[0])];
    const end = (count + 1) * stride;
    let log = 0;
    for (let at = stride, row = first; at < end; row += direction) {
      let values: Float64Array;
      if (symbols === undefined || Number.isNaN(symbols[row])) values = compute(scratch, readings, row);
      else values = bySymbol[symbols[row] | 0] ??= compute(new Float64Array(stride + 1), readings, row);
      for (let j = 0; j < stride; j += 4, at += 4) {
        rows[at] = values[j];
        rows[at + 1] = values[j + 1];
        rows[at + 2] = values[j + 2];
        rows[at + 3] = values[j + 3];
      }
      log += values[stride];
    }
    return log;
  };
}

/** `backward` takes the rows downwards from `first`, and `best` keeps the largest term in logs. */
export async function openSweep(ring: Ring, kind: 'forward' | 'backward' | 'best'): Promise<Sweep> {
  compiled ??= import('watr/compile').then(({ default: assemble }) =>
    WebAssembly.compile(assemble(source) as Uint8Array<ArrayBuffer>),
  );
  const [stage] = ring.stages;
  const { size } = stage;
  const stride = 4 * Math.ceil(size / 4);
  const steps = Math.max(MIN_STEPS, Math.floor(BLOCK_VALUES / stride));
  const [start, length] = [stride * stride, (steps + 1) * stride];
  const memory = new WebAssembly.Memory({ initial: Math.ceil((start + 3 * length) / 8192) });
  const { exports } = await WebAssembly.instantiate(await compiled, { env: { memory } });
  const kernel = exports[kind === 'best' ? 'max' : stride === 4 ? 'sumOfFour' : 'sum'] as (...bytes: number[]) => void;
  const heap = new Float64Array(memory.buffer);
  const matrix = kind === 'best' ? stage.logs : stage.table;
  const [down, across] = kind === 'backward' ? [1, size] : [size, 1];
  for (let j = 0; j < size; j++)
    for (let k = 0; k < size; k++) heap[(j & ~3) * size + 4 * k + (j & 3)] = matrix[j * down + k * across];
  const [rows, predicted, sums] = [0, 1, 2].map((i) => heap.subarray(start + i * length));
  const fill = filler(stage, ring.sizes, stride, kind === 'best', rows);
  const run: Sweep['run'] = (readings, first, count) => {
    const log = fill(readings, first, count, kind === 'backward' ? -1 : 1);
    const row = 8 * (start + stride);
    kernel(8 * size, 8 * stride, row, row + 8 * count * stride, 8 * length, 8 * (start + 2 * length));
    return log;
  };
  const links = new Uint16Array(memory.buffer, sums.byteOffset, steps * stride);
  return { steps, stride, rows, predicted, sums, links, run };
}
