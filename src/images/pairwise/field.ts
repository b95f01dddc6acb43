/**
 * A grey or colour picture under E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate), summed over its channels: its
 * parameters, and what is made of the channels' estimates. levels.ts holds the channels while they are swept.
 */
import type { SweepSchedule } from '../../lattice/schedule.ts';
import { InputError } from '../../model/errors.ts';
import type { KernelCall } from '../device/image-device.ts';
import type { PixelFormat, StoredPicture } from '../device/stored-picture.ts';
import { markHoles, widenMapInHoles } from '../holes/holes.ts';
import { fillWithSpline } from '../holes/spline.ts';
import { estimateNoise, type NoiseEstimate } from '../noise/estimate.ts';
import { BLOCK_PIXELS, meanOf, neighbourDifference, radiusOf } from '../noise/model.ts';
import { checkChanges, type DenoiseSettings, type FieldParameters, withoutUndefined } from '../options.ts';
import { isEightBit } from '../picture.ts';
import type { LoadedProblem } from '../problem.ts';
import { onScene, rounded, type Scene, SHADES_PER_LEVEL } from '../scene.ts';
import { maxPairCost, type SmoothnessPrior } from './prior.ts';
import { scheduleOf, temperatureOf } from './schedule.ts';

/** The variances in the opponent channels, as shares of those on the orthonormal axes that the noise is measured on. */
const OPPONENT_SHARES = [1 / 3, 1 / 2, 3 / 8];
/** A deviation of the noise is never taken to be less than this many levels. */
const MIN_DEVIATION = 0.25;

/** Grain needs as much smoothing as white noise that is as strong at low frequencies. */
function coarsePower(spectrum: readonly number[]): number {
  return meanOf(spectrum.filter((_, i) => radiusOf(i) < 4));
}

export class PairwiseField {
  /** Whether the channels are opponent colours. `lambda` without `chroma` asks for red, green and blue. */
  readonly opponent: boolean;
  /** A channel's estimate is a picture with this many steps to a level. Only a deep picture needs fractions. */
  readonly steps: number;
  readonly estimateFormat: PixelFormat;
  settings: DenoiseSettings;
  /** By channel. They differ only in λ. */
  priors: readonly SmoothnessPrior[];

  private constructor(
    readonly scene: Scene,
    private readonly noise: NoiseEstimate,
    settings: DenoiseSettings,
  ) {
    const { type, colours } = scene.picture;
    this.opponent = colours === 3 && (settings.lambda === undefined || settings.chroma !== undefined);
    this.steps = isEightBit(type) ? 1 : 256;
    this.estimateFormat = { type: this.steps === 1 ? Uint8Array : Uint16Array, channels: 1, colours: 1 };
    this.settings = { ...settings };
    this.priors = this.choosePriors();
  }

  /** Fills the holes of the problem's picture with a first guess, and estimates the noise. */
  static async open({ device, input, mask, options }: LoadedProblem): Promise<PairwiseField> {
    const scene = { device, picture: input.picture, scale: input.scale, holes: await markHoles(device, input, mask) };
    await fillWithSpline(scene);
    return new PairwiseField(scene, await estimateNoise(scene, options.noise), options);
  }

  get schedule(): SweepSchedule {
    return scheduleOf(this.settings, this.priors[0], this.scene);
  }

  get parameters(): FieldParameters {
    const kind = this.scene.picture.colours === 1 ? 'grey' : 'colour';
    const { method = 'gibbs', noise = this.noise.deviation } = this.settings;
    const [first, second] = this.priors;
    const temperature = method === 'icm' ? undefined : temperatureOf(this.settings, first);
    const chroma = this.opponent ? second.lambda : undefined;
    return withoutUndefined({ kind, prior: 'pairwise', method, ...first, chroma, temperature, noise });
  }

  change(changes: DenoiseSettings): void {
    checkChanges(changes, false);
    if (changes.chroma !== undefined && this.scene.picture.colours === 3 && !this.opponent) {
      throw new InputError('this run is in red, green and blue; give chroma when opening it');
    }
    this.settings = { ...this.settings, ...withoutUndefined(changes) };
    this.priors = this.choosePriors();
  }

  /** Gives a kernel the scene, and the functions of channels.wgsl. */
  onChannels(call: KernelCall): KernelCall {
    return onScene(this.scene, this.withChannels(call));
  }

