/** Parameters for a given structure. */
import type { BackendOptions } from '../backends/backend.ts';
import { checkInteger, checkNumber } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { variableIndex } from '../model/evidence.ts';
import type { DynamicNetwork, Model, Network } from '../model/types.ts';
import { chooseSeed } from '../runtime/seed.ts';
import { gaussianWarnings, type Unseen, unseenOf } from './coverage.ts';
import { type Data, type Dataset, quoteSome, readDataset, totalWeight } from './data/dataset.ts';
import { expectationMaximisation, fitAtOnce } from './em/em.ts';
import { findPieces } from './em/missing-components.ts';
import { type Monitoring, type Pace, pacer } from './pace.ts';
import { partsOf } from './parts.ts';
import { childOf, layOut, withNodes } from './units.ts';

/** The options that `fit` and `learn` share. */
export interface EstimateOptions extends BackendOptions, Monitoring {
  /** What messages call the data. */
  readonly name?: string;
  /** EM ends when an iteration gains no more log likelihood than this for each row. Default 1e-6. */
  readonly tolerance?: number;
  /** Default 1,000. */
  readonly maxIterations?: number;
  /** The draws for each group of missing cells that exact inference cannot handle. */
  readonly samples?: number;
  readonly seed?: number;
}

export interface FitOptions extends EstimateOptions {
  /** How many cases each row of the model's own distributions counts for. 0 gives maximum likelihood. */
  readonly priorWeight?: number;
  /** Variables that the data has no column for. */
  readonly hidden?: readonly string[];
  /** For a dynamic network, the column that tells several series apart. */
  readonly series?: string;
}

export interface FitResult<M = Network | DynamicNetwork> {
  readonly model: M;
  readonly rows: number;
  /** Of the observed cells under the fitted model, as a natural log. */
  readonly logLikelihood: number;
  /** How missing cells were handled. */
  readonly inference: 'none' | 'exact' | 'sampled';
  /** The log likelihood after each iteration of EM; with a `priorWeight`, that of the prior's cases is included. */
  readonly history: readonly number[];
  readonly converged: boolean;
  readonly unseen: readonly Unseen[];
  /** Where the samples of sampled inference were drawn. All else runs on the CPU. */
  readonly backend: 'cpu' | 'gpu';
  readonly adapter: string | null;
  readonly seed: number;
  /** From the loaded data to the answer. */
  readonly seconds: number;
  readonly warnings: readonly string[];
}

/** More than this share of the sampled pieces with their weight on a few draws fails the fit. */
const MAX_STARVED = 0.1;

export function checkEstimateOptions({ tolerance, maxIterations, samples }: EstimateOptions): void {
  checkNumber('the tolerance', tolerance, 0);
  checkInteger('the most iterations', maxIterations, 1);
  checkInteger('the number of samples', samples, 1, 1e6);
}

export async function fitDataset<M extends Network | DynamicNetwork>(
  model: M,
  data: Dataset,
  options: FitOptions & { readonly seed: number },
  pace: Pace,
): Promise<FitResult<M>> {
  const started = performance.now();
  const { priorWeight, seed, tolerance = 1e-6, maxIterations = 1000 } = options;
  const layout = layOut(model, data);
  const parts = await partsOf(layout, priorWeight, pace);
  const pieces = await findPieces(layout, pace);
  const settings = {
    ...options,
    name: data.name,
    leastGain: tolerance * totalWeight(data),
    maxIterations,
    statedPrior: priorWeight !== undefined,
  };
  const needsEm = pieces.length > 0;
  const estimate = needsEm ? await expectationMaximisation(parts, pieces, settings, pace) : fitAtOnce(parts);
  const { nodes, logLikelihood, history, converged, sampled, starved } = estimate;
  const warnings = [...data.warnings, ...gaussianWarnings(parts, estimate, priorWeight)];
  const named = new Set(options.hidden?.map((name) => variableIndex(model, name)));
  const empty = layout.units
    .map(childOf)
    .filter(({ hidden }, v) => hidden && v < model.variables.length && !named.has(v));
  if (empty.length > 0)
    warnings.push(`columns with no value are taken as hidden: ${quoteSome(empty.map(({ name }) => name))}`);
  if (!converged)
    warnings.push(`EM had not converged after ${maxIterations} iteration${maxIterations === 1 ? '' : 's'}`);
  if (starved > MAX_STARVED) {
    warnings.push(
      `for ${Math.round(100 * starved)}% of the sampled groups of missing cells, a few samples hold all the weight; try more samples`,
    );
  }
  return {
    model: withNodes(model, nodes),
    rows: data.lines.length,
    logLikelihood,
    inference: sampled ? 'sampled' : needsEm ? 'exact' : 'none',
    history,
    converged: converged && starved <= MAX_STARVED,
    unseen: unseenOf(parts, estimate),
    ...estimate.device,
    seed,
    seconds: (performance.now() - started) / 1000,
    warnings,
  };
}

export async function fitModel(model: Model, data: Data, options: FitOptions): Promise<FitResult> {
  if (model.kind === 'field')
    throw new InputError(`${model.name} is a Markov field; fit takes a Bayesian or a dynamic network`);
  if (options.series !== undefined && model.kind !== 'dynamic')
    throw new InputError(`${model.name} is not dynamic, so its data has no series`);
  checkEstimateOptions(options);
  checkNumber('the prior weight', options.priorWeight, 0, 1e15);
  const seed = chooseSeed(options.seed);
  const pace = pacer(options);
  const hidden = new Set(options.hidden?.map((name) => variableIndex(model, name)));
  const reading = {
    name: options.name ?? 'the data',
    hidden,
    series: model.kind === 'dynamic',
    seriesColumn: options.series,
  };
  return fitDataset(model, await readDataset(model.variables, data, reading, pace), { ...options, seed }, pace);
}
