/** Gathers the dispatches of several time steps into one submission, and cuts up those that would take too long. */

import type { Backend, Dispatch } from '../../backends/backend.ts';

export class DispatchQueue {
  /** The most work for one submission, in nanoseconds of a CPU core. The run sets it from the measured rate. */
  maxWork = Infinity;
  private dispatches: Dispatch[] = [];
  private work = 0;

  constructor(private readonly backend: Backend) {}

  /** @param blockCost the work of one workgroup, if the kernel can begin at a `firstBlock` other than 0 */
  add(dispatch: Dispatch, blockCost = 0): void {
    // The CPU shares a dispatch between its threads, and pauses within it.
    const fitting = this.backend.kind === 'cpu' ? Infinity : Math.ceil(this.maxWork / blockCost);
    for (let firstBlock = 0; firstBlock < dispatch.groups; firstBlock += fitting) {
      const groups = Math.min(fitting, dispatch.groups - firstBlock);
      if (this.work + groups * blockCost > this.maxWork) this.submit();
      const params = firstBlock === 0 ? dispatch.params : { ...dispatch.params, firstBlock };
      this.dispatches.push({ ...dispatch, groups, params });
      this.work += groups * blockCost;
    }
  }

  /** Does not wait. If the device fails, so does the next read. */
  submit(): void {
    if (this.dispatches.length > 0) void this.backend.run(this.dispatches);
    this.dispatches = [];
    this.work = 0;
  }
}
