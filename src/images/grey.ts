/** A grey or colour picture under E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate), summed over its channels. */
import type { Backend } from '../backends/backend.ts';
import type { Drawing, View } from '../lattice/draw.ts';
import type { Checkerboard, LatticeBuffers } from '../lattice/lattice.ts';
import type { Raster } from '../lattice/raster.ts';
import { cooling, DESCENT, defaultSweeps, type SweepSchedule, sampling } from '../lattice/schedule.ts';
import type { ScheduledSweep } from '../lattice/stepper.ts';
import { InputError } from '../model/errors.ts';
import { errorMap } from './error-map.ts';
import { type ChannelRoughness, estimateRoughness, type Roughness, roughnessOfChannel, rounded } from './estimate.ts';
import { Levels } from './levels.ts';
import { fromOpponent, toOpponent } from './opponent.ts';
import {
  checkChanges,
  type DenoiseMeasures,
  type DenoiseModel,
  type DenoiseParameters,
  type DenoiseSettings,
  withoutUndefined,
} from './options.ts';
import { isColour, psnr } from './picture.ts';
import { energyOf, isTruncated, type SmoothnessPrior } from './prior.ts';

export interface GreyProblem {
  readonly kind: 'grey' | 'colour';
  /** The noisy picture, in the channels of the energy. */
  readonly raster: Raster;
  /** The channels of the raster to restore. */
  readonly channels: readonly number[];
  /** 1 for each pixel that is unknown. */
  readonly missing?: Uint8Array;
  /** Whether to keep the samples' squares, for their standard deviation. */
  readonly keepsSquares: boolean;
  /** Of the picture as it was given. */
  readonly roughness: Roughness;
  /** When `raster` is in opponent colours: the roughness of its brightness and of its colour differences. */
  readonly opponent?: { readonly brightness: Roughness; readonly chroma: Roughness };
  /** The picture in red, green and blue, if results are to be converted back to those. */
  readonly original?: Raster;
  readonly clean?: Raster;
}

/** A colour picture is converted to opponent colours, unless `lambda` alone asks for red, green and blue. */
export function greyProblem(
  raster: Raster,
  { lambda, chroma }: DenoiseSettings,
  rest: Pick<GreyProblem, 'missing' | 'keepsSquares' | 'clean'>,
): GreyProblem {
  const channels = isColour(raster) ? [0, 1, 2] : [0];
  const roughness = estimateRoughness(raster, channels, rest.missing);
  const problem = { ...rest, kind: channels.length === 1 ? 'grey' : 'colour', raster, channels, roughness } as const;
  if (channels.length === 1 || (lambda !== undefined && chroma === undefined)) return problem;
  const converted = toOpponent(raster);
  const [brightness, differences] = [[0], [1, 2]].map((some) => estimateRoughness(converted, some, rest.missing));
  return { ...problem, raster: converted, original: raster, opponent: { brightness, chroma: differences } };
}

/** Smooths in proportion to the noise, and less where neighbours differ by more than the noise explains. */
function defaultLambda(power: number, { noise, detailVariance }: ChannelRoughness): number {
  const ratio = noise / Math.sqrt(detailVariance);
  return rounded(power === 1 ? 0.95 * noise * Math.sqrt(ratio) : 0.5 * ratio);
}

/** The priors of a picture's first three channels. */
function priorsOf(settings: DenoiseSettings, problem: GreyProblem): SmoothnessPrior[] {
  const { lambda, chroma, power = 1, noise } = settings;
  const truncate = settings.truncate === Infinity ? null : (settings.truncate ?? null);
  const first = lambda ?? defaultLambda(power, roughnessOfChannel(problem, 0, noise));
  const others = problem.opponent ? (chroma ?? defaultLambda(power, roughnessOfChannel(problem, 1, noise))) : first;
  return [first, others, others].map((each) => ({ lambda: each, power, truncate }));
}

/** Relaxes real-valued levels for so many sweeps, and then goes on with another schedule. */
function relaxing(sweeps: number, temperature: number, rest: SweepSchedule): SweepSchedule {
  return {
    sweeps: sweeps + rest.sweeps,
    at: (position) =>
      position < sweeps ? { temperature, relaxation: (position + 1) / sweeps } : rest.at(position - sweeps),
  };
}

