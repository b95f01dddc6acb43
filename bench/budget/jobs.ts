/** The jobs of the budget. One that has a goal is as much work as that goal does in two seconds. */
import {
  csvLine,
  denoise,
  type Evidence,
  example,
  field,
  filter,
  ising,
  type JobOptions,
  type JobResult,
  type NodeSpec,
  network,
  openIsing,
  query,
  queryBatches,
  queryColumns,
  readCases,
  type StaticModel,
  sample,
  simulate,
} from '../../src/index.ts';
import { hasCorpus } from '../../test/corpus.ts';
import { flipped, noisy } from '../../test/images/noise.ts';
import { networkCase } from '../problems.ts';
import type { BudgetJob } from './count.ts';

const SECONDS = 2;
const WEIGHTING = 'likelihood-weighting';
/** Importance sampling and grey images were not measured, and take the rates of weighting and of Gibbs. */
const METHODS = {
  [WEIGHTING]: { unit: 'node-samples', kernelRate: 3.5e11, goal: 2.5e11 },
  importance: { unit: 'node-samples', kernelRate: 3.5e11, goal: undefined },
  gibbs: { unit: 'node updates', kernelRate: 1.3e11, goal: 1e11 },
};
const SPINS = { unit: 'updates', kernelRate: 2.61e12, reads: 'zeros' } as const;

interface NamedProblem {
  readonly name: string;
  readonly model: StaticModel;
  readonly evidence: Evidence;
}

function queryJob(
  method: keyof typeof METHODS,
  { name, model, evidence }: NamedProblem,
  rates = METHODS[method],
): BudgetJob {
  const { goal, kernelRate } = rates;
  const samples = Math.round((SECONDS * (goal ?? kernelRate)) / model.variables.length);
  return {
    ...rates,
    name: `${method === WEIGHTING ? 'weighting' : method}, ${name}`,
    work: samples * model.variables.length,
    reads: 'floats',
    run: (options) => query(model, { ...options, evidence, method, samples }),
  };
}

function longNetwork(size: number): NamedProblem {
  const table = { true: { true: 0.8, false: 0.4 }, false: { true: 0.6, false: 0.1 } };
  const node = (i: number): NodeSpec =>
    i < 7 ? { table: 0.3 } : { parents: [`x${i - 7}`, `x${i - 1 - (i % 5)}`], table };
  const model = network({ variables: Object.fromEntries(Array.from({ length: size }, (_, i) => [`x${i}`, node(i)])) });
  return { name: `${size.toLocaleString('en')} nodes`, model, evidence: { [`x${size - 1}`]: 'true' } };
}

function torus(side: number): NamedProblem {
  const at = (x: number, y: number): string => `s${(x % side) + side * (y % side)}`;
  const sites = Array.from({ length: side ** 2 }, (_, i) => [i % side, Math.floor(i / side)]);
  const values = { up: { up: 1.2, down: 1 }, down: { up: 1, down: 1.2 } };
  const factors = sites.flatMap(([x, y]) =>
    [at(x + 1, y), at(x, y + 1)].map((to) => ({ scope: [at(x, y), to], values })),
  );
  const variables = Object.fromEntries(sites.map(([x, y]) => [at(x, y), ['up', 'down']]));
  return { name: `a ${side}² field`, model: field({ variables, factors }), evidence: {} };
}

function sampleJob({ name, model }: NamedProblem): BudgetJob {
  const goal = 1e8;
  const samples = SECONDS * goal;
  const kernelRate = METHODS[WEIGHTING].kernelRate / model.variables.length;
  const run = async (options: JobOptions): Promise<undefined> => {
    for await (const _ of sample(model, { ...options, samples }));
  };
  return { name: `sample, ${name}`, work: samples, unit: 'samples', kernelRate, goal, reads: 'zeros', run };
}

function casesJob({ name, model, evidence }: NamedProblem, samples: number): BudgetJob {
  const goal = METHODS[WEIGHTING].goal / 2;
  const rows = Math.round((SECONDS * goal) / (samples * model.variables.length));
  const table = csvLine(Object.keys(evidence)) + csvLine(Object.values(evidence) as string[]).repeat(rows);
  const run = async ({ onProgress, ...options }: JobOptions): Promise<undefined> => {
    let answered = 0;
    for await (const some of queryBatches(model, await readCases(model, table), {
      ...options,
      method: WEIGHTING,
      samples,
    })) {
      answered += some.rows;
      onProgress?.({ fraction: answered / rows });
    }
  };
  const work = rows * samples * model.variables.length;
  const label = `cases, ${name}, ${samples.toLocaleString('en')} samples a row`;
  return { ...METHODS[WEIGHTING], name: label, work, goal, reads: 'floats', run };
}

