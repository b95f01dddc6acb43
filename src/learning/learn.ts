/** `learn`: a structure by a search for the best score, and then its parameters. */

import { type Random, seededRandom } from '../math/random.ts';
import { assembleNetwork } from '../model/assemble.ts';
import { InputError } from '../model/errors.ts';
import type { ArcStrength } from '../model/outline.ts';
import { configurationCount } from '../model/rows.ts';
import { isContinuous, type Network, type Node, tableNode } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import { BINNING_OPTIONS, type BinningOptions, binnedColumns, withBins } from './data/binning.ts';
import { scaleOf } from './data/column-scale.ts';
import { type Data, type Dataset, missingRows, totalWeight } from './data/dataset.ts';
import { type ColumnChoices, inferDataset, MAX_COLUMNS } from './data/infer-columns.ts';
import { readDataset } from './data/read-dataset.ts';
import { type FitResult, fitDataset } from './fit.ts';
import { LEARNING_OPTIONS, type LearningContext, type LearningOptions } from './options.ts';
import { arcStrengthsOf, resampleRows } from './structure/bootstrap.ts';
import { ARC_OPTIONS, type Arc, type ArcConstraints, type ArcOptions, constraintsOf } from './structure/constraints.ts';
import { discreteScore } from './structure/discrete-score.ts';
import { gaussianScore } from './structure/gaussian-score.ts';
import { imputeAtRandom, resampleImputed } from './structure/impute.ts';
import { findInteractions } from './structure/interactions.ts';
import { searchStructure } from './structure/search.ts';
import type { FamilyScore, ParentSets, ScoredGraph } from './structure/search-graph.ts';

export interface LearnOptions extends LearningOptions, ArcOptions, ColumnChoices, BinningOptions {
  /** Default `bic`. `bdeu` is for discrete data. */
  readonly score?: 'bic' | 'bdeu';
  /** Of BDeu. Default 1. */
  readonly equivalentSampleSize?: number;
  readonly maxParents?: number;
  /** The length of the tabu list. Default 10. */
  readonly tabu?: number;
  /** Default twice the number of variables. */
  readonly restarts?: number;
  /** How many resamples of the rows to search as well, for `arcStrengths`. */
  readonly bootstrap?: number;
}

const LEARN_OPTIONS: OptionChecks<LearnOptions> = {
  score: option.choice('score', ['bic', 'bdeu']),
  equivalentSampleSize: option.number('the equivalent sample size', 1e-9, 1e15),
  maxParents: option.integer('the most parents', 0),
  tabu: option.integer('the length of the tabu list', 0, 1e4),
  restarts: option.integer('the number of restarts', 0),
  bootstrap: option.integer('the number of resamples', 1, 1e5),
  discrete: option.names,
  continuous: option.names,
  ignore: option.names,
  missing: option.names,
  keep: option.names,
  ...BINNING_OPTIONS,
  ...ARC_OPTIONS,
  ...LEARNING_OPTIONS,
};

export interface LearnResult extends FitResult<Network> {
  /** BIC or BDeu, as a natural log: higher is better. Data with missing cells has neither. */
  readonly score: number | null;
  readonly arcs: readonly Arc[];
  /** With `bootstrap`, both directions of every pair that the model or a resample joins. */
  readonly arcStrengths?: readonly ArcStrength[];
}

/** The searches of structural EM. The missing cells are imputed again between one and the next. */
const STRUCTURAL_EM_ROUNDS = 9;
/** The share of the progress that those searches count for. The rest is the EM that fits the parameters. */
const STRUCTURAL_EM_SHARE = 0.5;

function familyScore(data: Dataset, options: LearnOptions): FamilyScore {
  const { score, equivalentSampleSize = 1, maxParents = Infinity } = options;
  const penalty = Math.log(Math.max(2, totalWeight(data))) / 2;
  const discrete = discreteScore(data, penalty, score === 'bdeu' ? equivalentSampleSize : undefined);
  const gaussian = data.variables.some(isContinuous) ? gaussianScore(data, penalty) : discrete;
  const scores = data.variables.map((variable) => (isContinuous(variable) ? gaussian : discrete));
  return (child, parents) => (parents.length > maxParents ? -Infinity : scores[child](child, parents));
}

/** A network with these arcs in which no variable depends on its parents yet. */
function blankNetwork({ name, variables, columns }: Dataset, parentSets: ParentSets): Network {
  const nodes = variables.map(({ states }, v): Node => {
    const sorted = parentSets[v].toSorted((a, b) => a - b);
    const parents = sorted.filter((parent) => !isContinuous(variables[parent]));
    const inputs = sorted.filter((parent) => isContinuous(variables[parent]));
    const rows = configurationCount(parents.map((parent) => variables[parent]));
    if (states.length > 0) return tableNode(parents, new Float64Array(rows * states.length).fill(1 / states.length));
    const { mean, deviation } = scaleOf(columns[v]);
    const row = [{ weight: 1, intercept: mean, coefficients: inputs.map(() => 0), deviation }];
    return { type: 'gaussian', parents, inputs, rows: new Array(rows).fill(row) };
  });
  return assembleNetwork(name.replace(/^.*[/\\]|(?:\.\w+)+$/g, '') || 'learned', variables, nodes);
}

