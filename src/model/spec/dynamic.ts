/** Builds dynamic networks from specs, and unrolls them. Variable v of n, k steps earlier, is numbered k·n + v. */
import { assembleNetwork, parentsFirst } from '../assemble.ts';
import { checkInteger } from '../checks.ts';
import { entriesInOrder } from '../key-order.ts';
import { checkLimit, type EntryBudget, entryBudget, LIMITS } from '../limits.ts';
import { notesOf, sliceNotes } from '../notes.ts';
import { allParents, type DynamicNetwork, isContinuous, type Network, type Node, type Variable } from '../types.ts';
import { type Declaration, declare, declareAll, lookupIn, type ParentLookup, variableOf } from './declare.ts';
import { buildNode } from './network.ts';
import { modelNotes } from './read-notes.ts';
import { fail, header, record, texts, within } from './shape.ts';
import type { CheckNodes, DynamicSpec, HiddenMarkovSpec, NodeSpecs, SchemaOf } from './types.ts';

/** The name of a variable at one time. */
export function nameAt(name: string, time: number | string): string {
  return `${name}[${time}]`;
}

/** Looks up names such as `Rain` and `Rain[t-1]` in a slice of `size` variables. */
function laggedLookup(slice: ParentLookup, size: number): ParentLookup {
  return (name, path) => {
    const [, base = name, lag = '0'] = /^(.*)\[t(?: ?- ?(\d+))?\]$/s.exec(name) ?? [];
    within(path, () => checkLimit('steps back', Number(lag), LIMITS.lags));
    const parent = slice(base, path);
    return { ...parent, name, index: Number(lag) * size + parent.index };
  };
}

function buildPrior(
  specs: unknown,
  slice: ParentLookup,
  size: number,
  reserve: EntryBudget,
): Pick<DynamicNetwork, 'prior' | 'priorOf'> {
  const past: ParentLookup = (name, path) => {
    const [, base = name, time = '0'] = /^(.*)\[(0|-[1-9]\d*)\]$/s.exec(name) ?? [];
    const lag = 1 - Number(time);
    within(path, () => checkLimit('steps back', lag, LIMITS.lags));
    const variable = slice(base, path);
    return { ...variable, name: nameAt(base, time), index: lag * size + variable.index };
  };
  const entries = entriesInOrder(record(specs, 'prior'));
  const sources = entries.map(([name]) => past(name, 'prior'));
  const declared = entries.map(([name, spec], i): Declaration => {
    const source = sources[i];
    const declaration = declare(source.name, spec, `prior.${name}`, isContinuous(source) ? undefined : source);
    if (JSON.stringify(declaration.states) === JSON.stringify(source.states)) return declaration;
    const wanted = isContinuous(source) ? 'be continuous' : `have the states ${source.states.join(', ')}`;
    return fail(`prior.${name}`, `it must ${wanted}, as in "variables"`);
  });
  const known = lookupIn(declared);
  const nodes = declared.map((child) =>
    buildNode(child, (name, path) => ({ ...known(past(name, path).name, path), name }), reserve),
  );
  const prior: Network =
    nodes.length === 0
      ? { kind: 'network', name: 'prior', variables: [], nodes, order: [] }
      : within('prior', () => assembleNetwork('prior', declared.map(variableOf), nodes));
  return { prior, priorOf: sources.map(({ index }) => index) };
}