/** The kernel was not measured, and takes the rate of weighting for each of its thousand terms a row. */
function exactCasesJob({ name, model, evidence }: NamedProblem): BudgetJob {
  const goal = 2e7;
  const rows = SECONDS * goal;
  const columns = Object.fromEntries(Object.keys(evidence).map((variable) => [variable, new Uint8Array(rows)]));
  const targets = model.variables.map((variable) => variable.name).filter((variable) => !(variable in evidence));
  return {
    name: `exact cases as columns, ${name}`,
    work: rows,
    unit: 'rows',
    kernelRate: METHODS[WEIGHTING].kernelRate / 1000,
    goal,
    reads: 'floats',
    run: (options) => queryColumns(model, columns, { ...options, targets: targets.slice(0, 1) }),
  };
}

function particleJob(log2Particles: number): BudgetJob {
  const model = example('highway');
  const steps = 2 ** (30 - log2Particles);
  const { SeenLane, SeenSpeed, Blinker } = simulate(model, steps, { seed: 1 }).columns;
  const observations = { columns: { SeenLane, SeenSpeed, Blinker } };
  const samples = 2 ** log2Particles;
  return {
    name: `particles, highway, 2^${log2Particles}`,
    work: steps * samples,
    unit: 'particle steps',
    kernelRate: 2.1e9,
    reads: 'floats',
    run: (options) => filter(model, observations, { ...options, method: 'particles', samples }),
  };
}

function* isingJobs(size: number, goal?: number): Generator<BudgetJob> {
  const sweeps = Math.round((SECONDS * (goal ?? 1e9)) / size ** 2);
  const common = { ...SPINS, work: sweeps * size ** 2, isSustained: true };
  const setup = { size, temperature: 2.269 };
  const step = async (options: JobOptions): Promise<undefined> => {
    const run = await openIsing({ ...options, ...setup });
    await run.step(sweeps).finally(() => run.close());
  };
  yield { ...common, name: `Ising, ${size}²`, goal, run: step };
  const measure = (options: JobOptions): Promise<JobResult> =>
    ising({ ...options, ...setup, sweeps, burnIn: 0, replicas: 1 });
  yield { ...common, name: `Ising, ${size}², measured`, goal: goal && 0.7 * goal, run: measure };
}

function scanJob(size: number): BudgetJob {
  const temperature = Array.from({ length: 16 }, (_, i) => 2 + 0.04 * i);
  const scan = { size, temperature, replicas: 4096 / size, sweeps: 20_000, burnIn: 0 };
  const work = temperature.length * scan.replicas * scan.sweeps * size ** 2;
  return { ...SPINS, name: `Ising scan, ${size}²`, work, run: (options) => ising({ ...options, ...scan }) };
}

function denoiseJob(kind: 'binary' | 'grey' | 'colour', side: number): BudgetJob {
  const channels = kind === 'colour' ? 3 : 1;
  const sweeps = 50;
  const stripes = Uint8Array.from({ length: 2 ** 18 + 1 }, (_, i) => (i & 256 ? 255 : 0));
  const tile = (kind === 'binary' ? flipped({ data: stripes }, 0.1) : noisy({ data: stripes }, 20)).data;
  const data = Buffer.alloc(side * side * channels, tile);
  const picture = { width: side, height: side, channels, data };
  return {
    name: `denoise, ${kind}, ${side}²`,
    work: sweeps * data.length,
    unit: 'updates',
    kernelRate: kind === 'binary' ? SPINS.kernelRate : METHODS.gibbs.kernelRate,
    reads: kind === 'binary' ? 'zeros' : 'floats',
    // The device decides whether a picture is binary, and this one only counts.
    run: (options) => denoise(picture, { ...options, sweeps, threshold: kind === 'binary' ? 128 : undefined }),
  };
}

async function* corpusJobs(): AsyncGenerator<BudgetJob> {
  const [alarm, andes, link] = await Promise.all(['alarm', 'andes', 'link'].map((name) => networkCase(name, 'mild')));
  for (const problem of [alarm, andes, link]) yield queryJob(WEIGHTING, problem);
  yield queryJob('importance', andes);
  for (const problem of [alarm, andes, link]) yield queryJob('gibbs', problem);
  yield sampleJob(alarm);
  yield exactCasesJob(alarm);
  for (const samples of [1e5, 1e6]) yield casesJob(alarm, samples);
}

/** Each job's input is made only when its turn comes. */
export async function* budgetJobs(): AsyncGenerator<BudgetJob> {
  if (hasCorpus) yield* corpusJobs();
  yield queryJob(WEIGHTING, longNetwork(100_000));
  yield queryJob('gibbs', torus(100), { ...METHODS.gibbs, kernelRate: 7.9e11, goal: 7e11 });
  for (const log2Particles of [17, 22]) yield particleJob(log2Particles);
  yield* isingJobs(256);
  yield* isingJobs(2048, 2.5e11);
  yield* isingJobs(32768, 2.6e12);
  for (const size of [16, 64, 512]) yield scanJob(size);
  yield denoiseJob('binary', 8192);
  yield denoiseJob('grey', 4096);
  yield denoiseJob('colour', 4096);
}
