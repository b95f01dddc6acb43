/** `ising` and `openIsing`: the Ising model, E = −Σ x x′ − field Σ x, on a periodic lattice, or spins on any graph. */
import { InputError } from '../../model/errors.ts';
import { spinProblemOf } from '../../pairwise/problem.ts';
import { RunContext } from '../../runtime/context.ts';
import type { JobDiagnostics, JobResult } from '../../runtime/result.ts';
import { type GridRun, openRun } from '../run.ts';
import type { IsingFigures } from '../scan/figures.ts';
import { timeLimitOf } from '../scan/scan-plan.ts';
import type { ScanOutcome } from '../scan/scan-run.ts';
import type { ScanSystem } from '../scan/system.ts';
import { type LatticeContext, openForGrid } from '../stepper.ts';
import { type IsingMeasures, IsingModel, type IsingParameters, startWith } from './ising-model.ts';
import {
  type AnyIsingOptions,
  checkIsingOptions,
  checkSetup,
  type IsingOptions,
  type IsingScanOptions,
  type IsingSetup,
} from './ising-options.ts';

/** The figures of one temperature. */
export interface IsingPoint extends IsingFigures {
  readonly temperature: number;
  readonly standardErrors: IsingFigures;
  readonly diagnostics: JobDiagnostics & {
    /** Of all replicas together. */
    readonly effectiveSampleSize: number;
    /** In a scan, the share of the swaps with the next hotter temperature that were accepted. */
    readonly exchangeRate?: number;
  };
}

interface IsingJob extends JobResult<'gibbs'> {
  /** The side of a lattice, or the number of a model's spins. */
  readonly size: number;
  /** Null for a model. */
  readonly dimensions: number | null;
  readonly field: number;
  readonly replicas: number;
  /** Of each chain. */
  readonly sweeps: number;
  readonly burnIn: number;
  /** Of all chains. */
  readonly updates: number;
  /** Of the sweeps after the first few, which wait for the kernels to compile. */
  readonly updatesPerSecond: number;
}

export interface IsingResult extends IsingPoint, IsingJob {}

export interface IsingScan extends IsingJob {
  /** In the order in which the temperatures were given. */
  readonly scan: readonly IsingPoint[];
  readonly diagnostics: JobDiagnostics;
}

export type IsingRun = GridRun<IsingParameters, Partial<IsingParameters>, IsingMeasures>;

/** A scan's warnings name so many temperatures. */
const MAX_WARNED_TEMPERATURES = 3;

/** The code of a scan is large, so a browser fetches it only when it is needed. */
async function systemOf({
  model,
  size = 0,
  dimensions,
  field = 0,
  start = 'random',
}: AnyIsingOptions): Promise<ScanSystem> {
  const [{ cubicSystem, graphSystem }, { squareSystem }] = await Promise.all([
    import('../scan/graph-system.ts'),
    import('../scan/square-system.ts'),
  ]);
  if (!model) return dimensions === 3 ? cubicSystem(size, field) : squareSystem({ size, field });
  const problem = model.kind === 'field' ? spinProblemOf({ model, findings: new Map() }) : undefined;
  if (!problem) {
    const needed = 'a field of binary variables, with positive factors over one or two';
    throw new InputError(`${model.name} is not a spin model: ising needs ${needed}`);
  }
  const system = graphSystem(problem.system, field);
  if (!system.hasField || start === 'random') return system;
  throw new InputError(
    `a model with a field needs the start "random": replicas that all start ${start} could all stay in the wrong phase`,
  );
}

function warningsOf({ verdicts, isTimedOut, sweeps }: ScanOutcome, temperatures: readonly number[]): string[] {
  const failures = verdicts.flatMap(({ warning }, rung) => (warning ? [{ warning, at: temperatures[rung] }] : []));
  const warnings = failures
    .slice(0, MAX_WARNED_TEMPERATURES)
    .map(({ warning, at }) => (verdicts.length > 1 ? `at temperature ${at}, ${warning}` : warning));
  const others = failures.slice(MAX_WARNED_TEMPERATURES).map(({ at }) => at);
  if (others.length > 0) warnings.push(`the run has not converged at ${others.join(', ')} either`);
  if (isTimedOut) warnings.push(`the time limit ended the run after ${sweeps} measured sweeps`);
  return warnings;
}

async function simulate(
  context: LatticeContext,
  system: ScanSystem,
  options: AnyIsingOptions,
): Promise<IsingResult | IsingScan> {
  const { model, size = system.sites, dimensions = 2, field = 0, temperature } = options;
  const given = [temperature].flat();
  const temperatures = given.toSorted((a, b) => a - b);
  const start = options.start ?? (model ? 'random' : startWith(field));
  const setup = { temperatures, replicas: options.replicas, start, seed: context.seed };
  const { runScan } = await import('../scan/scan-run.ts');
  const outcome = await runScan(context, system, setup, options);
  const scan = given.map((temperature): IsingPoint => {
    const rung = temperatures.indexOf(temperature);
    const { figures, errors, effectiveSampleSize, warning } = outcome.verdicts[rung];
    const exchange = rung + 1 < temperatures.length ? { exchangeRate: outcome.exchangeRates[rung] } : {};
    const diagnostics = { converged: warning === undefined, effectiveSampleSize, ...exchange };
    return { temperature, ...figures, standardErrors: errors, diagnostics };
  });
  const { replicas, sweeps, burnIn, updates, updatesPerSecond } = outcome;
  const lattice = { size, dimensions: model ? null : dimensions, field, replicas, sweeps, burnIn };
  const converged = scan.every(({ diagnostics }) => diagnostics.converged);
  const figures = typeof temperature === 'number' ? scan[0] : { scan, diagnostics: { converged } };
  const job = context.result('gibbs', warningsOf(outcome, temperatures));
  return { ...lattice, ...figures, updates, updatesPerSecond, ...job };
}

/**
 * Simulates the Ising model by heat-bath sweeps of independent replicas. A list of temperatures makes a scan, in which
 * each replica's chains exchange their temperatures.
 */
export function ising(options: IsingOptions): Promise<IsingResult>;
export function ising(options: IsingScanOptions): Promise<IsingScan>;
export function ising(options: AnyIsingOptions): Promise<IsingResult | IsingScan>;
export async function ising(options: AnyIsingOptions): Promise<IsingResult | IsingScan> {
  checkIsingOptions(options);
  const context: LatticeContext = new RunContext(options, timeLimitOf(options));
  const system = await systemOf(options);
  return context.closeAfter(() => context.withCpuFallback(() => simulate(context, system, options)));
}

/** An Ising lattice to step and draw. Spins up are white. */
export async function openIsing(setup: IsingSetup): Promise<IsingRun> {
  checkSetup(setup);
  const context = new RunContext(setup);
  await openForGrid(context, setup.size ** 2 / 32);
  return openRun(context, setup, (backend) => new IsingModel(backend, setup, context.seed));
}
