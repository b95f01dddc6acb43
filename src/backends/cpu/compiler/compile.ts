/**
 * Compiles a subset of WGSL to WebAssembly SIMD, in the manner of ISPC. A workgroup is one gang of lanes. Values that
 * do not depend on the lane stay scalar, branches on them are real branches, and other branches are masks.
 */
import assemble from 'watr/compile';
import * as Ast from 'wgsl_reflect/wgsl_reflect.module.js';
import type { Linked } from '../../link.ts';
import { Emitter } from './emitter.ts';
import { evaluate, fixed, shapedLike } from './expressions.ts';
import { Flow } from './flow.ts';
import { type Context, innerScope, type Scope, scalarType, zeroOf } from './scope.ts';
import { block, declare, declareCells, located, statement } from './statements.ts';
import { constant, mapLeaves, type Scalar, type ScalarType, Unsupported, uniform, type Value } from './values.ts';

export interface Compiled {
  /**
   * Exports `run(descriptor, scratch, first, end)`, which runs the workgroups from `first` to before `end`.
   * The descriptor holds each buffer's address, then the words of `Params`.
   */
  readonly binary: Uint8Array<ArrayBuffer>;
  /** What one thread needs for private arrays. */
  readonly scratchBytes: number;
}

/** Whether any node at or under this one passes the test. */
function contains(node: unknown, test: (node: Ast.Node) => boolean): boolean {
  if (Array.isArray(node)) return node.some((each) => contains(each, test));
  return node instanceof Ast.Node && (test(node) || contains(Object.values(node), test));
}

function memoised<Key, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const known = new Map<Key, Result>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Result;
  };
}

/** What every pass over a program shares. */
interface Module {
  readonly linked: Linked;
  readonly nodes: readonly Ast.Statement[];
  readonly functions: ReadonlyMap<string, Ast.Function>;
  readonly hasEffects: Context['hasEffects'];
  readonly returnsEarly: (definition: Ast.Function) => boolean;
}

