/** The families of the adversarial sweep. Those here are too wide to enumerate, and have sums of their own for the truth. */
import { field, network } from '../../src/index.ts';
import { type AdversarialCase, Chooser } from './case.ts';
import { discreteNetwork, manySensors, rareCauses, twoLatents } from './hybrid-families.ts';
import { type Mass, pooled } from './quadrature.ts';

const twoStates = (p: number): number[] => [p, 1 - p];

/** A rare cause of many parents, whose weighted sum passes a cut that chance alone may pass as often. */
function wideSum(choose: Chooser): AdversarialCase {
  const [cause, miss, falseAlarm] = [choose.size(1e-9, 0.1), choose.size(1e-3, 0.5), choose.size(1e-9, 1e-3)];
  const rates = [choose.uniform(0.4, 0.9), choose.size(0.02, 0.3)];
  // In thousandths, so that the sum's distribution fits in an array.
  const weights = Array.from({ length: choose.integer(25, 70) }, () => choose.integer(500, 2000));
  const total = weights.reduce((a, b) => a + b);
  const cut = Math.round(total * choose.uniform(0.4, 0.75));
  const passing = rates.map((rate) => {
    const masses = new Float64Array(total + 1).fill(1, 0, 1);
    for (const weight of weights) {
      for (let sum = total; sum >= 0; sum--)
        masses[sum] = (1 - rate) * masses[sum] + (sum < weight ? 0 : rate * masses[sum - weight]);
    }
    return masses.subarray(cut).reduce((a, b) => a + b);
  });
  const names = weights.map((_, i) => `P${i}`);
  const byName = Object.fromEntries(names.map((name, i) => [name, weights[i] / 1000]));
  const variables = {
    Cause: { table: cause },
    ...Object.fromEntries(
      names.map((name) => [name, { parents: ['Cause'], table: { true: rates[0], false: rates[1] } }]),
    ),
    Sum: { parents: names, deterministic: { operator: 'sum', weights: byName, cuts: [(cut - 0.5) / 1000] } },
    Alarm: { parents: ['Sum'], table: { true: 1 - miss, false: falseAlarm } },
  };
  const parts = twoStates(cause).flatMap((prior, c) =>
    twoStates(passing[c]).map(
      (p, s): Mass => ({ log: Math.log(prior * p * (s === 0 ? 1 - miss : falseAlarm)), means: [1 - c, 1 - s] }),
    ),
  );
  const { log, means } = pooled(parts);
  const marginals = { Cause: twoStates(means[0]), Sum: twoStates(means[1]) };
  return {
    model: network({ variables } as never),
    evidence: { Alarm: 'true' },
    logEvidence: log,
    marginals,
    moments: {},
  };
}

/** Any of many cut sets brings the top event. They are so rare that inclusion and exclusion can stop at three of them. */
function faultTree(choose: Chooser): AdversarialCase {
  const order = choose.integer(2, 4);
  const rate = choose.size(1e-12 ** (1 / order), 2e-3);
  const rates = Array.from({ length: choose.integer(20, 45) }, () => rate * choose.size(0.5, 2));
  const cuts = Array.from({ length: choose.integer(10, 60) }, () => choose.some([...rates.keys()], order));
  let top = 0;
  const withEvent = rates.map(() => 0);
  const include = (events: readonly number[], from: number, depth: number): void => {
    for (let i = from; i < cuts.length; i++) {
      const union = [...new Set([...events, ...cuts[i]])];
      const term = union.reduce((product, event) => product * rates[event], (-1) ** depth);
      top += term;
      for (const [event, own] of rates.entries()) withEvent[event] += term * (union.includes(event) ? 1 : own);
      if (depth < 2) include(union, i + 1, depth + 1);
    }
  };
  include([], 0, 0);
  const falseAlarm = choose.chance(0.5) ? 0 : top * choose.size(0.1, 10);
  const alarm = top + falseAlarm * (1 - top);
  const variables = {
    ...Object.fromEntries(rates.map((table, i) => [`B${i}`, { table }])),
    ...Object.fromEntries(
      cuts.map((cut, i) => [`C${i}`, { parents: cut.map((event) => `B${event}`), deterministic: 'and' }]),
    ),
    Top: { parents: cuts.map((_, i) => `C${i}`), deterministic: 'or' },
    Alarm: { parents: ['Top'], table: { true: 1, false: falseAlarm } },
  };
  const marginals = Object.fromEntries(
    withEvent.map((both, i) => [`B${i}`, twoStates((both + falseAlarm * (rates[i] - both)) / alarm)]),
  );
  return {
    model: network({ variables } as never),
    evidence: { Alarm: 'true' },
    logEvidence: Math.log(alarm),
    marginals,
    moments: {},
  };
}

/** Spins whose couplings may be large enough to part the modes by thousands of nats. */
function stiffField(choose: Chooser): AdversarialCase {
  const names = Array.from({ length: choose.integer(4, 12) }, (_, i) => `S${i}`);
  const stiffness = choose.size(0.5, 3000);
  const factors = names.flatMap((name) => {
    const coupling = stiffness * choose.sign() * choose.uniform(0.5, 1);
    const [other] = choose.some(
      names.filter((each) => each !== name),
      1,
    );
    return [
      { scope: [name], energies: [0, choose.uniform(-1, 1)] },
      { scope: [name, other], energies: [0, coupling, coupling, 0] },
      { scope: choose.some(names, 2), energies: [0, stiffness / 3, stiffness / 3, 0] },
    ];
  });
  const parts = Array.from({ length: 2 ** names.length }, (_, bits): Mass => {
    const stateOf = (name: string): number => (bits >> names.indexOf(name)) & 1;
    const energy = factors.reduce(
      (sum, { scope, energies }) => sum + energies[scope.reduce((at, name) => 2 * at + stateOf(name), 0)],
      0,
    );
    return { log: -energy, means: names.map((name) => 1 - stateOf(name)) };
  });
  const { log, means } = pooled(parts);
  const model = field({ variables: Object.fromEntries(names.map((name) => [name, ['up', 'down']])), factors } as never);
  const marginals = Object.fromEntries(names.map((name, i) => [name, twoStates(means[i])]));
  return { model, evidence: {}, logEvidence: log, marginals, moments: {} };
}

const FAMILIES = { discreteNetwork, rareCauses, twoLatents, manySensors, wideSum, faultTree, stiffField };
export type FamilyName = keyof typeof FAMILIES;
export const FAMILY_NAMES = Object.keys(FAMILIES) as FamilyName[];

export function adversarialCase(family: FamilyName, seed: number): AdversarialCase {
  const choose = new Chooser(seed * FAMILY_NAMES.length + FAMILY_NAMES.indexOf(family));
  for (;;) {
    const found = FAMILIES[family](choose);
    if (found) return found;
  }
}
