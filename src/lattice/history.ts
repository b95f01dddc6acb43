/** The calls that have changed a stepped run, kept for as long as the CPU could repeat them after a device's failure. */

export type RunCall<Changes> = { readonly sweeps: number } | { readonly changes: Changes } | { readonly restart: true };

/** A minute of one core, in nanoseconds. A caller would take a longer wait for a hang. */
const MAX_COST = 6e10;
const MAX_CALLS = 1e5;

export class RunHistory<Changes> {
  /** Undefined once there is too much to repeat. */
  calls?: RunCall<Changes>[] = [];
  private cost = 0;

  /** @param sweepCost about how many nanoseconds a sweep takes a CPU core */
  constructor(private readonly sweepCost: number) {}

  add(call: RunCall<Changes>): void {
    const { calls } = this;
    if (!calls) return;
    const last = calls.at(-1);
    if ('sweeps' in call && last && 'sweeps' in last) calls[calls.length - 1] = { sweeps: last.sweeps + call.sweeps };
    else calls.push(call);
    this.cost += this.sweepCost * ('sweeps' in call ? call.sweeps : Number('restart' in call));
    if (this.cost > MAX_COST || calls.length > MAX_CALLS) this.calls = undefined;
  }
}
