/** The steps for one node of any type: those that draw it given its parents, and those that weigh a sample by it. */

import { keptEntries, restrict } from '../../factors/tables.ts';
import { largest } from '../../math/log-space.ts';
import { logNormalDensity } from '../../math/normal.ts';
import { Cache } from '../../model/cache.ts';
import type { Finding, Findings } from '../../model/problem.ts';
import { identity } from '../../model/rows.ts';
import type { Factor, GaussianNode, Linear, Node, TableNode } from '../../model/types.ts';
import { type Standardisation, standardisedLinear } from '../standardise.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { GAUSSIAN } from '../steps/layouts.ts';
import { type RowIndex, type Step, shifted, step } from '../steps/program.ts';
import { deterministicSteps, noisyMaxScores } from './compact.ts';
import type { FixedSteps, TableDraw } from './fuse.ts';
import { drawFromScoresStep, drawStep, logFactor, weighStep } from './tables.ts';

/** A deviation of 0 has no density. This one, in the variable's scale, stands in for it. */
const MIN_DEVIATION = 1e-12;

/** Mixtures must have been split by `withoutMixtures`. */
export class NodeSteps {
  /** The total of what has been taken out of the log densities of observed Gaussians, to keep log weights near 0. */
  logScale = 0;
  /** The most that those log densities can add to a log weight. */
  logMaxWeight = 0;
  private readonly gaussianRows = new Cache<number, RowIndex>();
  private readonly weighSteps = new Cache<number, Step[]>();

  /** @param findings those that hold for every sample. An observed continuous variable is centred at its value. */
  constructor(
    readonly builder: ProgramBuilder,
    private readonly nodes: readonly Node[],
    private readonly findings: Findings,
    private readonly standardisation: Standardisation,
  ) {}

  /** A table node as a factor, sliced at its observed parents, and at its own observed state unless `keepOwn`. */
  factor(v: number, keepOwn = false): Factor {
    const { parents, probabilities, logs } = this.nodes[v] as TableNode;
    const { sizes, known } = this.builder;
    const own = known[v];
    if (keepOwn) known[v] = undefined;
    const factor = restrict({ scope: [...parents, v], values: probabilities, logs }, sizes, known);
    known[v] = own;
    return factor;
  }

  draw(variable: number): Step[] {
    const node = this.nodes[variable];
    if (node.type === 'gaussian') {
      return [...this.sumInputs(variable), step('drawNormal', { row: this.gaussianRow(variable), variable })];
    }
    if (node.type === 'deterministic') return deterministicSteps(this.builder, node, variable);
    if (node.type !== 'table') return [...this.scores(node), drawFromScoresStep(this.builder, variable, false)];
    const { given, values } = this.fusable(variable) as TableDraw;
    return [drawStep(this.builder, variable, given, values)];
  }

  /** Whether the node's parents leave its variable no choice. */
  isDeterministic(variable: number): boolean {
    const node = this.nodes[variable];
    return node.type === 'gaussian' ? node.rows.every(([row]) => row.deviation === 0) : node.type === 'deterministic';
  }

  /** The same as `draw`, in the form that `fusedSteps` takes. */
  fusable(variable: number): TableDraw | FixedSteps {
    if (this.nodes[variable].type !== 'table') return { variable, steps: this.draw(variable) };
    const { scope, values } = this.factor(variable, true);
    return { variable, given: scope.filter((u) => u !== variable), values };
  }

  /** Draws a continuous variable within its observed interval, and weighs by the interval's probability. */
  drawBetween(variable: number): Step[] {
    const row = this.gaussianRow(variable);
    return [...this.sumInputs(variable), step('drawNormalBetween', { row, variable, bounds: this.bounds(variable) })];
  }

  /** Weighs by the probability or density of the variable's present value. */
  weigh(variable: number): Step[] {
    return this.weighSteps.get(variable) ?? this.weighSteps.store(variable, this.planWeighing(variable));
  }

  /** For Gibbs: multiplies the Gaussian of `child`, which may be `variable` itself, into the proposal for `variable`. */
  multiplyGaussian(variable: number, child: number): Step[] {
    const offset =
      child === variable
        ? GAUSSIAN.offsets.ownCoefficient
        : GAUSSIAN.words + this.nodes[child].inputs.indexOf(variable);
    return [...this.sumInputs(child), step('multiplyGaussian', { row: this.gaussianRow(child), child, offset })];
  }

  /** Adds the ends of a variable's observed interval to the tables, and returns where they are. */
  bounds(v: number): number {
    const { low, high } = this.findings.get(v) as Finding & { type: 'interval' };
    const { centres, scales } = this.standardisation;
    const standardised = (x: number): number => Math.max(-1e18, Math.min(1e18, (x - centres[v]) / scales[v]));
    // An interval holds its ends, so a point mass on one must not be cut in half.
    const hasPointMass = (this.nodes[v] as GaussianNode).rows.some(([{ deviation }]) => deviation === 0);
    const widened = (x: number, side: number): number =>
      hasPointMass ? x + side * (3e-7 * Math.abs(x) + 8 * MIN_DEVIATION) : x;
    return this.builder.addTable(Float32Array.of(widened(standardised(low), -1), widened(standardised(high), 1)));
  }

