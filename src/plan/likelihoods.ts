/**
 * Continuous evidence as factors. An observed Gaussian whose inputs are all known is a factor over its discrete
 * parents. It is worked out here in float64, so that thousands of observations or a far outlier lose no precision, and
 * so that proposals and Gibbs blocks can take it in.
 */

import { freeScope, keptEntries, restrict } from '../factors/tables.ts';
import { largest } from '../math/log-space.ts';
import { LOG_ROOT_TWO_PI, logNormalDensity, POINT_MASS_TOLERANCE } from '../math/normal.ts';
import { ImpossibleEvidenceError } from '../model/errors.ts';
import { factorOfLogs } from '../model/log-factors.ts';
import type { Findings, ObservedModel } from '../model/problem.ts';
import type { Factor, GaussianComponent, GaussianNode, Network } from '../model/types.ts';
import { stateCounts } from '../model/types.ts';
import { mergedLogs } from './nodes/tables.ts';
import { knownStates } from './steps/builder.ts';

export interface Likelihoods {
  /** The observed variables that these stand for. */
  readonly variables: ReadonlySet<number>;
  /** The product of their densities is exp(logScale) times `factors`. */
  readonly logScale: number;
  readonly factors: readonly Factor[];
}

/** The log density of a value under each component; nothing if it is at a point mass of some, but not of all. */
function logDensities(value: number, components: readonly GaussianComponent[]): Float64Array | undefined {
  const isAt = ({ intercept, deviation }: GaussianComponent): boolean =>
    deviation === 0 && Math.abs(value - intercept) <= POINT_MASS_TOLERANCE * Math.abs(intercept);
  const points = components.filter(({ deviation }) => deviation === 0);
  // An intercept that is a cancelling sum can miss the value by rounding. The kernels' stand-in deviation allows for that.
  const nearly = points.some((each) => !isAt(each) && Math.abs(value - each.intercept) < POINT_MASS_TOLERANCE);
  if (nearly || (points.some(isAt) && points.length < components.length)) return undefined;
  return Float64Array.from(components, (each) => {
    const { intercept, deviation } = each;
    if (deviation === 0) return isAt(each) ? 0 : -Infinity;
    return logNormalDensity(value, intercept, deviation);
  });
}

/** @param network with its mixtures split and its known inputs folded in */
export function likelihoodsOf({ nodes, variables }: Network, findings: Findings): Likelihoods {
  const sizes = stateCounts({ variables });
  const known = knownStates(findings);
  const found = new Map<number, Factor>();
  for (const [v, finding] of findings) {
    const { parents, inputs, rows } = nodes[v] as GaussianNode;
    if (finding.type !== 'value' || inputs.length > 0) continue;
    const components = Array.from(keptEntries(parents, sizes, known), (configuration) => rows[configuration][0]);
    const values = logDensities(finding.value, components);
    if (values) found.set(v, { scope: freeScope(parents, sizes, known), values });
  }
  const { logs, logScale } = mergedLogs([...found.values()]);
  if (logScale === -Infinity) throw new ImpossibleEvidenceError();
  const factors = logs.map(({ scope, values }) => factorOfLogs(scope, values));
  return { variables: new Set(found.keys()), logScale, factors };
}

/** The log of the largest probability or density that any values of their parents could give the observed variables. */
export function logLargestLikelihood({ model, findings }: ObservedModel): number {
  const { nodes, variables } = model as Network;
  const sizes = stateCounts({ variables });
  const known = knownStates(findings);
  let sum = 0;
  for (const v of findings.keys()) {
    const node = nodes[v];
    if (node.type === 'table') {
      sum += Math.log(
        largest(restrict({ scope: [...node.parents, v], values: node.probabilities }, sizes, known).values),
      );
    } else if (node.type === 'gaussian') {
      const components = Array.from(keptEntries(node.parents, sizes, known), (row) => node.rows[row]).flat();
      sum -=
        LOG_ROOT_TWO_PI + Math.log(components.reduce((least, { deviation }) => Math.min(least, deviation), Infinity));
    }
  }
  return sum;
}

/** Whether a kernel weighs an observed value by the stand-in density of a point mass. The log evidence is then meaningless. */
export function weighsPointMass({ nodes }: Network, findings: Findings, weighed: readonly number[]): boolean {
  return weighed.some((v) => {
    const [node, finding] = [nodes[v], findings.get(v)];
    if (node.type !== 'gaussian' || finding?.type !== 'value') return false;
    const isNear = (intercept: number): boolean =>
      Math.abs(finding.value - intercept) <= POINT_MASS_TOLERANCE * (1 + Math.abs(intercept));
    return node.rows.some(
      ([row]) => row.deviation === 0 && row.coefficients.every((c) => c === 0) && isNear(row.intercept),
    );
  });
}
