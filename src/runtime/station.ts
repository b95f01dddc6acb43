/** How a job outlives its device. */

import type { Backend, BackendOptions } from '../backends/backend.ts';
import { openBackend } from '../backends/open.ts';
import { DeviceError } from '../model/errors.ts';

const MAX_FAILURES = 3;

/** The backend of a run, which may be replaced by the CPU on the way. */
export class Station {
  readonly warnings: string[] = [];
  private current?: Backend;

  constructor(private options: BackendOptions) {}

  get kind(): Backend['kind'] {
    return this.current?.kind ?? 'cpu';
  }

  get adapter(): string | null {
    return this.current?.adapter ?? null;
  }

  /** @param work the seconds that the job would take one CPU core */
  async open(work: number): Promise<Backend> {
    const next = await openBackend(this.options, work);
    this.close();
    this.current = next;
    return next;
  }

  /** Runs `job`. If the device fails under it, `recover` is called with the CPU, and `job` is run again. */
  async surviving(job: () => Promise<void>, recover: (backend: Backend) => Promise<void>): Promise<void> {
    for (let failed = false; ; failed = true) {
      try {
        if (failed) await recover(await this.open(0));
        return await job();
      } catch (error) {
        if (!(error instanceof DeviceError) || !this.current || this.warnings.length >= MAX_FAILURES) throw error;
        this.warnings.push(`${error.message}; the run went on with the CPU`);
        this.options = { ...this.options, backend: 'cpu' };
      }
    }
  }

  /** Runs a job that opens its backend here. If the device fails, it starts over, and `open` then gives the CPU. */
  async restarting<Result>(job: () => Promise<Result>): Promise<Result> {
    let result: Result | undefined;
    const keep = async (): Promise<void> => {
      result = await job();
    };
    await this.surviving(keep, async () => undefined);
    return result as Result;
  }

  close(): void {
    this.current?.close();
  }
}
