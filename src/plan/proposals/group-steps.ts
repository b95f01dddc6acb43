/**
 * Steps that draw the continuous variables of fitted groups, once the discrete ones are drawn. The measurements are in
 * the discrete factors already, so the weight is only that of the thresholds and intervals against their fit.
 */
import { POINT_MASS_LOG } from '../../factors/linear-gaussian.ts';
import { indexOfLargest } from '../../math/log-space.ts';
import type { Findings } from '../../model/problem.ts';
import type { GaussianNode, Linear, Node } from '../../model/types.ts';
import { NodeSteps } from '../nodes/node-steps.ts';
import { weighStep } from '../nodes/tables.ts';
import type { Standardisation } from '../standardise.ts';
import { type Step, step } from '../steps/program.ts';
import type { DrawPlanner } from './draws.ts';
import type { FittedGroup } from './group-fit.ts';

/**
 * A log-concave posterior can have exponential tails, which a Gaussian does not cover. So a fitted normal is sometimes
 * wide: with at most the first probability, and on average the second number of them in a sample.
 */
const MAX_WIDE_SHARE = 0.1;
const WIDE_DRAWS = 0.3;
/** A coefficient this much smaller than the largest of its row is rounding error. */
const ROUNDING = 1e-13;

export class GroupPlanner {
  /** What the steps leave out of the log weight. */
  logScale = 0;
  /** The variables that hold a group's standard normals z, and one that stays 0. All groups share them. */
  private readonly normals: number[];
  private readonly zero: number;
  private readonly standardisation: Standardisation;
  private readonly wideShare: number;

  constructor(
    private readonly draws: DrawPlanner,
    groups: readonly FittedGroup[],
    standardisation: Standardisation,
  ) {
    const { builder } = draws.nodes;
    const length = groups.reduce((most, { hidden }) => Math.max(most, hidden.length), 0);
    this.normals = Array.from({ length }, () => builder.addVariable(0));
    this.zero = builder.addVariable(0);
    const extended = (numbers: Float64Array, rest: number): Float64Array =>
      Float64Array.from(builder.sizes, (_, v) => numbers[v] ?? rest);
    this.standardisation = {
      centres: extended(standardisation.centres, 0),
      scales: extended(standardisation.scales, 1),
    };
    const fitted = groups.reduce((sum, { fits }) => sum + fits[0].fitted.length, 0);
    const share = Math.max(draws.flatShare, Math.min(MAX_WIDE_SHARE, WIDE_DRAWS / fitted));
    this.wideShare = builder.addTable(Float32Array.of(share));
  }

  steps(group: FittedGroup): Step[] {
    const { hidden, fits } = group;
    const fitted = fits[0].fitted.length;
    this.draws.choices += fitted;
    const normals = this.normals.slice(0, hidden.length).flatMap((variable, i) => {
      const steps = this.stepsOf(variable, [], [{ intercept: 0, coefficients: [] }], 1).draw(variable);
      const row = steps[0].row as NonNullable<Step['row']>;
      return i < fitted ? step('drawWideNormal', { row, variable, share: this.wideShare, overDensity: 1 }) : steps;
    });
    const members = hidden.flatMap((v, i) => {
      const rows = fits.map((fit) => fit.hidden[i]);
      return this.stepsOf(v, group.scope, rows, 0).draw(v);
    });
    const best = fits[indexOfLargest(fits.map(({ logDensity, logMass }) => logDensity + logMass))];
    this.logScale -= POINT_MASS_LOG * best.pointMasses;
    return [...normals, ...members, ...(group.thresholds.length > 0 ? this.weighing(group, best.logMass) : [])];
  }

  /**
   * Weighs by the thresholds and by the density of the fitted u, and takes out the likelihood that the fit expected.
   * @param usualLog is left in the log weight, so that a run can tell when that is too large for float32
   */
  private weighing({ scope, hidden, thresholds, fits }: FittedGroup, usualLog: number): Step[] {
    const { nodes } = this.draws;
    const atZero: Findings = new Map([[this.zero, { type: 'value', value: 0 }]]);
    const densities = fits[0].fitted.flatMap((_, i) => {
      const rows = fits.map((fit) => fit.fitted[i]);
      const own = this.stepsOf(this.zero, scope, rows, 1, atZero);
      const steps = own.weigh(this.zero);
      this.logScale += own.logScale;
      return steps;
    });
    const terms = thresholds.flatMap((v) => {
      if (nodes.builder.sizes[v] > 0) return nodes.weigh(v);
      return hidden.includes(v)
        ? step('rejectOutside', { variable: v, bounds: nodes.bounds(v) })
        : nodes.drawBetween(v);
    });
    const values = Float64Array.from(fits, ({ fitted, logMass }) =>
      fitted.reduce((sum, { coefficients }, i) => sum + Math.log(Math.abs(coefficients[i])), usualLog - logMass),
    );
    this.logScale -= usualLog;
    return [...densities, ...terms, weighStep(nodes.builder, { scope, values })];
  }

  /** The steps of a variable as a Gaussian whose mean is, for each configuration of `scope`, a function of z. */
  private stepsOf(
    variable: number,
    scope: readonly number[],
    means: readonly Linear[],
    deviation: number,
    findings: Findings = new Map(),
  ): NodeSteps {
    const floors = means.map(({ coefficients }) => ROUNDING * Math.max(...coefficients.map(Math.abs)));
    const used = [...means[0].coefficients.keys()].filter((k) =>
      means.some(({ coefficients }, row) => Math.abs(coefficients[k]) > floors[row]),
    );
    const rows = means.map(({ intercept, coefficients }) => [
      { weight: 1, intercept, coefficients: used.map((k) => coefficients[k]), deviation },
    ]);
    const node: GaussianNode = { type: 'gaussian', parents: scope, inputs: used.map((k) => this.normals[k]), rows };
    const nodes: Node[] = Object.assign([], { [variable]: node });
    return new NodeSteps(this.draws.nodes.builder, nodes, findings, this.standardisation);
  }
}