/** Builds a network that repeats in time, of any Markov order. */
export function dynamicNetwork<const V extends NodeSpecs>(
  spec: DynamicSpec<V & NoInfer<CheckNodes<V, '' | '[t]' | `[t-${number}]`>>>,
): DynamicNetwork<SchemaOf<V>> {
  const fields = header(spec, 'dynamic', ['variables', 'prior']);
  const declared = declareAll(fields.variables);
  const size = declared.length;
  const slice = lookupIn(declared);
  const reserve = entryBudget();
  const transition = declared.map((child) => buildNode(child, laggedLookup(slice, size), reserve));
  const { prior, priorOf } = buildPrior(fields.prior ?? {}, slice, size, reserve);
  const given = new Set(priorOf);
  for (const parent of new Set(transition.flatMap(allParents))) {
    for (let index = parent; index >= size; index -= size) {
      if (given.has(index)) continue;
      const missing = nameAt(declared[index % size].name, 1 - Math.floor(index / size));
      fail('prior', `the first steps depend on ${missing}; give its distribution`);
    }
  }
  const variables = declared.map(variableOf);
  const parentsInSlice = transition.map((node) => allParents(node).filter((parent) => parent < size));
  const order = parentsFirst(variables, parentsInSlice);
  const lags = priorOf.reduce((max, index) => Math.max(max, Math.floor(index / size)), 1);
  return {
    kind: 'dynamic',
    name: fields.name,
    ...modelNotes(fields),
    variables,
    lags,
    transition,
    order,
    prior,
    priorOf,
  };
}

/** A dynamic network of a hidden `State` and its `Observation`, which is discrete or Gaussian. */
export function hiddenMarkov<const State extends string, const Reading extends string = never>(
  spec: HiddenMarkovSpec<State, Reading>,
): DynamicNetwork<{ State: State; Observation: [Reading] extends [never] ? number : Reading }> {
  const fields = header(spec, 'hidden-markov', ['states', 'symbols', 'prior', 'transition', 'emission']);
  const states = texts(fields.states, 'states');
  const symbols = fields.symbols === undefined ? undefined : texts(fields.symbols, 'symbols');
  const reserve = entryBudget();
  const state = declare('State', { states, table: 0 }, '');
  const observation = declare('Observation', symbols ? { states: symbols, table: 0 } : { gaussian: 0 }, '');
  const lookup = laggedLookup(lookupIn([state, observation]), 2);
  const nodeOf = (child: Declaration, key: string, parents: string[]): Node =>
    buildNode({ ...child, fields: { parents, [child.distribution]: fields[key] } }, lookup, reserve, key);
  const prior = assembleNetwork('prior', [{ name: nameAt('State', 0), states }], [nodeOf(state, 'prior', [])]);
  const transition = [nodeOf(state, 'transition', ['State[t-1]']), nodeOf(observation, 'emission', ['State'])];
  const variables = [state, observation].map(variableOf);
  const named = { name: fields.name, ...modelNotes(fields) };
  return { kind: 'dynamic', ...named, variables, lags: 1, transition, order: [0, 1], prior, priorOf: [2] };
}

/** An ordinary network of the prior's variables, then `NAME[1]` to `NAME[steps]`. The slices share tables. */
export function unroll(model: DynamicNetwork, steps: number): Network {
  if (model.kind !== 'dynamic') fail('', `${model.name} is not a dynamic network, so it cannot be unrolled`);
  checkInteger('steps', steps ?? Number.NaN, 1);
  const size = model.variables.length;
  const first = model.prior.variables.length;
  checkLimit('variables', first + steps * size, LIMITS.variables);
  const inPrior = new Map(model.priorOf.map((index, i) => [index, i]));
  const variables: Variable[] = [...model.prior.variables];
  const nodes: Node[] = [...model.prior.nodes];
  const notes = model.variables.map(notesOf);
  const notesAt = sliceNotes(notes);
  for (let t = 1; t <= steps; t++) {
    const unrolledIndex = (index: number): number => {
      const time = t - Math.floor(index / size);
      return time >= 1 ? first + (time - 1) * size + (index % size) : (inPrior.get(index - (t - 1) * size) as number);
    };
    for (const [v, node] of model.transition.entries()) {
      const { name, states } = model.variables[v];
      variables.push({ name: nameAt(name, t), states, ...notesAt(notes[v], t) });
      nodes.push({ ...node, parents: node.parents.map(unrolledIndex), inputs: node.inputs.map(unrolledIndex) });
    }
  }
  const { omitted } = model;
  return { ...assembleNetwork(model.name, variables, nodes), ...notesOf(model), ...(omitted && { omitted }) };
}
