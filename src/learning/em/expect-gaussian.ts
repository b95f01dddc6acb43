/**
 * The exact E-step of pieces whose continuous unknowns appear only in linear Gaussians. Given the discrete unknowns
 * and the mixtures' components, which are enumerated, each such term is a residual that is linear in the unknowns,
 * and the sum of the squared residuals gives their precision matrix. In a series it is banded.
 */

import { type Envelope, entryAt, envelope, factorise, invert, solve } from '../../math/cholesky.ts';
import type { GaussianComponent, GaussianNode } from '../../model/types.ts';
import { addMoments, componentLogDensity, leastDeviation } from '../estimators/gaussian.ts';
import { linearAt } from '../estimators/linear.ts';
import { normaliseLogs } from '../estimators/tally.ts';
import { configurationOf, type Unit } from '../units.ts';
import { type Expect, filled, type Step } from './expectation.ts';
import type { Piece, Shape } from './missing-components.ts';

const MAX_CONFIGURATIONS = 4096;

function touchesContinuous({ sizes, scopes }: Shape, t: number): boolean {
  return scopes[t].some((unknown) => sizes[unknown] === 0);
}

/** The number of choices for each unknown, and then for the component of each term. Infinite for no Gaussian. */
function choicesOf({ shape, terms }: Piece, units: readonly Unit[]): number[] {
  const components = terms.map(({ unit }, t) => {
    const { node } = units[unit];
    return !touchesContinuous(shape, t) ? 1 : node.type === 'gaussian' ? node.rows[0].length : Infinity;
  });
  return shape.sizes.map((size) => size || 1).concat(components);
}

export function solvesByConditioning(piece: Piece, units: readonly Unit[]): boolean {
  return choicesOf(piece, units).reduce((product, count) => product * count, 1) <= MAX_CONFIGURATIONS;
}

/** The rows of a shape's precision matrix. */
interface Band {
  /** For each unknown, its row; -1 for a discrete one. */
  readonly rowOf: readonly number[];
  readonly first: Int32Array;
}

const bands = new WeakMap<Shape, Band>();

function bandOf(shape: Shape): Band {
  const known = bands.get(shape);
  if (known) return known;
  let count = 0;
  const rowOf = shape.sizes.map((size) => (size === 0 ? count++ : -1));
  const first = new Int32Array(count).map((_, row) => row);
  for (const scope of shape.scopes) {
    const rows = scope.map((unknown) => rowOf[unknown]).filter((row) => row >= 0);
    for (const row of rows) first[row] = Math.min(first[row], ...rows);
  }
  for (let row = count - 2; row >= 0; row--) first[row] = Math.min(first[row], first[row + 1]);
  bands.set(shape, { rowOf, first });
  return { rowOf, first };
}

/** The posterior of a piece in one configuration of its choices. */
interface Conditioned {
  readonly choice: readonly number[];
  /** For each term, its values, with means in its continuous holes. */
  readonly values: readonly (readonly number[])[];
  readonly factor: Envelope;
  readonly logWeight: number;
}

function condition(
  { units, estimators, nodes }: Step,
  { shape, terms }: Piece,
  choice: readonly number[],
): Conditioned {
  const { rowOf, first } = bandOf(shape);
  const factor = envelope(first);
  const means = new Float64Array(first.length);
  // The choice for a continuous unknown is 0, which leaves the constant part of each residual.
  const values = terms.map((term, t) => filled(term, shape.scopes[t], choice));
  const components = terms.map((term, t): GaussianComponent | undefined => {
    if (!touchesContinuous(shape, t)) return undefined;
    const unit = units[term.unit] as Unit<GaussianNode>;
    const component = (nodes[term.unit] as GaussianNode).rows[configurationOf(unit, values[t])][
      choice[rowOf.length + t]
    ];
    const precision = Math.max(component.deviation, leastDeviation(unit)) ** -2;
    const [from, child] = [unit.node.parents.length, unit.family.length - 1];
    const constant = values[t][child] - linearAt(component, values[t], from);
    const slopeOf = (h: number): number =>
      term.holes[h] === child ? 1 : -component.coefficients[term.holes[h] - from];
    const scope = shape.scopes[t];
    for (let h = scope.length - 1; h >= 0 && rowOf[scope[h]] >= 0; h--) {
      means[rowOf[scope[h]]] -= precision * slopeOf(h) * constant;
      for (let g = h; g < scope.length; g++) {
        factor.values[entryAt(factor, rowOf[scope[h]], rowOf[scope[g]])] += precision * slopeOf(h) * slopeOf(g);
      }
    }
    return component;
  });
  factorise(factor, 0);
  solve(factor, means);
  // The integral is the density at the mean, times the volume of the posterior.
  let logWeight = 0;
  for (let row = 0; row < first.length; row++)
    logWeight += Math.log(Math.sqrt(2 * Math.PI) / factor.values[factor.offsets[row] + row]);
  for (let t = 0; t < terms.length; t++) {
    const { unit, holes } = terms[t];
    const [scope, component] = [shape.scopes[t], components[t]];
    for (let h = 0; h < scope.length; h++) if (rowOf[scope[h]] >= 0) values[t][holes[h]] = means[rowOf[scope[h]]];
    logWeight += component
      ? componentLogDensity(units[unit] as Unit<GaussianNode>, component, values[t])
      : estimators[unit].logDensity(nodes[unit], values[t]);
  }
  return { choice, values, factor, logWeight };
}

function addExpected(
  { units, estimators, tallies }: Step,
  { shape, terms }: Piece,
  { choice, values, factor }: Conditioned,
  weight: number,
): void {
  const { rowOf } = bandOf(shape);
  const inverse = invert(factor);
  for (let t = 0; t < terms.length; t++) {
    const { unit, holes } = terms[t];
    if (!touchesContinuous(shape, t)) {
      estimators[unit].add(tallies[unit], values[t], weight);
      continue;
    }
    const covariance = (i: number, j: number): number => {
      const [h, g] = [holes.indexOf(i), holes.indexOf(j)];
      return h < 0 || g < 0 ? 0 : inverse[entryAt(factor, rowOf[shape.scopes[t][h]], rowOf[shape.scopes[t][g]])];
    };
    tallies[unit].seen[configurationOf(units[unit], values[t])] += weight;
    addMoments(
      units[unit] as Unit<GaussianNode>,
      tallies[unit].sums,
      choice[rowOf.length + t],
      values[t],
      weight,
      covariance,
    );
  }
}

export function gaussianExpectation(step: Step): Expect {
  return (piece) => {
    const counts = choicesOf(piece, step.units);
    const choice = counts.map(() => 0);
    const posteriors: Conditioned[] = [];
    for (let digit = 0; digit >= 0; ) {
      posteriors.push(condition(step, piece, choice.slice()));
      for (digit = counts.length - 1; digit >= 0 && ++choice[digit] === counts[digit]; digit--) choice[digit] = 0;
    }
    const shares = Float64Array.from(posteriors.map((posterior) => posterior.logWeight));
    const log = normaliseLogs(shares);
    for (const [i, posterior] of posteriors.entries())
      if (shares[i] > 0) addExpected(step, piece, posterior, shares[i] * piece.weight);
    return log;
  };
}
