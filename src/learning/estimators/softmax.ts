/**
 * Softmax, logit and probit nodes, by iteratively reweighted least squares: Newton's method, with its step halved
 * until the likelihood rises. Every state but the last has a linear score, and the last has the score 0.
 */
import { COLLINEAR, denseMatrix, type Envelope, factorise, solve } from '../../math/cholesky.ts';
import { softmax } from '../../math/log-space.ts';
import { logNormalCdf, logNormalDensity } from '../../math/normal.ts';
import { linearAt } from '../../model/density.ts';
import type { Linear, SoftmaxNode, ThresholdNode } from '../../model/types.ts';
import { type Family, rowOf } from '../data/families.ts';
import { type Estimator, SufficientStatistics } from './estimator.ts';
import { hasHiddenParent, ignoresHidden, pseudoCases, randomLinear, standardise, unstandardise } from './linear.ts';

type RegressionNode = SoftmaxNode | ThresholdNode;

/** Returns log P(state | scores), and leaves its gradient in `slope` and its negated Hessian in `curvature`. */
type LinkFunction = (scores: Float64Array, state: number, slope: Float64Array, curvature: Float64Array) => number;

/** The weight in each row of pseudo-counts that show every state at every input, so that no data is separable. */
const STABILISER = 0.01;
const MAX_STEPS = 100;
const MAX_HALVINGS = 30;
/** The expected gain in log likelihood at which the steps end. */
const TOLERANCE = 1e-9;

/** Scratch space for the `scores`, `slope` and `curvature` of a link. The slope has room for the last state too. */
function linkBuffers(scoreCount: number): Float64Array[] {
  return [scoreCount, scoreCount + 1, scoreCount ** 2].map((size) => new Float64Array(size));
}

const softmaxLink: LinkFunction = (scores, state, slope, curvature) => {
  const count = scores.length;
  for (let k = 0; k < count; k++) slope[k] = scores[k];
  slope[count] = 0;
  const logTotal = softmax(slope);
  for (let k = 0; k < count; k++) {
    for (let l = 0; l <= k; l++) curvature[k * count + l] = slope[k] * (Number(k === l) - slope[l]);
  }
  for (let k = 0; k < count; k++) slope[k] = Number(k === state) - slope[k];
  return (state < count ? scores[state] : 0) - logTotal;
};

const probitLink: LinkFunction = (scores, state, slope, curvature) => {
  const z = state === 0 ? scores[0] : -scores[0];
  const log = logNormalCdf(z);
  const ratio = Math.exp(logNormalDensity(z) - log);
  slope[0] = state === 0 ? ratio : -ratio;
  curvature[0] = Math.min(1, Math.max(0, ratio * (ratio + z)));
  return log;
};

/** The cases of one row: for each, 1 and the standardised inputs (`width` numbers), the state and the weight. */
interface RowRegression {
  readonly cases: readonly number[];
  readonly width: number;
  readonly link: LinkFunction;
}

/** The log likelihood of the parameters (`width` for each score), its gradient and its negated Hessian. */
function evaluate(
  { cases, width, link }: RowRegression,
  parameters: Float64Array,
): { logLikelihood: number; gradient: Float64Array; hessian: Envelope } {
  const count = parameters.length / width;
  const [scores, slope, curvature] = linkBuffers(count);
  const gradient = new Float64Array(parameters.length);
  const hessian = denseMatrix(parameters.length, () => 0);
  const { offsets, values } = hessian;
  let logLikelihood = 0;
  for (let at = 0; at < cases.length; at += width + 2) {
    const weight = cases[at + width + 1];
    for (let k = 0; k < count; k++) {
      let score = 0;
      for (let i = 0; i < width; i++) score += parameters[k * width + i] * cases[at + i];
      scores[k] = score;
    }
    logLikelihood += weight * link(scores, cases[at + width], slope, curvature);
    for (let k = 0; k < count; k++) {
      for (let i = 0; i < width; i++) {
        const [input, row] = [weight * cases[at + i], offsets[k * width + i]];
        gradient[k * width + i] += input * slope[k];
        for (let l = 0; l <= k; l++) {
          const factor = input * curvature[k * count + l];
          for (let j = l < k ? width - 1 : i; j >= 0; j--) values[row + l * width + j] += factor * cases[at + j];
        }
      }
    }
  }
  return { logLikelihood, gradient, hessian };
}

