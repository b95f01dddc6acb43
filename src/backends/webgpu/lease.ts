/**
 * All jobs that ask for the same adapter share one GPU device. The first lease opens it, and it is destroyed a while
 * after the last is released.
 */
import { platform } from '#platform';
import { type AdapterChoice, findAdapter, ONLY_SOFTWARE } from './adapters.ts';
import { createDevice, type SharedDevice } from './device.ts';

interface AdapterSlot {
  device?: SharedDevice;
  /** Why the last search found no adapter, or else the adapter's kind. The adapter itself can give only one device. */
  lastSearch?: string | { readonly software: boolean };
}

const slots = new Map<AdapterChoice | undefined, AdapterSlot>();
/** Each request waits for this, so that two jobs that start together do not both open a device. */
let previousRequest: Promise<unknown> = Promise.resolve();

export function deviceIsOpen(choice?: AdapterChoice): boolean {
  const device = slots.get(choice)?.device;
  return device !== undefined && !device.lost;
}

/** Why no device can be given, as far as the last search tells. */
function refusal({ lastSearch }: AdapterSlot, allowSoftware: boolean): string | undefined {
  if (typeof lastSearch === 'string') return lastSearch;
  if (lastSearch?.software && !allowSoftware) return ONLY_SOFTWARE;
}

async function takeLease(allowSoftware: boolean, choice?: AdapterChoice): Promise<SharedDevice | string> {
  const slot = slots.get(choice) ?? {};
  if (!refusal(slot, allowSoftware) && !deviceIsOpen(choice)) {
    const found = await findAdapter(choice);
    slots.set(choice, slot);
    slot.lastSearch = typeof found === 'string' ? found : { software: found.software };
    if (typeof found !== 'string' && !refusal(slot, allowSoftware)) slot.device = await createDevice(found);
  }
  const reason = refusal(slot, allowSoftware);
  if (reason) return reason;
  const shared = slot.device as SharedDevice;
  clearTimeout(shared.idleTimer);
  shared.leases++;
  return shared;
}

/** The shared device, which the caller must release once, or why there is none. */
export function leaseDevice(allowSoftware: boolean, choice?: AdapterChoice): Promise<SharedDevice | string> {
  const request = previousRequest.then(() => takeLease(allowSoftware, choice));
  previousRequest = request.catch(() => undefined);
  return request;
}

export function releaseDevice(shared: SharedDevice): void {
  if (--shared.leases > 0) return;
  shared.idleTimer = setTimeout(() => {
    for (const slot of slots.values()) if (slot.device === shared) slot.device = undefined;
    shared.device.destroy();
  }, platform.keepDeviceMs);
}