  async energyOf(estimates: readonly StoredPicture[]): Promise<number> {
    const energies = estimates.map(async (estimate, channel) => {
      const prior = this.priors[channel];
      const params = { channel, steps: this.steps, power: prior.power, truncate: maxPairCost(prior) };
      const call = this.onChannels({
        shaders: ['images/pairwise/energy.wgsl'],
        pictures: { estimate },
        params,
        cost: 10,
      });
      const [residuals, costs, truncated] = await this.scene.device.sums(call);
      return residuals + prior.lambda * (costs + truncated * maxPairCost(prior));
    });
    return (await Promise.all(energies)).reduce((sum, energy) => sum + energy);
  }

  /** A new picture in the scene's format, from the estimates of the channels, which are freed. */
  async combine(estimates: readonly StoredPicture[]): Promise<StoredPicture> {
    const { device, picture, scale } = this.scene;
    const [first, second = first, third = first] = estimates;
    // What a deep picture loses in rounding to whole levels is detail if the noise is weaker than that, and else noise.
    const kept = this.steps === 1 ? 1 : 1 / (1 + (2 * this.deviation) ** 2);
    const params = { ...scale, steps: this.steps, kept };
    const call = this.withChannels({
      shaders: ['images/pairwise/combine.wgsl'],
      pictures: { first, second, third },
      params,
    });
    const combined = await device.paint(await device.copy(picture), call);
    device.free(...estimates);
    return combined;
  }

  /** @param mapGain the levels that one step of the map's deviations stands for */
  async paintErrorMap(map: StoredPicture, restored: StoredPicture, mapGain: number): Promise<void> {
    const { scene, noise } = this;
    const grain = coarsePower(noise.spectrum) / meanOf(noise.spectrum) || 1;
    const call = onScene(scene, {
      shaders: ['images/noise/clipping.wgsl', 'images/pairwise/error-map.wgsl'],
      pictures: { restored },
      params: { deviation: Math.max(MIN_DEVIATION, this.deviation), mapGain, grain },
      constants: { SHADES_PER_LEVEL, OPPONENT: Number(this.opponent) },
      cost: 150 * restored.colours,
    });
    await scene.device.paint(map, call);
    await widenMapInHoles({ ...scene, picture: restored }, map, mapGain);
  }

  /** Of the noise in one sample, in levels. */
  private get deviation(): number {
    return (this.settings.noise ?? this.noise.deviation) * this.scene.scale.gain;
  }

  private withChannels(call: KernelCall): KernelCall {
    const constants = { OPPONENT: Number(this.opponent), ...call.constants };
    return { ...call, shaders: ['images/pairwise/channels.wgsl', ...call.shaders], constants };
  }

  /** Smooths in proportion to the noise, and less where neighbours differ by more than the noise explains. */
  private defaultLambda(power: number, channels: readonly number[]): number {
    const { spectrum, total } = this.noise;
    const inChannels = (powers: readonly number[]): number[] =>
      channels.flatMap((channel) =>
        powers
          .slice(channel * BLOCK_PIXELS, (channel + 1) * BLOCK_PIXELS)
          .map((each) => each * (this.opponent ? OPPONENT_SHARES[channel] : 1)),
      );
    const mean = meanOf(spectrum);
    const noisy = inChannels(spectrum.map((each) => (mean > 0 ? each / mean : 1) * this.deviation ** 2));
    const noise = Math.max(MIN_DEVIATION, Math.sqrt(coarsePower(noisy)));
    const detail = Math.max(neighbourDifference(inChannels(total)) - neighbourDifference(noisy), noise ** 2 / 9);
    const ratio = noise / Math.sqrt(detail);
    return rounded(power === 1 ? 0.95 * noise * Math.sqrt(ratio) : 0.5 * ratio);
  }

  private choosePriors(): SmoothnessPrior[] {
    const { lambda, chroma, power = 1, truncate: given } = this.settings;
    const truncate = given === Infinity ? null : (given ?? null);
    const first = lambda ?? this.defaultLambda(power, [0]);
    const others = this.opponent ? (chroma ?? this.defaultLambda(power, [1, 2])) : first;
    return [first, others, others].map((each) => ({ lambda: each, power, truncate }));
  }
}
