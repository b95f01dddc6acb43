import { solveExact } from '../../src/exact/solve.ts';
import { dynamicNetwork, query, simulate, unroll } from '../../src/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';

/** Three hidden variables and two sensors, one of them Gaussian, with random parents up to `lags` steps back. */
export function randomDynamic(seed, lags, { zeros = 0.15, gaussian = true } = {}) {
  const random = seededRandom(seed);
  const sizes = { A: 2, B: 3, C: 2, Y: 3 };
  const statesOf = (name) => Array.from({ length: sizes[name[0]] }, (_, k) => `s${k}`);
  const row = (name) => {
    const kept = Math.floor(random() * sizes[name]);
    const weights = statesOf(name).map((_, k) => (k !== kept && random() < zeros ? 0 : 0.15 + random()));
    return weights.map((weight) => weight / weights.reduce((a, b) => a + b));
  };
  const nested = ([parent, ...others], leaf) =>
    parent ? Object.fromEntries(statesOf(parent).map((state) => [state, nested(others, leaf)])) : leaf();
  const hidden = ['A', 'B', 'C'];
  const past = hidden.flatMap((name) => Array.from({ length: lags }, (_, k) => `${name}[t-${k + 1}]`));
  const some = (names) => names.filter(() => random() < 1.8 / names.length).slice(0, 3);
  const table = (name, parents) => ({ states: statesOf(name), parents, table: nested(parents, () => row(name)) });
  const variables = {
    A: table('A', [...new Set([`B[t-${lags}]`, ...some(past)])]),
    B: table('B', some(['A', ...past])),
    C: table('C', some(['A', 'B', ...past])),
    Y: table('Y', [...new Set(['A', ...some([...hidden, ...past])])]),
  };
  const parents = some([...hidden, 'A[t-1]']);
  if (gaussian)
    variables.Z = { parents, gaussian: nested(parents, () => ({ mean: 2 * random(), deviation: 0.5 + random() })) };
  const times = Array.from({ length: lags }, (_, k) => `[${-k}]`);
  const names = times.flatMap((time) => hidden.map((name) => name + time));
  const prior = Object.fromEntries(names.map((name, i) => [name, table(name[0], names.slice(i - 1, i))]));
  return dynamicNetwork({ name: `random-${seed}`, prior, variables });
}

/** Simulated readings. Each of `chances` is how often that variable is read. */
export function readingsOf(model, steps, seed, chances) {
  const random = seededRandom(seed);
  return simulate(model, steps, { seed }).path.map((slice) =>
    Object.fromEntries(Object.keys(chances).map((name) => [name, random() < chances[name] ? slice[name] : undefined])),
  );
}

export function evidenceOf(readings) {
  return Object.fromEntries(
    readings.flatMap((row, i) => Object.entries(row).map(([name, x]) => [`${name}[${i + 1}]`, x])),
  );
}

/** The answer at time t from the unrolled network, with the slice's own names. */
export async function unrolledStep(model, readings, t) {
  const targets = model.variables.map(({ name }) => `${name}[${t}]`);
  const network = unroll(model, Math.max(t, readings.length));
  const result = await query(network, { evidence: evidenceOf(readings), targets, method: 'exact' });
  const renamed = (record) => Object.fromEntries(Object.entries(record).map(([name, x]) => [name.split('[')[0], x]));
  return { marginals: renamed(result.marginals), moments: renamed(result.moments), logEvidence: result.logEvidence };
}

/** The posterior probability of a path, and that of the likeliest path over the same variables. */
export function pathMass(model, readings, path) {
  const network = unroll(model, readings.length);
  const findings = resolveEvidence(network, evidenceOf(readings));
  const chosen = [...resolveEvidence(network, evidenceOf(path))];
  const joint = chosen.map(([v]) => v);
  const masses = solveExact({ model: network, findings, targets: [], joint }, 'exact').posterior.joint;
  const entry = chosen.reduce((index, [v, { state }]) => index * network.variables[v].states.length + state, 0);
  return { mass: masses[entry], best: masses.reduce((a, b) => Math.max(a, b)) };
}

/** A position and its velocity, read with noise. */
export function tracker({ start = 0, speed = 0, jitter = 0.5 } = {}) {
  return dynamicNetwork({
    name: 'tracker',
    prior: { X: { gaussian: { mean: start, deviation: 1 } }, V: { gaussian: { mean: speed, deviation: 1 } } },
    variables: {
      X: { parents: ['X[t-1]', 'V[t-1]'], gaussian: { coefficients: { 'X[t-1]': 1, 'V[t-1]': 1 }, deviation: jitter } },
      V: { parents: ['V[t-1]'], gaussian: { coefficients: { 'V[t-1]': 1 }, deviation: 0.3 } },
      Z: { parents: ['X'], gaussian: { coefficients: { X: 1 }, deviation: 2 } },
    },
  });
}

/** An autoregression of the second order, whose sensor also sees the step before. */
export const oscillator = dynamicNetwork({
  name: 'oscillator',
  prior: {
    'X[-1]': { gaussian: { mean: 5, deviation: 1 } },
    'X[0]': { parents: ['X[-1]'], gaussian: { mean: 1, coefficients: { 'X[-1]': 0.7 }, deviation: 1 } },
  },
  variables: {
    X: {
      parents: ['X[t-1]', 'X[t-2]'],
      gaussian: { mean: 2, coefficients: { 'X[t-1]': 1.2, 'X[t-2]': -0.6 }, deviation: 1 },
    },
    Z: { parents: ['X', 'X[t-1]'], gaussian: { coefficients: { X: 1, 'X[t-1]': 0.3 }, deviation: 2 } },
  },
});
