/**
 * Takes populations up the levels of tempering, from nearly flat to the posterior (Del Moral, Doucet and Jasra 2006).
 * At each level the chains are weighed, resampled and swept. The first climb chooses the levels, as far apart as
 * leaves most of each population effective. Later climbs take the same ones, and never wait for the device on the way.
 */
import type { Backend } from '../../backends/backend.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import type { Reweigher, RoundSweeper, TemperedChains } from '../gibbs/chain-kernel.ts';
import { MAX_LEVELS, Populations } from './populations.ts';

/** A level must leave this share of the chains effective. Above the second share, the next step is longer. */
const MIN_EFFICIENCY = 0.6;
const HIGH_EFFICIENCY = 0.88;
/** In sharpness. The start is moved down by `START_STEP` until uniform draws fit it. */
const START_STEP = 4;
const MIN_START = -60;
const MIN_STEP = 2 ** -8;
const MAX_STEP = 2;
/** Levels stay on the device up to so many words. Any others are planned again for each climb. */
const MAX_KEPT_WORDS = 2 ** 26;
/** More than the sweeps of one climb at one level, which keeps the random numbers of the climbs apart. */
export const MAX_LEVEL_SWEEPS = 2 ** 12;

interface Level {
  readonly reweigher: Reweigher;
  /** None at the posterior, whose sweeps are the caller's. */
  readonly sweeper?: RoundSweeper;
}

/** The climb hands each round of sweeps to its caller, which queues it. The round has been begun. */
export type Climb = AsyncGenerator<RoundSweeper, Float64Array>;

/**
 * The number of a ladder's sweeper at the posterior. Its levels take the numbers after it.
 * @param run tells apart the ladders that share a seed
 */
export function firstRunOf(run: number): number {
  return (1 + run) * (MAX_LEVELS + 1);
}

export class Ladder {
  /** The sharpness of each level that has been chosen. The last is infinite. */
  readonly sharpnesses: number[] = [];
  /** Set this to end the first climb in one step, when there is no time for more. */
  isRushed = false;
  private readonly kept: Level[] = [];
  private keptWords = 0;
  private step = 1;
  private climbs = 0;

  /** @param firstRun from `firstRunOf` */
  static async open(backend: Backend, tempered: TemperedChains, seed: number, firstRun: number): Promise<Ladder> {
    const random = { ...seedParams(seed), stream: STREAMS.gibbsChains + firstRun };
    return new Ladder(await Populations.open(backend, tempered, random), firstRun);
  }

  private constructor(
    readonly populations: Populations,
    private readonly firstRun: number,
  ) {}

  /**
   * Starts the chains afresh, and leaves them resampled for the posterior.
   * @returns the log of each population's estimate of the evidence
   */
  async *climb(sweepsPerLevel: number): Climb {
    const { populations, sharpnesses } = this;
    const firstSweep = this.climbs++ * MAX_LEVEL_SWEEPS;
    let logScale = 0;
    for (let index = 0; sharpnesses[index - 1] !== Infinity; index++) {
      const level = this.kept[index] ?? (await this.openLevel(index, firstSweep));
      const { reweigher, sweeper } = level;
      populations.weigh(reweigher, index);
      populations.resample();
      logScale += reweigher.logScale;
      for (let left = sweepsPerLevel; sweeper && left > 0; left -= sweeper.maxRoundSweeps) {
        sweeper.beginRound(Math.min(left, sweeper.maxRoundSweeps));
        yield sweeper;
      }
      if (this.kept[index] !== level) for (const each of [reweigher, sweeper]) each?.free();
    }
    const levels = await populations.weights(0, sharpnesses.length);
    return Float64Array.from(levels[0], (_, p) => levels.reduce((sum, weights) => sum + weights[p].logMean, logScale));
  }

  private async openLevel(index: number, firstSweep: number): Promise<Level> {
    const { populations, sharpnesses } = this;
    if (index === sharpnesses.length) sharpnesses.push(await this.chooseSharpness(index));
    const sharpness = sharpnesses[index];
    const [reweigher, sweeper] = await Promise.all([
      this.reweigherFor(index, sharpness),
      sharpness < Infinity
        ? populations.tempered.sweeperAt(sharpness, this.firstRun + 1 + index, firstSweep)
        : undefined,
    ]);
    this.keptWords += reweigher.words + (sweeper?.words ?? 0);
    const level = { reweigher, sweeper };
    if (this.keptWords <= MAX_KEPT_WORDS) this.kept[index] = level;
    return level;
  }

  private reweigherFor(index: number, sharpness: number): Promise<Reweigher> {
    return this.populations.tempered.reweigher(this.sharpnesses[index - 1], sharpness);
  }

  /** The mean share of the chains that a level would leave effective. */
  private async efficiencyAt(index: number, sharpness: number): Promise<number> {
    const reweigher = await this.reweigherFor(index, sharpness);
    this.populations.weigh(reweigher, index);
    const [weights] = await this.populations.weights(index, index + 1);
    reweigher.free();
    return weights.reduce((sum, { efficiency }) => sum + efficiency, 0) / weights.length;
  }

  private async chooseSharpness(index: number): Promise<number> {
    if (index === 0) {
      let start = -START_STEP;
      while (start > MIN_START && (await this.efficiencyAt(0, start)) < MIN_EFFICIENCY) start -= START_STEP;
      return start;
    }
    const previous = this.sharpnesses[index - 1];
    if (this.isRushed || index === MAX_LEVELS - 1 || previous >= this.populations.tempered.end) return Infinity;
    for (; this.step > MIN_STEP; this.step /= 2) {
      const sharpness = previous + this.step;
      const efficiency = await this.efficiencyAt(index, sharpness);
      if (efficiency < MIN_EFFICIENCY) continue;
      if (efficiency > HIGH_EFFICIENCY) this.step = Math.min(MAX_STEP, 2 * this.step);
      return sharpness;
    }
    this.step = 2 * MIN_STEP;
    return previous + MIN_STEP;
  }
}
