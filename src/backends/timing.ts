/** How long the pieces of a job should take on a device. */
import type { Backend } from './backend.ts';

export interface TimedBackend extends Backend {
  /** On the GPU backend, the seconds that the driver takes to report finished work. Firefox takes a tenth of one. */
  readonly latency?: number;
}

/** Short enough for a desktop's GPU and for Ctrl-C, and long enough to be cheap. */
export const DISPATCH_SECONDS = 0.04;
/** A wait idles the device for half its latency on average, so a batch of this many latencies keeps it 90% busy. */
const LATENCIES_PER_BATCH = 4.2;
export const MAX_BATCH_SECONDS = 0.5;

/** The time between two waits for a device whose driver takes `latency` seconds to report finished work. */
export function batchSeconds(latency: number): number {
  return Math.min(MAX_BATCH_SECONDS, Math.max(DISPATCH_SECONDS, LATENCIES_PER_BATCH * latency));
}
