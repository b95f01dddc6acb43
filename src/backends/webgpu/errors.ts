/**
 * WebGPU reports errors late, and failed work just leaves zeros in its buffers. So every call of the device is made
 * inside `watch`, and `wait` throws the first error of any of them.
 */
import { DeviceError } from '../../model/errors.ts';
import type { SharedDevice } from './device.ts';

export class ErrorWatcher {
  private firstError?: string;
  private pendingScopes: Promise<unknown> = Promise.resolve();

  constructor(private readonly shared: SharedDevice) {}

  watch<Result>(call: () => Result): Result {
    const { device } = this.shared;
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    try {
      return call();
    } finally {
      const note = (error: GPUError | Error | null): void => {
        this.firstError ??= error?.message;
      };
      const scopes = [device.popErrorScope(), device.popErrorScope()].map((scope) => scope.then(note, note));
      this.pendingScopes = Promise.all([this.pendingScopes, ...scopes]).then(() => undefined);
    }
  }

  async wait(work: Promise<void>): Promise<void> {
    const rejection = await work.catch((error: Error) => error.message);
    await this.pendingScopes;
    if (this.shared.lost) throw new DeviceError(`the GPU device was lost: ${this.shared.lost}`);
    const cause = this.firstError ?? rejection;
    if (cause !== undefined) throw new DeviceError(`the GPU failed: ${cause.split('\n')[0]}`);
  }
}
