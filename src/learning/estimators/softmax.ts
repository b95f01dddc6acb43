/**
 * Softmax, logit and probit nodes, by iteratively reweighted least squares: Newton's method, with its step halved
 * until the likelihood rises. Every state but the last has a linear score, and the last has the score 0.
 */

import { COLLINEAR, denseMatrix, type Envelope, factorise, solve } from '../../math/cholesky.ts';
import { LOG_ROOT_TWO_PI, logNormalCdf } from '../../math/normal.ts';
import { configurationStates } from '../../model/rows.ts';
import type { Linear, SoftmaxNode, ThresholdNode } from '../../model/types.ts';
import { childOf, configurationOf, type Unit } from '../units.ts';
import {
  ignoresHidden,
  inputsOf,
  linearAt,
  randomLinear,
  standardised,
  typicalInputs,
  unstandardised,
} from './linear.ts';
import { addPoint, type Estimator, eachPoint, emptyTally } from './tally.ts';

type LinkedNode = SoftmaxNode | ThresholdNode;

/** Returns log P(state | scores), and leaves its derivatives in `slope` and, negated, its second ones in `curvature`. */
type Link = (scores: Float64Array, state: number, slope: Float64Array, curvature: Float64Array) => number;

/** Imaginary cases of each row that show every state at every input, so that no data is separable. */
const STABILISER = 0.01;
const MAX_STEPS = 100;
const MAX_HALVINGS = 30;
/** The expected gain in log likelihood at which the steps end. */
const TOLERANCE = 1e-9;

const softmaxLink: Link = (scores, state, slope, curvature) => {
  const count = scores.length;
  let top = 0;
  for (let k = 0; k < count; k++) top = Math.max(top, scores[k]);
  let total = Math.exp(-top);
  for (let k = 0; k < count; k++) {
    slope[k] = Math.exp(scores[k] - top);
    total += slope[k];
  }
  for (let k = 0; k < count; k++) slope[k] /= total;
  for (let k = 0; k < count; k++)
    for (let l = 0; l <= k; l++) curvature[k * count + l] = slope[k] * (Number(k === l) - slope[l]);
  for (let k = 0; k < count; k++) slope[k] = Number(k === state) - slope[k];
  return (state < count ? scores[state] : 0) - top - Math.log(total);
};

const probitLink: Link = (scores, state, slope, curvature) => {
  const z = state === 0 ? scores[0] : -scores[0];
  const log = logNormalCdf(z);
  const ratio = Math.exp(-(z * z) / 2 - LOG_ROOT_TWO_PI - log);
  slope[0] = state === 0 ? ratio : -ratio;
  curvature[0] = Math.min(1, Math.max(0, ratio * (ratio + z)));
  return log;
};

/** The cases of one row: for each, 1 and the standardised inputs (`width` numbers), the state and the weight. */
interface Regression {
  readonly cases: readonly number[];
  readonly width: number;
  readonly link: Link;
}

