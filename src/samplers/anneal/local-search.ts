/** Scores and improves single assignments of any model on the host, in float64. */
import { configurationOf, logDensity } from '../../model/density.ts';
import { scopesByVariable } from '../../model/graph.ts';
import { type ObservedModel, observedValue } from '../../model/problem.ts';
import { allParents } from '../../model/types.ts';

/** A gain below this share of the log probability around a variable may be only rounding. */
const ROUNDING = 1e-13;

/** One of the logs that add up to the log probability. */
interface LogTerm {
  readonly scope: readonly number[];
  at(values: Float64Array): number;
}

function logTermsOf({ model, findings }: ObservedModel): LogTerm[] {
  const { variables } = model;
  const terms =
    model.kind === 'network'
      ? model.nodes.map(
          (node, v): LogTerm => ({
            scope: [...allParents(node), v],
            at: (values) => logDensity(variables, node, values, values[v]),
          }),
        )
      : model.factors.map(
          ({ scope, values: entries, logs }): LogTerm => ({
            scope,
            at(values) {
              const entry = configurationOf(variables, scope, values);
              return logs?.[entry] ?? Math.log(entries[entry]);
            },
          }),
        );
  for (const [v, finding] of findings) {
    if (finding.type === 'likelihood') terms.push({ scope: [v], at: (values) => Math.log(finding.weights[values[v]]) });
  }
  return terms;
}

export class LocalSearch {
  /** The variables that are not observed. */
  readonly free: readonly number[];
  private readonly terms: readonly LogTerm[];
  private readonly termsOf: readonly (readonly number[])[];

  constructor(private readonly problem: ObservedModel) {
    const { model, findings } = problem;
    this.free = [...model.variables.keys()].filter((v) => observedValue(findings, v) === undefined);
    this.terms = logTermsOf(problem);
    this.termsOf = scopesByVariable(
      this.terms.map(({ scope }) => scope),
      model.variables.length,
    );
  }

  /** The observed values, and these states for the other variables. */
  assignmentOf(stateOf: (variable: number) => number): Float64Array {
    const { model, findings } = this.problem;
    return new Float64Array(model.variables.length).map((_, v) => observedValue(findings, v) ?? stateOf(v));
  }

  logProbabilityOf(values: Float64Array): number {
    const { model } = this.problem;
    return this.terms.reduce((sum, term) => sum + term.at(values), model.kind === 'field' ? model.logScale : 0);
  }

  /** For each state of a variable, the log probability that it would gain. */
  gainsOf(values: Float64Array, variable: number): number[] {
    const present = values[variable];
    const logs = this.problem.model.variables[variable].states.map((_, state) => {
      values[variable] = state;
      return this.termsOf[variable].reduce((sum, term) => sum + this.terms[term].at(values), 0);
    });
    values[variable] = present;
    return logs.map((log) => (Math.abs(log - logs[present]) < ROUNDING * Math.abs(log) ? 0 : log - logs[present]));
  }

  /**
   * Partition crossover. The variables in which two assignments differ fall into clusters that share no term, and `values`
   * takes each cluster from `other` unless that loses. So it ends at least as probable as either.
   */
  crossOver(values: Float64Array, other: Float64Array): void {
    const isReached = new Uint8Array(values.length);
    for (const first of this.free) {
      if (isReached[first] || values[first] === other[first]) continue;
      const cluster = new Set([first]);
      const terms = new Set<number>();
      let gain = 0;
      for (const variable of cluster) {
        isReached[variable] = 1;
        for (const index of this.termsOf[variable]) {
          if (terms.size === terms.add(index).size) continue;
          const term = this.terms[index];
          gain += term.at(other) - term.at(values);
          for (const v of term.scope) if (values[v] !== other[v]) cluster.add(v);
        }
      }
      if (gain >= 0) for (const variable of cluster) values[variable] = other[variable];
    }
  }

  /** Changes single variables until none gains. */
  climb(values: Float64Array): Float64Array {
    const isFree = new Set(this.free);
    const unsettled = new Set(this.free);
    for (const variable of unsettled) {
      const gains = this.gainsOf(values, variable);
      const best = gains.reduce((top, gain, state) => (gain > gains[top] ? state : top), values[variable]);
      if (best !== values[variable]) {
        values[variable] = best;
        for (const term of this.termsOf[variable]) {
          for (const other of this.terms[term].scope) if (isFree.has(other)) unsettled.add(other);
        }
      }
      unsettled.delete(variable);
    }
    return values;
  }
}
