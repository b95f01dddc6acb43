/**
 * Loads and stores. A uniform index is a scalar access, a uniform value plus the lane is one access for each vector,
 * and any other index is a gather or a scatter, with one access for each lane. No index is checked against its bounds.
 */
import type { Emitter } from './emitter.ts';
import { binary, select } from './operators.ts';
import { concrete, constant, lanesOf, type Scalar, type ScalarType, UnsupportedError, uniform } from './values.ts';

/** An array in linear memory: a storage buffer, or a private array laid out with the lane fastest. */
export interface MemoryArray {
  readonly element: ScalarType;
  /** The address of its first byte. */
  readonly base: Scalar;
  /** Whether it is private, so that each lane has its own elements. */
  readonly perLane: boolean;
}

/** The start of a thread's scratch space, where the stores of inactive lanes go. */
export const SCRATCH: Scalar = { ...uniform('u32', '(local.get $scratch)'), form: 'immutable' };

/** In words. What the constant is added to may be below 0 by as much, which the heap's margins allow. */
const MAX_OFFSET = 32;

/** For each lane, the index of its word in the whole array. */
function wordOf(out: Emitter, memory: MemoryArray, given: Scalar): Scalar {
  const index: Scalar = given.laneBase ? given : { ...concrete(given, 'u32'), type: 'u32' };
  if (!memory.perLane) return index;
  const row = binary(out, '*', index, constant('u32', 4 * out.vectors));
  return binary(out, '+', row, out.fromLane(constant('u32', 0)));
}

function addressOf(out: Emitter, memory: MemoryArray, word: Scalar): Scalar {
  return out.reusable(binary(out, '+', binary(out, '<<', word, constant('u32', 2)), memory.base));
}

/** An address for each lane, with inactive lanes sent to the scratch space. */
function scattered(out: Emitter, memory: MemoryArray, word: Scalar, mask?: Scalar): Scalar {
  const address = addressOf(out, memory, word);
  return mask ? out.reusable(select(out, SCRATCH, address, mask)) : address;
}

/** The start of a contiguous access. Inactive lanes can put it before the buffer, so the heap has margins. */
function startOf(out: Emitter, memory: MemoryArray, laneBase: Scalar): string {
  return addressOf(out, memory, laneBase).code[0];
}

export function load(out: Emitter, memory: MemoryArray, index: Scalar, mask?: Scalar): Scalar {
  const { element } = memory;
  const word = wordOf(out, memory, index);
  if (!word.varying) {
    const [start, offset] = word.sum && word.sum[1] >= 0 && word.sum[1] <= MAX_OFFSET ? word.sum : [word, 0];
    const address = addressOf(out, memory, start).code[0];
    return uniform(element, `(${element === 'f32' ? 'f32' : 'i32'}.load offset=${4 * offset} ${address})`);
  }
  if (word.laneBase) {
    const start = startOf(out, memory, word.laneBase);
    return out.varying(element, (v) => `(v128.load offset=${16 * v} ${start})`);
  }
  const address = scattered(out, memory, word, mask);
  const at = (v: number, i: number): string => `(i32x4.extract_lane ${i} ${address.code[v]})`;
  return out.varying(element, (v) =>
    [1, 2, 3].reduce((built, i) => `(v128.load32_lane ${i} ${at(v, i)} ${built})`, `(v128.load32_zero ${at(v, 0)})`),
  );
}

export function store(out: Emitter, memory: MemoryArray, index: Scalar, given: Scalar, mask?: Scalar): void {
  const word = wordOf(out, memory, index);
  let value = concrete(given, memory.element);
  if (!word.varying) {
    if (value.varying) throw new UnsupportedError('lanes that store different values at one index');
    const type = memory.element === 'f32' ? 'f32' : 'i32';
    out.emit(`(${type}.store ${addressOf(out, memory, word).code[0]} ${value.code[0]})`);
    return;
  }
  // Old values may be written back only in private memory: in a buffer, another thread may own an inactive lane's word.
  const blends = mask !== undefined && memory.perLane;
  if (blends) value = select(out, load(out, memory, index, mask), value, mask);
  value = out.reusable(value);
  const storeVectors = (laneBase: Scalar): void => {
    const start = startOf(out, memory, laneBase);
    out.emitEach((v) => `(v128.store offset=${16 * v} ${start} ${lanesOf(value, v)})`);
  };
  const storeLanes = (): void => {
    const { code } = scattered(out, memory, word, mask);
    const storeLane = (v: number, i: number): string =>
      `(v128.store32_lane ${i} (i32x4.extract_lane ${i} ${code[v]}) ${lanesOf(value, v)})`;
    out.emitEach((v) => [0, 1, 2, 3].map((i) => storeLane(v, i)).join(' '));
  };
  if (!word.laneBase) storeLanes();
  else if (!mask || blends) storeVectors(word.laneBase);
  else {
    out.emit(`(if (i32x4.all_true ${out.fold('v128.and', mask.code)}) (then`);
    storeVectors(word.laneBase);
    out.emit(') (else');
    storeLanes();
    out.emit('))');
  }
}
