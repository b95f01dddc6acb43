import { type Evidence, type Network, type NodeSpec, network } from '../src/index.ts';
import { seededRandom } from './random-models.ts';

export interface Diagnosis {
  readonly model: Network;
  readonly evidence: Evidence;
  /** Each disease's posterior, by Heckerman's Quickscore. */
  readonly posteriors: number[];
}

/** A two-layer noisy-OR network with some findings positive and some negative. */
export function diagnosis(
  diseases: number,
  findings: number,
  causes: number,
  positive: number,
  negative: number,
): Diagnosis {
  const random = seededRandom(diseases);
  const priors = Array.from({ length: diseases }, () => 0.002 + 0.03 * random());
  const signs = Array.from({ length: findings }, () => ({
    leak: 0.005 + 0.02 * random(),
    strengths: new Map(Array.from({ length: causes }, () => [Math.floor(diseases * random()), 0.1 + 0.8 * random()])),
  }));
  const variables: Record<string, NodeSpec> = Object.fromEntries(priors.map((table, d) => [`D${d}`, { table }]));
  signs.forEach(({ leak, strengths }, f) => {
    variables[`F${f}`] = {
      noisyOr: { leak, causes: Object.fromEntries([...strengths].map(([d, p]) => [`D${d}`, p])) },
    };
  });
  const observed = signs.slice(0, positive + negative);

  // Inclusion and exclusion over the positive findings: with any set of findings negative, diseases are independent.
  const masses = priors.map(() => 0);
  let total = 0;
  for (let subset = 0; subset < 2 ** positive; subset++) {
    const absent = observed.filter((_, f) => f >= positive || (subset >> f) & 1);
    const present = priors.map((prior, d) =>
      absent.reduce((p, { strengths }) => p * (1 - (strengths.get(d) ?? 0)), prior),
    );
    const leaks = absent.reduce((p, { leak }) => p * (1 - leak), (-1) ** (absent.length - negative));
    const term = present.reduce((p, mass, d) => p * (mass + 1 - priors[d]), leaks);
    total += term;
    for (const [d, mass] of present.entries()) masses[d] += (term * mass) / (mass + 1 - priors[d]);
  }
  const evidence = Object.fromEntries(observed.map((_, f) => [`F${f}`, f < positive]));
  return { model: network({ variables }), evidence, posteriors: masses.map((mass) => mass / total) };
}
