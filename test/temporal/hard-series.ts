/**
 * Generated series that are hard for particles, each with its true answers: rare faults of several sorts, sharp sensors,
 * outliers and far thresholds. The tests run a few, and the benchmark many.
 */
import {
  type DynamicNetwork,
  dynamicNetwork,
  filter,
  hiddenMarkov,
  type SeriesResult,
  smooth,
} from '../../src/index.ts';
import { logNormalCdf, logNormalDensity } from '../../src/math/normal.ts';
import { type Random, randomNormal, seededRandom } from '../../src/math/random.ts';
import {
  changePointTruth,
  faultySystem,
  readingsWith,
  type SeriesTruth,
  type SystemDescription,
  type TrueResult,
} from './change-points.ts';

type Rows = Record<string, number | boolean>[];

interface HardSeries {
  readonly model: DynamicNetwork;
  readonly readings: Rows;
  readonly truth: SeriesTruth;
}

class Draws {
  constructor(readonly random: Random) {}

  between = (low: number, high: number): number => low + (high - low) * this.random();
  whole = (low: number, high: number): number => Math.floor(this.between(low, high + 1));
  scale = (low: number, high: number): number => Math.exp(this.between(Math.log(low), Math.log(high)));
  hazard = (): number => 10 ** this.between(-9, -4);
  sign = (): number => (this.random() < 0.5 ? -1 : 1);
  normal = (): number => randomNormal(this.random);
}

type Effect = SystemDescription['effect'];

/** The faults numbered in `happening` begin in the first half of the series. */
function withFaults(
  draw: Draws,
  description: SystemDescription,
  happening: number[],
  steps: number,
  alter = (readings: { Y: number }[]): { Y: number }[] => readings,
): HardSeries {
  const system = faultySystem(description);
  const onsets = system.faults.map((_, i) => (happening.includes(i) ? draw.whole(1, steps / 2) : Infinity));
  const readings = alter(readingsWith(system, onsets, steps, draw.normal));
  return { model: system.model, readings, truth: changePointTruth(system, readings) };
}

async function exactTruth(model: DynamicNetwork, readings: Rows): Promise<SeriesTruth> {
  const options = { method: 'exact' } as const;
  return { filter: await filter(model, readings, options), smooth: await smooth(model, readings, options) };
}

/** Forward-backward on a fine grid, for X = keep · X[t-1] + noise with X[0] standard. */
function gridTruth(keep: number, noise: number, logLikelihoods: ((x: number) => number)[]): SeriesTruth {
  const spacing = Math.min(noise / 1.5, 0.05);
  const grid = Array.from({ length: Math.ceil(30 / spacing) }, (_, i) => i * spacing - 15);
  const moves = grid.map((from) => grid.map((to) => spacing * Math.exp(logNormalDensity(to, keep * from, noise))));
  const dot = (a: number[], b: number[]): number => a.reduce((sum, x, i) => sum + x * b[i], 0);
  const arrivals = grid.map((_, to) => moves.map((row) => row[to]));
  const stepOf = (masses: number[]): TrueResult['steps'][number] => {
    const total = masses.reduce((a, b) => a + b);
    const mean = dot(masses, grid) / total;
    const variance = masses.reduce((sum, mass, i) => sum + mass * (grid[i] - mean) ** 2, 0) / total;
    return { marginals: {}, moments: { X: { mean, variance } } };
  };
  const likelihoods = logLikelihoods.map((logAt) => grid.map((x) => Math.exp(logAt(x))));
  let masses = grid.map((x) => spacing * Math.exp(logNormalDensity(x, 0, 1)));
  const forward = likelihoods.map((row) => (masses = arrivals.map((from, i) => dot(from, masses) * row[i])));
  const logEvidence = Math.log(masses.reduce((a, b) => a + b));
  const smoothed = [];
  for (let row = forward.length - 1, later = grid.map(() => 1); row >= 0; row--) {
    smoothed[row] = stepOf(forward[row].map((mass, i) => mass * later[i]));
    const seen = later.map((x, i) => x * likelihoods[row][i]);
    later = moves.map((to) => dot(to, seen));
  }
  return { filter: { steps: forward.map(stepOf), logEvidence }, smooth: { steps: smoothed, logEvidence } };
}

