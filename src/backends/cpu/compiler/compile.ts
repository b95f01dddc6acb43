/**
 * Compiles a subset of WGSL to WebAssembly SIMD, in the manner of ISPC: a workgroup's invocations run together, one
 * in each SIMD lane, four to a vector. A value is uniform if it is the same in all lanes, and then stays a scalar;
 * otherwise it is varying. A branch on a uniform value is a real branch, and one on a varying value masks lanes off.
 *
 * wgsl_reflect parses the source, `lower` walks the tree and writes WebAssembly text with every call inlined, and watr
 * assembles that text. To follow the lowering, read values.ts, emitter.ts and flow.ts, and then statements.ts and
 * expressions.ts, which do the walk. operators.ts, builtins.ts and memory.ts choose the instructions.
 */

import assemble from 'watr/compile';
import * as Ast from 'wgsl_reflect/wgsl_reflect.module.js';
import { memoised } from '../../../model/cache.ts';
import type { LinkedProgram } from '../../backend.ts';
import { MAX_PAGES } from '../heap.ts';
import { Emitter } from './emitter.ts';
import { evaluate, snapshotAll, withTypesOf } from './expressions.ts';
import { Flow } from './flow.ts';
import { innerScope, type LoweringContext, type Scope, scalarType, zeroOf } from './scope.ts';
import { contains, declare, declareMutable, located, lowerBlock, lowerStatement } from './statements.ts';
import { constant, mapLeaves, type Scalar, type ScalarType, UnsupportedError, uniform, type Value } from './values.ts';

interface WasmKernel {
  /**
   * Exports `run(descriptor, scratch, first, end)`, which runs the workgroups from `first` to before `end`.
   * The descriptor holds each buffer's address, then the words of `Params`.
   */
  readonly binary: Uint8Array<ArrayBuffer>;
  /** What one thread needs for private arrays. */
  readonly scratchBytes: number;
}

/** What every pass over a program shares. */
interface ParsedProgram {
  readonly linked: LinkedProgram;
  readonly nodes: readonly Ast.Statement[];
  readonly functions: ReadonlyMap<string, Ast.Function>;
  readonly hasEffects: LoweringContext['hasEffects'];
  /** Whether a function has a `return` other than one that gives its result in its last statement. */
  readonly returnsEarly: (definition: Ast.Function) => boolean;
}

/** The source with the functions that `invoke` cannot reach left blank, which spares the parser most of a library. */
function reachable(source: string): string {
  const parts = source.split(/^(?=fn |var\b|const |alias |struct |@)/m);
  const nameOf = (part: string): string | undefined => /^fn (\w+)/.exec(part)?.[1];
  const bodies = new Map(parts.map((part) => [nameOf(part), part]));
  const called = (text = ''): string[] => text.match(/\w+(?=\()/g) ?? [];
  const reached = new Set(called(parts.filter((part) => !nameOf(part)).join()).concat('invoke'));
  for (const name of reached) for (const next of called(bodies.get(name))) reached.add(next);
  return parts.map((part) => (reached.has(nameOf(part) ?? 'invoke') ? part : part.replace(/.+/g, ''))).join('');
}

function parse(linked: LinkedProgram): ParsedProgram {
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
    scope.names.set(name, { value: snapshotAll(scope, withTypesOf(zeroOf(scope.context, type), args[i])) });
  });
}

/** Lowers a function's body in place of a call, and gives its result. */
function inline(program: ParsedProgram, scope: Scope, definition: Ast.Function, args: Value[]): Value | undefined {
  const { body, returnType } = definition;
  const zero = returnType ? zeroOf(scope.context, returnType) : undefined;
  bindArguments(scope, definition, args);
  if (!program.returnsEarly(definition)) {
    // The result needs no variable, so it is still known to be a constant or a contiguous index, if it is one.
    for (const node of zero ? body.slice(0, -1) : body) lowerStatement(scope, node);
    const last = body.at(-1) as Ast.Return;
    return zero && located(scope, last, () => snapshotAll(scope, withTypesOf(zero, evaluate(scope, last.value))));
  }
  const result = zero && declareMutable(scope, 'result', zero);
  scope.context.flow.region(scope.path, (region) => lowerBlock({ ...scope, result, exits: { return: region } }, body));
  return result && mapLeaves(result, (variable): Scalar => ({ ...variable.value, form: 'immutable' }));
}

