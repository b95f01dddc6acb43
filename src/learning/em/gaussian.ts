/**
 * The exact E-step of components whose continuous unknowns appear only in linear Gaussians. The discrete unknowns and
 * the Gaussians of mixtures are enumerated. Given those choices, each factor has a residual that is linear in the
 * unknowns, and the sum of the squared residuals gives their precision matrix. In a series that matrix is banded.
 */

import { type Envelope, entryAt, envelope, factorise, invert, solve } from '../../math/cholesky.ts';
import { softmax } from '../../math/log-space.ts';
import { memoised } from '../../model/cache.ts';
import { linearAt } from '../../model/density.ts';
import type { GaussianNode } from '../../model/types.ts';
import { rowOf } from '../data/families.ts';
import type { FamilyFit } from '../estimators/family-fit.ts';
import {
  addMoments,
  deviationFloor,
  type GaussianFamily,
  weightedLogDensity,
} from '../estimators/gaussian-component.ts';
import { completeCase, type EStep } from './e-step.ts';
import type { ComponentGraph, MissingComponent } from './missing-components.ts';

const MAX_CONFIGURATIONS = 4096;

function hasContinuousUnknown({ sizes, scopes }: ComponentGraph, factor: number): boolean {
  return scopes[factor].some((unknown) => sizes[unknown] === 0);
}

/**
 * The number of choices for each unknown, and then for the Gaussian of each factor. It is infinite for a factor with a
 * continuous unknown that is not Gaussian.
 */
function choiceCounts({ graph, factors }: MissingComponent, fits: readonly Pick<FamilyFit, 'family'>[]): number[] {
  const gaussians = factors.map(({ family }, f) => {
    if (!hasContinuousUnknown(graph, f)) return 1;
    const { node } = fits[family].family;
    return node.type === 'gaussian' ? node.rows[0].length : Infinity;
  });
  return graph.sizes.map((size) => size || 1).concat(gaussians);
}

export function isTractableGaussian(component: MissingComponent, fits: readonly Pick<FamilyFit, 'family'>[]): boolean {
  return choiceCounts(component, fits).reduce((product, count) => product * count, 1) <= MAX_CONFIGURATIONS;
}

interface PrecisionLayout {
  /** For each unknown, its row of the precision matrix; -1 for a discrete one. */
  readonly rows: readonly number[];
  /** The envelope of the matrix. */
  readonly first: Int32Array;
}

const layoutOf = memoised((graph: ComponentGraph): PrecisionLayout => {
  let count = 0;
  const rows = graph.sizes.map((size) => (size === 0 ? count++ : -1));
  const first = new Int32Array(count).map((_, row) => row);
  for (const scope of graph.scopes) {
    const coupled = scope.map((unknown) => rows[unknown]).filter((row) => row >= 0);
    for (const row of coupled) first[row] = Math.min(first[row], ...coupled);
  }
  for (let row = count - 2; row >= 0; row--) first[row] = Math.min(first[row], first[row + 1]);
  return { rows, first };
});

/** The posterior of a component's continuous unknowns, given one configuration of the choices. */
interface ConditionalPosterior {
  readonly choices: readonly number[];
  /** For each factor, its values, with the posterior means in place of the continuous unknowns. */
  readonly cases: readonly (readonly number[])[];
  /** The Cholesky factor of the precision matrix. */
  readonly cholesky: Envelope;
  readonly logWeight: number;
}

