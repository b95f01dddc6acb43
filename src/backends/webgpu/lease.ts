import type { Platform } from '../platform.ts';
import { type Adapter, createDevice, type Device, findAdapter } from './device.ts';

export interface Lease {
  readonly device: Device;
  release(): void;
}

interface Held {
  readonly device: Device;
  holders: number;
  timer?: ReturnType<typeof setTimeout>;
}

let held: Held | undefined;
/** The last search, without its adapter, which serves one device only. */
let known: Pick<Adapter, 'software'> | string | undefined;
let turn: Promise<unknown> = Promise.resolve();

export function deviceIsOpen(): boolean {
  return held !== undefined && !held.device.lost;
}

async function lease(platform: Platform, softwareToo: boolean): Promise<Lease | string> {
  const refusal = (): string | undefined => {
    if (typeof known === 'string') return known;
    return known?.software && !softwareToo ? 'the only adapter is a software one, slower than the CPU path' : undefined;
  };
  if (!refusal() && !deviceIsOpen()) {
    const found = await findAdapter(platform);
    known = typeof found === 'string' ? found : { software: found.software };
    if (typeof found !== 'string' && !refusal()) held = { device: await createDevice(found), holders: 0 };
  }
  const reason = refusal();
  if (reason) return reason;
  const mine = held as Held;
  clearTimeout(mine.timer);
  mine.holders++;
  const destroy = (): void => {
    if (held === mine) held = undefined;
    mine.device.device.destroy();
  };
  return {
    device: mine.device,
    release() {
      // A live Dawn device keeps Node running, so an unused one is destroyed after a moment.
      if (--mine.holders === 0) mine.timer = setTimeout(destroy, platform.keepDeviceMs);
    },
  };
}

/** A hold on the one shared device, or why there is none. */
export function leaseDevice(platform: Platform, softwareToo: boolean): Promise<Lease | string> {
  const result = turn.then(() => lease(platform, softwareToo));
  turn = result.catch(() => undefined);
  return result;
}
