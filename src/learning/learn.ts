/** A structure and its parameters from data alone. */

import { seededRandom } from '../math/random.ts';
import { assembleNetwork } from '../model/assemble.ts';
import { checkChoice, checkInteger, checkNumber } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { isContinuous, type Network, type Node } from '../model/types.ts';
import { chooseSeed } from '../runtime/seed.ts';
import { type Data, type Dataset, readDataset, spreadOf, totalWeight } from './data/dataset.ts';
import { type ColumnChoices, inferDataset, MAX_COLUMNS } from './data/infer-columns.ts';
import { checkEstimateOptions, type EstimateOptions, type FitResult, fitDataset } from './fit.ts';
import { type Pace, pacer } from './pace.ts';
import { type Arc, type ArcOptions, type Constraints, constraintsOf } from './structure/constraints.ts';
import { discreteScore, type FamilyScore } from './structure/discrete-score.ts';
import { gaussianScore } from './structure/gaussian-score.ts';
import { firstGuesses, gapsOf, renewGuesses } from './structure/impute.ts';
import { type SearchOptions, type Structure, searchStructure } from './structure/search.ts';

export interface LearnOptions extends EstimateOptions, ArcOptions, ColumnChoices {
  /** Default `bic`. `bdeu` is for discrete data. */
  readonly score?: 'bic' | 'bdeu';
  /** Of BDeu. Default 1. */
  readonly equivalentSampleSize?: number;
  readonly maxParents?: number;
  /** The length of the tabu list. Default 10. */
  readonly tabu?: number;
  /** Default twice the number of variables. */
  readonly restarts?: number;
}

export interface LearnResult extends FitResult<Network> {
  /** BIC or BDeu, as a natural log: higher is better. Data with missing cells has neither. */
  readonly score: number | null;
  readonly arcs: readonly Arc[];
}

/** How often the guesses for missing cells are renewed. */
const GUESSING_ROUNDS = 8;

function familyScore(data: Dataset, options: LearnOptions): FamilyScore {
  const { score, equivalentSampleSize = 1, maxParents = Infinity } = options;
  const penalty = Math.log(Math.max(2, totalWeight(data))) / 2;
  const discrete = discreteScore(data, penalty, score === 'bdeu' ? equivalentSampleSize : undefined);
  const gaussian = data.variables.some(isContinuous) ? gaussianScore(data, penalty) : discrete;
  return (child, parents) =>
    parents.length > maxParents
      ? -Infinity
      : (isContinuous(data.variables[child]) ? gaussian : discrete)(child, parents);
}

/** A network with these arcs in which no variable depends on its parents yet. */
function blankNetwork({ name, variables, columns }: Dataset, { parents: arcs }: Pick<Structure, 'parents'>): Network {
  const nodes = variables.map(({ states }, v): Node => {
    const sorted = arcs[v].toSorted((a, b) => a - b);
    const [parents, inputs] = [false, true].map((kind) =>
      sorted.filter((each) => isContinuous(variables[each]) === kind),
    );
    const rows = parents.reduce((product, parent) => product * variables[parent].states.length, 1);
    if (states.length > 0)
      return {
        type: 'table',
        parents,
        inputs,
        probabilities: new Float64Array(rows * states.length).fill(1 / states.length),
      };
    const { mean, deviation } = spreadOf(columns[v] as Float64Array);
    const row = [{ weight: 1, intercept: mean, coefficients: inputs.map(() => 0), deviation }];
    return { type: 'gaussian', parents, inputs, rows: new Array(rows).fill(row) };
  });
  return assembleNetwork(name.replace(/^.*[/\\]|(?:\.\w+)+$/g, '') || 'learned', variables, nodes);
}

function search(
  data: Dataset,
  score: FamilyScore,
  { start, candidates }: Constraints,
  options: SearchOptions,
): Promise<Structure> {
  const large = start.findIndex((parents, child) => score(child, parents) === -Infinity);
  if (large < 0) return searchStructure({ score, candidates }, start, options);
  const { name } = data.variables[large];
  throw new InputError(
    `${name} starts with ${start[large].length} parents, which is more than is allowed or than a table can hold`,
  );
}