function newton(regression: RowRegression, start: Float64Array, maxSteps: number): Float64Array {
  let parameters = start;
  let latest = evaluate(regression, parameters);
  for (let step = 0; step < maxSteps; step++) {
    const { logLikelihood, gradient, hessian } = latest;
    const direction = gradient.slice();
    factorise(hessian, COLLINEAR);
    solve(hessian, direction);
    if (!(direction.reduce((sum, each, i) => sum + each * gradient[i], 0) > TOLERANCE)) break;
    let trial = parameters;
    for (let halvings = 0; !(latest.logLikelihood > logLikelihood); halvings++) {
      if (halvings === MAX_HALVINGS) return parameters;
      trial = parameters.map((each, i) => each + direction[i] / 2 ** halvings);
      latest = evaluate(regression, trial);
    }
    parameters = trial;
  }
  return parameters;
}

/** a + sign · b */
function addLinear(a: Linear, b: Linear, sign: number): Linear {
  const coefficients = a.coefficients.map((each, j) => each + sign * b.coefficients[j]);
  return { intercept: a.intercept + sign * b.intercept, coefficients };
}

/** The scores of a row, relative to that of its last state. */
function scoresOf(node: RegressionNode, r: number): Linear[] {
  if (node.type !== 'softmax') return [node.rows[r]];
  const row = node.rows[r];
  return row.slice(0, -1).map((each) => addLinear(each, row[row.length - 1], -1));
}

/** The node with new scores in the rows that have them. A softmax keeps the function of its last state. */
function withScores(node: RegressionNode, scores: readonly (Linear[] | undefined)[]): RegressionNode {
  if (node.type !== 'softmax') return { ...node, rows: node.rows.map((row, r) => scores[r]?.[0] ?? row) };
  const rows = node.rows.map((row, r) => {
    const last = row[row.length - 1];
    return scores[r]?.map((each) => addLinear(each, last, 1)).concat(last) ?? row;
  });
  return { ...node, rows };
}

export function softmaxEstimator(family: Family<RegressionNode>): Estimator<RegressionNode> {
  const { variables, inputs, child, node: given } = family;
  const width = inputs.length + 1;
  const count = child.states.length - 1;
  const link = given.type === 'probit' ? probitLink : softmaxLink;
  const [scores, slope, curvature] = linkBuffers(count);

  const logDensity = (node: RegressionNode, values: readonly number[]): number => {
    const r = rowOf(family, values);
    if (node.type === 'softmax') {
      const last = linearAt(node.rows[r][count], inputs, values);
      for (let k = 0; k < count; k++) scores[k] = linearAt(node.rows[r][k], inputs, values) - last;
    } else scores[0] = linearAt(node.rows[r], inputs, values);
    return link(scores, values[values.length - 1], slope, curvature);
  };

  return {
    empty: () => SufficientStatistics.empty(given.rows.length, 0),
    add(statistics, values, weight) {
      statistics.rowCounts[rowOf(family, values)] += weight;
      statistics.addCase(values, weight);
    },
    addPseudoCounts(statistics, weight = 0) {
      for (const r of given.rows.keys()) {
        const points = pseudoCases(family, r);
        for (const values of points.flatMap((point) => child.states.map((_, state) => [...point, state]))) {
          const stateWeight = STABILISER / (count + 1) + weight * Math.exp(logDensity(given, values));
          statistics.addCase(values, stateWeight / points.length);
        }
      }
    },
    logDensity,
    logLikelihood(node, statistics) {
      let sum = 0;
      statistics.forEachCase(variables.length, (values, weight) => {
        sum += weight * logDensity(node, values);
      });
      return sum;
    },
    maximise(node, statistics, partial) {
      const rows = given.rows.map((): number[] => []);
      statistics.forEachCase(variables.length, (values, weight) => {
        const cases = rows[rowOf(family, values)];
        cases.push(1);
        for (const j of inputs) cases.push((values[j] - variables[j].mean) / variables[j].deviation);
        cases.push(values[values.length - 1], weight);
      });
      const fitted = rows.map((cases, r) => {
        if (statistics.rowCounts[r] === 0) return undefined;
        const start = new Float64Array(count * width);
        if (partial) start.set(scoresOf(node, r).flatMap((each) => standardise(family, each)));
        const parameters = newton({ cases, width, link }, start, partial ? 1 : MAX_STEPS);
        return Array.from({ length: count }, (_, k) => unstandardise(family, parameters.subarray(k * width)));
      });
      return withScores(given, fitted);
    },
    initialise(node, random, afresh) {
      const rows = given.rows.map((_, r) => scoresOf(given, r));
      if (!(afresh ? hasHiddenParent(family) : ignoresHidden(family, rows))) return node;
      const drawn = rows.map((row) => row.map(() => randomLinear(family, 0, 1, random)));
      return withScores(given, drawn);
    },
  };
}
