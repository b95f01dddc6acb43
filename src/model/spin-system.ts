/**
 * A binary pairwise field as flat arrays. Each site has a spin s of +1 or −1, and the energy is
 * offset − Σ couplings[e] · s[from[e]] · s[to[e]] − Σ fields[i] · s[i]. A variable's first state is the spin +1.
 */

/** An edge joins two different sites. Several edges may join the same two. */
export interface SpinSystem {
  readonly from: Uint32Array;
  readonly to: Uint32Array;
  readonly couplings: Float64Array;
  /** One for each site. */
  readonly fields: Float64Array;
  readonly offset: number;
}

export function energyOfSpins({ from, to, couplings, fields, offset }: SpinSystem, spins: ArrayLike<number>): number {
  let energy = offset;
  for (let e = 0; e < couplings.length; e++) energy -= couplings[e] * spins[from[e]] * spins[to[e]];
  for (let i = 0; i < fields.length; i++) energy -= fields[i] * spins[i];
  return energy;
}

export function sumOfSizes(numbers: Float64Array): number {
  return numbers.reduce((sum, each) => sum + Math.abs(each), 0);
}