/** The source with the functions that `invoke` cannot reach left blank, which spares the parser most of a library. */
function reachable(source: string): string {
  const parts = source.split(/^(?=fn |var\b|const |struct |@)/m);
  const nameOf = (part: string): string | undefined => /^fn (\w+)/.exec(part)?.[1];
  const bodies = new Map(parts.map((part) => [nameOf(part), part]));
  const called = (text = ''): string[] => text.match(/\w+(?=\()/g) ?? [];
  const reached = new Set(called(parts.filter((part) => !nameOf(part)).join()).concat('invoke'));
  for (const name of reached) for (const next of called(bodies.get(name))) reached.add(next);
  return parts.map((part) => (reached.has(nameOf(part) ?? 'invoke') ? part : part.replace(/.+/g, ''))).join('');
}

function parse(linked: Linked): Module {
  // The parser takes the parenthesis in `if (a & b) == c` for the whole condition, so each condition gets its own.
  const nodes = new Ast.WgslParser().parse(reachable(linked.source).replace(/\b(if|while)\b([^{]*)\{/g, '$1 ($2) {'));
  const functions = new Map(nodes.filter((node) => node instanceof Ast.Function).map((node) => [node.name, node]));
  const isReturn = (node: Ast.Node | undefined): boolean => node instanceof Ast.Return;
  return {
    linked,
    nodes,
    functions,
    hasEffects: memoised((root) => contains(root, (node) => node instanceof Ast.CallExpr && functions.has(node.name))),
    returnsEarly: memoised(({ body, returnType }) =>
      contains(returnType && isReturn(body.at(-1)) ? body.slice(0, -1) : body, isReturn),
    ),
  };
}

function bindArguments(scope: Scope, definition: Ast.Function, args: Value[]): void {
  definition.args.forEach(({ name, type }, i) => {
    scope.names.set(name, { value: fixed(scope, shapedLike(zeroOf(scope.context, type), args[i])) });
  });
}

function inline(module: Module, scope: Scope, definition: Ast.Function, args: Value[]): Value | undefined {
  const { body, returnType } = definition;
  const zero = returnType ? zeroOf(scope.context, returnType) : undefined;
  bindArguments(scope, definition, args);
  if (!module.returnsEarly(definition)) {
    // With no variable for the result, a constant or a contiguous index stays one.
    for (const node of zero ? body.slice(0, -1) : body) statement(scope, node);
    const last = body.at(-1) as Ast.Return;
    return zero && located(scope, last, () => fixed(scope, shapedLike(zero, evaluate(scope, last.value))));
  }
  const result = zero && declareCells(scope, 'result', zero);
  scope.context.flow.region(scope.path, (region) => block({ ...scope, result, exits: { return: region } }, body));
  return result && mapLeaves(result, (cell): Scalar => ({ ...cell.value, form: 'fixed' }));
}

function bindDescriptor({ nodes, linked }: Module, globals: Scope): void {
  const word = (type: ScalarType, index: number): Scalar => {
    const code = `(${type === 'f32' ? 'f32' : 'i32'}.load offset=${4 * index} (local.get $descriptor))`;
    return globals.context.out.fix(uniform(type, code));
  };
  linked.bindings.forEach(({ name }, i) => {
    const node = nodes.find((each) => each instanceof Ast.Var && each.name === name) as Ast.Var;
    const element = located(globals, node, () => scalarType((node.type as Ast.ArrayType).format));
    globals.names.set(name, { memory: { element, base: word('u32', i), perLane: false } });
  });
  const parts = linked.params.map(({ type }, i) => word(type as ScalarType, linked.bindings.length + i));
  globals.names.set('params', { value: { names: linked.params.map(({ name }) => name), parts } });
}

function lower(module: Module, lanes: number, divergent: Set<string>): Context {
  const out = new Emitter(lanes / 4);
  const context: Context = {
    out,
    flow: new Flow(out, divergent),
    structs: new Map(module.nodes.filter((node) => node instanceof Ast.Struct).map((node) => [node.name, node])),
    hasEffects: module.hasEffects,
    locate: module.linked.locate,
    call(caller, site, name, args) {
      const definition = module.functions.get(name);
      if (!definition) return null;
      return inline(module, innerScope(globals, { path: `${caller.path}/${site.id}` }), definition, args);
    },
  };
  const globals: Scope = { context, names: new Map(), path: '', exits: {} };
  bindDescriptor(module, globals);
  // As in webgpu/entry.wgsl. Unlike a copy of the lane in a `var`, it keeps an access contiguous.
  globals.names.set('invocationLane', { value: out.fix(out.fromLane(constant('u32', 0))) });
  out.emit('(loop $groups');
  context.flow.region('invoke', (region) => {
    for (const node of module.nodes) {
      if (!(node instanceof Ast.Const || node instanceof Ast.Var) || globals.names.has(node.name)) continue;
      located(globals, node, () => {
        if (node.storage && node.storage !== 'private') throw new Unsupported(`var<${node.storage}>`);
        declare(globals, node);
      });
    }
    const invoke = module.functions.get('invoke') as Ast.Function;
    const scope = innerScope(globals, { exits: { return: region } });
    bindArguments(scope, invoke, [uniform('u32', '(local.get $group)'), out.fromLane(constant('u32', 0))]);
    block(scope, invoke.body);
  });
  out.emit(
    '(br_if $groups (i32.lt_u (local.tee $group (i32.add (local.get $group) (i32.const 1))) (local.get $end))))',
  );
  return context;
}

export function compileToWasm(linked: Linked, lanes: number, sharedMemory: boolean): Compiled {
  const module = parse(linked);
  const divergent = new Set<string>();
  let known: number;
  let context: Context;
  do {
    known = divergent.size;
    context = lower(module, lanes, divergent);
  } while (divergent.size > known);
  const text = `(module (import "env" "memory" (memory 1 65536 ${sharedMemory ? 'shared' : ''}))
    (func (export "run") (param $descriptor i32) (param $scratch i32) (param $group i32) (param $end i32)
    ${context.out.text()}))`;
  return { binary: assemble(text) as Uint8Array<ArrayBuffer>, scratchBytes: context.out.scratchBytes };
}
