/**
 * The posterior of a group's continuous variables, for each configuration of its discrete ones, in float64.
 *
 * Conditioned on its measurements, the group is a linear function of standard normals u. Its thresholds and intervals
 * are log-concave terms that depend on the first few of those. Expectation propagation fits these few as a linear
 * function of other standard normals z, which are what the kernel draws, and gives the configuration's likelihood.
 */
import { fitGaussian, type GaussianFit, type LogConcaveTerm } from '../../factors/expectation-propagation.ts';
import { type ConditionedGroup, gaussianGroup } from '../../factors/linear-gaussian.ts';
import { entryOf, setStates, tableSize } from '../../factors/loops.ts';
import { logSumExp } from '../../math/log-space.ts';
import { logNormalCdf, POINT_MASS_TOLERANCE } from '../../math/normal.ts';
import { SquareRootGaussian } from '../../math/square-root-gaussian.ts';
import type { Findings } from '../../model/problem.ts';
import {
  type GaussianComponent,
  type GaussianNode,
  type Linear,
  type Network,
  stateCounts,
} from '../../model/types.ts';
import type { HybridGroup } from './gaussian-groups.ts';

interface ConfigurationFit {
  /** The log density of the measurements, and how many of them are at point masses. */
  readonly logDensity: number;
  readonly pointMasses: number;
  /** About the log probability of the thresholds' states and of the intervals, given the measurements. */
  readonly logMass: number;
  /** As functions of z: each of the fitted u, and then each hidden member. */
  readonly fitted: readonly Linear[];
  readonly hidden: readonly Linear[];
}

export interface FittedGroup extends HybridGroup {
  /** For each configuration of the scope. */
  readonly fits: readonly ConfigurationFit[];
}

/** A log-concave function of a linear combination of hidden members. */
interface MemberTerm extends Linear {
  readonly inputs: readonly number[];
  /** @param spread the combination's deviation */
  logAt(a: number, spread: number): number;
}

/** A sharp edge is blurred by this share of the variable's deviation, so that the log of its term stays finite. */
const EDGE_BLUR = 1e-10;

const logLogistic = (a: number): number => Math.min(a, 0) - Math.log1p(Math.exp(-Math.abs(a)));

/** The log probability that a standard normal is between two ends, of which one may be infinite. */
function logMassBetween(low: number, high: number): number {
  if (low + high > 0) return logMassBetween(-high, -low);
  const top = high === Infinity ? 0 : logNormalCdf(high);
  const gap = low === -Infinity ? -Infinity : logNormalCdf(low) - top;
  return top + Math.log(Math.max(-Math.expm1(gap), Number.EPSILON));
}

function difference(one: Linear, other: Linear): Linear {
  const coefficients = one.coefficients.map((each, j) => each - other.coefficients[j]);
  return { intercept: one.intercept - other.intercept, coefficients };
}

class GroupFitter {
  private readonly values = new Map<number, number>();
  private readonly gaussians: number[];
  private readonly condition: ReturnType<typeof gaussianGroup>;

  /** @param states room for each variable's state. Those of the scope are overwritten for each configuration. */
  constructor(
    private readonly network: Network,
    private readonly findings: Findings,
    private readonly group: HybridGroup,
    private readonly sizes: readonly number[],
    private readonly states: Int32Array,
  ) {
    for (const v of group.members.flatMap((member) => [member, ...network.nodes[member].parents])) {
      const finding = findings.get(v);
      if (finding?.type === 'state') this.states[v] = finding.state;
      if (finding?.type === 'value') this.values.set(v, finding.value);
    }
    this.gaussians = group.members.filter((v) => this.values.has(v) || group.hidden.includes(v));
    this.condition = gaussianGroup(network.nodes, this.gaussians, this.values);
  }

  fitAll(): ConfigurationFit[] {
    const { scope } = this.group;
    return Array.from({ length: tableSize(scope, this.sizes) }, (_, configuration) => {
      setStates(scope, this.sizes, configuration, this.states);
      return this.fit();
    });
  }

  private rowOf<Row>({ parents, rows }: { parents: readonly number[]; rows: readonly Row[] }): Row {
    return rows[entryOf(parents, this.sizes, this.states)];
  }

  private componentOf(v: number): GaussianComponent {
    const node = this.network.nodes[v] as GaussianNode;
    const [component] = this.rowOf(node);
    const value = this.values.get(v) ?? Number.NaN;
    // An intercept that is a cancelling sum of known inputs can miss the value by rounding.
    const isPoint = component.deviation === 0 && node.inputs.length === 0;
    const isNear = isPoint && Math.abs(value - component.intercept) < POINT_MASS_TOLERANCE;
    return isNear ? { ...component, intercept: value } : component;
  }