/** Declares the buffers and `params`, as loads from the descriptor. */
function bindDescriptor({ nodes, linked }: ParsedProgram, globals: Scope): void {
  const word = (type: ScalarType, index: number): Scalar => {
    const code = `(${type === 'f32' ? 'f32' : 'i32'}.load offset=${4 * index} (local.get $descriptor))`;
    return globals.context.out.snapshot(uniform(type, code));
  };
  linked.bindings.forEach(({ name }, i) => {
    const node = nodes.find((each) => each instanceof Ast.Var && each.name === name) as Ast.Var;
    const element = located(globals, node, () => scalarType((node.type as Ast.ArrayType).format));
    globals.names.set(name, { memory: { element, base: word('u32', i), perLane: false } });
  });
  const parts = linked.params.map(({ type }, i) => word(type as ScalarType, linked.bindings.length + i));
  globals.names.set('params', { value: { names: linked.params.map(({ name }) => name), parts } });
}

/** One pass over the program: a loop over workgroups, around the global variables and the body of `invoke`. */
function lower(program: ParsedProgram, divergent: Set<string>): LoweringContext {
  const out = new Emitter(program.linked.lanes / 4);
  const context: LoweringContext = {
    out,
    flow: new Flow(out, divergent),
    structs: new Map(program.nodes.filter((node) => node instanceof Ast.Struct).map((node) => [node.name, node])),
    hasEffects: program.hasEffects,
    locate: program.linked.locate,
    call(caller, site, name, args) {
      const definition = program.functions.get(name);
      if (!definition) return null;
      return inline(program, innerScope(globals, { path: `${caller.path}/${site.id}` }), definition, args);
    },
  };
  const globals: Scope = { context, names: new Map(), path: '', exits: {} };
  bindDescriptor(program, globals);
  // entry.wgsl declares this for the GPU. An index built on it is known to be contiguous, unlike one on a `var`.
  globals.names.set('invocationLane', { value: out.snapshot(out.fromLane(constant('u32', 0))) });
  out.emit('(loop $groups');
  context.flow.region('invoke', (region) => {
    for (const node of program.nodes) {
      if (!(node instanceof Ast.Const || node instanceof Ast.Var) || globals.names.has(node.name)) continue;
      located(globals, node, () => {
        if (node.storage && node.storage !== 'private') throw new UnsupportedError(`var<${node.storage}>`);
        declare(globals, node);
      });
    }
    const invoke = program.functions.get('invoke') as Ast.Function;
    const scope = innerScope(globals, { exits: { return: region } });
    bindArguments(scope, invoke, [uniform('u32', '(local.get $group)'), out.fromLane(constant('u32', 0))]);
    lowerBlock(scope, invoke.body);
  });
  out.emit(
    '(br_if $groups (i32.lt_u (local.tee $group (i32.add (local.get $group) (i32.const 1))) (local.get $end))))',
  );
  return context;
}

export function compileToWasm(linked: LinkedProgram, sharedMemory: boolean): WasmKernel {
  const program = parse(linked);
  // Each pass may find more variables and regions that cannot be uniform. The first that finds none is kept.
  const divergent = new Set<string>();
  let divergentBefore: number;
  let context: LoweringContext;
  do {
    divergentBefore = divergent.size;
    context = lower(program, divergent);
  } while (divergent.size > divergentBefore);
  const text = `(module (import "env" "memory" (memory 1 ${MAX_PAGES} ${sharedMemory ? 'shared' : ''}))
    (func (export "run") (param $descriptor i32) (param $scratch i32) (param $group i32) (param $end i32)
    ${context.out.text()}))`;
  return { binary: assemble(text) as Uint8Array<ArrayBuffer>, scratchBytes: context.out.scratchBytes };
}
