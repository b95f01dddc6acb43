/** Generalised arc consistency (AC-3), which finds states that the zeros in the tables rule out. */
import { ImpossibleEvidenceError } from '../model/errors.ts';
import { scopesByVariable } from '../model/graph.ts';
import type { Factor } from '../model/types.ts';
import { type Domains, restrict } from './tables.ts';

/** Whether a table has a positive entry where the variable of this stride and size has this state. */
function isSupported(values: Float64Array, stride: number, size: number, state: number): boolean {
  for (let start = state * stride; start < values.length; start += stride * size) {
    for (let i = start; i < start + stride; i++) if (values[i] > 0) return true;
  }
  return false;
}

/** Drops each state that some factor gives weight 0 whatever the other variables' kept states are. */
export function consistentDomains(all: readonly Factor[], sizes: readonly number[], given: Domains): Domains {
  const domains = [...given];
  const factors = all.filter((factor) => factor.values.includes(0));
  const scopes = factors.map((factor) => factor.scope);
  const holders = scopesByVariable(scopes, sizes.length);
  const queue = factors.map((_, i) => i);
  const queued = new Uint8Array(factors.length).fill(1);
  for (const f of queue) {
    const { scope, values } = restrict(factors[f], sizes, domains);
    if (!values.some((value) => value > 0)) throw new ImpossibleEvidenceError();
    let stride = values.length;
    for (const v of scope) {
      const size = domains[v]?.length ?? sizes[v];
      stride /= size;
      const kept: number[] = [];
      for (let k = 0; k < size; k++) if (isSupported(values, stride, size, k)) kept.push(domains[v]?.[k] ?? k);
      if (kept.length === size) continue;
      domains[v] = kept;
      for (const other of holders[v]) {
        if (!queued[other]) queue.push(other);
        queued[other] = 1;
      }
    }
    queued[f] = 0;
  }
  return domains;
}
