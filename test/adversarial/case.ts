/** A generated model with its evidence and its true posterior, and the random choices that the families are made of. */
import type { Evidence, QueryResult, StaticModel } from '../../src/index.ts';

export interface AdversarialCase {
  readonly model: StaticModel;
  readonly evidence: Evidence;
  readonly logEvidence: number;
  /** For some of the variables: the probability of each state, in order, or the mean and the deviation. */
  readonly marginals: Readonly<Record<string, readonly number[]>>;
  readonly moments: Readonly<Record<string, { mean: number; deviation: number }>>;
}

export class Chooser {
  constructor(private state: number) {
    for (let i = 0; i < 5; i++) this.uniform();
  }

  /** Mulberry32. */
  uniform(low = 0, high = 1): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
    return low + ((high - low) * ((bits ^ (bits >>> 14)) >>> 0)) / 2 ** 32;
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return Math.floor(this.uniform(low, high + 1));
  }

  chance(probability: number): boolean {
    return this.uniform() < probability;
  }

  /** Uniform in its logarithm. */
  size(low: number, high: number): number {
    return low * (high / low) ** this.uniform();
  }

  sign(): number {
    return this.chance(0.5) ? 1 : -1;
  }

  some<T>(items: readonly T[], count: number): T[] {
    const left = [...items];
    return Array.from(
      { length: Math.min(count, left.length) },
      () => left.splice(this.integer(0, left.length - 1), 1)[0],
    );
  }

  /** Probabilities, of which about half are tiny. */
  row(states: number): number[] {
    const masses = Array.from({ length: states }, () => (this.chance(0.5) ? this.size(1e-9, 1e-2) : this.uniform(0.1)));
    masses[this.integer(0, states - 1)] = 1;
    const total = masses.reduce((a, b) => a + b);
    return masses.map((mass) => mass / total);
  }
}

/** The first figure that is off by both 0.01 and 6 standard errors, in words. A mean counts in deviations. */
export function wrongFigure(result: QueryResult, truth: AdversarialCase): string | undefined {
  const figures: [name: string, estimate: number, truth: number, error: number, material: number][] = [];
  for (const [name, probabilities] of Object.entries(truth.marginals)) {
    const errors = Object.values(result.standardErrors[name]);
    for (const [k, p] of Object.values(result.marginals[name]).entries())
      figures.push([name, p, probabilities[k], errors[k], 0.01]);
  }
  for (const [name, { mean, deviation }] of Object.entries(truth.moments)) {
    figures.push([name, result.moments[name].mean, mean, result.moments[name].standardError, 0.02 * deviation]);
  }
  const { logEvidence, logEvidenceError } = result;
  if (logEvidence !== null)
    figures.push(['the log evidence', logEvidence, truth.logEvidence, logEvidenceError ?? 0, 0.05]);
  const wrong = figures.find(
    ([, estimate, value, error, material]) => !(Math.abs(estimate - value) <= Math.max(material, 6 * error)),
  );
  return wrong && `${wrong[0]} is ${wrong[1]} ± ${wrong[3]}, and should be ${wrong[2]}`;
}
