import { type Evidence, type Network, type NodeSpec, network } from '../src/index.ts';
import { seededRandom } from '../src/math/random.ts';

export interface Diagnosis {
  readonly model: Network;
  readonly evidence: Evidence;
  /** Each disease's posterior, by Heckerman's Quickscore. */
  readonly posteriors: number[];
}

const fixed = (x: number): bigint => BigInt(Math.round(x * 2 ** 256));
const product = (factors: bigint[]): bigint => factors.reduce((a, b) => (a * b) >> 256n);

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
  // Its terms cancel to far below float64's precision, so they are fixed-point numbers.
  const spared = (among: typeof signs, d: number): bigint[] =>
    among.map(({ strengths }) => fixed(1 - (strengths.get(d) ?? 0)));
  const [positives, negatives] = [observed.slice(0, positive), observed.slice(positive)];
  const unrefuted = priors.map((prior, d) => product([fixed(prior), ...spared(negatives, d)]));
  const masses = priors.map(() => 0n);
  let total = 0n;
  for (let subset = 0; subset < 2 ** positive; subset++) {
    const absent = positives.filter((_, f) => (subset >> f) & 1);
    const present = unrefuted.map((mass, d) => product([mass, ...spared(absent, d)]));
    const either = present.map((mass, d) => mass + fixed(1 - priors[d]));
    const term = (-1n) ** BigInt(absent.length) * product([...absent.map(({ leak }) => fixed(1 - leak)), ...either]);
    total += term;
    for (const [d, mass] of present.entries()) masses[d] += (term * mass) / either[d];
  }
  const evidence = Object.fromEntries(observed.map((_, f) => [`F${f}`, f < positive]));
  return { model: network({ variables }), evidence, posteriors: masses.map((mass) => Number(mass) / Number(total)) };
}
