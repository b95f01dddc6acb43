/**
 * The E-step of components that no exact method solves, by likelihood weighting. The unknowns of many components become
 * one network, with their observed parents as constants, and `sample` draws from it. The weights are worked out here,
 * under each iteration's parameters, so that one set of draws serves several iterations.
 */

import { softmax } from '../../math/log-space.ts';
import { assembleNetwork } from '../../model/assemble.ts';
import { constantNode } from '../../model/transform.ts';
import type { Network, Node, Variable } from '../../model/types.ts';
import { sample } from '../../query/sample.ts';
import type { JobResult } from '../../runtime/result.ts';
import type { LearningOptions } from '../options.ts';
import { completeCase, type EStep } from './e-step.ts';
import type { CaseFactor, MissingComponent } from './missing-components.ts';

interface ComponentDraws {
  readonly component: MissingComponent;
  /** Draw after draw, a value for each unknown. */
  readonly unknowns: Float64Array;
  /** For each draw, the log density with which it was drawn. */
  logProposal: Float64Array;
}

/** One copy of a component in a joined network, and the part of its `unknowns` that the copy's samples go to. */
type ComponentCopy = Pick<ComponentDraws, 'component' | 'unknowns'>;

/** Where the latest samples were drawn, and the warnings of all that were drawn. */
export type SamplingReport = Pick<JobResult, 'backend' | 'adapter' | 'warnings'>;

/** Without a number of samples, the components share about this many drawn values, within the bounds that follow. */
const DRAWN_VALUES = 2 ** 19;
const MIN_SAMPLES = 64;
const MAX_SAMPLES = 1024;
/** About how many variables a joined network has. */
const NETWORK_SIZE = 1000;
/** A component that stands for many rows gets the samples of as many, up to this number. */
const MAX_COPIES = 64;

/** Such factors make up the proposal, and the others the weight. */
function hasMissingChild({ values }: CaseFactor): boolean {
  return Number.isNaN(values[values.length - 1]);
}

/** One network of these copies, and the names in it of each copy's unknowns. */
function joinCopies(step: EStep, copies: readonly ComponentCopy[]): { network: Network; names: string[][] } {
  const variables: Variable[] = [];
  const nodes: Node[] = [];
  const place = (index: number, { states }: Variable, node: Node): number => {
    [variables[index], nodes[index]] = [{ name: `v${index}`, states }, node];
    return index;
  };
  const names = copies.map(({ component: { graph, factors } }) => {
    // The unknowns come first, and then the constants.
    const start = nodes.length;
    let next = start + graph.sizes.length;
    for (const [f, factor] of factors.entries()) {
      if (!hasMissingChild(factor)) continue;
      const { family, node } = step[factor.family];
      const indexes = family.variables.map((variable, j) =>
        factor.missing.includes(j)
          ? start + graph.scopes[f][factor.missing.indexOf(j)]
          : place(next++, variable, constantNode(variable, factor.values[j])),
      );
      const [parents, inputs] = [indexes.slice(0, node.parents.length), indexes.slice(node.parents.length, -1)];
      place(indexes[indexes.length - 1], family.child, { ...node, parents, inputs });
    }
    return graph.sizes.map((_, u) => variables[start + u].name);
  });
  return { network: assembleNetwork('missing cells', variables, nodes), names };
}

/** For each draw, the sum of the log densities of the chosen factors. */
function logDensities(step: EStep, draws: ComponentDraws, isChosen: (factor: CaseFactor) => boolean): Float64Array {
  const { graph, factors } = draws.component;
  const logs = new Float64Array(draws.unknowns.length / graph.sizes.length);
  for (const [f, factor] of factors.entries()) {
    if (!isChosen(factor)) continue;
    const { estimator, node } = step[factor.family];
    for (let i = 0; i < logs.length; i++) {
      logs[i] += estimator.logDensity(
        node,
        completeCase(factor, graph.scopes[f], draws.unknowns, i * graph.sizes.length),
      );
    }
  }
  return logs;
}

/** Holds the draws of all the sampled components. */
export class ComponentSampler {
  readonly draws: ComponentDraws[] = [];
  report?: SamplingReport;
  /** For each copy of a component. */
  private readonly samples: number;
  private readonly copies: ComponentCopy[] = [];

  constructor(
    components: readonly MissingComponent[],
    private readonly options: LearningOptions,
  ) {
    const values = components.reduce((sum, { graph, weight }) => sum + graph.sizes.length * weight, 0);
    this.samples = options.samples ?? Math.max(MIN_SAMPLES, Math.min(MAX_SAMPLES, Math.round(DRAWN_VALUES / values)));
    for (const component of components) {
      const size = this.samples * component.graph.sizes.length;
      const unknowns = new Float64Array(size * Math.min(MAX_COPIES, Math.ceil(component.weight)));
      this.draws.push({ component, unknowns, logProposal: new Float64Array(0) });
      for (let at = 0; at < unknowns.length; at += size) {
        this.copies.push({ component, unknowns: unknowns.subarray(at, at + size) });
      }
    }
  }

  /** Replaces the draws by new ones from the step's parameters. */
  async redraw(step: EStep, seed: number): Promise<void> {
    const { copies } = this;
    for (let start = 0, end = 0; start < copies.length; start = end) {
      for (let size = 0; end < copies.length && size < NETWORK_SIZE; end++) {
        for (const factor of copies[end].component.factors) if (hasMissingChild(factor)) size += factor.values.length;
      }
      await this.drawTogether(step, copies.slice(start, end), seed + start);
    }
    for (const draws of this.draws) draws.logProposal = logDensities(step, draws, hasMissingChild);
  }

  private async drawTogether(step: EStep, copies: readonly ComponentCopy[], seed: number): Promise<void> {
    const { network, names } = joinCopies(step, copies);
    const { backend, adapter, threads, signal } = this.options;
    const batches = sample(network, {
      samples: this.samples,
      targets: names.flat(),
      seed,
      backend,
      adapter,
      threads,
      signal,
    });
    for await (const batch of batches) {
      const columns = new Map(batch.variables.map(({ name }, i) => [name, batch.columns[i]]));
      const first = batch.drawn - batch.logWeights.length;
      for (const [c, { unknowns }] of copies.entries()) {
        const count = names[c].length;
        for (let u = 0; u < count; u++) {
          const column = columns.get(names[c][u]) as ArrayLike<number>;
          for (let i = 0; i < column.length; i++) unknowns[(first + i) * count + u] = column[i];
        }
      }
      const warnings = [...new Set([...(this.report?.warnings ?? []), ...batch.warnings])];
      this.report = { backend: batch.backend, adapter: batch.adapter, warnings };
    }
  }
}

export function expectSampled(
  step: EStep,
  draws: ComponentDraws,
): { logProbability: number; effectiveSampleSize: number } {
  const { component, unknowns, logProposal } = draws;
  const { graph, factors } = component;
  const logJoint = logDensities(step, draws, () => true);
  const weights = logJoint.map((log, i) => (logProposal[i] > -Infinity ? log - logProposal[i] : -Infinity));
  const logProbability = softmax(weights) - Math.log(weights.length);
  for (const [f, factor] of factors.entries()) {
    const { estimator, expected } = step[factor.family];
    for (let i = 0; i < weights.length; i++) {
      if (!(weights[i] > 0)) continue;
      const values = completeCase(factor, graph.scopes[f], unknowns, i * graph.sizes.length);
      estimator.add(expected, values, weights[i] * component.weight);
    }
  }
  return { logProbability, effectiveSampleSize: 1 / weights.reduce((sum, weight) => sum + weight * weight, 0) };
}
