/** The updates of a Gibbs sweep. Each draws a block of discrete variables, or one continuous one, given the others. */
import { childrenOf, scopesByVariable } from '../../model/graph.ts';
import { allParents, type Factor } from '../../model/types.ts';
import type { NodeSteps } from '../nodes/node-steps.ts';
import { drawFromScoresStep, drawStep, logFactor, scoreSteps } from '../nodes/tables.ts';
import type { PreparedProblem } from '../prepare.ts';
import { type Step, step } from '../steps/program.ts';
import type { TallyPlanner } from '../tallies.ts';
import type { GibbsBlock } from './blocks.ts';
import { blockConditionals, type Conditional } from './conditionals.ts';

export interface GibbsUpdate {
  readonly writes: readonly number[];
  readonly reads: readonly number[];
  /** Called once, in the order of the sweep. */
  steps(): Step[];
}

export class UpdatePlanner {
  /** The logs of the factors over discrete variables, and for each variable the numbers of those that hold it. */
  private readonly logs: readonly Factor[];
  private readonly factorsOf: readonly (readonly number[])[];
  private readonly hybrid: ReadonlySet<number>;
  private readonly children: readonly (readonly number[])[];

  /**
   * @param cap the most entries in one table of a block
   * @param power the discrete variables are drawn from their posterior raised to this
   */
  constructor(
    private readonly prepared: PreparedProblem,
    private readonly nodes: NodeSteps,
    private readonly tallies: TallyPlanner,
    private readonly cap: number,
    private readonly power: number,
  ) {
    const { network, hybrid } = prepared;
    const { factors, sizes } = prepared.reduced();
    this.logs = factors.map(logFactor).map(({ scope, values }) => ({
      scope,
      values: values.map((log) => power * log),
    }));
    const scopes = this.logs.map(({ scope }) => scope);
    this.factorsOf = scopesByVariable(scopes, sizes.length);
    this.hybrid = new Set(hybrid);
    this.children = network && hybrid.length > 0 ? childrenOf(network) : [];
  }

  /** The nodes that hold a variable and are not factors, because they involve a continuous variable. */
  private hybridNodesOf(v: number): number[] {
    return [v, ...(this.children[v] ?? [])].filter((u) => this.hybrid.has(u));
  }

  blockUpdate(block: GibbsBlock): GibbsUpdate {
    const logs = [...new Set(block.flatMap((v) => this.factorsOf[v]))].map((f) => this.logs[f]);
    return {
      writes: block,
      reads: [...logs.flatMap(({ scope }) => scope), ...block.flatMap((v) => this.hybridNeighboursOf(v))],
      steps: () =>
        blockConditionals(block, logs, this.prepared.reduced().sizes, this.cap).flatMap((each) => this.drawSteps(each)),
    };
  }

  /** Proposes from the product of the variable's Gaussians, and accepts by the probability of its discrete children. */
  continuousUpdate(variable: number): GibbsUpdate {
    const { nodes } = this;
    const steps = (): Step[] => {
      const around = this.hybridNodesOf(variable);
      const gaussians = around.filter((u) => nodes.builder.sizes[u] === 0);
      const discrete = around.filter((u) => nodes.builder.sizes[u] > 0);
      const weighing = discrete.length > 0 ? this.logWeightSteps(discrete) : [];
      const hasInterval = this.prepared.problem.findings.has(variable);
      return [
        ...weighing,
        step('beginProposal', { variable }),
        ...gaussians.flatMap((child) => nodes.multiplyGaussian(variable, child)),
        hasInterval
          ? step('proposeBetween', { variable, bounds: nodes.bounds(variable) })
          : step('propose', { variable }),
        ...(discrete.length > 0 ? [...weighing, step('acceptOrReject', { variable })] : []),
        ...this.tallies.tally(variable),
      ];
    };
    return { writes: [variable], reads: this.hybridNeighboursOf(variable), steps };
  }

  private hybridNeighboursOf(v: number): number[] {
    const { network } = this.prepared;
    return network ? this.hybridNodesOf(v).flatMap((u) => [u, ...allParents(network.nodes[u])]) : [];
  }

  /** Sets the log weight to the sum of these nodes' log probabilities. */
  private logWeightSteps(variables: readonly number[]): Step[] {
    return [step('clearLogWeight', {}), ...variables.flatMap((u) => this.nodes.weigh(u))];
  }

  /** Sets the scores to the log probability of a variable's hybrid nodes, by trying each of its states in turn. */
  private hybridScoreSteps(variable: number): Step[] {
    const { builder } = this.nodes;
    const around = this.hybridNodesOf(variable);
    if (around.length === 0) return [];
    const states = builder.sizes[variable];
    const trials = Array.from({ length: states }, (_, k) => [
      step('assign', { variable, value: k }),
      ...this.logWeightSteps(around),
      step('storeCandidate', { k }),
    ]);
    return [
      ...trials.flat(),
      step('scoreCandidates', { states, power: builder.addTable(Float32Array.of(this.power)) }),
    ];
  }

  /** Draws one variable. A target tallies the probabilities that it was drawn with, which vary less than the draw. */
  private drawSteps({ variable, logs }: Conditional): Step[] {
    const { builder } = this.nodes;
    const states = builder.sizes[variable];
    const slots = states - 1;
    const hybridScores = this.hybridScoreSteps(variable);
    const firstSlot = this.tallies.claim(variable);
    if (logs.length > 1 || hybridScores.length > 0) {
      const scores = scoreSteps(builder, variable, logs, hybridScores.length > 0);
      const tally = firstSlot === undefined ? [] : [step('tallyScores', { firstSlot, slots })];
      return [...hybridScores, ...scores, drawFromScoresStep(builder, variable, false), ...tally];
    }
    const given = logs[0].scope.slice(0, -1);
    const probabilities = logs[0].values.map(Math.exp);
    const draw = drawStep(builder, variable, given, probabilities);
    if (firstSlot === undefined) return [draw];
    if (draw.operation === 'lookUp') return [draw, step('tallyState', { variable, firstSlot, slots })];
    const row = builder.rowIndex(builder.addTable(new Float32Array(probabilities)), given, states);
    return [draw, step('tallyRow', { row, firstSlot, slots })];
  }
}
