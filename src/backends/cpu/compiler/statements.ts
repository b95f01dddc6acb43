/** Lowers declarations, assignments, `if` and the loops. What lanes do when they disagree is left to flow.ts. */
import * as Ast from 'wgsl_reflect/wgsl_reflect.module.js';
import { call, componentwise, evaluate, indexOf, selectMembers, snapshotAll, withTypesOf } from './expressions.ts';
import type { Region } from './flow.ts';
import { load, SCRATCH, store } from './memory.ts';
import { binary, unary } from './operators.ts';
import { innerScope, lookUp, type MutableValue, type Scope, scalarType, zeroOf } from './scope.ts';
import { constant, leaves, mapLeaves, type Scalar, scalar, UnsupportedError, type Value } from './values.ts';

/** With this many vectors, one varying value fills half the registers, so global variables are kept in memory. */
const WIDE_VECTORS = 8;

/** Whether any node at or under this one passes the test. */
export function contains(node: unknown, test: (node: Ast.Node) => boolean): boolean {
  if (Array.isArray(node)) return node.some((each) => contains(each, test));
  return node instanceof Ast.Node && (test(node) || contains(Object.values(node), test));
}

export function declareMutable(scope: Scope, key: string, initial: Value): MutableValue {
  const { flow, out } = scope.context;
  const inMemory = scope.outer === undefined && out.vectors >= WIDE_VECTORS;
  let leaf = 0;
  return mapLeaves(initial, (value) => flow.declare(`${scope.path}/${key}.${leaf++}`, value, inMemory));
}

function assignMutable(scope: Scope, mutable: MutableValue, value: Value): void {
  const targets = leaves(mutable);
  // In `v = v.yx` the first assignment must not change what the second reads.
  const values = leaves(targets.length > 1 ? snapshotAll(scope, value) : value);
  for (const [i, variable] of targets.entries()) scope.context.flow.assign(variable, values[i]);
}

function declareArray(scope: Scope, name: string, type: Ast.ArrayType): void {
  const { out } = scope.context;
  const bytes = type.count * 16 * out.vectors;
  if (!(bytes > 0)) throw new UnsupportedError('an array whose size is not a constant declared before it');
  const base = out.snapshot(binary(out, '+', SCRATCH, constant('u32', out.reserve(type.count))));
  out.emit(`(memory.fill ${base.code[0]} (i32.const 0) (i32.const ${bytes}))`);
  scope.names.set(name, { memory: { element: scalarType(type.format), base, perLane: true } });
}

export function declare(scope: Scope, node: Ast.Var | Ast.Let | Ast.Const): void {
  if (node.type instanceof Ast.ArrayType && node.type.count !== 1 && !node.value) {
    declareArray(scope, node.name, node.type);
    return;
  }
  const zero = node.type && zeroOf(scope.context, node.type);
  const given = node.value ? evaluate(scope, node.value) : (zero as Value);
  const value = zero ? withTypesOf(zero, given) : given;
  if (node instanceof Ast.Var) scope.names.set(node.name, { mutable: declareMutable(scope, `${node.id}`, value) });
  else scope.names.set(node.name, { value: snapshotAll(scope, value) });
}

/** @param operator as in `x operator= right`; empty for a plain assignment */
function assign(scope: Scope, target: Ast.Expression | null, operator: string, right: () => Value): void {
  const { out, flow } = scope.context;
  const updated = (old: () => Value): Value => {
    const value = right();
    return operator ? componentwise(scope, [old(), value], (a, b) => binary(out, operator, a, b)) : value;
  };
  if (!(target instanceof Ast.VariableExpr) || target.name === '_') {
    right();
    return;
  }
  const meaning = lookUp(scope, target.name);
  if ('memory' in meaning) {
    const index = out.snapshot(indexOf(scope, target));
    const value = updated(() => load(out, meaning.memory, index, flow.mask));
    store(out, meaning.memory, index, scalar(value), flow.mask);
  } else if ('mutable' in meaning) {
    const value = updated(() => evaluate(scope, target));
    assignMutable(scope, selectMembers(meaning.mutable, target.postfix), value);
  } else throw new UnsupportedError(`an assignment to ${target.name}, which is not a var`);
}

function branch(scope: Scope, condition: Scalar, then: () => void, otherwise?: () => void): void {
  const { out, flow } = scope.context;
  if (condition.constant !== undefined) {
    (condition.constant ? then : otherwise)?.();
  } else if (condition.varying) {
    const taken = out.snapshot(condition);
    flow.masked(taken, then);
    if (otherwise) flow.masked(unary(out, '!', taken), otherwise);
  } else {
    out.emit(`(if ${condition.code[0]} (then`);
    then();
    out.emit(') (else');
    otherwise?.();
    out.emit('))');
  }
}

function ifChain(scope: Scope, [arm, ...rest]: (Ast.If | Ast.ElseIf)[], last: Ast.Statement[] | null): void {
  const otherwise = (): void => (rest.length > 0 ? ifChain(scope, rest, last) : lowerBlock(scope, last ?? []));
  const condition = scalar(evaluate(scope, arm.condition));
  branch(scope, condition, () => lowerBlock(scope, arm.body), rest.length > 0 || last ? otherwise : undefined);
}

