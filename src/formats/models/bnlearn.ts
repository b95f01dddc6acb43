/** The JSON in which bnlearn's Gaussian and conditional Gaussian networks are published. */
import { checkScope } from '../../model/assemble.ts';
import { entriesInOrder } from '../../model/key-order.ts';
import { configurationCount, configurationLabels, configurationStates } from '../../model/rows.ts';
import {
  byName,
  byState,
  type Fields,
  fail,
  finite,
  isList,
  isRecord,
  nonNegative,
  probabilityAt,
  record,
  texts,
  within,
} from '../../model/spec/shape.ts';
import { isContinuous, type Network, type Variable } from '../../model/types.ts';
import { NetworkBuilder, type Warn } from './network-builder.ts';

/** R writes a list of one name as that name alone. */
function names(value: unknown, path: string): string[] {
  return texts(isList(value) ? value : [value], path);
}

/** One number for each configuration: alone, in a list, or keyed from "0". */
function column(value: unknown, path: string, length: number, read: typeof finite): number[] {
  const items = isRecord(value) ? Object.values(value) : isList(value) ? value : [value];
  if (items.length !== length) fail(path, `has ${items.length} numbers and needs ${length}`);
  return items.map((item, i) => read(isRecord(value) ? value[i] : item, length > 1 ? `${path}.${i}` : path));
}

function readTable(
  builder: NetworkBuilder,
  child: number,
  parents: readonly number[],
  cpt: unknown,
  path: string,
): void {
  const variable = builder.variables[child];
  const scope = within(path, () => builder.reserveRows(child, parents, 1));
  const values: number[] = [];
  for (let row = 0; row < configurationCount(scope); row++) {
    const keys = configurationLabels(scope, row).map((state, i) => `${scope[i].name}=${state}`);
    const rows = record(cpt, path);
    const nested = keys.reduce<unknown>((level, key) => (isRecord(level) ? level[key] : undefined), rows);
    const place = [path, ...keys].join('.');
    for (const p of byState(nested ?? rows[keys.join(',')] ?? rows[keys.join(', ')], place, variable))
      values.push(probabilityAt(p, place));
  }
  within(path, () => builder.defineTable(child, parents, Float64Array.from(values)));
}

/** For each row, its index in bnlearn, where the first parent varies fastest and `dlevels` orders the states. */
function bnlearnRowOrder(scope: readonly Variable[], dlevels: unknown, path: string): number[] {
  const places = scope.map(({ name, states }) => {
    const levels = dlevels === undefined ? states : names(record(dlevels, path)[name], `${path}.${name}`);
    const positions = new Map(levels.map((level, i) => [level, i]));
    if (levels.length !== states.length) fail(`${path}.${name}`, `${name} has ${states.length} levels`);
    return states.map((state) => positions.get(state) ?? fail(`${path}.${name}`, `the level ${state} is missing`));
  });
  return Array.from({ length: configurationCount(scope) }, (_, row) =>
    configurationStates(scope, row).reduceRight((index, state, i) => index * places[i].length + places[i][state], 0),
  );
}

function readGaussian(
  builder: NetworkBuilder,
  child: number,
  family: readonly number[],
  cpd: Fields,
  path: string,
): void {
  const inputs = family.filter((parent) => isContinuous(builder.variables[parent]));
  const parents = family.filter((parent) => !isContinuous(builder.variables[parent]));
  within(path, () => checkScope(builder.variables, inputs, 'the parents', true));
  const scope = within(path, () => builder.reserveRows(child, parents, inputs.length + 3));
  const count = configurationCount(scope);
  const terms = ['(Intercept)', ...inputs.map((input) => builder.variables[input].name)];
  const [intercepts, ...slopes] = byName(cpd.coefficients, `${path}.coefficients`, terms, 'continuous parent').map(
    (given, j) => column(given, `${path}.coefficients.${terms[j]}`, count, finite),
  );
  const deviations =
    cpd.sd === undefined
      ? column(cpd.variance, `${path}.variance`, count, nonNegative).map(Math.sqrt)
      : column(cpd.sd, `${path}.sd`, count, nonNegative);
  const rows = bnlearnRowOrder(scope, cpd.dlevels, `${path}.dlevels`).map((i) => [
    { weight: 1, intercept: intercepts[i], coefficients: slopes.map((slope) => slope[i]), deviation: deviations[i] },
  ]);
  builder.define(child, { type: 'gaussian', parents, inputs, rows });
}

export function bnlearnNetwork(data: Fields, fileName: string, warn: Warn): Network {
  const builder = new NetworkBuilder();
  within(fileName, () => {
    const nodes = names(data.nodes ?? entriesInOrder(record(data.cpds, 'cpds')).map(([name]) => name), 'nodes');
    const cpds = byName(data.cpds, 'cpds', nodes, 'node').map((cpd, v) => record(cpd, `cpds.${nodes[v]}`));
    for (const [v, { type, levels }] of cpds.entries()) {
      builder.declare(nodes[v], type === 'discrete' ? names(levels, `cpds.${nodes[v]}.levels`) : undefined);
    }
    for (const [v, cpd] of cpds.entries()) {
      const path = `cpds.${nodes[v]}`;
      const parents = names(cpd.parents ?? [], `${path}.parents`).map((name) =>
        within(`${path}.parents`, () => builder.index(name)),
      );
      if (cpd.type === 'discrete') readTable(builder, v, parents, cpd.cpt, `${path}.cpt`);
      else readGaussian(builder, v, parents, cpd, path);
    }
  });
  if (typeof data.name === 'string') builder.name = data.name;
  return builder.finish(fileName, warn);
}
