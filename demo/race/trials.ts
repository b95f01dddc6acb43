/** One run of each workload of the Race view, at one size on one backend. */
import {
  DeviceError,
  denoise,
  edgeList,
  explain,
  ising,
  type JobResult,
  type Network,
  type NodeSpec,
  network,
  query,
} from '../../src/index.ts';
import { noisyPicture } from '../denoise/pictures.ts';
import type { Answer } from './agreement.ts';
import type { Workload } from './workloads.ts';

export type BackendKind = 'gpu' | 'cpu';

interface Trial {
  readonly size: number;
  readonly backend: BackendKind;
  readonly seconds: number;
  readonly signal: AbortSignal;
}

interface TrialResult {
  readonly score: number;
  readonly answer: Answer;
  readonly seconds: number;
}

const ISING = { temperature: 4, start: 'random', burnIn: 40, replicas: 1 } as const;
const MIN_SWEEPS = 300;
const MAX_SWEEPS = 1e6;
const NOISE_DEVIATION = 25;
const EDGES_PER_VERTEX = 3;

/** Each variable has two earlier ones as parents, and the golden ratio spreads the tables between 0.15 and 0.85. */
function generatedNetwork(size: number): Network {
  let entry = 0;
  const chance = (): number => 0.15 + 0.7 * ((++entry * 0.618034) % 1);
  const row = (): Record<string, number> => ({ true: chance(), false: chance() });
  const node = (i: number): NodeSpec =>
    i < 4
      ? { table: chance() }
      : { parents: [`x${i - 4}`, `x${i - 1 - (i % 3)}`], table: { true: row(), false: row() } };
  return network({ variables: Object.fromEntries(Array.from({ length: size }, (_, i) => [`x${i}`, node(i)])) });
}

/** A run that fell back to the CPU must not count as the GPU's. */
function checkBackend({ backend, warnings }: JobResult, wanted: BackendKind): void {
  if (backend !== wanted) throw new DeviceError(warnings.join('; '));
}

async function sampleNetwork(method: 'likelihood-weighting' | 'gibbs', trial: Trial): Promise<TrialResult> {
  const { size, backend, seconds, signal } = trial;
  const model = generatedNetwork(size);
  const evidence = Object.fromEntries([1, 2, 3].map((back) => [`x${size - back}`, 'true']));
  const options = { method, evidence, backend, signal, tolerance: 0 };
  await query(model, { ...options, timeLimit: seconds / 4 });
  const result = await query(model, { ...options, timeLimit: seconds });
  checkBackend(result, backend);
  const column = (table: typeof result.marginals): number[] => Object.values(table).map((states) => states.true);
  return {
    score: (result.samples * size) / result.seconds,
    seconds: result.seconds,
    answer: {
      values: column(result.marginals),
      errors: column(result.standardErrors),
      converged: result.diagnostics.converged,
    },
  };
}

async function sweepLattice({ size, backend, seconds, signal }: Trial): Promise<TrialResult> {
  const options = { ...ISING, size, backend, signal };
  const secondsOf = async (sweeps: number): Promise<number> => (await ising({ ...options, burnIn: 0, sweeps })).seconds;
  // The first trial compiles the kernels. The others grow until they hide the cost of starting.
  await secondsOf(1);
  let perSweep = 0;
  for (let pilot = 4, took = 0; took < seconds / 10 && pilot <= MAX_SWEEPS; pilot *= 8) {
    took = await secondsOf(pilot);
    perSweep = took / pilot;
  }
  const sweeps = Math.max(MIN_SWEEPS, Math.min(MAX_SWEEPS, Math.floor(seconds / perSweep)));
  const result = await ising({ ...options, sweeps });
  checkBackend(result, backend);
  return {
    score: result.updates / result.seconds,
    seconds: result.seconds,
    answer: {
      values: [result.energy, result.magnetisation],
      errors: [result.standardErrors.energy, result.standardErrors.magnetisation],
      converged: result.diagnostics.converged,
    },
  };
}

async function restorePicture({ size, backend, signal }: Trial): Promise<TrialResult> {
  const restore = async (side: number): ReturnType<typeof denoise> => {
    const request = { picture: { kind: 'grey', size: side }, noise: NOISE_DEVIATION, backend } as const;
    const { picture, clean } = await noisyPicture(request);
    return denoise(picture, { clean, backend, signal });
  };
  // This compiles the kernels.
  await restore(32);
  const result = await restore(size);
  checkBackend(result, backend);
  // Each backend has its own noise, which matters less to a larger picture.
  const answer = { quality: result.psnr as number, tolerance: 0.2 + 64 / size, unit: 'dB' };
  return { score: size ** 2 / result.seconds, seconds: result.seconds, answer };
}

/** The other end of each edge comes from the minimal standard generator, so that every run has the same graph. */
async function cutGraph({ size, backend, seconds, signal }: Trial): Promise<TrialResult> {
  let random = 1;
  const from = Array.from({ length: EDGES_PER_VERTEX * size }, (_, edge) => edge % size);
  const to = from.map((vertex) => {
    random = (48271 * random) % (2 ** 31 - 1);
    return (vertex + 1 + (random % (size - 1))) % size;
  });
  const model = edgeList({ format: 'maxcut', vertices: size, from, to });
  const options = { method: 'anneal', backend, signal } as const;
  // This compiles the kernels.
  await explain(model, { ...options, sweeps: 1 });
  const result = await explain(model, { ...options, timeLimit: seconds });
  checkBackend(result, backend);
  const score = (100 * (result.cut as number)) / from.length;
  return { score, seconds: result.seconds, answer: { quality: score, tolerance: 1, unit: '%' } };
}

export const TRIALS: Readonly<Record<Workload, (trial: Trial) => Promise<TrialResult>>> = {
  'likelihood-weighting': (trial) => sampleNetwork('likelihood-weighting', trial),
  gibbs: (trial) => sampleNetwork('gibbs', trial),
  ising: sweepLattice,
  denoise: restorePicture,
  maxcut: cutGraph,
};