/**
 * Lowers a loop such as `for (var s = 0u; s < SAMPLES; s++)` without any branch, if its constant bounds allow one turn
 * at most. Returns whether it did.
 */
function lowerSingleTurn(outer: Scope, node: Ast.For): boolean {
  const { init, condition, increment, body } = node;
  if (!(init instanceof Ast.Var && init.value instanceof Ast.LiteralExpr && increment instanceof Ast.Increment))
    return false;
  const isCounter = (each: Ast.Node): boolean => each instanceof Ast.VariableExpr && each.name === init.name;
  if (!(condition instanceof Ast.BinaryOperator && condition.operator === '<' && isCounter(condition.left)))
    return false;
  const disturbs = (each: Ast.Node): boolean =>
    each instanceof Ast.Break ||
    each instanceof Ast.Continue ||
    ((each instanceof Ast.Assign || each instanceof Ast.Increment) && isCounter(each.variable));
  const first = scalar(evaluate(outer, init.value));
  const end = constantOf(outer, condition.right) ?? Infinity;
  const turns = end - (first.constant as number);
  if (turns > 1 || !isCounter(increment.variable) || contains(body, disturbs)) return false;
  const scope = innerScope(outer);
  scope.names.set(init.name, { value: first });
  if (turns === 1) lowerBlock(scope, body);
  return true;
}

/** The value of an expression that is the name of a constant. */
function constantOf(scope: Scope, node: Ast.Expression): number | undefined {
  if (!(node instanceof Ast.ConstExpr || node instanceof Ast.VariableExpr) || node.postfix) return undefined;
  const meaning = lookUp(scope, node.name);
  return 'value' in meaning ? scalar(meaning.value).constant : undefined;
}

function loop(outer: Scope, node: Ast.For | Ast.While | Ast.Loop): void {
  if (node instanceof Ast.For && lowerSingleTurn(outer, node)) return;
  const { out, flow } = outer.context;
  const { init, condition, increment } = node as Partial<Ast.For>;
  flow.region(`${outer.path}/${node.id}`, (whole) => {
    // Declared inside the loop's mask, a counter stays uniform even when lanes leave in different iterations.
    const scope = innerScope(outer);
    if (init) lowerStatement(scope, init);
    const again = out.label();
    out.emit(`(loop ${again}`);
    if (condition) branch(scope, unary(out, '!', scalar(evaluate(scope, condition))), () => flow.leave(whole));
    flow.region(`${whole.key}.iteration`, (iteration) => {
      lowerBlock({ ...scope, exits: { ...scope.exits, break: whole, continue: iteration } }, node.body);
    });
    if (increment) lowerStatement(scope, increment);
    out.emit(`(br ${again}))`);
  });
}

/** Any statement but a declaration. */
function lowerAction(scope: Scope, node: Ast.Statement): void {
  const { flow } = scope.context;
  if (node instanceof Ast.Assign) {
    assign(scope, node.variable, String(node.operator).slice(0, -1), () => evaluate(scope, node.value));
  } else if (node instanceof Ast.Increment) {
    assign(scope, node.variable, String(node.operator)[0], () => constant('int', 1));
  } else if (node instanceof Ast.Call) call(scope, node);
  else if (node instanceof Ast.If) ifChain(scope, [node, ...(node.elseif ?? [])], node.else);
  else if (node instanceof Ast.For || node instanceof Ast.While || node instanceof Ast.Loop) loop(scope, node);
  else if (node instanceof Ast.Break && !node.condition) flow.leave(scope.exits.break as Region);
  else if (node instanceof Ast.Continue) flow.leave(scope.exits.continue as Region);
  else if (node instanceof Ast.Return) {
    if (scope.result) assignMutable(scope, scope.result, evaluate(scope, node.value));
    flow.leave(scope.exits.return as Region);
  } else if (Array.isArray(node)) lowerBlock(scope, node);
  else throw new UnsupportedError(`a ${node.astNodeType} statement`);
}

/** Adds to an `UnsupportedError` the file and the line of the innermost statement that threw it. */
export function located<T>(scope: Scope, node: Ast.Node, lower: () => T): T {
  try {
    return lower();
  } catch (error) {
    if (!(error instanceof UnsupportedError)) throw error;
    throw new Error(`${scope.context.locate(node.line)}: the CPU compiler does not support ${error.message}`);
  }
}

export function lowerStatement(scope: Scope, node: Ast.Statement): void {
  located(scope, node, () => {
    if (node instanceof Ast.Var || node instanceof Ast.Let || node instanceof Ast.Const) declare(scope, node);
    else scope.context.out.scoped(() => lowerAction(scope, node));
  });
}

export function lowerBlock(outer: Scope, body: readonly Ast.Statement[]): void {
  const scope = innerScope(outer);
  outer.context.out.scoped(() => {
    for (const node of body) lowerStatement(scope, node);
  });
}