  private planWeighing(variable: number): Step[] {
    const { builder } = this;
    const node = this.nodes[variable];
    const states = builder.sizes[variable];
    if (node.type === 'gaussian') {
      return [...this.sumInputs(variable), step('weighNormal', { row: this.gaussianRow(variable), variable })];
    }
    if (node.type === 'table') return [weighStep(builder, logFactor(this.factor(variable)))];
    if (node.type === 'deterministic') {
      // The outcome goes into a variable of its own, and the sample is impossible unless the two agree.
      const outcome = builder.addVariable(states);
      const agreement = restrict(
        { scope: [outcome, variable], values: identity(states) },
        builder.sizes,
        builder.known,
      );
      return [...deterministicSteps(builder, node, outcome), weighStep(builder, logFactor(agreement))];
    }
    const observed = builder.known[variable]?.map((value) => step('assign', { variable, value })) ?? [];
    const row = builder.rowIndex(0, [variable], 1);
    return [...observed, ...this.scores(node), step('weighByScores', { row, states })];
  }

  /** Leaves the log probabilities of a node's states, up to a constant, in the scores. */
  scores(node: Exclude<Node, { type: 'table' | 'deterministic' | 'gaussian' }>): Step[] {
    if (node.type === 'noisy-max') return noisyMaxScores(this.builder, node);
    const sumLinear = (linearAt: (configuration: number) => Linear): Step[] => {
      const row = this.builder.addRows(node.parents, 1 + node.inputs.length, (configuration) => {
        const linear = standardisedLinear(linearAt(configuration), node.inputs, this.standardisation);
        return [linear.intercept, ...linear.coefficients];
      });
      return [step('addToTotal', { row }), ...this.inputSteps(node, shifted(row, 1))];
    };
    const store = (k: number): Step => step('storeScore', { k });
    if (node.type === 'softmax') {
      this.builder.reserveScores(node.rows[0].length);
      return node.rows[0].flatMap((_, k) => [...sumLinear((configuration) => node.rows[configuration][k]), store(k)]);
    }
    // Storing a score clears the total, so the second state of a logit gets a score of 0.
    const toScores = node.type === 'probit' ? [step('probitScores', {})] : [store(0), store(1)];
    return [...sumLinear((configuration) => node.rows[configuration]), ...toScores];
  }

  private inputSteps({ inputs }: Node, coefficients: RowIndex): Step[] {
    return inputs.map((input, j) => step('addInput', { row: shifted(coefficients, j), input }));
  }

  /** Leaves a Gaussian's mean, less its intercept, in the total. */
  private sumInputs(v: number): Step[] {
    return this.inputSteps(this.nodes[v], shifted(this.gaussianRow(v), GAUSSIAN.words));
  }

  /** The place of a Gaussian's GAUSSIAN record, which its inputs' coefficients follow. */
  gaussianRow(v: number): RowIndex {
    const planned = this.gaussianRows.get(v);
    if (planned) return planned;
    const { builder, standardisation } = this;
    const { parents, inputs, rows } = this.nodes[v] as GaussianNode;
    const scale = standardisation.scales[v];
    const deviationOf = (configuration: number): number =>
      Math.max(MIN_DEVIATION, rows[configuration][0].deviation / scale);
    const logPeakOf = (configuration: number): number => logNormalDensity(0, 0, deviationOf(configuration) * scale);
    // A float32 sum of many log densities is precise only near 0, so each one's expected value is taken out.
    let expectedLog = 0;
    if (this.findings.get(v)?.type === 'value') {
      const logPeaks = Float64Array.from(keptEntries(parents, builder.sizes, builder.known), logPeakOf);
      expectedLog = logPeaks.reduce((a, b) => a + b) / logPeaks.length - 0.5;
      this.logMaxWeight += largest(logPeaks) - expectedLog;
    }
    this.logScale += expectedLog;
    const row = builder.addRows(parents, GAUSSIAN.words + inputs.length, (configuration) => {
      const { intercept, coefficients } = standardisedLinear(rows[configuration][0], inputs, standardisation);
      const numbers = [...Array(GAUSSIAN.words), ...coefficients.map((c) => c / scale)];
      numbers[GAUSSIAN.offsets.intercept] = (intercept - standardisation.centres[v]) / scale;
      numbers[GAUSSIAN.offsets.deviation] = deviationOf(configuration);
      numbers[GAUSSIAN.offsets.logPeak] = logPeakOf(configuration) - expectedLog;
      numbers[GAUSSIAN.offsets.ownCoefficient] = -1;
      return numbers;
    });
    return this.gaussianRows.store(v, row);
  }
}
