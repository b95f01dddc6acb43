/** Lowers expressions to values. Operations on vectors are applied to each scalar, and calls are inlined. */
import * as Ast from 'wgsl_reflect/wgsl_reflect.module.js';
import { BUILTINS } from './builtins.ts';
import { load } from './memory.ts';
import { binary, bitcast, convert, unary } from './operators.ts';
import { lookUp, type Scope, scalarType, zeroOf } from './scope.ts';
import {
  type Composite,
  concrete,
  constant,
  isComposite,
  leaves,
  mapLeaves,
  member,
  type Scalar,
  scalar,
  UnsupportedError,
  type Value,
  vector,
} from './values.ts';

export function snapshotAll(scope: Scope, value: Value): Value {
  return mapLeaves(value, (leaf) => scope.context.out.snapshot(leaf));
}

/** The value with its abstract integers given the types of `shape`. */
export function withTypesOf(shape: Value, value: Value): Value {
  const types = leaves(shape).map((leaf) => leaf.type);
  return mapLeaves(value, (leaf) => concrete(leaf, types.shift()));
}

/** Applies a scalar operation to each component, repeating scalar operands. */
export function componentwise(scope: Scope, operands: Value[], apply: (...parts: Scalar[]) => Scalar): Value {
  const widest = operands.find((operand): operand is Composite => isComposite(operand));
  if (!widest) return apply(...(operands as Scalar[]));
  const shared = operands.map((x) => (isComposite(x) ? x : scope.context.out.reusable(x)));
  return vector(widest.parts.map((_, i) => apply(...shared.map((x) => scalar(isComposite(x) ? x.parts[i] : x)))));
}

/** Evaluates from left to right. A value is text that runs later, so it is saved if what follows may change it. */
function evaluateAll(scope: Scope, expressions: readonly Ast.Expression[] | null): Value[] {
  const last = expressions?.findLastIndex(scope.context.hasEffects) ?? -1;
  return (expressions ?? []).map((expression, i) => {
    const value = evaluate(scope, expression);
    return i < last ? snapshotAll(scope, value) : value;
  });
}

/** A constructor or a conversion, such as `vec2u(x, 1u)` or `f32(i)`. */
function construct(scope: Scope, type: Ast.Type, args: Value[]): Value {
  const { out, structs } = scope.context;
  const zero = zeroOf(scope.context, type);
  if (args.length === 0) return zero;
  if (isComposite(zero) && structs.has(type.name)) return withTypesOf(zero, { names: zero.names, parts: args });
  const given = args.flatMap((arg) => leaves(arg));
  const parts = given.length === 1 ? given[0] : vector(given);
  return componentwise(scope, [zero, parts], (shape, part) => convert(out, shape.type, part));
}

export function call(scope: Scope, node: Ast.CallExpr | Ast.Call): Value | undefined {
  const { context } = scope;
  const args = evaluateAll(scope, node.args);
  const result = context.call(scope, node, node.name, args);
  if (result !== null) return result;
  const struct = context.structs.get(node.name);
  if (struct) return construct(scope, struct, args);
  if (!Object.hasOwn(BUILTINS, node.name)) throw new UnsupportedError(`the function ${node.name}`);
  return componentwise(scope, args, (...parts) => BUILTINS[node.name](context.out, ...parts));
}

/** The expression without its trailing members. */
function evaluateBase(scope: Scope, node: Ast.Expression): Value {
  const { out } = scope.context;
  if (node instanceof Ast.LiteralExpr) return constant(scalarType(node.type), node.scalarValue);
  if (node instanceof Ast.ConstExpr) return evaluate(scope, node.initializer);
  if (node instanceof Ast.BinaryOperator) {
    const operands = evaluateAll(scope, [node.left, node.right]);
    return componentwise(scope, operands, (a, b) => binary(out, node.operator, a, b));
  }
  if (node instanceof Ast.UnaryOperator) {
    return componentwise(scope, [evaluate(scope, node.right)], (a) => unary(out, node.operator, a));
  }
  if (node instanceof Ast.BitcastExpr) {
    const operands = [zeroOf(scope.context, node.type as Ast.Type), evaluate(scope, node.value)];
    return componentwise(scope, operands, (shape, a) => bitcast(out, shape.type, a));
  }
  if (node instanceof Ast.CreateExpr || node instanceof Ast.TypecastExpr) {
    return construct(scope, node.type as Ast.Type, evaluateAll(scope, node.args));
  }
  const value = node instanceof Ast.CallExpr ? call(scope, node) : undefined;
  if (value === undefined) throw new UnsupportedError(`this ${node.astNodeType} expression`);
  return value;
}

/** Follows a chain such as `.v.xy`. */
export function selectMembers<Part extends object>(
  value: Part | Composite<Part>,
  postfix: Ast.Expression | null,
): Part | Composite<Part> {
  // An array of one element is lowered as that element, so its index means nothing.
  if (!postfix || (postfix instanceof Ast.ArrayIndex && !isComposite(value))) return value;
  if (!(postfix instanceof Ast.StringExpr))
    throw new UnsupportedError('an index into anything but an array of scalars');
  return selectMembers(member(value, postfix.value), postfix.postfix);
}

export function indexOf(scope: Scope, node: Ast.VariableExpr): Scalar {
  if (!(node.postfix instanceof Ast.ArrayIndex)) throw new UnsupportedError(`the array ${node.name} as a whole`);
  return scalar(evaluate(scope, node.postfix.index));
}

export function evaluate(scope: Scope, node: Ast.Expression): Value {
  if (!(node instanceof Ast.VariableExpr)) return selectMembers(evaluateBase(scope, node), node.postfix);
  const meaning = lookUp(scope, node.name);
  if ('value' in meaning) return selectMembers(meaning.value, node.postfix);
  if ('mutable' in meaning)
    return mapLeaves(selectMembers(meaning.mutable, node.postfix), (variable) => variable.value);
  const { out, flow } = scope.context;
  return load(out, meaning.memory, indexOf(scope, node), flow.mask);
}
