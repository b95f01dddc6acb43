/** Recognises a binary pairwise field, and gives what its findings leave of it as a spin system. */
import { logEntriesOf } from '../model/log-factors.ts';
import type { ObservedModel } from '../model/problem.ts';
import { edgeListOriginOf } from '../model/spec/edge-list.ts';
import type { SpinSystem } from '../model/spin-system.ts';
import type { Field } from '../model/types.ts';

const MAX_WEAK_INFLUENCE = 0.95;

export interface SpinProblem {
  /** Over the variables that are free. Its energy is minus the log of the field's product, likelihoods included. */
  readonly system: SpinSystem;
  /** Each variable's site, or −1 if the findings leave it one state. */
  readonly siteOf: Int32Array;
  /** The spin of each such variable, and 0 for the others. */
  readonly fixedSpins: Int8Array;
}

/** Nothing, if a factor has more than two variables, or an entry of 0. */
function systemOfFactors({ variables, factors, logScale }: Field): SpinSystem | undefined {
  const fits = factors.every(({ scope, values }) => scope.length <= 2 && !values.includes(0));
  if (!fits || variables.some(({ states }) => states.length !== 2)) return undefined;
  const edges = factors.reduce((count, { scope }) => count + Number(scope.length === 2), 0);
  const [from, to, couplings] = [new Uint32Array(edges), new Uint32Array(edges), new Float64Array(edges)];
  const fields = new Float64Array(variables.length);
  let [edge, offset] = [0, -logScale];
  for (const factor of factors) {
    const [i, j] = factor.scope;
    const [a, b, c, d] = logEntriesOf(factor);
    if (i === undefined) offset -= a;
    else if (j === undefined) {
      offset -= (a + b) / 2;
      fields[i] += (a - b) / 2;
    } else {
      offset -= (a + b + c + d) / 4;
      fields[i] += (a - d + (b - c)) / 4;
      fields[j] += (a - d - (b - c)) / 4;
      from[edge] = i;
      to[edge] = j;
      couplings[edge++] = (a + d - (b + c)) / 4;
    }
  }
  return { from, to, couplings, fields, offset };
}

/** An edge to a fixed spin becomes a field at its other end. */
function withoutFixed(whole: SpinSystem, fixedSpins: Int8Array): Omit<SpinProblem, 'fixedSpins'> {
  let [sites, edges, offset] = [0, 0, whole.offset];
  const siteOf = new Int32Array(fixedSpins.length).map((_, v) => (fixedSpins[v] === 0 ? sites++ : -1));
  if (sites === siteOf.length) return { system: whole, siteOf };
  const [from, to, couplings] = [whole.from.slice(), whole.to.slice(), whole.couplings.slice()];
  const fields = new Float64Array(sites);
  const addField = (v: number, strength: number): void => {
    if (siteOf[v] >= 0) fields[siteOf[v]] += strength;
    else offset -= strength * fixedSpins[v];
  };
  for (let v = 0; v < siteOf.length; v++) addField(v, whole.fields[v]);
  for (let e = 0; e < couplings.length; e++) {
    if (siteOf[from[e]] < 0) addField(to[e], couplings[e] * fixedSpins[from[e]]);
    else if (siteOf[to[e]] < 0) addField(from[e], couplings[e] * fixedSpins[to[e]]);
    else {
      from[edges] = siteOf[from[e]];
      to[edges] = siteOf[to[e]];
      couplings[edges++] = couplings[e];
    }
  }
  const kept = { from: from.subarray(0, edges), to: to.subarray(0, edges), couplings: couplings.subarray(0, edges) };
  return { system: { ...kept, fields, offset }, siteOf };
}

/** Nothing, unless the model is a field of binary variables with positive factors over one or two, and some are free. */
export function spinProblemOf({ model, findings }: ObservedModel): SpinProblem | undefined {
  const whole = model.kind === 'field' ? (edgeListOriginOf(model)?.system ?? systemOfFactors(model)) : undefined;
  if (!whole) return undefined;
  const fields = whole.fields.slice();
  const fixedSpins = new Int8Array(fields.length);
  let { offset } = whole;
  for (const [v, finding] of findings) {
    if (finding.type === 'state') fixedSpins[v] = finding.state === 0 ? 1 : -1;
    if (finding.type !== 'likelihood') continue;
    const [up, down] = finding.weights.map(Math.log);
    if (Math.min(up, down) > -Infinity) {
      fields[v] += (up - down) / 2;
      offset -= (up + down) / 2;
    } else {
      fixedSpins[v] = up > down ? 1 : -1;
      offset -= Math.max(up, down);
    }
  }
  if (!fixedSpins.includes(0) || offset === Infinity) return undefined;
  return { ...withoutFixed({ ...whole, fields, offset }, fixedSpins), fixedSpins };
}

/**
 * Dobrushin's condition, with a margin: no site's neighbours together can decide it. Such a field has one mode, and Gibbs
 * chains forget any start within a few sweeps times the log of its size.
 */
export function isWeaklyCoupled(problem: ObservedModel): boolean {
  const system = spinProblemOf(problem)?.system;
  if (!system) return false;
  const influences = new Float64Array(system.fields.length);
  for (let e = 0; e < system.couplings.length; e++) {
    const influence = Math.tanh(Math.abs(system.couplings[e]));
    influences[system.from[e]] += influence;
    influences[system.to[e]] += influence;
  }
  return influences.every((sum) => sum <= MAX_WEAK_INFLUENCE);
}
