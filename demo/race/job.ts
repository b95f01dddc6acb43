/** The worker's side of the Race view. The backends take turns, so that neither slows the other. */
import { DeviceError, ising, type JobResult, type Network, type NodeSpec, network, query } from '../../src/index.ts';
import type { Link } from '../engine/protocol.ts';
import { type Agreement, compare, type Estimates } from './agreement.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

export type BackendKind = 'gpu' | 'cpu';

/** One workload at one size, on each backend. */
export interface Measurement {
  readonly workload: Workload;
  readonly size: number;
  readonly rates: Partial<Record<BackendKind, number>>;
  /** The backends that were too slow at a smaller size. */
  readonly tooSlow: readonly BackendKind[];
  /** The backend that is running now. */
  readonly running?: BackendKind;
  readonly agreement?: Agreement;
  readonly failure?: string;
}

interface RaceRequest {
  readonly workloads: readonly Workload[];
  readonly backends: readonly BackendKind[];
  /** For one size on one backend. */
  readonly seconds: number;
}

interface Trial {
  readonly size: number;
  readonly backend: BackendKind;
  readonly seconds: number;
  readonly signal: AbortSignal;
}

interface TrialResult extends Estimates {
  readonly rate: number;
  readonly seconds: number;
}

const ISING = { temperature: 4, start: 'random', burnIn: 40 } as const;
const MIN_SWEEPS = 300;
const MAX_SWEEPS = 1e6;
/** A backend whose shortest run overshoots by this much is left out of the larger sizes. */
const OVERRUN_SECONDS = 2;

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
    rate: (result.samples * size) / result.seconds,
    seconds: result.seconds,
    values: column(result.marginals),
    errors: column(result.standardErrors),
    converged: result.diagnostics.converged,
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
    rate: result.updates / result.seconds,
    seconds: result.seconds,
    values: [result.energy, result.magnetisation],
    errors: [result.standardErrors.energy, result.standardErrors.magnetisation],
    converged: result.diagnostics.converged,
  };
}

export async function race({ workloads, backends, seconds }: RaceRequest, link: Link<Measurement>): Promise<void> {
  const { signal } = link;
  for (const workload of workloads) {
    const tooSlow = new Set<BackendKind>();
    for (const size of WORKLOADS[workload].sizes) {
      let measurement: Measurement = { workload, size, rates: {}, tooSlow: [...tooSlow] };
      const outcomes: TrialResult[] = [];
      for (const backend of backends.filter((each) => !tooSlow.has(each))) {
        link.send({ ...measurement, running: backend });
        try {
          const trial = { size, backend, seconds, signal };
          const outcome = await (workload === 'ising' ? sweepLattice(trial) : sampleNetwork(workload, trial));
          outcomes.push(outcome);
          if (outcome.seconds > seconds + OVERRUN_SECONDS) tooSlow.add(backend);
          measurement = { ...measurement, rates: { ...measurement.rates, [backend]: outcome.rate } };
        } catch (error) {
          measurement = { ...measurement, failure: (error as Error).message };
        }
        signal.throwIfAborted();
      }
      link.send({ ...measurement, agreement: outcomes.length === 2 ? compare(outcomes[0], outcomes[1]) : undefined });
    }
  }
}
