import * as Ast from 'wgsl_reflect/wgsl_reflect.module.js';
import { call, componentwise, evaluate, fixed, indexOf, shapedLike, withMembers } from './expressions.ts';
import type { Region } from './flow.ts';
import { load, SCRATCH, store } from './memory.ts';
import { binary, unary } from './operators.ts';
import { type Cells, innerScope, lookUp, type Scope, scalarType, zeroOf } from './scope.ts';
import { constant, leaves, mapLeaves, type Scalar, scalar, Unsupported, type Value } from './values.ts';

/** A gang this wide fills half the registers with one value, so its long-lived variables are better off in memory. */
const WIDE_VECTORS = 8;

export function declareCells(scope: Scope, key: string, initial: Value): Cells {
  const { flow, out } = scope.context;
  const inMemory = scope.outer === undefined && out.vectors >= WIDE_VECTORS;
  let leaf = 0;
  return mapLeaves(initial, (value) => flow.declare(`${scope.path}/${key}.${leaf++}`, value, inMemory));
}

function assignCells(scope: Scope, cells: Cells, value: Value): void {
  const targets = leaves(cells);
  // In `v = v.yx` the first assignment must not change what the second reads.
  const values = leaves(targets.length > 1 ? fixed(scope, value) : value);
  for (const [i, cell] of targets.entries()) scope.context.flow.assign(cell, values[i]);
}

function declareArray(scope: Scope, name: string, type: Ast.ArrayType): void {
  const { context } = scope;
  const bytes = type.count * 16 * context.out.vectors;
  if (!(bytes > 0)) throw new Unsupported('an array whose size is not a constant declared before it');
  const base = context.out.fix(binary(context.out, '+', SCRATCH, constant('u32', context.out.reserve(type.count))));
  context.out.emit(`(memory.fill ${base.code[0]} (i32.const 0) (i32.const ${bytes}))`);
  scope.names.set(name, { memory: { element: scalarType(type.format), base, perLane: true } });
}

export function declare(scope: Scope, node: Ast.Var | Ast.Let | Ast.Const): void {
  if (node.type instanceof Ast.ArrayType && !node.value) {
    declareArray(scope, node.name, node.type);
    return;
  }
  const zero = node.type && zeroOf(scope.context, node.type);
  const given = node.value ? evaluate(scope, node.value) : (zero as Value);
  const value = zero ? shapedLike(zero, given) : given;
  const mutable = node instanceof Ast.Var;
  scope.names.set(
    node.name,
    mutable ? { cells: declareCells(scope, `${node.id}`, value) } : { value: fixed(scope, value) },
  );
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
    const index = out.fix(indexOf(scope, target));
    const value = updated(() => load(out, meaning.memory, index, flow.mask));
    store(out, meaning.memory, index, scalar(value), flow.mask);
  } else if ('cells' in meaning) {
    assignCells(
      scope,
      withMembers(meaning.cells, target.postfix),
      updated(() => evaluate(scope, target)),
    );
  } else throw new Unsupported(`an assignment to ${target.name}, which is not a var`);
}

function branch(scope: Scope, condition: Scalar, then: () => void, otherwise?: () => void): void {
  const { out, flow } = scope.context;
  if (condition.constant !== undefined) {
    (condition.constant ? then : otherwise)?.();
  } else if (condition.varying) {
    const taken = out.fix(condition);
    flow.where(taken, then);
    if (otherwise) flow.where(unary(out, '!', taken), otherwise);
  } else {
    out.emit(`(if ${condition.code[0]} (then`);
    then();
    out.emit(') (else');
    otherwise?.();
    out.emit('))');
  }
}

function ifChain(scope: Scope, [arm, ...rest]: (Ast.If | Ast.ElseIf)[], last: Ast.Statement[] | null): void {
  const otherwise = (): void => (rest.length > 0 ? ifChain(scope, rest, last) : block(scope, last ?? []));
  const condition = scalar(evaluate(scope, arm.condition));
  branch(scope, condition, () => block(scope, arm.body), rest.length > 0 || last ? otherwise : undefined);
}

function loop(outer: Scope, node: Ast.For | Ast.While | Ast.Loop): void {
  const { out, flow } = outer.context;
  const { init, condition, increment } = node as Partial<Ast.For>;
  flow.region(`${outer.path}/${node.id}`, (whole) => {
    // Declared inside the loop's mask, a counter stays uniform even when lanes leave at different turns.
    const scope = innerScope(outer);
    if (init) statement(scope, init);
    const again = out.label();
    out.emit(`(loop ${again}`);
    if (condition) branch(scope, unary(out, '!', scalar(evaluate(scope, condition))), () => flow.leave(whole));
    flow.region(`${whole.key}.turn`, (turn) => {
      block({ ...scope, exits: { ...scope.exits, break: whole, continue: turn } }, node.body);
    });
    if (increment) statement(scope, increment);
    out.emit(`(br ${again}))`);
  });
}

function action(scope: Scope, node: Ast.Statement): void {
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
    if (scope.result) assignCells(scope, scope.result, evaluate(scope, node.value));
    flow.leave(scope.exits.return as Region);
  } else if (Array.isArray(node)) block(scope, node);
  else throw new Unsupported(`a ${node.astNodeType} statement`);
}

/** Gives a refusal the place of the innermost statement that met it. */
export function located<T>(scope: Scope, node: Ast.Node, lower: () => T): T {
  try {
    return lower();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    throw new Error(`${scope.context.locate(node.line)}: the CPU compiler does not support ${error.message}`);
  }
}

export function statement(scope: Scope, node: Ast.Statement): void {
  located(scope, node, () => {
    if (node instanceof Ast.Var || node instanceof Ast.Let || node instanceof Ast.Const) declare(scope, node);
    else scope.context.out.scoped(() => action(scope, node));
  });
}

export function block(outer: Scope, body: readonly Ast.Statement[]): void {
  const scope = innerScope(outer);
  outer.context.out.scoped(() => {
    for (const node of body) statement(scope, node);
  });
}