/** The log likelihood of the coefficients (`width` for each score), its gradient and its negated Hessian. */
function evaluate({ cases, width, link }: Regression, terms: Float64Array): [number, Float64Array, Envelope] {
  const count = terms.length / width;
  const [scores, slope, curvature] = [count, count, count * count].map((size) => new Float64Array(size));
  const gradient = new Float64Array(terms.length);
  const hessian = denseMatrix(terms.length, () => 0);
  const { offsets, values } = hessian;
  let logLikelihood = 0;
  for (let at = 0; at < cases.length; at += width + 2) {
    const weight = cases[at + width + 1];
    for (let k = 0; k < count; k++) {
      let score = 0;
      for (let i = 0; i < width; i++) score += terms[k * width + i] * cases[at + i];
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
  return [logLikelihood, gradient, hessian];
}

function newton(regression: Regression, start: Float64Array, steps: number): Float64Array {
  let terms = start;
  let now = evaluate(regression, terms);
  for (let step = 0; step < steps; step++) {
    const [before, gradient, hessian] = now;
    const direction = gradient.slice();
    factorise(hessian, COLLINEAR);
    solve(hessian, direction);
    if (!(direction.reduce((sum, each, i) => sum + each * gradient[i], 0) > TOLERANCE)) break;
    for (let halvings = 0; ; halvings++) {
      if (halvings === MAX_HALVINGS) return terms;
      const trial = terms.map((term, i) => term + direction[i] / 2 ** halvings);
      now = evaluate(regression, trial);
      if (!(now[0] > before)) continue;
      terms = trial;
      break;
    }
  }
  return terms;
}

function shifted(linear: Linear, by: Linear, times: number): Linear {
  const coefficients = linear.coefficients.map((each, j) => each + times * by.coefficients[j]);
  return { intercept: linear.intercept + times * by.intercept, coefficients };
}

export function softmaxEstimator(unit: Unit<LinkedNode>): Estimator<LinkedNode> {
  const { family, node: given } = unit;
  const inputs = inputsOf(unit);
  const [from, width, count] = [given.parents.length, inputs.length + 1, childOf(unit).states.length - 1];
  const link = given.type === 'probit' ? probitLink : softmaxLink;
  const [scores, slope, curvature] = [count, count, count * count].map((size) => new Float64Array(size));

  const scoresOf = (node: LinkedNode, r: number): Linear[] =>
    node.type === 'softmax'
      ? node.rows[r].slice(0, -1).map((each) => shifted(each, node.rows[r][count], -1))
      : [node.rows[r]];
  /** A softmax keeps the model's function for its last state, which the data cannot tell. */
  const nodeOf = (scoresAt: (r: number) => Linear[] | undefined): LinkedNode => {
    if (given.type !== 'softmax') return { ...given, rows: given.rows.map((row, r) => scoresAt(r)?.[0] ?? row) };
    const rows = given.rows.map(
      (row, r) =>
        scoresAt(r)
          ?.map((each) => shifted(each, row[count], 1))
          .concat(row[count]) ?? row,
    );
    return { ...given, rows };
  };
  const logDensity = (node: LinkedNode, values: readonly number[]): number => {
    const r = configurationOf(unit, values);
    if (node.type !== 'softmax') scores[0] = linearAt(node.rows[r], values, from);
    else
      for (let k = 0; k < count; k++)
        scores[k] = linearAt(node.rows[r][k], values, from) - linearAt(node.rows[r][count], values, from);
    return link(scores, values[values.length - 1], slope, curvature);
  };

  return {
    empty: () => emptyTally(given.rows.length, 0),
    add(tally, values, weight) {
      tally.seen[configurationOf(unit, values)] += weight;
      addPoint(tally, values, weight);
    },
    imagine(tally, weight = 0) {
      const typical = typicalInputs(inputs);
      for (const r of given.rows.keys()) {
        const states = configurationStates(family.slice(0, from), r);
        for (const values of typical.flatMap((at) => childOf(unit).states.map((_, k) => [...states, ...at, k]))) {
          addPoint(
            tally,
            values,
            (STABILISER / (count + 1) + weight * Math.exp(logDensity(given, values))) / typical.length,
          );
        }
      }
    },
    logDensity,
    logLikelihood(node, { points }) {
      let sum = 0;
      eachPoint(points, family.length, (values, weight) => {
        sum += weight * logDensity(node, values);
      });
      return sum;
    },
    maximise(node, { seen, points }, hurried) {
      const rows = given.rows.map((): number[] => []);
      eachPoint(points, family.length, (values, weight) => {
        const cases = rows[configurationOf(unit, values)];
        cases.push(1);
        for (let j = 0; j < inputs.length; j++) cases.push((values[from + j] - inputs[j].mean) / inputs[j].deviation);
        cases.push(values[values.length - 1], weight);
      });
      return nodeOf((r) => {
        if (seen[r] === 0) return undefined;
        const current = Float64Array.from(scoresOf(node, r).flatMap((each) => standardised(each, inputs)));
        const terms = newton(
          { cases: rows[r], width, link },
          hurried ? current : current.fill(0),
          hurried ? 1 : MAX_STEPS,
        );
        return Array.from({ length: count }, (_, k) => unstandardised(terms.subarray(k * width), inputs));
      });
    },
    loosen(node, random) {
      if (
        !ignoresHidden(
          unit,
          given.rows.map((_, r) => scoresOf(given, r)),
        )
      )
        return node;
      return nodeOf((r) => scoresOf(node, r).map(() => randomLinear(inputs, 0, 1, random)));
    },
  };
}
