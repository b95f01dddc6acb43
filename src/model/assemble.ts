/** Makes a checked model from variables, and nodes or factors, that are already numbered. All builders end here. */
import { InputError } from './errors.ts';
import { checkLimit, LIMITS } from './limits.ts';
import { checkTableLength, configurationCount } from './rows.ts';
import { allParents, type Factor, type Field, isContinuous, type Network, type Node, type Variable } from './types.ts';

const kindOf = (variable: Variable): string => (isContinuous(variable) ? 'continuous' : 'discrete');

function firstRepeat<T>(items: readonly T[]): T | undefined {
  const seen = new Set<T>();
  return items.find((item) => seen.size === seen.add(item).size);
}

export function checkVariable({ name, states }: Variable): void {
  if (name === '') throw new InputError('a variable has an empty name');
  checkLimit(`states of ${name}`, states.length, LIMITS.states);
  const repeat = firstRepeat(states);
  if (repeat !== undefined) throw new InputError(`${name} has the state ${JSON.stringify(repeat)} twice`);
}

function checkVariables(variables: readonly Variable[]): void {
  if (variables.length === 0) throw new InputError('the model has no variables');
  checkLimit('variables', variables.length, LIMITS.variables);
  variables.forEach(checkVariable);
  const repeat = firstRepeat(variables.map((variable) => variable.name));
  if (repeat !== undefined) throw new InputError(`there are two variables named ${JSON.stringify(repeat)}`);
}

/** Refuses a list of variables that names one twice, or one that is missing or of the wrong kind. */
export function checkScope(
  variables: readonly Variable[],
  scope: readonly number[],
  owner: string,
  continuous = false,
): void {
  for (const index of scope) {
    const variable = variables[index];
    if (variable === undefined) throw new InputError(`${owner} include variable ${index}, which does not exist`);
    if (isContinuous(variable) === continuous) continue;
    throw new InputError(`${owner} include ${variable.name}, which is ${kindOf(variable)}`);
  }
  const repeat = firstRepeat(scope);
  if (repeat !== undefined) throw new InputError(`${owner} include ${variables[repeat].name} twice`);
}

function checkNode(variables: readonly Variable[], child: Variable, node: Node): void {
  checkScope(variables, node.parents, `the discrete parents of ${child.name}`);
  checkScope(variables, node.inputs, `the continuous parents of ${child.name}`, true);
  if (isContinuous(child) !== (node.type === 'gaussian')) {
    throw new InputError(`${child.name} is ${kindOf(child)}, unlike its distribution`);
  }
  const rows = configurationCount(node.parents.map((parent) => variables[parent]));
  if (node.type === 'table') checkTableLength(child.name, node.probabilities.length, rows * child.states.length);
  if ('rows' in node && node.rows.length !== rows) {
    throw new InputError(`${child.name} has ${node.rows.length} sets of parameters and needs ${rows}`);
  }
}

function cycleError(variables: readonly Variable[], cycle: readonly number[]): InputError {
  const names = [...cycle, cycle[0]].reverse().map((index) => variables[index].name);
  const shown = names.length > 12 ? [...names.slice(0, 8), '…', ...names.slice(-2)] : names;
  return new InputError(`the network has a cycle: ${shown.join(' → ')}; remove one of these arcs`);
}

/** A topological order, by depth-first search: every variable after its parents, and otherwise in the order given. */
export function parentsFirst(variables: readonly Variable[], parents: readonly (readonly number[])[]): number[] {
  const order: number[] = [];
  const [ON_PATH, PLACED] = [1, 2];
  const status = new Uint8Array(variables.length);
  const parentsVisited = new Int32Array(variables.length);
  for (let root = 0; root < variables.length; root++) {
    const path = status[root] === PLACED ? [] : [root];
    while (path.length > 0) {
      const variable = path[path.length - 1];
      status[variable] = ON_PATH;
      if (parentsVisited[variable] === parents[variable].length) {
        status[variable] = PLACED;
        order.push(variable);
        path.pop();
        continue;
      }
      const parent = parents[variable][parentsVisited[variable]++];
      if (status[parent] === ON_PATH) throw cycleError(variables, path.slice(path.indexOf(parent)));
      if (status[parent] !== PLACED) path.push(parent);
    }
  }
  return order;
}

/** A network from nodes that refer to variables by index. It checks names and shapes; rows must already sum to one. */
export function assembleNetwork(name: string, variables: readonly Variable[], nodes: readonly Node[]): Network {
  checkVariables(variables);
  if (nodes.length !== variables.length) {
    throw new InputError(`${variables.length} variables need as many distributions, not ${nodes.length}`);
  }
  for (const [i, node] of nodes.entries()) checkNode(variables, variables[i], node);
  return { kind: 'network', name, variables, nodes, order: parentsFirst(variables, nodes.map(allParents)) };
}

export function checkFactor(variables: readonly Variable[], { scope, values }: Factor, name: string): void {
  checkScope(variables, scope, `the variables of ${name}`);
  checkTableLength(name, values.length, configurationCount(scope.map((index) => variables[index])));
  const bad = values.find((value) => !(value >= 0 && value < Infinity));
  if (bad !== undefined) throw new InputError(`${name} holds ${bad}; its values must be finite and 0 or more`);
}

/** A Markov random field from factors that refer to variables by index. */
export function assembleField(
  name: string,
  variables: readonly Variable[],
  factors: readonly Factor[],
  logScale = 0,
): Field {
  checkVariables(variables);
  for (const [i, factor] of factors.entries()) checkFactor(variables, factor, `factor ${i}`);
  return { kind: 'field', name, variables, factors, logScale };
}