/** The temperature that `anneal` cools from, or that `gibbs` samples at, where a site varies by about one level. */
function temperatureOf({ method, temperature }: DenoiseSettings, { lambda, power }: SmoothnessPrior): number {
  if (method === 'anneal') return temperature ?? (power === 2 ? lambda + 0.25 : 0.25);
  return temperature ?? rounded(power === 2 ? 1 + 4 * lambda : 0.1 + 0.7 * lambda);
}

function scheduleOf(
  settings: DenoiseSettings,
  prior: SmoothnessPrior,
  { raster, missing }: GreyProblem,
): SweepSchedule {
  if (settings.method === 'icm') return DESCENT;
  const sites = raster.width * raster.height;
  const temperature = temperatureOf(settings, prior);
  const slow = isTruncated(prior) || missing !== undefined;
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

export class GreyModel implements DenoiseModel {
  readonly grid: Checkerboard;
  readonly states: readonly LatticeBuffers[];
  private readonly levels: Levels;
  private settings: DenoiseSettings;
  private priors: readonly SmoothnessPrior[];

  constructor(
    backend: Backend,
    private readonly problem: GreyProblem,
    settings: DenoiseSettings,
    seed: number,
  ) {
    this.levels = new Levels(backend, problem, seed);
    this.grid = this.levels.grid;
    this.states = this.levels.channels.map(({ state }) => state);
    this.settings = { ...settings };
    this.priors = priorsOf(settings, problem);
  }

  get schedule(): SweepSchedule {
    return scheduleOf(this.settings, this.priors[0], this.problem);
  }

  get parameters(): DenoiseParameters {
    const { kind, roughness, opponent } = this.problem;
    const { method = 'gibbs', noise = roughness.noise } = this.settings;
    const [first, second] = this.priors;
    const temperature = method === 'icm' ? undefined : temperatureOf(this.settings, first);
    return withoutUndefined({ kind, method, ...first, chroma: opponent && second.lambda, temperature, noise });
  }

  change(changes: DenoiseSettings): void {
    checkChanges(changes, false);
    if (changes.chroma !== undefined && this.problem.kind === 'colour' && !this.problem.opponent) {
      throw new InputError('this run is in red, green and blue; give chroma when opening it');
    }
    this.settings = { ...this.settings, ...withoutUndefined(changes) };
    this.priors = priorsOf(this.settings, this.problem);
  }

  start(): void {
    this.levels.load();
  }

  sweep(sweeps: readonly ScheduledSweep[]): Promise<void> {
    return this.levels.sweep(sweeps, this.priors);
  }

  async measure(averaged: number): Promise<DenoiseMeasures> {
    const { raster, channels, missing, clean } = this.problem;
    const estimate = await this.levels.read(averaged);
    let energy = 0;
    for (const channel of channels) energy += energyOf(estimate, raster, channel, this.priors[channel], missing);
    return clean ? { energy, psnr: psnr(this.toInputChannels(estimate), clean) } : { energy };
  }

  async drawing(view: View, averaged: number): Promise<Drawing> {
    const { levels, problem, settings } = this;
    if (view !== 'uncertainty' || settings.temperature !== undefined) return levels.drawing(view, averaged);
    return levels.drawingOfMap(errorMap(await levels.read(averaged), problem, settings.noise));
  }

  async picture(view: View, averaged: number): Promise<Raster> {
    const { raster, original = raster } = this.problem;
    if (view === 'input') return { ...raster, data: new Uint8Array(original.data) };
    return this.toInputChannels(await this.levels.read(view === 'estimate' ? averaged : 0));
  }

  /** Converts a picture, in place, from the channels of the energy to those that the caller gave. */
  private toInputChannels(picture: Raster): Raster {
    const { kind, raster, original } = this.problem;
    const { data, channels } = picture;
    if (kind === 'grey' && channels >= 3) {
      for (let at = 0; at < data.length; at += channels) data[at + 1] = data[at + 2] = data[at];
    }
    return original ? fromOpponent(picture, raster, original) : picture;
  }
}
