/** The sweeps that each method makes on a grey or colour picture, and their temperatures. */
import { cooling, DESCENT, defaultSweeps, type SweepSchedule, sampling } from '../../lattice/schedule.ts';
import type { DenoiseSettings } from '../options.ts';
import { rounded, type Scene } from '../scene.ts';
import { isTruncated, type SmoothnessPrior } from './prior.ts';

/** Relaxes real-valued levels for so many sweeps, and then goes on with another schedule. */
function relaxing(sweeps: number, temperature: number, rest: SweepSchedule): SweepSchedule {
  return {
    sweeps: sweeps + rest.sweeps,
    at: (position) =>
      position < sweeps ? { temperature, relaxation: (position + 1) / sweeps } : rest.at(position - sweeps),
  };
}

/** The temperature that `anneal` cools from, or that `gibbs` samples at, where a site varies by about one level. */
export function temperatureOf({ method, temperature }: DenoiseSettings, { lambda, power }: SmoothnessPrior): number {
  if (method === 'anneal') return temperature ?? (power === 2 ? lambda + 0.25 : 0.25);
  return temperature ?? rounded(power === 2 ? 1 + 4 * lambda : 0.1 + 0.7 * lambda);
}

export function scheduleOf(settings: DenoiseSettings, prior: SmoothnessPrior, { device, holes }: Scene): SweepSchedule {
  if (settings.method === 'icm') return DESCENT;
  const sites = device.pixels;
  const temperature = temperatureOf(settings, prior);
  const slow = isTruncated(prior) || holes !== undefined;
  if (settings.method === 'anneal') {
    const sweeps =
      settings.sweeps ?? (slow ? defaultSweeps(1e8, sites, 150, 3000) : defaultSweeps(3e7, sites, 60, 1000));
    const cooled = temperature > 0 ? Math.floor(sweeps / 4) : 0;
    return relaxing(sweeps - cooled, 0, cooling(cooled, temperature, temperature / 10));
  }
  // A temperature that the caller gives is likely a high one, where the mean takes many more samples.
  const minSweeps = slow || settings.temperature !== undefined ? 80 : 20;
  const sweeps = settings.sweeps ?? defaultSweeps(1e6 * minSweeps, sites, minSweeps, 1000);
  const relaxed = Math.min(Math.floor(0.6 * sweeps), slow ? 400 : 30);
  return relaxing(relaxed, temperature, sampling(sweeps - relaxed, temperature));
}
