/**
 * Series in which rare faults disturb one continuous state, and their answers from a Kalman filter for each history of
 * the faults. It shares no code with the particles.
 */
import { type DynamicNetwork, dynamicNetwork } from '../../src/index.ts';
import { logSumExp } from '../../src/math/log-space.ts';
import { logNormalDensity } from '../../src/math/normal.ts';

/** The histories that are kept. That is all with one change, and all with two that have any weight to speak of. */
const MAX_HISTORIES = 4000;

/** A fault begins with probability `hazard`, and either lasts or passes after one step. */
interface Fault {
  readonly hazard: number;
  readonly lasts?: boolean;
}

/** X = keep · X[t-1] + push + noise, and Y = X + shift + the sensor's noise. */
type Regime = Record<'push' | 'noise' | 'shift' | 'sensor', number>;

export interface SystemDescription {
  readonly faults: readonly Fault[];
  /** @param on 1 for each fault that is on, and else 0 */
  effect(on: number[]): Partial<Regime>;
  readonly keep?: number;
  /** The deviation of X[0]. */
  readonly start?: number;
}

interface FaultySystem extends Required<Omit<SystemDescription, 'effect'>> {
  readonly model: DynamicNetwork;
  readonly names: string[];
  /** For each mask of the faults that are on. */
  readonly regimes: Regime[];
}

interface TrueStep {
  readonly marginals: Readonly<Record<string, Readonly<Record<string, number>>>>;
  readonly moments: Readonly<Record<string, { readonly mean: number; readonly variance: number }>>;
}

export interface TrueResult {
  readonly steps: readonly TrueStep[];
  readonly logEvidence: number | null;
}

export type SeriesTruth = Record<'filter' | 'smooth', TrueResult>;

/** The faults that are on, and the Gaussian of X. */
type Component = Record<'mask' | 'mean' | 'variance', number>;

/** `expected` and `spread` are the mean and the variance of X before the last reading. */
interface FaultHistory extends Component, Record<'log' | 'expected' | 'spread', number> {
  readonly before?: FaultHistory;
}

const isOn = (mask: number, i: number): boolean => ((mask >> i) & 1) === 1;

export function faultySystem({ faults, effect, keep = 1, start = 1 }: SystemDescription): FaultySystem {
  const names = faults.map((_, i) => `F${i}`);
  const regimes = Array.from({ length: 2 ** faults.length }, (_, mask) => ({
    push: 0,
    shift: 0,
    noise: 0,
    sensor: 1,
    ...effect(faults.map((_, i) => Number(isOn(mask, i)))),
  }));
  const nested = (leaf: (regime: Regime) => object, i = 0, mask = 0): object =>
    i === faults.length
      ? leaf(regimes[mask])
      : { true: nested(leaf, i + 1, mask | (1 << i)), false: nested(leaf, i + 1, mask) };
  const prior: Record<string, object> = { X: { gaussian: { mean: 0, deviation: start } } };
  const variables: Record<string, object> = {};
  for (const [i, { hazard, lasts }] of faults.entries()) {
    if (lasts) prior[names[i]] = { table: hazard };
    variables[names[i]] = lasts
      ? { parents: [`${names[i]}[t-1]`], table: { true: 1, false: hazard } }
      : { table: hazard };
  }
  variables.X = {
    parents: [...names, 'X[t-1]'],
    gaussian: nested(({ push, noise }) => ({ mean: push, coefficients: { 'X[t-1]': keep }, deviation: noise })),
  };
  variables.Y = {
    parents: [...names, 'X'],
    gaussian: nested(({ shift, sensor }) => ({ mean: shift, coefficients: { X: 1 }, deviation: sensor })),
  };
  return { model: dynamicNetwork({ prior, variables } as never), names, faults, regimes, keep, start };
}

