import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decode, example, filter, hiddenMarkov, query, simulate, smooth, unroll } from '../../src/index.ts';
import { seededRandom } from '../../test/random-models.ts';
import { bestSeconds, type Figure, runPeer, type Suite } from '../suite.ts';

const TASKS = Object.entries({ filter, smooth, decode });
const SYMBOLS = 16;

function hmmlearn(given: object): Record<string, number> | undefined {
  const folder = mkdtempSync(join(tmpdir(), 'ergodic-hmm-'));
  try {
    writeFileSync(join(folder, 'hmm.json'), JSON.stringify(given));
    return runPeer('python', 'bench/peers/hmm.py', join(folder, 'hmm.json'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Both sides take an array of symbols and give arrays. hmmlearn has no filter, so it only computes the evidence. */
async function* hiddenMarkovRace(size: number, steps: number): AsyncGenerator<Figure> {
  const random = seededRandom(size);
  const row = (length: number): number[] => {
    const weights = Array.from({ length }, () => 0.05 + random());
    const total = weights.reduce((a, b) => a + b);
    return weights.map((weight) => weight / total);
  };
  const [states, symbols] = [size, SYMBOLS].map((length) => Array.from({ length }, (_, k) => `s${k}`));
  const [transition, emission] = [size, SYMBOLS].map((length) => states.map(() => row(length)));
  const byState = (rows: number[][]) => Object.fromEntries(states.map((state, k) => [state, rows[k]]));
  const prior = row(size);
  const model = hiddenMarkov({ states, symbols, prior, transition: byState(transition), emission: byState(emission) });
  const { Observation } = simulate(model, steps, { seed: 1 }).columns;
  const observations = { columns: { Observation } };
  const peer = hmmlearn({ prior, transition, emission, readings: [...Observation] });
  const { logEvidence } = await filter(model, observations);
  if (peer && !(Math.abs(Number(logEvidence) / peer.logEvidence - 1) < 1e-9))
    throw new Error(`the log evidence is ${logEvidence}, and hmmlearn's is ${peer.logEvidence}`);
  for (const [name, task] of TASKS) {
    yield {
      name: `${name}, hidden Markov model of ${size} states, ${steps.toLocaleString('en')} steps`,
      value: await bestSeconds(3, () => task(model, observations)),
      unit: 's',
      peer: peer && { name: 'hmmlearn', value: peer[name] },
    };
  }
}

async function* highway(backend: 'cpu' | 'gpu'): AsyncGenerator<Figure> {
  const model = example('highway');
  const steps = 40;
  const { SeenLane, SeenSpeed, Blinker } = simulate(model, steps, { seed: 1 }).columns;
  const observations = { columns: { SeenLane, SeenSpeed, Blinker } };
  const options = { backend, threads: 1, seed: 1, samples: 2 ** 20 };
  const forward = (slices: number) => () =>
    query(unroll(model, slices), { ...options, method: 'likelihood-weighting', samples: steps * options.samples });
  const jobs = [() => filter(model, observations, options), forward(1), forward(3)];
  // The best of four runs each, taken in turns, since a shared machine's speed wanders.
  const best = jobs.map(() => Infinity);
  for (let turn = 0; turn < 4; turn++) {
    for (const [i, job] of jobs.entries()) best[i] = Math.min(best[i], await bestSeconds(1, job));
  }
  // What two more slices add is the cost of slices without the prior.
  const [step, slice] = [best[0] / steps, (best[2] - best[1]) / 2 / steps];
  yield { name: 'filter step, highway, 2^20 particles, 1 thread', value: 1000 * step, unit: 'ms' };
  yield { name: 'the same, over the forward sampling of one slice', value: step / slice, unit: 'times' };
  const smoothing = await bestSeconds(2, () => smooth(model, observations, { ...options, samples: 2 ** 17 }));
  yield { name: 'smoothing step, highway, 2^17 particles, 1 thread', value: (1000 * smoothing) / steps, unit: 'ms' };
}

/** The exact methods run on the CPU whatever the backend. */
export const suite: Suite = async function* (backend) {
  yield* highway(backend);
  if (backend !== 'cpu') return;
  const umbrella = example('umbrella');
  const observations = { columns: { Umbrella: simulate(umbrella, 1e6, { seed: 1 }).columns.Umbrella } };
  for (const [name, task] of TASKS) {
    const value = await bestSeconds(3, () => task(umbrella, observations));
    yield { name: `${name}, umbrella, 1,000,000 steps`, value, unit: 's' };
  }
  yield* hiddenMarkovRace(4, 1e6);
  yield* hiddenMarkovRace(32, 1e5);
  yield* hiddenMarkovRace(256, 5000);
};
