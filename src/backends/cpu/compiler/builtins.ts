/** The built-in functions that map to instructions. The transcendental ones are in `shaders/backends/cpu/math.wgsl`. */
import type { Emitter } from './emitter.ts';
import { binary, instruction, perLane, select, signOf, unary } from './operators.ts';
import { concrete, constant, type Scalar, uniform } from './values.ts';

type Builtin = (out: Emitter, ...operands: Scalar[]) => Scalar;

function minOrMax(name: 'min' | 'max'): Builtin {
  return (out, left, right) => {
    const a = concrete(left, right.type);
    const b = concrete(right, a.type);
    if (a.constant !== undefined && b.constant !== undefined)
      return constant(a.type, Math[name](a.constant, b.constant));
    if (a.varying || b.varying) {
      return instruction(out, a.type, '', a.type === 'f32' ? `f32x4.p${name}` : `i32x4.${name}${signOf(a.type)}`, a, b);
    }
    const [x, y] = [out.reusable(a), out.reusable(b)];
    return select(out, x, y, binary(out, name === 'min' ? '<' : '>', y, x));
  };
}

function onFloats(name: string): Builtin {
  return (out, a) => instruction(out, 'f32', `f32.${name}`, `f32x4.${name}`, concrete(a, 'f32'));
}

function abs(out: Emitter, a: Scalar): Scalar {
  if (a.type === 'f32') return onFloats('abs')(out, a);
  const x = out.reusable(a);
  return a.type === 'u32' ? x : BUILTINS.max(out, x, unary(out, '-', x));
}

function onBits(apply: (code: string) => string): Builtin {
  const one = (x: Scalar): Scalar => uniform(x.type, apply(x.code[0]));
  return (out, a) => (a.varying ? perLane(out, [a], one) : one(out.reusable(concrete(a))));
}

function countOneBits(out: Emitter, a: Scalar): Scalar {
  if (!a.varying) return uniform(concrete(a).type, `(i32.popcnt ${a.code[0]})`);
  const widen = (bytes: string): string => `(i32x4.extadd_pairwise_i16x8_u (i16x8.extadd_pairwise_i8x16_u ${bytes}))`;
  return out.varying(a.type, (v) => widen(`(i8x16.popcnt ${a.code[v]})`));
}

/** Reduces a float over the workgroup: first the vectors into one, and then its four lanes by swapping halves. */
function reduceOverLanes(name: string): Builtin {
  return (out, a) => {
    const [get] = out.variable('f32', true).code;
    const total = get.slice('(local.get '.length, -1);
    out.emit(`(local.set ${total} ${out.fold(name, (a.varying ? a : out.copy(a, true)).code)})`);
    for (const distance of [8, 4]) {
      const bytes = Array.from({ length: 16 }, (_, byte) => byte ^ distance);
      out.emit(`(local.set ${total} (${name} ${get} (i8x16.shuffle ${bytes.join(' ')} ${get} ${get})))`);
    }
    return out.snapshot(uniform('f32', `(f32x4.extract_lane 0 ${get})`));
  };
}

export const BUILTINS: Record<string, Builtin> = {
  select,
  min: minOrMax('min'),
  max: minOrMax('max'),
  clamp: (out, a, low, high) => BUILTINS.min(out, BUILTINS.max(out, a, low), high),
  abs,
  floor: onFloats('floor'),
  ceil: onFloats('ceil'),
  trunc: onFloats('trunc'),
  round: onFloats('nearest'),
  sqrt: onFloats('sqrt'),
  countOneBits,
  countLeadingZeros: onBits((x) => `(i32.clz ${x})`),
  firstTrailingBit: onBits((x) => `(select (i32.ctz ${x}) (i32.const -1) ${x})`),
  subgroupAdd: reduceOverLanes('f32x4.add'),
  subgroupMax: reduceOverLanes('f32x4.pmax'),
};
