import type { Backend } from '../backends/backend.ts';
import { given } from '../lattice/run.ts';
import { affordable, cooling, DESCENT, MAX_SWEEPS, type Schedule, sampling } from '../lattice/stepper.ts';
import { InputError } from '../model/errors.ts';
import { errorMap, type Noisy } from './error-map.ts';
import { estimateRoughness, type Roughness, rounded } from './estimate.ts';
import { type LevelSubject, Levels } from './levels.ts';
import { fromOpponent, NOISE_SHARES, toOpponent } from './opponent.ts';
import { isColour, psnr, type Raster } from './picture.ts';
import { energyOf, isTruncated, type Prior } from './prior.ts';
import { checkSettings, type DenoiseModel, type DenoiseSettings } from './settings.ts';

export interface GreySubject extends LevelSubject, Noisy {
  readonly kind: 'grey' | 'colour';
  /** The picture in red, green and blue, if results are to be turned back to those. */
  readonly original?: Raster;
  readonly clean?: Raster;
}

/** A colour picture goes into opponent colours, unless the caller has set out one energy for red, green and blue. */
export function greySubject(
  raster: Raster,
  { lambda, chroma }: DenoiseSettings,
  rest: Pick<GreySubject, 'missing' | 'spread' | 'clean'>,
): GreySubject {
  const channels = isColour(raster) ? [0, 1, 2] : [0];
  const roughness = estimateRoughness(raster, channels, rest.missing);
  const subject = { ...rest, kind: channels.length === 1 ? 'grey' : 'colour', raster, channels, roughness } as const;
  if (channels.length === 1 || (lambda !== undefined && chroma === undefined)) return subject;
  const turned = toOpponent(raster);
  const [brightness, differences] = [[0], [1, 2]].map((some) => estimateRoughness(turned, some, rest.missing));
  return { ...subject, raster: turned, original: raster, opponent: { brightness, chroma: differences } };
}

/** Smooths in proportion to the noise, and less where neighbours differ by more than the noise explains. */
function lambdaFor(power: number, roughness: Roughness, noise = roughness.noise): number {
  const deviation = Math.max(0.25, noise);
  const ratio = deviation / Math.sqrt(Math.max(roughness.difference ** 2 - 2 * deviation ** 2, deviation ** 2 / 9));
  return rounded(power === 1 ? 0.95 * deviation * Math.sqrt(ratio) : 0.5 * ratio);
}

/** The priors of a picture's first three channels. */
function priorsOf(settings: DenoiseSettings, { roughness, opponent }: GreySubject): Prior[] {
  const { lambda, chroma, power = 1, noise } = settings;
  const truncate = settings.truncate === Infinity ? null : (settings.truncate ?? null);
  const share = (axis: keyof typeof NOISE_SHARES): number =>
    opponent
      ? lambdaFor(power, opponent[axis], noise && noise * NOISE_SHARES[axis])
      : lambdaFor(power, roughness, noise);
  const first = lambda ?? share('brightness');
  const others = opponent ? (chroma ?? share('chroma')) : first;
  return [first, others, others].map((each) => ({ lambda: each, power, truncate }));
}

/** Relaxes towards the state at a temperature for so many sweeps, and then follows another schedule. */
function relaxing(sweeps: number, temperature: number, rest: Schedule): Schedule {
  return {
    sweeps: sweeps + rest.sweeps,
    move: (position) =>
      position < sweeps ? { temperature, relax: (position + 1) / sweeps } : rest.move(position - sweeps),
  };
}

/** The temperature that `gibbs` samples at, where a site strays by about a level, or that `anneal` cools from. */
function temperatureOf({ method, temperature }: DenoiseSettings, { lambda, power }: Prior): number {
  if (method === 'anneal') return temperature ?? (power === 2 ? lambda + 0.25 : 0.25);
  return temperature ?? rounded(power === 2 ? 1 + 4 * lambda : 0.1 + 0.7 * lambda);
}

function scheduleOf(settings: DenoiseSettings, prior: Prior, { raster, missing }: GreySubject): Schedule {
  const sites = raster.width * raster.height;
  const temperature = temperatureOf(settings, prior);
  if (settings.method === 'icm') return DESCENT;
  const hard = isTruncated(prior) || missing !== undefined;
  if (settings.method === 'anneal') {
    const sweeps = settings.sweeps ?? (hard ? affordable(1e8, sites, 150, 3000) : affordable(3e7, sites, 60, 1000));
    const cooled = temperature > 0 ? Math.floor(sweeps / 4) : 0;
    return relaxing(sweeps - cooled, 0, cooling(cooled, temperature, temperature / 10));
  }
  // A temperature of the caller's own is likely a high one, where the mean takes many more samples.
  const least = hard || settings.temperature !== undefined ? 80 : 20;
  const sweeps = settings.sweeps ?? affordable(1e6 * least, sites, least, 1000);
  const relaxed = Math.min(Math.floor(0.6 * sweeps), hard ? 400 : 30);
  return relaxing(relaxed, temperature, sampling(sweeps - relaxed, temperature));
}

/** A grey or colour picture under E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate), summed over its channels. */
export function greyModel(backend: Backend, subject: GreySubject, setup: DenoiseSettings, seed: number): DenoiseModel {
  const { kind, raster, channels, missing, roughness, opponent, original, clean } = subject;
  const levels = new Levels(backend, subject, seed);
  let settings = given(setup);
  let priors = priorsOf(settings, subject);
  const read = async (averaged: number): Promise<Raster> => {
    const data = new Uint8Array(raster.data);
    await levels.read(data, averaged);
    return { ...raster, data };
  };
  const shown = (picture: Raster): Raster => {
    const { data } = picture;
    if (kind === 'grey' && raster.channels >= 3) {
      for (let at = 0; at < data.length; at += raster.channels) data[at + 1] = data[at + 2] = data[at];
    }
    return original ? fromOpponent(picture, raster, original) : picture;
  };
  return {
    lattice: levels.lattice,
    boards: levels.channels.map(({ state }) => state),
    capacity: MAX_SWEEPS,
    sweep: (sweeps, lastChange) => levels.sweep(sweeps, priors, lastChange),
    parameters() {
      const { method = 'gibbs', noise = roughness.noise } = settings;
      const temperature = method === 'icm' ? undefined : temperatureOf(settings, priors[0]);
      return given({ kind, method, ...priors[0], chroma: opponent && priors[1].lambda, temperature, noise });
    },
    change(changes) {
      checkSettings(changes, false);
      if (changes.chroma !== undefined && kind === 'colour' && !opponent) {
        throw new InputError('this run is in red, green and blue; give chroma when opening it');
      }
      settings = { ...settings, ...given(changes) };
      priors = priorsOf(settings, subject);
    },
    schedule: () => scheduleOf(settings, priors[0], subject),
    start: async () => levels.load(),
    async measure(averaged) {
      const estimate = await read(averaged);
      const energy = channels.reduce(
        (sum, channel) => sum + energyOf(estimate, raster, channel, priors[channel], missing),
        0,
      );
      return given({ energy, psnr: clean && psnr(shown(estimate), clean) });
    },
    async scene(view, averaged) {
      if (view !== 'uncertainty' || settings.temperature !== undefined)
        return { ...levels.scene(), opponent: original !== undefined };
      return levels.sceneOf(errorMap(await read(averaged), subject, settings.noise));
    },
    async picture(view, averaged) {
      if (view === 'input') return { ...raster, data: new Uint8Array((original ?? raster).data) };
      return shown(await read(view === 'estimate' ? averaged : 0));
    },
  };
}
