/**
 * Visits a forward recursion backwards in bounded memory. States lie in numbered slots. A series too long for them
 * keeps checkpoints, and its parts are computed again, last part first; each level of that costs one forward pass.
 */

/** Consecutive steps from number `first`, starting from the state in slot `from`. */
export interface Segment {
  readonly first: number;
  readonly count: number;
  readonly from: number;
  /** Whether every state is kept, in the slots after `from`, so that the segment can then be walked backwards. */
  readonly kept: boolean;
}

/** The slot of the state after so many steps. A segment that is not kept alternates between two, and ends in `from + 1`. */
export function slotAfter({ count, from, kept }: Segment, steps: number): number {
  return kept || steps === 0 ? from + steps : from + 1 + ((count - steps) & 1);
}

function* segmentsOf(first: number, count: number, from: number, maxParts: number): Generator<Segment> {
  if (count <= maxParts) return yield { first, count, from, kept: true };
  let part = maxParts;
  while (part * maxParts < count) part *= maxParts;
  const last = Math.ceil(count / part) - 1;
  for (let i = 0; i < last; i++) yield { first: first + i * part, count: part, from: from + i, kept: false };
  for (let i = last; i >= 0; i--)
    yield* segmentsOf(first + i * part, Math.min(part, count - i * part), from + i, maxParts);
}

/** The first state is in slot 0. Steps are first reached in order. At most `maxSlots` slots are used, or a few dozen. */
export function checkpointSchedule(count: number, maxSlots: number): { slots: number; segments: Iterable<Segment> } {
  for (let levels = 1; ; levels++) {
    const maxParts = Math.max(2, Math.ceil(count ** (1 / levels) + 1e-9));
    const slots = levels * maxParts + 2;
    if (slots <= maxSlots || maxParts <= 4) return { slots, segments: segmentsOf(0, count, 0, maxParts) };
  }
}
