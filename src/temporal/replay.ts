/**
 * Visits a forward recursion backwards in bounded memory. States lie in numbered slots. A series too long for them
 * keeps checkpoints, and its parts are computed again, last part first; each level of that costs one forward pass.
 */

/** Steps from row `first`, starting from the state in slot `from`. */
export interface Leg {
  readonly first: number;
  readonly count: number;
  readonly from: number;
  /** Whether every state is kept, in the slots after `from`, so that the leg can then be walked backwards. */
  readonly kept: boolean;
}

/** The slot of the state after so many steps of a leg. One that is not kept alternates, and ends in the next slot. */
export function slotAfter({ count, from, kept }: Leg, steps: number): number {
  return kept || steps === 0 ? from + steps : from + 1 + ((count - steps) & 1);
}

function* legsOf(first: number, count: number, from: number, fan: number): Generator<Leg> {
  if (count <= fan) return yield { first, count, from, kept: true };
  let part = fan;
  while (part * fan < count) part *= fan;
  const last = Math.ceil(count / part) - 1;
  for (let i = 0; i < last; i++) yield { first: first + i * part, count: part, from: from + i, kept: false };
  for (let i = last; i >= 0; i--) yield* legsOf(first + i * part, Math.min(part, count - i * part), from + i, fan);
}

/** The first state is in slot 0. Rows are first reached in order. At most `room` slots are used, or a few dozen. */
export function replay(count: number, room: number): { slots: number; legs: Iterable<Leg> } {
  for (let levels = 1; ; levels++) {
    const fan = Math.max(2, Math.ceil(count ** (1 / levels) + 1e-9));
    const slots = levels * fan + 2;
    if (slots <= room || fan <= 4) return { slots, legs: legsOf(0, count, 0, fan) };
  }
}
