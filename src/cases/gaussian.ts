/**
 * Exact answers for the rows of a conditional linear Gaussian network, in float64.
 *
 * Given the discrete states, the continuous variables are taken parents first, and each observed one updates the means of
 * the hidden ones before it, as in a Kalman filter. The gains and variances of those updates do not depend on the values,
 * so rows with the same missing cells share them. A row's missing discrete cells are enumerated.
 */
import { entryOf, setStates, tableSize } from '../factors/loops.ts';
import { unionOf } from '../factors/tables.ts';
import { softmax } from '../math/log-space.ts';
import { SquareRootGaussian } from '../math/square-root-gaussian.ts';
import { Cache } from '../model/cache.ts';
import { relevantVariables } from '../model/graph.ts';
import { observedValue } from '../model/problem.ts';
import {
  type GaussianComponent,
  type GaussianNode,
  type Network,
  type Node,
  stateCounts,
  type TableNode,
} from '../model/types.ts';
import type { RunContext } from '../runtime/context.ts';
import { type CaseAnswers, type CaseFindings, type CaseProblem, emptyAnswers, type PartialAnswers } from './columns.ts';

/** A row whose missing discrete cells have more configurations is left to a junction tree. */
const MAX_CONFIGURATIONS = 64;
/** The algebra of one pattern is cubic in the number of continuous variables, and takes no note of independent groups. */
const MAX_CONTINUOUS = 400;
const MAX_CACHED_GAINS = 2 ** 22;

/** What is done with one continuous variable. */
interface GaussianUpdate {
  readonly component: GaussianComponent;
  /** If it is observed: its variance given those before it, and how far a residual of 1 moves each earlier hidden one. */
  readonly variance: number;
  readonly gains?: Float64Array;
}

/** All that depends only on which continuous cells are missing, and on the states of their discrete parents. */
interface SharedAlgebra {
  readonly updates: readonly GaussianUpdate[];
  readonly hidden: readonly number[];
  /** The part of the log density that does not depend on the values. */
  readonly logConstant: number;
  /** For each target, its posterior variance. */
  readonly variances: readonly number[];
}

function isSupported(node: Node): boolean {
  if (node.type !== 'gaussian') return node.type === 'table';
  return node.rows.every((row) => row.length === 1 && row[0].deviation > 0);
}

export class GaussianCases {
  private readonly sizes: readonly number[];
  /** Parents first. */
  private readonly continuous: readonly number[];
  private readonly discrete: readonly number[];
  private readonly discreteParents: readonly number[];
  private readonly algebras = new Cache<string, SharedAlgebra>(MAX_CACHED_GAINS);
  /** By variable: the row's cells, the states of the present configuration, and the means under it. */
  private readonly cells: Float64Array;
  private readonly states: Int32Array;
  private readonly means: Float64Array;
  /** For each configuration of a row, its weight, and each target's state or mean, and its variance. */
  private readonly weights = new Float64Array(MAX_CONFIGURATIONS);
  private readonly targetValues: Float64Array;
  private readonly targetVariances: Float64Array;

  /**
   * Undefined unless every variable that matters is a table, or one linear Gaussian with some noise.
   * @param takesMixtures whether the mean and the variance are enough for a target that is not normal
   */
  static of(problem: CaseProblem, takesMixtures: boolean, context: RunContext): GaussianCases | undefined {
    const { model, findings, observed, targets, joint } = problem;
    if (model.kind !== 'network' || joint.length > 0) return undefined;
    if ([...findings.keys()].some((v) => observedValue(findings, v) === undefined)) return undefined;
    const kept = relevantVariables(model, [...findings.keys(), ...observed, ...targets]);
    if (!kept.every((v) => isSupported(model.nodes[v]))) return undefined;
    const solver = new GaussianCases(problem, model, kept, takesMixtures, context);
    return solver.continuous.length > 0 && solver.continuous.length <= MAX_CONTINUOUS ? solver : undefined;
  }

  private constructor(
    private readonly problem: CaseProblem,
    private readonly network: Network,
    kept: readonly number[],
    private readonly takesMixtures: boolean,
    private readonly context: RunContext,
  ) {
    const sizes = stateCounts(network);
    this.sizes = sizes;
    this.continuous = kept.filter((v) => sizes[v] === 0);
    this.discrete = kept.filter((v) => sizes[v] > 0);
    this.discreteParents = unionOf(this.continuous.map((v) => network.nodes[v].parents));
    this.cells = Float64Array.from(sizes, (_, v) => observedValue(problem.findings, v) ?? Number.NaN);
    this.states = new Int32Array(sizes.length);
    this.means = new Float64Array(sizes.length);
    this.targetValues = new Float64Array(MAX_CONFIGURATIONS * problem.targets.length);
    this.targetVariances = this.targetValues.slice();
  }

  async answer({ rows, columns }: CaseFindings): Promise<PartialAnswers> {
    const { problem, cells, context } = this;
    const answers = emptyAnswers(problem, rows);
    const unsolved: number[] = [];
    for (let row = 0; row < rows; row++) {
      for (let j = 0; j < columns.length; j++) cells[problem.observed[j]] = columns[j][row];
      if (!this.answerRow(answers, row)) unsolved.push(row);
      if (row % 64 === 0 && context.pauseIsDue) await context.pause();
    }
    return { answers, unsolved };
  }

