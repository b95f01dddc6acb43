/**
 * The inner loops of every exact method. A loop runs over all configurations of a scope, combines some tables and
 * accumulates into others. It works on one block of configurations at a time, so the product is never stored.
 */
import { Cache } from '../model/cache.ts';

/** Configuration `i · inner.length + j` of a scope is entry `outer[i] + inner[j]` of a table over part of it. */
export interface IndexMap {
  readonly outer: Int32Array;
  readonly inner: Int32Array;
}

export interface Operand {
  readonly values: Float64Array;
  readonly map: IndexMap;
}

/** Small enough that a block and its index maps stay in the first-level cache. */
const BLOCK_SIZE = 1024;
const sharedBlock = new Float64Array(BLOCK_SIZE);

export function tableSize(scope: readonly number[], sizes: readonly number[]): number {
  let size = 1;
  for (const v of scope) size *= sizes[v];
  return size;
}

/** Where the configuration in `states`, which is indexed by variable, lies in a table over `scope`. */
export function entryOf(scope: readonly number[], sizes: readonly number[], states: ArrayLike<number>): number {
  let entry = 0;
  for (const v of scope) entry = entry * sizes[v] + states[v];
  return entry;
}

/** The inverse of `entryOf`: writes the states of `scope` at an entry of its table into `states`. */
export function setStates(scope: readonly number[], sizes: readonly number[], entry: number, states: Int32Array): void {
  for (let i = scope.length - 1, rest = entry; i >= 0; rest = Math.floor(rest / sizes[scope[i--]])) {
    states[scope[i]] = rest % sizes[scope[i]];
  }
}

/** For each variable of `scope`, its stride in a table over `part`, or 0. */
export function stridesOf(scope: readonly number[], part: readonly number[], sizes: readonly number[]): number[] {
  const strides = scope.map(() => 0);
  for (let i = part.length - 1, stride = 1; i >= 0; stride *= sizes[part[i--]]) {
    if (scope.includes(part[i])) strides[scope.indexOf(part[i])] = stride;
  }
  return strides;
}

/** For each configuration of the variables `from` to `to`, the sum of their states times their strides. */
export function offsets(counts: readonly number[], strides: readonly number[], from: number, to: number): Int32Array {
  let total = 1;
  for (let i = from; i < to; i++) total *= counts[i];
  const result = new Int32Array(total);
  for (let i = to - 1, filled = 1; i >= from; filled *= counts[i--]) {
    const stride = strides[i];
    for (let j = filled, end = filled * counts[i]; j < end; j++) result[j] = result[j - filled] + stride;
  }
  return result;
}

/** Makes the index maps from a scope to its parts. Maps of the same shape are built once. */
export function indexMapper(sizes: readonly number[]): (scope: readonly number[], part: readonly number[]) => IndexMap {
  const cache = new Cache<string, IndexMap>();
  return (scope, part) => {
    const counts = scope.map((v) => sizes[v]);
    const strides = stridesOf(scope, part, sizes);
    const key = `${counts}|${strides}`;
    const cached = cache.get(key);
    if (cached) return cached;
    let split = Math.max(0, scope.length - 1);
    for (let block = counts[split]; split > 0 && block * counts[split - 1] <= BLOCK_SIZE; ) block *= counts[--split];
    const map = { outer: offsets(counts, strides, 0, split), inner: offsets(counts, strides, split, scope.length) };
    return cache.store(key, map);
  };
}

function blockFor({ inner }: IndexMap): Float64Array {
  return inner.length <= BLOCK_SIZE ? sharedBlock : new Float64Array(inner.length);
}

function load(block: Float64Array, i: number, { values, map: { outer, inner } }: Operand): void {
  const base = outer[i];
  for (let j = 0; j < inner.length; j++) block[j] = values[base + inner[j]];
}

function loadPair(block: Float64Array, i: number, a: Operand, b: Operand): void {
  const x = a.values;
  const y = b.values;
  const xBase = a.map.outer[i];
  const yBase = b.map.outer[i];
  const xInner = a.map.inner;
  const yInner = b.map.inner;
  for (let j = 0; j < xInner.length; j++) block[j] = x[xBase + xInner[j]] * y[yBase + yInner[j]];
}

function multiply(block: Float64Array, i: number, { values, map: { outer, inner } }: Operand): void {
  const base = outer[i];
  for (let j = 0; j < inner.length; j++) block[j] *= values[base + inner[j]];
}

function accumulate(block: Float64Array, i: number, { values, map: { outer, inner } }: Operand): void {
  const base = outer[i];
  for (let j = 0; j < inner.length; j++) values[base + inner[j]] += block[j];
}

function loadSum(block: Float64Array, i: number, length: number, inputs: readonly Operand[]): void {
  block.fill(0, 0, length);
  for (const { values, map } of inputs) {
    const base = map.outer[i];
    const inner = map.inner;
    for (let j = 0; j < length; j++) block[j] += values[base + inner[j]];
  }
}

/** Adds the product of the inputs to each output. */
export function sumProduct(inputs: readonly Operand[], outputs: readonly Operand[]): void {
  const { map } = outputs[0];
  const block = blockFor(map);
  for (let i = 0; i < map.outer.length; i++) {
    if (inputs.length > 1) loadPair(block, i, inputs[0], inputs[1]);
    else if (inputs.length === 1) load(block, i, inputs[0]);
    else block.fill(1, 0, map.inner.length);
    for (let k = 2; k < inputs.length; k++) multiply(block, i, inputs[k]);
    for (let k = 0; k < outputs.length; k++) accumulate(block, i, outputs[k]);
  }
}

/** Adds the exponential of the sum of the inputs to each output. */
export function sumExponential(inputs: readonly Operand[], outputs: readonly Operand[]): void {
  const { map } = outputs[0];
  const block = blockFor(map);
  const length = map.inner.length;
  for (let i = 0; i < map.outer.length; i++) {
    loadSum(block, i, length, inputs);
    for (let j = 0; j < length; j++) block[j] = Math.exp(block[j]);
    for (const output of outputs) accumulate(block, i, output);
  }
}

/** The table of `size` entries that holds the largest sum of the inputs. */
export function maxSum(inputs: readonly Operand[], map: IndexMap, size: number): Float64Array {
  const { outer, inner } = map;
  const block = blockFor(map);
  const best = new Float64Array(size).fill(-Infinity);
  for (let i = 0; i < outer.length; i++) {
    loadSum(block, i, inner.length, inputs);
    const base = outer[i];
    for (let j = 0; j < inner.length; j++) if (block[j] > best[base + inner[j]]) best[base + inner[j]] = block[j];
  }
  return best;
}