/** Readings in which fault i begins at `onsets[i]`. `normal` draws a standard normal. */
export function readingsWith(
  { faults, regimes, keep, start }: FaultySystem,
  onsets: number[],
  steps: number,
  normal: () => number,
): { Y: number }[] {
  let x = start * normal();
  return Array.from({ length: steps }, (_, row) => {
    const on = faults.map(({ lasts }, i) => (lasts ? row + 1 >= onsets[i] : row + 1 === onsets[i]));
    const { push, noise, shift, sensor } = regimes[on.reduce((mask, each, i) => mask + (Number(each) << i), 0)];
    x = keep * x + push + noise * normal();
    return { Y: x + shift + sensor * normal() };
  });
}

function logChance(faults: readonly Fault[], before: number, now: number): number {
  return faults.reduce((sum, { hazard, lasts }, i) => {
    const p = lasts && isOn(before, i) ? 1 : hazard;
    return sum + (isOn(now, i) ? Math.log(p) : Math.log1p(-p));
  }, 0);
}

/** A step in the form of a result's, from weighted components. */
function stepOf(names: string[], parts: Component[], weights: number[]): TrueStep {
  const average = (of: (part: Component) => number): number =>
    parts.reduce((sum, part, i) => sum + weights[i] * of(part), 0);
  const mean = average((part) => part.mean);
  const marginals = names.map((name, i) => {
    const p = average(({ mask }) => Number(isOn(mask, i)));
    return [name, { true: p, false: 1 - p }];
  });
  const variance = average((part) => part.variance + (part.mean - mean) ** 2);
  return { marginals: Object.fromEntries(marginals), moments: { X: { mean, variance } } };
}

/** The filtered and the smoothed steps, and the log evidence. A row may lack its reading. */
export function changePointTruth(
  { names, faults, regimes, keep, start }: FaultySystem,
  readings: { Y?: number }[],
): SeriesTruth {
  const chances = regimes.map((_, before) => regimes.map((_, now) => logChance(faults, before, now)));
  const passing = faults.reduce((mask, { lasts }, i) => mask + (lasts ? 0 : 1 << i), 0);
  const first = { mean: 0, variance: start ** 2, expected: 0, spread: 0 };
  let histories: FaultHistory[] = chances[0].map((log, mask) => ({ ...first, log, mask: mask & ~passing }));
  let weights: number[] = [];
  let logEvidence = 0;
  const filtered = readings.map(({ Y }) => {
    const next: FaultHistory[] = [];
    for (const before of histories) {
      for (const [mask, { push, noise, shift, sensor }] of regimes.entries()) {
        let log = before.log + chances[before.mask][mask];
        if (log === -Infinity) continue;
        const [expected, spread] = [keep * before.mean + push, keep ** 2 * before.variance + noise ** 2];
        let [mean, variance] = [expected, spread];
        if (Y !== undefined) {
          const total = spread + sensor ** 2;
          log += logNormalDensity(Y, expected + shift, Math.sqrt(total));
          mean += (spread / total) * (Y - expected - shift);
          variance *= sensor ** 2 / total;
        }
        next.push({ mask, log, mean, variance, expected, spread, before });
      }
    }
    histories = next.sort((a, b) => b.log - a.log).slice(0, MAX_HISTORIES);
    logEvidence = logSumExp(histories.map(({ log }) => log));
    weights = histories.map(({ log }) => Math.exp(log - logEvidence));
    return stepOf(names, histories, weights);
  });
  // The smoother of Rauch, Tung and Striebel, along each history.
  const smoothed: TrueStep[] = [];
  let parts: (Component & { at: FaultHistory })[] = histories.map((at) => ({ ...at, at }));
  for (let row = readings.length - 1; row >= 0; row--) {
    smoothed[row] = stepOf(names, parts, weights);
    parts = parts.map(({ mean, variance, at }) => {
      const { before = at, expected, spread } = at;
      const gain = (keep * before.variance) / spread;
      const earlier = { mean: before.mean + gain * (mean - expected), mask: before.mask, at: before };
      return { ...earlier, variance: before.variance + gain ** 2 * (variance - spread) };
    });
  }
  return { filter: { steps: filtered, logEvidence }, smooth: { steps: smoothed, logEvidence } };
}