/** A state that wanders, and an alarm that tends to sound when it is above a threshold. */
export function alarmSeries({ keep, noise, slope, threshold }: Record<string, number>, alarms: boolean[]): HardSeries {
  const model = dynamicNetwork({
    prior: { X: { gaussian: { mean: 0, deviation: 1 } } },
    variables: {
      X: { parents: ['X[t-1]'], gaussian: { coefficients: { 'X[t-1]': keep }, deviation: noise } },
      Alarm: { parents: ['X'], probit: { intercept: -slope * threshold, coefficients: { X: slope } } },
    },
  });
  const logLikelihoods = alarms.map((on) => (x: number) => logNormalCdf((on ? slope : -slope) * (x - threshold)));
  return { model, readings: alarms.map((Alarm) => ({ Alarm })), truth: gridTruth(keep, noise, logLikelihoods) };
}

const FAMILIES: Record<string, (draw: Draws) => HardSeries | Promise<HardSeries>> = {
  'a lasting fault that shifts the readings a little'(draw) {
    const [shift, noise] = [draw.sign() * draw.between(0.9, 2), draw.scale(0.03, 0.3)];
    const effect: Effect = ([on]) => ({ shift: on * shift, noise });
    return withFaults(draw, { faults: [{ hazard: draw.hazard(), lasts: true }], effect, keep: 0.5 }, [0], 80);
  },
  'a lasting fault that drives a hidden state'(draw) {
    const [push, noise] = [draw.sign() * draw.scale(0.05, 0.5), draw.scale(0.01, 0.1)];
    const effect: Effect = ([on]) => ({ push: on * push, noise });
    const keep = draw.between(0.95, 1);
    return withFaults(draw, { faults: [{ hazard: draw.hazard(), lasts: true }], effect, keep }, [0], 80);
  },
  'a jump that passes, and shows slowly'(draw) {
    const [push, noise] = [draw.sign() * draw.between(1.5, 4), draw.scale(0.003, 0.1)];
    const effect: Effect = ([on]) => ({ push: on * push, noise });
    return withFaults(draw, { faults: [{ hazard: draw.hazard() }], effect, start: 0.2 }, [0], 70);
  },
  'a jump of unknown size'(draw) {
    const [wide, noise] = [draw.between(2, 8), draw.random() < 0.3 ? 0 : draw.scale(0.003, 0.1)];
    const effect: Effect = ([on]) => ({ noise: on ? wide : noise });
    return withFaults(draw, { faults: [{ hazard: draw.hazard() }], effect, start: 0.3 }, [0], 60);
  },
  'one of several faults'(draw) {
    const faults = [true, true, false].map((lasts) => ({ hazard: draw.hazard(), lasts }));
    const [shift, drift, jump] = [draw.between(1.5, 3), draw.between(0.1, 0.3), draw.between(2, 5)];
    const effect: Effect = ([a, b, c]) => ({ shift: a * shift, push: b * drift - c * jump, noise: 0.05 });
    return withFaults(draw, { faults, effect, keep: 0.98, start: 0.3 }, [draw.whole(0, 2)], 50);
  },
  'two faults that show only together'(draw) {
    const faults = [0, 1].map(() => ({ hazard: 10 ** draw.between(-7, -3), lasts: true }));
    const shift = draw.between(1.8, 4);
    const effect: Effect = ([a, b]) => ({ shift: a * b * shift, noise: 0.1 });
    return withFaults(draw, { faults, effect, keep: 0.7 }, [0, 1], 50);
  },
  'a sharp sensor'(draw) {
    const [sensor, push, start] = [draw.scale(1e-4, 1e-2), draw.between(1, 8), draw.scale(1, 10)];
    const effect: Effect = ([on]) => ({ push: on * push, noise: 1, sensor });
    return withFaults(draw, { faults: [{ hazard: draw.hazard(), lasts: true }], effect, keep: 0.9, start }, [0], 40);
  },
  'an outlier'(draw) {
    // The model may or may not have a state that explains it.
    const [wide, noise, size] = [draw.random() < 0.5 ? 20 : 1, draw.scale(0.05, 1), draw.between(6, 40)];
    const effect: Effect = ([glitch, bias]) => ({ shift: 2 * bias, noise, sensor: glitch ? wide : 1 });
    const faults = [{ hazard: draw.hazard() }, { hazard: draw.hazard(), lasts: true }];
    const at = draw.whole(0, 20);
    const spoil = (readings: { Y: number }[]): { Y: number }[] => readings.with(at, { Y: readings[at].Y + size });
    return withFaults(draw, { faults, effect, keep: 0.9 }, [], 40, spoil);
  },
  async 'a hidden Markov model whose readings mislead it'(draw) {
    const states = Array.from({ length: draw.whole(3, 7) }, (_, k) => `s${k}`);
    const byState = <Value>(of: (k: number) => Value): Record<string, Value> =>
      Object.fromEntries(states.map((state, k) => [state, of(k)]));
    const row = (stay: number): number[] => {
      const chances = states.map(() => (draw.random() < 0.4 ? 0 : 10 ** draw.between(-9, -1.5)));
      return chances.with(stay, 1 + chances[stay] - chances.reduce((a, b) => a + b));
    };
    const emission = byState((k) => ({ mean: k, deviation: draw.scale(0.2, 1.5) }));
    const model = hiddenMarkov({ states, prior: row(0), transition: byState(row), emission });
    let level = 0;
    const readings = Array.from({ length: 60 }, () => {
      if (draw.random() < 0.12) level = draw.whole(0, states.length - 1);
      return { Observation: level + 0.4 * draw.normal() };
    });
    return { model, readings, truth: await exactTruth(model, readings) };
  },
  async 'many parts, of which a few fail'(draw) {
    const parts = Array.from({ length: draw.whole(8, 16) }, (_, i) => {
      const [hazard, shift] = [draw.hazard(), draw.scale(1.5, 10)];
      const onset = i < 3 ? draw.whole(1, 15) : Infinity;
      const gaussian = { true: { mean: shift, deviation: 1 }, false: { mean: 0, deviation: 1 } };
      const variables = {
        [`F${i}`]: { parents: [`F${i}[t-1]`], table: { true: 0.999, false: hazard } },
        [`Y${i}`]: { parents: [`F${i}`], gaussian },
      };
      const readings = Array.from({ length: 30 }, (_, row) => ({
        [`Y${i}`]: shift * Number(row >= onset) + draw.normal(),
      }));
      return { prior: { [`F${i}`]: { table: hazard } }, variables, readings };
    });
    const merged = <Part extends object>(records: Part[]): Part => Object.assign({}, ...records);
    const [prior, variables] = (['prior', 'variables'] as const).map((key) => merged(parts.map((part) => part[key])));
    const readings = parts[0].readings.map((_, row) => merged(parts.map((part) => part.readings[row])));
    // The parts are independent, so each has an exact answer of its own.
    const own = await Promise.all(
      parts.map(({ readings, ...spec }) => exactTruth(dynamicNetwork(spec as never), readings)),
    );
    const joined = (task: keyof SeriesTruth): TrueResult => ({
      steps: readings.map((_, row) => ({
        marginals: merged(own.map((each) => each[task].steps[row].marginals)),
        moments: {},
      })),
      logEvidence: own.reduce((sum, each) => sum + Number(each[task].logEvidence), 0),
    });
    const truth = { filter: joined('filter'), smooth: joined('smooth') };
    return { model: dynamicNetwork({ prior, variables } as never), readings, truth };
  },
  'an alarm at a far threshold'(draw) {
    const [keep, noise, slope] = [draw.between(0.7, 0.95), draw.between(0.2, 0.6), draw.scale(1, 5)];
    const [threshold, onset] = [(draw.between(2, 6) * noise) / Math.sqrt(1 - keep ** 2), draw.whole(5, 15)];
    const alarms = Array.from({ length: 20 }, (_, row) => row >= onset && row < onset + 3);
    return alarmSeries({ keep, noise, slope, threshold }, alarms);
  },
  'a vague alarm that pulls the state into its tail'(draw) {
    const [keep, noise, slope] = [draw.between(0.8, 0.97), draw.between(0.1, 0.2), draw.scale(0.3, 1)];
    // Each alarm moves the state by about so much of its noise.
    const pull = draw.between(0.5, 1.6);
    const threshold = Math.min(10, (pull * (1 - keep)) / (noise * slope ** 2)) + 1;
    const alarms = Array.from({ length: 30 }, (_, row) => row >= 8);
    return alarmSeries({ keep, noise, slope, threshold }, alarms);
  },
};

export const HARD_FAMILIES = Object.keys(FAMILIES);

export async function hardSeries(family: string, seed: number): Promise<HardSeries> {
  return FAMILIES[family](new Draws(seededRandom(seed)));
}

/** `[estimate, truth, standardError, unit]` of every probability and mean, and last of the log evidence. */
export function comparisonsWith(result: SeriesResult, truth: TrueResult): number[][] {
  const ofSteps = result.steps.flatMap(({ marginals, standardErrors, moments }, row) => [
    ...Object.entries(marginals).flatMap(([name, states]) =>
      Object.entries(states).map(([state, p]) => [
        p,
        truth.steps[row].marginals[name][state],
        standardErrors[name][state],
        1,
      ]),
    ),
    ...Object.entries(moments).map(([name, { mean, standardError }]) => {
      const right = truth.steps[row].moments[name];
      return [mean, right.mean, standardError, Math.sqrt(right.variance)];
    }),
  ]);
  return [...ofSteps, [result.logEvidence, truth.logEvidence, result.logEvidenceError, 1].map(Number)];
}
