/** All jobs share one GPU device. The first lease opens it, and it is destroyed a while after the last is released. */
import { platform } from '#platform';
import { createDevice, findAdapter, type SharedDevice } from './device.ts';

let current: SharedDevice | undefined;
/** Why the last search found no adapter, or else the adapter's kind. The adapter itself can give only one device. */
let lastSearch: string | { readonly software: boolean } | undefined;
/** Each request waits for this, so that two jobs that start together do not both open a device. */
let previousRequest: Promise<unknown> = Promise.resolve();

export function deviceIsOpen(): boolean {
  return current !== undefined && !current.lost;
}

/** Why no device can be given, as far as the last search tells. */
function refusal(allowSoftware: boolean): string | undefined {
  if (typeof lastSearch === 'string') return lastSearch;
  if (lastSearch?.software && !allowSoftware) return 'the only adapter is a software one, slower than the CPU path';
}

async function takeLease(allowSoftware: boolean): Promise<SharedDevice | string> {
  if (!refusal(allowSoftware) && !deviceIsOpen()) {
    const found = await findAdapter();
    lastSearch = typeof found === 'string' ? found : { software: found.software };
    if (typeof found !== 'string' && !refusal(allowSoftware)) current = await createDevice(found);
  }
  const reason = refusal(allowSoftware);
  if (reason) return reason;
  const shared = current as SharedDevice;
  clearTimeout(shared.idleTimer);
  shared.leases++;
  return shared;
}

/** The shared device, which the caller must release once, or why there is none. */
export function leaseDevice(allowSoftware: boolean): Promise<SharedDevice | string> {
  const request = previousRequest.then(() => takeLease(allowSoftware));
  previousRequest = request.catch(() => undefined);
  return request;
}

export function releaseDevice(shared: SharedDevice): void {
  if (--shared.leases > 0) return;
  shared.idleTimer = setTimeout(() => {
    if (current === shared) current = undefined;
    shared.device.destroy();
  }, platform.keepDeviceMs);
}
