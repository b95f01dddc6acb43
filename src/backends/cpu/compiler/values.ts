/**
 * What a WGSL expression lowers to. A `Scalar` holds the WebAssembly text that computes it, which runs only where it is
 * pasted into a statement. Vectors and structs are trees of scalars, and do not exist at run time.
 */

/** `int` is WGSL's abstract integer, which takes the type of whatever it meets. */
export type ScalarType = 'u32' | 'i32' | 'f32' | 'bool' | 'int';

export interface Scalar {
  readonly type: ScalarType;
  /** Whether it differs between lanes. A varying bool is a mask of all bits or none; a uniform one is 0 or 1. */
  readonly varying: boolean;
  /** WebAssembly text: one scalar expression, or one v128 expression for every four lanes. */
  readonly code: readonly string[];
  /**
   * `immutable` code reads a constant or a local that is set once. `mutable` code reads a variable, which later
   * statements may change. `computed` code does work each time that it is pasted.
   */
  readonly form: 'immutable' | 'mutable' | 'computed';
  readonly constant?: number;
  /** Set when the value is this uniform one plus the lane's number, which makes an access contiguous. */
  readonly laneBase?: Scalar;
  /** Set when the value is this uniform one plus a constant, which a load takes as its offset. */
  readonly sum?: readonly [Scalar, number];
}

export interface Composite<Part = Scalar> {
  readonly names: readonly string[];
  readonly parts: readonly (Part | Composite<Part>)[];
}

export type Value = Scalar | Composite;

/** Something outside the supported subset of WGSL. `located` adds the file and the line. */
export class UnsupportedError extends Error {}

export function isComposite<Part extends object>(value: Part | Composite<Part>): value is Composite<Part> {
  return 'parts' in value;
}

export function leaves<Part extends object>(value: Part | Composite<Part>): Part[] {
  return isComposite(value) ? value.parts.flatMap((part) => leaves(part)) : [value];
}

export function mapLeaves<From extends object, To>(
  value: From | Composite<From>,
  change: (leaf: From) => To,
): To | Composite<To> {
  if (!isComposite(value)) return change(value);
  return { names: value.names, parts: value.parts.map((part) => mapLeaves(part, change)) };
}

export function vector<Part>(parts: readonly (Part | Composite<Part>)[]): Composite<Part> {
  return { names: ['x', 'y', 'z', 'w'].slice(0, parts.length), parts };
}

/** A struct's member, or a vector's component or swizzle. */
export function member<Part extends object>(value: Part | Composite<Part>, name: string): Part | Composite<Part> {
  if (isComposite(value)) {
    const partOf = (each: string): Part | Composite<Part> => value.parts[value.names.indexOf(each)];
    if (value.names.includes(name)) return partOf(name);
    if ([...name].every((letter) => value.names.includes(letter))) return vector([...name].map(partOf));
  }
  throw new UnsupportedError(`the member .${name}`);
}

export function scalar(value: Value | undefined): Scalar {
  if (value === undefined || isComposite(value)) throw new UnsupportedError('a vector or nothing in place of a scalar');
  return value;
}

export function constant(type: ScalarType, given: number): Scalar {
  const value = type === 'u32' ? given >>> 0 : type === 'i32' ? given | 0 : type === 'f32' ? Math.fround(given) : given;
  const code = type === 'f32' ? `(f32.const ${value})` : `(i32.const ${value | 0})`;
  return { type, varying: false, code: [code], form: 'immutable', constant: value };
}

export function uniform(type: ScalarType, code: string): Scalar {
  return { type, varying: false, code: [code], form: 'computed' };
}

/** Gives an abstract integer the type wanted. */
export function concrete(value: Scalar, type: ScalarType = 'i32'): Scalar {
  return value.type === 'int' && type !== 'int' ? constant(type, value.constant as number) : value;
}

/** The v128 expression for lanes 4v to 4v + 3. */
export function lanesOf(value: Scalar, v: number): string {
  if (value.varying) return value.code[v];
  if (value.type === 'bool') return `(i32x4.splat (i32.sub (i32.const 0) ${value.code[0]}))`;
  return `(${value.type === 'f32' ? 'f32x4' : 'i32x4'}.splat ${value.code[0]})`;
}
