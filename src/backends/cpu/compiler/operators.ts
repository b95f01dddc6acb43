/**
 * Chooses the instructions for operators and conversions: scalar ones if all operands are uniform, and else SIMD ones.
 * Integer constants are folded, and "a uniform value plus the lane" is tracked through sums for memory.ts.
 */
import type { Emitter } from './emitter.ts';
import { concrete, constant, lanesOf, type Scalar, type ScalarType, UnsupportedError, uniform } from './values.ts';

interface BinaryOperation {
  /** WebAssembly's name; with `signed`, integers add `_s` or `_u`. */
  readonly name: string;
  readonly signed?: boolean;
  readonly compares?: boolean;
  /** Its value on integer constants. */
  readonly fold: (a: number, b: number) => number | boolean;
}

const OPERATORS: Record<string, BinaryOperation> = {
  '+': { name: 'add', fold: (a, b) => a + b },
  '-': { name: 'sub', fold: (a, b) => a - b },
  '*': { name: 'mul', fold: Math.imul },
  '/': { name: 'div', signed: true, fold: (a, b) => (b === 0 ? a : Math.trunc(a / b)) },
  '%': { name: 'rem', signed: true, fold: (a, b) => (b === 0 ? 0 : a % b) },
  '&': { name: 'and', fold: (a, b) => a & b },
  '|': { name: 'or', fold: (a, b) => a | b },
  '^': { name: 'xor', fold: (a, b) => a ^ b },
  '<<': { name: 'shl', fold: (a, b) => a << b },
  '>>': { name: 'shr', signed: true, fold: (a, b) => Math.floor(a / 2 ** (b & 31)) },
  '==': { name: 'eq', compares: true, fold: (a, b) => a === b },
  '!=': { name: 'ne', compares: true, fold: (a, b) => a !== b },
  '<': { name: 'lt', signed: true, compares: true, fold: (a, b) => a < b },
  '<=': { name: 'le', signed: true, compares: true, fold: (a, b) => a <= b },
  '>': { name: 'gt', signed: true, compares: true, fold: (a, b) => a > b },
  '>=': { name: 'ge', signed: true, compares: true, fold: (a, b) => a >= b },
};
OPERATORS['&&'] = OPERATORS['&'];
OPERATORS['||'] = OPERATORS['|'];

export function signOf(type: ScalarType): string {
  return type === 'u32' ? '_u' : '_s';
}

/** For integer operations that SIMD lacks: runs the scalar form on each lane. */
export function perLane(out: Emitter, operands: readonly Scalar[], apply: (...lanes: Scalar[]) => Scalar): Scalar {
  const shared = operands.map((operand) => out.reusable(operand));
  const at = (v: number, i: number): string => {
    const lanes = shared.map((x) => (x.varying ? uniform(x.type, `(i32x4.extract_lane ${i} ${x.code[v]})`) : x));
    return apply(...lanes).code[0];
  };
  return out.varying(operands[0].type, (v) =>
    [1, 2, 3].reduce((built, i) => `(i32x4.replace_lane ${i} ${built} ${at(v, i)})`, `(i32x4.splat ${at(v, 0)})`),
  );
}

/** Identities with a constant on the right, and strength reduction. */
function simplified(out: Emitter, name: string, a: Scalar, b: number | undefined): Scalar | undefined {
  if (b === undefined || a.type === 'f32') return undefined;
  if (b === 0 && ['add', 'sub', 'or', 'xor', 'shl', 'shr'].includes(name)) return a;
  if (b === 0 && ['mul', 'and'].includes(name)) return constant(a.type, 0);
  if (name === 'and' && (b | 0) === -1) return a;
  const power = Math.log2(b);
  if (!Number.isInteger(power)) return undefined;
  if (name === 'mul') return binary(out, '<<', a, constant('u32', power));
  if (a.type === 'u32' && name === 'div') return binary(out, '>>', a, constant('u32', power));
  if (a.type === 'u32' && name === 'rem') return binary(out, '&', a, constant('u32', b - 1));
  return undefined;
}

/** WGSL's integer division never traps: a divisor of 0 acts as 1. */
function safeDivisor(out: Emitter, divisor: Scalar): string {
  if (divisor.constant) return divisor.code[0];
  const [code] = out.reusable(divisor).code;
  return `(i32.or ${code} (i32.eqz ${code}))`;
}