/** Structural EM with one drawn value in each missing cell. */
async function searchWithGaps(
  data: Dataset,
  gaps: number[][],
  constraints: Constraints,
  options: LearnOptions,
  searching: SearchOptions,
): Promise<Structure> {
  const { random, pace } = searching;
  const guessed = firstGuesses(data, gaps, random);
  let { start } = constraints;
  for (let round = 0; ; round++) {
    const report: Pace['report'] = ({ done }) =>
      pace.report({
        stage: 'searching',
        done: round * searching.restarts + done,
        total: (GUESSING_ROUNDS + 1) * searching.restarts,
      });
    const found = await search(
      guessed,
      familyScore(guessed, options),
      { ...constraints, start },
      { ...searching, pace: { ...pace, report } },
    );
    if (round === GUESSING_ROUNDS) return found;
    await renewGuesses(blankNetwork(data, found), guessed, gaps, random, pace);
    start = found.parents;
  }
}

function readFor(data: Data, options: LearnOptions, pace: Pace): Promise<Dataset> {
  const { start, name = 'the data' } = options;
  if (start === undefined) return inferDataset(data, name, options, pace);
  if (start.kind !== 'network') throw new InputError('the start must be a Bayesian network');
  if (start.variables.length > MAX_COLUMNS)
    throw new InputError(`the start has ${start.variables.length} variables; learn takes ${MAX_COLUMNS}`);
  if (options.discrete?.length || options.continuous?.length || options.ignore?.length) {
    throw new InputError('a start fixes the variables, so no column can be made discrete or continuous, or be ignored');
  }
  return readDataset(start.variables, data, { name, hidden: new Set(), series: false }, pace);
}

export async function learnNetwork(source: Data, options: LearnOptions): Promise<LearnResult> {
  checkEstimateOptions(options);
  checkChoice('score', options.score, ['bic', 'bdeu']);
  checkNumber('the equivalent sample size', options.equivalentSampleSize, 1e-9, 1e15);
  if (options.equivalentSampleSize !== undefined && options.score !== 'bdeu')
    throw new InputError('an equivalent sample size needs the score bdeu');
  checkInteger('the most parents', options.maxParents, 0);
  checkInteger('the length of the tabu list', options.tabu, 0, 1e4);
  checkInteger('the number of restarts', options.restarts, 0);
  const seed = chooseSeed(options.seed);
  const pace = pacer(options);
  const data = await readFor(source, options, pace);
  const started = performance.now();
  const { variables } = data;
  const continuous = variables.find(isContinuous);
  if (continuous && options.score === 'bdeu')
    throw new InputError(`BDeu is for discrete data, and ${continuous.name} is continuous; use bic`);
  const constraints = constraintsOf(variables, options);
  const gaps = gapsOf(data);
  const empty = variables.find((_, v) => gaps[v].length === data.lines.length);
  if (empty) throw new InputError(`${data.name}: the column of ${empty.name} has no value`);
  const complete = gaps.every((rows) => rows.length === 0);
  const searching = {
    tabu: options.tabu ?? 10,
    restarts: options.restarts ?? 2 * variables.length,
    random: seededRandom(seed),
    pace,
  };
  const found = await (complete
    ? search(data, familyScore(data, options), constraints, searching)
    : searchWithGaps(data, gaps, constraints, options, searching));
  const fitted = await fitDataset(blankNetwork(data, found), data, { ...options, seed }, pace);
  const arcs = found.parents.flatMap((parents, child) =>
    parents.toSorted((a, b) => a - b).map((parent): Arc => [variables[parent].name, variables[child].name]),
  );
  return {
    ...fitted,
    score: complete ? found.score : null,
    arcs,
    seconds: (performance.now() - started) / 1000,
    warnings: [...constraints.warnings, ...fitted.warnings],
  };
}