  /** False if the row is impossible, or is not one for this method. */
  private answerRow(answers: CaseAnswers, row: number): boolean {
    const { sizes, cells, states, means, weights, targetValues, targetVariances } = this;
    const { targets } = this.problem;
    const missing = this.discrete.filter((v) => !(cells[v] >= 0));
    const count = tableSize(missing, sizes);
    if (count > MAX_CONFIGURATIONS) return false;
    if (count > 1 && !this.takesMixtures && targets.some((v) => sizes[v] === 0 && Number.isNaN(cells[v]))) return false;
    for (const v of this.discrete) states[v] = cells[v];
    let pattern = '';
    for (const v of this.continuous) if (Number.isNaN(cells[v])) pattern += `${v},`;
    for (let c = 0; c < count; c++) {
      setStates(missing, sizes, c, states);
      let key = pattern;
      for (const v of this.discreteParents) key += ` ${states[v]}`;
      const algebra = this.algebras.get(key) ?? this.addAlgebra(key);
      weights[c] = this.logProbabilityOfStates() + this.condition(algebra);
      for (let t = 0; t < targets.length; t++) {
        targetValues[t * count + c] = sizes[targets[t]] > 0 ? states[targets[t]] : means[targets[t]];
        targetVariances[t * count + c] = algebra.variances[t];
      }
    }
    answers.logEvidence[row] = softmax(weights, 0, count);
    if (!Number.isFinite(answers.logEvidence[row])) return false;
    for (let t = 0; t < targets.length; t++) this.mix(answers, row, t, count);
    return true;
  }

  /** Writes a target's posterior, as the mixture over a row's configurations. */
  private mix({ posteriors, rows }: CaseAnswers, row: number, t: number, count: number): void {
    const { weights, targetValues: values, targetVariances: variances } = this;
    const v = this.problem.targets[t];
    const [posterior, first] = [posteriors[t], t * count];
    if (this.sizes[v] > 0) {
      if (this.cells[v] >= 0) posterior[this.cells[v] * rows + row] = 1;
      else for (let c = 0; c < count; c++) posterior[values[first + c] * rows + row] += weights[c];
      return;
    }
    let [mean, variance] = [values[first], 0];
    for (let c = 1; c < count; c++) mean += weights[c] * (values[first + c] - values[first]);
    for (let c = 0; c < count; c++) variance += weights[c] * (variances[first + c] + (values[first + c] - mean) ** 2);
    posterior[row] = mean;
    posterior[rows + row] = variance;
  }

  private logProbabilityOfStates(): number {
    const { sizes, states } = this;
    let log = 0;
    for (const v of this.discrete) {
      const { parents, probabilities } = this.network.nodes[v] as TableNode;
      log += Math.log(probabilities[entryOf(parents, sizes, states) * sizes[v] + states[v]]);
    }
    return log;
  }

  /** Leaves the posterior means in `means`, and returns the log density of the observed values. */
  private condition({ updates, hidden, logConstant }: SharedAlgebra): number {
    const { continuous, cells, means } = this;
    let log = logConstant;
    for (let i = 0; i < continuous.length; i++) {
      const v = continuous[i];
      const { component, variance, gains } = updates[i];
      const { inputs } = this.network.nodes[v];
      let mean = component.intercept;
      for (let j = 0; j < inputs.length; j++) mean += component.coefficients[j] * means[inputs[j]];
      means[v] = gains ? cells[v] : mean;
      if (!gains) continue;
      const residual = cells[v] - mean;
      log -= (0.5 * residual * residual) / variance;
      for (let h = 0; h < gains.length; h++) means[hidden[h]] += gains[h] * residual;
    }
    return log;
  }

  /** Works out the algebra of the present cells and states. */
  private addAlgebra(key: string): SharedAlgebra {
    const hidden = this.continuous.filter((v) => Number.isNaN(this.cells[v]));
    const rowOf = new Map(hidden.map((v, row) => [v, row]));
    // Each variable is built in the first free row, which it keeps only if it is hidden.
    const gaussian = new SquareRootGaussian(hidden.length + 1, hidden.length);
    gaussian.rows = gaussian.normals = 0;
    let logConstant = 0;
    const updates = this.continuous.map((v): GaussianUpdate => {
      const { parents, inputs, rows } = this.network.nodes[v] as GaussianNode;
      const [component] = rows[entryOf(parents, this.sizes, this.states)];
      const row = gaussian.rows;
      gaussian.values.fill(0, row * gaussian.stride, (row + 1) * gaussian.stride);
      const hiddenInputs = [...inputs.keys()].filter((j) => rowOf.has(inputs[j]));
      for (const j of hiddenInputs)
        gaussian.addMultiple(row, rowOf.get(inputs[j]) as number, component.coefficients[j]);
      const variance = gaussian.covariance(row, row) + component.deviation ** 2;
      if (rowOf.has(v)) {
        gaussian.rows = gaussian.normals = row + 1;
        gaussian.values[row * gaussian.stride + gaussian.normals] = component.deviation;
        return { component, variance, gains: undefined };
      }
      const gains = new Float64Array(hiddenInputs.length > 0 ? row : 0).map(
        (_, h) => gaussian.covariance(h, row) / variance,
      );
      if (gains.length > 0) gaussian.observe(row, 0, variance, component.deviation);
      logConstant -= 0.5 * Math.log(2 * Math.PI * variance);
      return { component, variance, gains };
    });
    const variances = this.problem.targets.map((v) => {
      const row = rowOf.get(v);
      return row === undefined ? 0 : gaussian.covariance(row, row);
    });
    const size = updates.reduce((sum, { gains }) => sum + 32 + (gains?.length ?? 0), 0);
    return this.algebras.store(key, { updates, hidden, logConstant, variances }, size);
  }
}