export function binary(out: Emitter, symbol: string, left: Scalar, right: Scalar): Scalar {
  const operator = OPERATORS[symbol];
  const { name } = operator;
  const shifts = name === 'shl' || name === 'shr';
  const a = concrete(left, right.type);
  const b = concrete(right, shifts ? 'u32' : a.type);
  const float = a.type === 'f32';
  const type = operator.compares ? 'bool' : a.type;
  if (float && name === 'rem') throw new UnsupportedError('% on floats');
  if (!float && a.constant !== undefined) {
    if (b.constant !== undefined) return constant(type, Number(operator.fold(a.constant, b.constant)));
    if (['add', 'mul', 'and', 'or', 'xor'].includes(name)) return binary(out, symbol, b, a);
  }
  const simpler = simplified(out, name, a, b.constant);
  if (simpler) return simpler;
  if (a.laneBase && !b.varying && (name === 'add' || name === 'sub')) {
    return out.fromLane(binary(out, symbol, a.laneBase, b));
  }
  if (b.laneBase && !a.varying && name === 'add') return binary(out, symbol, b, a);

  const instruction = name + (operator.signed && !float ? signOf(a.type) : '');
  const divides = !float && (name === 'div' || name === 'rem');
  if (!a.varying && !b.varying) {
    const second = divides ? safeDivisor(out, b) : b.code[0];
    const result = uniform(type, `(${float ? 'f32' : 'i32'}.${instruction} ${a.code[0]} ${second})`);
    return name === 'add' && !float && b.constant !== undefined ? { ...result, sum: [a, b.constant] } : result;
  }
  if (divides || (shifts && b.varying)) return perLane(out, [a, b], (x, y) => binary(out, symbol, x, y));
  const [x, y] = [a, b].map((operand) => (operand.varying ? operand : out.reusable(operand)));
  const shape = ['and', 'or', 'xor'].includes(name) ? 'v128' : float ? 'f32x4' : 'i32x4';
  return out.varying(type, (v) => `(${shape}.${instruction} ${lanesOf(x, v)} ${shifts ? y.code[0] : lanesOf(y, v)})`);
}

export function unary(out: Emitter, symbol: string, a: Scalar): Scalar {
  if (symbol === '!' && !a.varying && a.constant === undefined) return uniform('bool', `(i32.eqz ${a.code[0]})`);
  if (symbol === '!') return binary(out, '^', a, constant('bool', 1));
  if (symbol === '~') return binary(out, '^', a, constant('int', -1));
  if (symbol !== '-') throw new UnsupportedError('a pointer');
  if (a.constant !== undefined) return constant(a.type, -a.constant);
  if (a.type !== 'f32') return binary(out, '-', constant(a.type, 0), a);
  return instruction(out, 'f32', 'f32.neg', 'f32x4.neg', a);
}

/** An instruction with a scalar and a SIMD form that take the same operands. */
export function instruction(out: Emitter, type: ScalarType, scalar: string, simd: string, ...args: Scalar[]): Scalar {
  if (args.every((x) => !x.varying)) return uniform(type, `(${scalar} ${args.map((x) => x.code[0]).join(' ')})`);
  const shared = args.map((x) => (x.varying ? x : out.reusable(x)));
  return out.varying(type, (v) => `(${simd} ${shared.map((x) => lanesOf(x, v)).join(' ')})`);
}

/** WGSL's `select`, with its order of arguments. */
export function select(out: Emitter, otherwise: Scalar, chosen: Scalar, condition: Scalar): Scalar {
  if (condition.constant !== undefined) {
    return condition.constant ? concrete(chosen, otherwise.type) : concrete(otherwise, chosen.type);
  }
  const no = concrete(concrete(otherwise, chosen.type));
  const yes = concrete(chosen, no.type);
  if (condition.varying && no.constant === 0) return instruction(out, no.type, '', 'v128.and', yes, condition);
  if (condition.varying && yes.constant === 0) return instruction(out, no.type, '', 'v128.andnot', no, condition);
  return instruction(out, no.type, 'select', 'v128.bitselect', yes, no, condition);
}

export function bitcast(out: Emitter, type: ScalarType, given: Scalar): Scalar {
  const a = concrete(given);
  if (a.laneBase && type !== 'f32') return out.fromLane(bitcast(out, type, a.laneBase));
  if (a.varying) return { ...a, type, laneBase: undefined };
  if ((a.type === 'f32') === (type === 'f32'))
    return a.constant === undefined ? { ...a, type } : constant(type, a.constant);
  return uniform(type, `(${type === 'f32' ? 'f32.reinterpret_i32' : 'i32.reinterpret_f32'} ${a.code[0]})`);
}

export function convert(out: Emitter, type: ScalarType, a: Scalar): Scalar {
  if (a.type === type) return a;
  if (type === 'bool') return binary(out, '!=', a, constant('int', 0));
  if (a.constant !== undefined && a.type !== 'f32') return constant(type, a.constant);
  if (a.type === 'bool') return select(out, constant(type, 0), constant(type, 1), a);
  const sign = signOf(type === 'f32' ? a.type : type);
  if (type === 'f32') return instruction(out, type, `f32.convert_i32${sign}`, `f32x4.convert_i32x4${sign}`, a);
  if (a.type === 'f32') return instruction(out, type, `i32.trunc_sat_f32${sign}`, `i32x4.trunc_sat_f32x4${sign}`, a);
  return bitcast(out, type, a);
}