/**
 * Searches complete data once. With missing cells this is stochastic structural EM: each search runs on one imputed
 * value for every missing cell, drawn from the network that the search before it found.
 * @param resample 0 for the data itself, and from 1 for the resamples of the bootstrap
 */
async function findStructure(
  data: Dataset,
  complete: boolean,
  resample: number,
  random: Random,
  { start, candidates }: ArcConstraints,
  options: LearnOptions,
  context: LearningContext,
): Promise<ScoredGraph> {
  const { tabu = 10, restarts = 2 * data.variables.length, bootstrap = 0 } = options;
  const missing = data.columns.map(missingRows);
  const imputed = complete ? data : imputeAtRandom(data, missing, random);
  const [rounds, share] = complete ? [1, 1] : [STRUCTURAL_EM_ROUNDS, STRUCTURAL_EM_SHARE];
  let parentSets = start;
  for (let round = 0; ; round++) {
    const score = familyScore(imputed, options);
    const large = parentSets.findIndex((parents, child) => score(child, parents) === -Infinity);
    if (large >= 0) {
      const problem = `${data.variables[large].name} starts with ${parentSets[large].length} parents`;
      throw new InputError(`${problem}, which is more than is allowed or than a table can hold`);
    }
    const onRestart = (restart: number): void => {
      const [done, total] = [(resample * rounds + round) * restarts + restart, (bootstrap + 1) * rounds * restarts];
      context.report({ stage: 'searching', done, total, fraction: (share * done) / (total || 1) });
    };
    const found = await searchStructure({ score, candidates }, parentSets, {
      tabu,
      restarts,
      random,
      context,
      interactions: await findInteractions(imputed, context),
      onRestart,
    });
    if (round + 1 === rounds) return found;
    parentSets = found.parentSets;
    await resampleImputed(blankNetwork(data, parentSets), imputed, missing, random, context);
  }
}

/** The variables are those of the start, if there is one, and are otherwise inferred from the columns. */
async function readTable(data: Data, options: LearnOptions, context: LearningContext): Promise<Dataset> {
  const { start } = options;
  if (start === undefined) {
    const continuous = [...(options.continuous ?? []), ...binnedColumns(options)];
    return withBins(await inferDataset(data, { ...options, continuous }, context), options);
  }
  if (start.variables.length > MAX_COLUMNS) {
    throw new InputError(`the start has ${start.variables.length} variables; learn takes ${MAX_COLUMNS}`);
  }
  const choice = (['discrete', 'continuous', 'ignore', 'missing', 'keep', 'bins', 'cuts'] as const).find(
    (name) => typeof options[name] === 'number' || Object.keys(options[name] ?? {}).length > 0,
  );
  if (choice) throw new InputError(`a start fixes the variables and their states, so "${choice}" cannot be given`);
  return readDataset(start, data, options, context);
}

export async function learnNetwork(source: Data, options: LearnOptions): Promise<LearnResult> {
  checkOptions('learn', options, LEARN_OPTIONS);
  if (options.equivalentSampleSize !== undefined && options.score !== 'bdeu') {
    throw new InputError('an equivalent sample size needs the score bdeu');
  }
  const context: LearningContext = new RunContext(options);
  const data = await readTable(source, options, context);
  context.restartClock();
  const { variables } = data;
  const continuous = variables.find(isContinuous);
  if (continuous && options.score === 'bdeu') {
    throw new InputError(
      `BDeu is for discrete data, and ${continuous.name} is continuous; use bic, or bin it with --bins`,
    );
  }
  const constraints = constraintsOf(variables, options);
  const missing = data.columns.map(missingRows);
  const empty = variables.find((_, v) => missing[v].length === data.lines.length);
  if (empty) throw new InputError(`${data.name}: the column of ${empty.name} has no value`);
  const complete = missing.every((rows) => rows.length === 0);
  const random = seededRandom(context.seed);
  const search = (rows: Dataset, resample: number): Promise<ScoredGraph> =>
    findStructure(rows, complete, resample, random, constraints, options, context);
  const { parentSets, score } = await search(data, 0);
  const graphs: ParentSets[] = [];
  for (let resample = 1; resample <= (options.bootstrap ?? 0); resample++) {
    graphs.push((await search(resampleRows(data, random), resample)).parentSets);
  }
  const emOptions = { ...options, startFraction: STRUCTURAL_EM_SHARE };
  const fitted = await fitDataset(blankNetwork(data, parentSets), data, emOptions, context);
  return {
    ...fitted,
    model: { ...fitted.model, learned: true },
    method: complete ? 'tabu-search' : 'structural-em',
    score: complete ? score : null,
    arcs: parentSets.flatMap((parents, child) =>
      parents.toSorted((a, b) => a - b).map((parent): Arc => [variables[parent].name, variables[child].name]),
    ),
    ...(graphs.length > 0 && { arcStrengths: arcStrengthsOf(variables, parentSets, graphs, constraints.candidates) }),
    warnings: [...constraints.warnings, ...fitted.warnings],
  };
}