function condition(
  step: EStep,
  { graph, factors }: MissingComponent,
  choices: readonly number[],
): ConditionalPosterior {
  const { rows, first } = layoutOf(graph);
  // These hold the precision matrix and the precision times the mean, until they are solved in place.
  const cholesky = envelope(first);
  const means = new Float64Array(first.length);
  // The choice for a continuous unknown is 0, which leaves the constant part of each residual.
  const cases = factors.map((factor, f) => completeCase(factor, graph.scopes[f], choices));
  const gaussians = factors.map((factor, f) => {
    if (!hasContinuousUnknown(graph, f)) return undefined;
    const family = step[factor.family].family as GaussianFamily;
    const gaussian = (step[factor.family].node as GaussianNode).rows[rowOf(family, cases[f])][choices[rows.length + f]];
    const precision = (gaussian.deviation || deviationFloor(family, gaussian)) ** -2;
    const childAt = family.variables.length - 1;
    const constant = cases[f][childAt] - linearAt(gaussian, family.inputs, cases[f]);
    const slopeOf = (m: number): number =>
      factor.missing[m] === childAt ? 1 : -gaussian.coefficients[factor.missing[m] - family.parents.length];
    // The continuous unknowns are the last of a scope.
    const scope = graph.scopes[f];
    for (let m = scope.length - 1; m >= 0 && rows[scope[m]] >= 0; m--) {
      means[rows[scope[m]]] -= precision * slopeOf(m) * constant;
      for (let n = m; n < scope.length; n++) {
        cholesky.values[entryAt(cholesky, rows[scope[m]], rows[scope[n]])] += precision * slopeOf(m) * slopeOf(n);
      }
    }
    return gaussian;
  });
  factorise(cholesky, 0);
  solve(cholesky, means);
  // The integral over the unknowns is the joint density at their mean, divided by the posterior density there.
  let logWeight = 0;
  for (let row = 0; row < first.length; row++) {
    logWeight += Math.log(Math.sqrt(2 * Math.PI) / cholesky.values[cholesky.offsets[row] + row]);
  }
  for (let f = 0; f < factors.length; f++) {
    const { family, estimator, node } = step[factors[f].family];
    const [scope, gaussian] = [graph.scopes[f], gaussians[f]];
    for (let m = 0; m < scope.length; m++) {
      if (rows[scope[m]] >= 0) cases[f][factors[f].missing[m]] = means[rows[scope[m]]];
    }
    logWeight += gaussian
      ? weightedLogDensity(family as GaussianFamily, gaussian, cases[f])
      : estimator.logDensity(node, cases[f]);
  }
  return { choices, cases, cholesky, logWeight };
}

function addExpected(step: EStep, component: MissingComponent, posterior: ConditionalPosterior, weight: number): void {
  const { graph, factors } = component;
  const { choices, cases, cholesky } = posterior;
  const { rows } = layoutOf(graph);
  const covariances = invert(cholesky);
  for (let f = 0; f < factors.length; f++) {
    const { family, estimator, expected } = step[factors[f].family];
    if (!hasContinuousUnknown(graph, f)) {
      estimator.add(expected, cases[f], weight);
      continue;
    }
    const covariance = (i: number, j: number): number => {
      const [m, n] = [factors[f].missing.indexOf(i), factors[f].missing.indexOf(j)];
      return m < 0 || n < 0 ? 0 : covariances[entryAt(cholesky, rows[graph.scopes[f][m]], rows[graph.scopes[f][n]])];
    };
    expected.rowCounts[rowOf(family, cases[f])] += weight;
    addMoments(family as GaussianFamily, expected.sums, choices[rows.length + f], cases[f], weight, covariance);
  }
}

export function expectGaussian(step: EStep, component: MissingComponent): number {
  const counts = choiceCounts(component, step);
  const choices = counts.map(() => 0);
  const posteriors: ConditionalPosterior[] = [];
  // The choices count upwards like the digits of a number, until the first one overflows.
  for (let digit = 0; digit >= 0; ) {
    posteriors.push(condition(step, component, choices.slice()));
    for (digit = counts.length - 1; digit >= 0 && ++choices[digit] === counts[digit]; digit--) choices[digit] = 0;
  }
  const probabilities = Float64Array.from(posteriors.map((posterior) => posterior.logWeight));
  const logProbability = softmax(probabilities);
  for (const [i, posterior] of posteriors.entries()) {
    if (probabilities[i] > 0) addExpected(step, component, posterior, probabilities[i] * component.weight);
  }
  return logProbability;
}
