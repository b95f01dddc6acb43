/** The exact E-step of components whose unknowns are all discrete, by enumeration or on a junction tree. */

import { type JunctionTree, junctionTree } from '../../exact/junction-tree.ts';
import { propagate } from '../../exact/propagate.ts';
import { tableSize } from '../../factors/loops.ts';
import { multipliesSafely, type Potential, potentialOfLogs } from '../../factors/potentials.ts';
import { Cache, memoised } from '../../model/cache.ts';
import { ImpossibleEvidenceError } from '../../model/errors.ts';
import { configurationCount, configurationStates } from '../../model/rows.ts';
import { completeCase, type EStep } from './e-step.ts';
import type { CaseFactor, ComponentGraph, MissingComponent } from './missing-components.ts';

/** Planning a tree does not pay for fewer configurations than this. */
const MAX_ENUMERATED = 512;
export const MAX_FACTOR_ENTRIES = 2 ** 16;
/** In multiply-adds. */
const MAX_TREE_COST_PER_FACTOR = 1e7;

/** A factor as a table over its missing values, under one iteration's parameters. */
interface FactorTable {
  readonly potential: Potential;
  /** The expected cases in each entry, over all components. */
  readonly counts: Float64Array;
  /** The same for the component at hand, not yet normalised. */
  readonly mass: Float64Array;
}

const treeOf = memoised((graph: ComponentGraph): JunctionTree => {
  return junctionTree({ ...graph, variables: [...graph.sizes.keys()] }, MAX_TREE_COST_PER_FACTOR * graph.scopes.length);
});

function isSmall({ sizes }: ComponentGraph): boolean {
  return sizes.reduce((product, size) => product * size, 1) <= MAX_ENUMERATED && sizes.length <= 32;
}

export function isTractableDiscrete({ graph }: MissingComponent): boolean {
  if (graph.sizes.includes(0)) return false;
  if (isSmall(graph)) return true;
  return (
    graph.scopes.every((scope) => tableSize(scope, graph.sizes) <= MAX_FACTOR_ENTRIES) &&
    treeOf(graph).cost <= MAX_TREE_COST_PER_FACTOR * graph.scopes.length
  );
}

/** Sums the product of the tables over all configurations, and leaves each entry's part of that sum in its `mass`. */
function enumerate({ sizes, scopes }: ComponentGraph, tables: readonly FactorTable[]): number {
  // A table is looked up as soon as the last of its unknowns has a state.
  const tablesAt = sizes.map((): number[] => []);
  for (let t = 0; t < scopes.length; t++) tablesAt[Math.max(...scopes[t])].push(t);
  const states = sizes.map(() => 0);
  const entries = scopes.map(() => 0);
  // `prefix` is the product of the tables that earlier unknowns looked up.
  const sumFrom = (unknown: number, prefix: number): number => {
    const here = tablesAt[unknown];
    let sum = 0;
    for (let state = 0; state < sizes[unknown]; state++) {
      states[unknown] = state;
      let product = 1;
      for (let i = 0; i < here.length; i++) {
        const scope = scopes[here[i]];
        let entry = 0;
        for (let m = 0; m < scope.length; m++) entry = entry * sizes[scope[m]] + states[scope[m]];
        entries[here[i]] = entry;
        product *= tables[here[i]].potential.values[entry];
      }
      if (product > 0 && unknown + 1 < sizes.length) product *= sumFrom(unknown + 1, prefix * product);
      for (let i = 0; i < here.length; i++) tables[here[i]].mass[entries[here[i]]] += prefix * product;
      sum += product;
    }
    return sum;
  };
  return sumFrom(0, 1);
}

function byEnumeration({ graph, weight }: MissingComponent, tables: readonly FactorTable[]): number {
  const total = enumerate(graph, tables);
  if (total === 0) return -Infinity;
  let log = Math.log(total);
  for (const { potential, counts, mass } of tables) {
    log += potential.logScale;
    for (let entry = 0; entry < mass.length; entry++) {
      counts[entry] += (mass[entry] / total) * weight;
      mass[entry] = 0;
    }
  }
  return log;
}

function byTree({ graph, weight }: MissingComponent, tables: readonly FactorTable[]): number {
  try {
    const potentials = tables.map((table) => table.potential);
    const { logTotal, posteriors } = propagate(treeOf(graph), potentials, [...tables.keys()]);
    for (const [t, { counts }] of tables.entries()) {
      for (let entry = 0; entry < counts.length; entry++) counts[entry] += posteriors[t][entry] * weight;
    }
    return logTotal;
  } catch (error) {
    if (error instanceof ImpossibleEvidenceError) return -Infinity;
    throw error;
  }
}

/** Components share the tables of their factors, so the expected cases reach the statistics only with `finish`. */
export class DiscreteEStep {
  private readonly tables = new Cache<CaseFactor, FactorTable>();

  constructor(private readonly step: EStep) {}

  expect(component: MissingComponent): number {
    const tables = component.factors.map((factor) => this.tables.get(factor) ?? this.tabulate(factor));
    const enumerable = isSmall(component.graph) && multipliesSafely(tables);
    return enumerable ? byEnumeration(component, tables) : byTree(component, tables);
  }

  finish(): void {
    for (const [factor, { counts }] of this.tables) {
      const { estimator, expected } = this.step[factor.family];
      for (const [entry, values] of this.completions(factor).entries()) {
        if (counts[entry] > 0) estimator.add(expected, values, counts[entry]);
      }
    }
  }

  /** Each way to fill in a factor's missing values, in the order of its table. */
  private completions(factor: CaseFactor): number[][] {
    const variables = factor.missing.map((j) => this.step[factor.family].family.variables[j]);
    const scope = [...variables.keys()];
    const length = configurationCount(variables);
    return Array.from({ length }, (_, entry) => completeCase(factor, scope, configurationStates(variables, entry)));
  }

  private tabulate(factor: CaseFactor): FactorTable {
    const { estimator, node } = this.step[factor.family];
    const logs = Float64Array.from(this.completions(factor).map((values) => estimator.logDensity(node, values)));
    const [counts, mass] = [new Float64Array(logs.length), new Float64Array(logs.length)];
    return this.tables.store(factor, { potential: potentialOfLogs(logs), counts, mass });
  }
}