  /** A softmax becomes one logistic term against each of the other states, whose product is a little too small. */
  private termsOf(v: number): MemberTerm[] {
    const [node, state, finding] = [this.network.nodes[v], this.states[v], this.findings.get(v)];
    const { inputs } = node;
    if (node.type === 'softmax') {
      const row = this.rowOf(node);
      const others = row.filter((_, k) => k !== state);
      return others.map((other) => ({ ...difference(row[state], other), inputs, logAt: logLogistic }));
    }
    if (node.type === 'probit' || node.type === 'logit') {
      const logAt = node.type === 'probit' ? logNormalCdf : logLogistic;
      return [{ ...this.rowOf(node), inputs, logAt: (a) => logAt(state === 0 ? a : -a) }];
    }
    const { low, high } = finding as { low: number; high: number };
    const within = (a: number, blur: number): number => logMassBetween((low - a) / blur, (high - a) / blur);
    const component = this.componentOf(v);
    if (!this.group.hidden.includes(v)) return [{ ...component, inputs, logAt: (a) => within(a, component.deviation) }];
    const logAt = (a: number, spread: number): number => within(a, EDGE_BLUR * (spread || 1 + Math.abs(a)));
    return [{ intercept: 0, coefficients: [1], inputs: [v], logAt }];
  }

  /** A row for each term's combination and then for each hidden member, rotated so that their loadings form a triangle. */
  private jointOf(terms: readonly MemberTerm[], conditioned: ConditionedGroup): SquareRootGaussian {
    const { hidden } = this.group;
    const joint = new SquareRootGaussian(terms.length + hidden.length, hidden.length);
    joint.values.set(conditioned.rows, terms.length * joint.stride);
    terms.forEach(({ intercept, coefficients, inputs }, row) => {
      joint.values[row * joint.stride] = intercept;
      for (const [j, v] of inputs.entries()) joint.addMultiple(row, terms.length + hidden.indexOf(v), coefficients[j]);
    });
    joint.triangulate(Array.from({ length: Math.min(joint.rows, joint.normals) }, (_, row) => row));
    return joint;
  }

  private fit(): ConfigurationFit {
    const { hidden, thresholds } = this.group;
    const conditioned = this.condition(this.gaussians.map((v) => this.componentOf(v)));
    const termsByNode = thresholds.map((v) => this.termsOf(v));
    const terms = termsByNode.flat();
    const joint = this.jointOf(terms, conditioned);
    const normals = Math.min(terms.length, hidden.length);
    const logConcave = terms.map(({ logAt }, row): LogConcaveTerm => {
      const spread = Math.sqrt(joint.covariance(row, row));
      return { offset: joint.mean(row), loadings: loadingsOf(joint, row, normals), logAt: (a) => logAt(a, spread) };
    });
    const fit = fitGaussian(normals, logConcave);
    let row = 0;
    const shortfalls = termsByNode.map(({ length }) => {
      const activations = Array.from({ length }, () => composed(joint, row++, 0, fit).intercept);
      const logSoftmax = -logSumExp([0, ...activations.map((a) => -a)]);
      return length > 1 ? activations.reduce((rest, a) => rest - logLogistic(a), logSoftmax) : 0;
    });
    return {
      logDensity: conditioned.logDensity,
      pointMasses: conditioned.pointMasses,
      logMass: shortfalls.reduce((a, b) => a + b, fit.logMass),
      fitted: Array.from({ length: normals }, (_, i) => ({
        intercept: fit.gaussian.mean(i),
        coefficients: loadingsOf(fit.gaussian, i, i + 1),
      })),
      hidden: hidden.map((_, i) => composed(joint, terms.length + i, terms.length + i + 1, fit)),
    };
  }
}

function loadingsOf({ values, stride, normals }: SquareRootGaussian, row: number, count: number): number[] {
  return Array.from(values.subarray(row * stride + 1, row * stride + 1 + Math.min(count, normals)));
}

/** A row of `joint` as a function of the first `count` of z. The u that are not fitted are z themselves. */
function composed(joint: SquareRootGaussian, row: number, count: number, { gaussian }: GaussianFit): Linear {
  const coefficients = loadingsOf(joint, row, count).fill(0, 0, gaussian.normals);
  let intercept = joint.mean(row);
  loadingsOf(joint, row, gaussian.normals).forEach((loading, i) => {
    intercept += loading * gaussian.mean(i);
    for (let k = 0; k <= i && k < count; k++) coefficients[k] += loading * gaussian.values[i * gaussian.stride + 1 + k];
  });
  return { intercept, coefficients };
}

export function fitGroups(network: Network, findings: Findings, groups: readonly HybridGroup[]): FittedGroup[] {
  const sizes = stateCounts(network);
  const states = new Int32Array(sizes.length);
  return groups.map((group) => ({ ...group, fits: new GroupFitter(network, findings, group, sizes, states).fitAll() }));
}
