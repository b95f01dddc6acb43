/**
 * Builds a small network together with its own account of each node's density, and finds the posterior by enumerating
 * the discrete variables and integrating over at most two continuous ones.
 */
import { network } from '../../src/index.ts';
import type { AdversarialCase, Chooser } from './case.ts';
import { integrate, logNormal, type Mass, pooled } from './quadrature.ts';

/** By name: the index of a state, or a number. */
export type Values = Record<string, number>;
type LogTerm = (values: Values) => number;

/** No posterior of the families reaches this far. */
const REACH = 1e6;

export class EnumeratedNetwork {
  /** The number of states of each discrete variable. */
  readonly sizes: Values = {};
  readonly evidence: Record<string, unknown> = {};
  private readonly specs: Record<string, object> = {};
  private readonly values: Values = {};
  private readonly ranges = new Map<string, [number, number]>();
  private readonly discreteTerms: LogTerm[] = [];
  private readonly continuousTerms: LogTerm[] = [];

  constructor(readonly choose: Chooser) {}

  nextName(letter: string): string {
    return `${letter}${Object.keys(this.specs).length}`;
  }

  /** One for each configuration of the parents, with the last fastest, and the function that picks one. */
  rows<Row>(parents: readonly string[], make: () => Row): [Row[], (values: Values) => Row] {
    const length = parents.reduce((count, name) => count * this.sizes[name], 1);
    const rows = Array.from({ length }, make);
    return [rows, (values) => rows[parents.reduce((row, name) => row * this.sizes[name] + values[name], 0)]];
  }

  /** A variable with two states is true or false. */
  addDiscrete(size: number, spec: object, logRow: (values: Values) => number[], hasInputs = false): string {
    const name = this.nextName('D');
    const states = size === 2 ? ['true', 'false'] : Array.from({ length: size }, (_, k) => `s${k}`);
    this.specs[name] = { states, ...spec };
    this.sizes[name] = size;
    (hasInputs ? this.continuousTerms : this.discreteTerms).push((values) => logRow(values)[values[name]]);
    return name;
  }

  addTable(parents: readonly string[], size = 2): string {
    const [rows, rowAt] = this.rows(parents, () => this.choose.row(size));
    return this.addDiscrete(size, { parents, table: parents.length > 0 ? rows : rows[0] }, (values) =>
      rowAt(values).map(Math.log),
    );
  }

  /** A hidden continuous variable, which is integrated over. */
  addLatent(spec: object, normalAt: (values: Values) => [mean: number, deviation: number]): string {
    const name = this.nextName('X');
    this.specs[name] = spec;
    this.ranges.set(name, [-REACH, REACH]);
    this.continuousTerms.push((values) => logNormal(values[name], ...normalAt(values)));
    return name;
  }

  /** A continuous variable that the terms have integrated out already, or that is observed. */
  addOther(spec: object, finding?: unknown, term?: LogTerm): string {
    const name = this.nextName('Y');
    this.specs[name] = spec;
    if (finding !== undefined) this.evidence[name] = finding;
    if (term) this.continuousTerms.push(term);
    return name;
  }

  observe(name: string, state = this.choose.integer(0, this.sizes[name] - 1)): void {
    this.values[name] = state;
    this.evidence[name] = (this.specs[name] as { states: string[] }).states[state];
  }

  confine(name: string, low: number, high: number): void {
    this.ranges.set(name, [low, Math.min(high, REACH)]);
    this.evidence[name] = high === Infinity ? { low } : { low, high };
  }

  /** Nothing, if the evidence is impossible. */
  solved(): AdversarialCase | undefined {
    const { sizes, values, ranges } = this;
    const hidden = Object.keys(sizes).filter((name) => !(name in values));
    const latent = [...ranges.keys()];
    const sumOf = (terms: LogTerm[]): number => terms.reduce((sum, term) => sum + term(values), 0);
    const integral = (depth: number): Mass => {
      if (depth === latent.length) {
        return { log: sumOf(this.continuousTerms), means: latent.flatMap((name) => [values[name], values[name] ** 2]) };
      }
      const at = (x: number): Mass => {
        values[latent[depth]] = x;
        return integral(depth + 1);
      };
      return integrate(at, ...(ranges.get(latent[depth]) as [number, number]));
    };
    const parts: Mass[] = [];
    const enumerate = (depth: number): void => {
      for (let k = 0; depth < hidden.length && k < sizes[hidden[depth]]; k++) {
        values[hidden[depth]] = k;
        enumerate(depth + 1);
      }
      const logPrior = depth === hidden.length ? sumOf(this.discreteTerms) : -Infinity;
      if (logPrior === -Infinity) return;
      const { log, means } = integral(0);
      const indicators = hidden.flatMap((name) =>
        Array.from({ length: sizes[name] }, (_, k) => Number(k === values[name])),
      );
      parts.push({ log: logPrior + log, means: [...means, ...indicators] });
    };
    enumerate(0);
    if (parts.length === 0) return undefined;
    const { log, means } = pooled(parts);
    const left = [...means];
    const moments = latent.map((name) => {
      const [mean, square] = left.splice(0, 2);
      return [name, { mean, deviation: Math.sqrt(Math.max(0, square - mean * mean)) }];
    });
    return {
      model: network({ variables: this.specs } as never),
      evidence: this.evidence as AdversarialCase['evidence'],
      logEvidence: log,
      moments: Object.fromEntries(moments),
      marginals: Object.fromEntries(hidden.map((name) => [name, left.splice(0, sizes[name])])),
    };
  }
}
