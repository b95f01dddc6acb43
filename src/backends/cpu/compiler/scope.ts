/** What the names and the types of a program mean at the point that is being lowered. */
import type * as Ast from 'wgsl_reflect';
import type { Emitter } from './emitter.ts';
import type { Flow, MutableScalar, Region } from './flow.ts';
import type { MemoryArray } from './memory.ts';
import { type Composite, constant, type ScalarType, UnsupportedError, type Value, vector } from './values.ts';

export type MutableValue = MutableScalar | Composite<MutableScalar>;

/** A `let`, `const` or argument is a value, a `var` is mutable, and a buffer or an array is memory. */
type NameMeaning = { readonly value: Value } | { readonly mutable: MutableValue } | { readonly memory: MemoryArray };

/** The state of lowering one program. */
export interface LoweringContext {
  readonly out: Emitter;
  readonly flow: Flow;
  readonly structs: ReadonlyMap<string, Ast.Struct>;
  /** Inlines a function of the program; null when it has none of that name. */
  call(scope: Scope, site: Ast.Node, name: string, args: Value[]): Value | undefined | null;
  /** Whether evaluating the expression may change a variable. */
  hasEffects(expression: Ast.Expression): boolean;
  locate(line: number): string;
}

export interface Scope {
  readonly context: LoweringContext;
  readonly names: Map<string, NameMeaning>;
  readonly outer?: Scope;
  /** The chain of inlined calls, which makes the keys of variables and regions unique. */
  readonly path: string;
  /** The region that each of these statements leaves. */
  readonly exits: { readonly return?: Region; readonly break?: Region; readonly continue?: Region };
  /** Where `return` puts its value. */
  readonly result?: MutableValue;
}

export function innerScope(outer: Scope, changes?: Partial<Scope>): Scope {
  return { ...outer, outer, names: new Map(), ...changes };
}

export function lookUp(scope: Scope | undefined, name: string): NameMeaning {
  if (scope === undefined) throw new UnsupportedError(`the name ${name}, which is not declared`);
  return scope.names.get(name) ?? lookUp(scope.outer, name);
}

export function scalarType(type: Ast.Type | null): ScalarType {
  const name = type?.name === 'x32' ? 'int' : type?.name;
  if (name === 'u32' || name === 'i32' || name === 'f32' || name === 'bool' || name === 'int') return name;
  throw new UnsupportedError(`the type ${name} in this place`);
}

const SUFFIXES: Record<string, ScalarType> = { u: 'u32', i: 'i32', f: 'f32' };

/** The zero of a type, which also serves as its shape. */
export function zeroOf(context: LoweringContext, type: Ast.Type): Value {
  const { count, format } = type as Partial<Ast.ArrayType>;
  if (count === 1 && format) return zeroOf(context, format);
  const members = context.structs.get(type.name)?.members;
  if (members) {
    return { names: members.map(({ name }) => name), parts: members.map((m) => zeroOf(context, m.type as Ast.Type)) };
  }
  const [, size, suffix] = /^vec([234])([uif]?)$/.exec(type.name) ?? [];
  if (size === undefined) return constant(scalarType(type), 0);
  const element = SUFFIXES[suffix] ?? scalarType((type as Ast.TemplateType).format);
  return vector(Array(Number(size)).fill(constant(element, 0)));
}
