/**
 * The draws of a proposal, which may be flattened or adapted. A flattened draw sometimes picks any possible state with
 * equal probability, or a normal with a wider deviation, so it visits what the proposal itself makes too rare.
 */
import type { Factor } from '../../model/types.ts';
import { forcedStates } from '../nodes/alias.ts';
import type { FixedSteps, TableDraw } from '../nodes/fuse.ts';
import type { NodeSteps } from '../nodes/node-steps.ts';
import { drawFromScoresStep, logFactor, scoreSteps } from '../nodes/tables.ts';
import { type Step, step } from '../steps/program.ts';

/** How a proposal is changed. The weights make up for it. */
export interface Reshaping {
  /** The probability that a draw is flat. It must be below 1. */
  readonly flatShare?: number;
  /** By variable, a table to draw from in place of the proposal's own. */
  readonly adapted?: ReadonlyMap<number, Float64Array>;
}

/** A larger table is flattened by the kernel, which saves the host two copies of it. */
const MAX_FLATTENED_ENTRIES = 2 ** 12;
/** So that most draws of a small model still follow the proposal. */
const MAX_FLAT_SHARE = 0.5;

/** The share that makes so many of a sample's draws flat, on average. The cost in effective samples depends on that alone. */
export function flatShareOf(flatDraws: number, choices: number): number {
  return Math.min(MAX_FLAT_SHARE, flatDraws / choices);
}

/** The share of a draw that is flattened twice. */
export function joinedShares(first: number, second = 0): number {
  return 1 - (1 - first) * (1 - second);
}

/** Mixes each row with equal probabilities for the states that it allows. */
export function flattenedRows(values: Float64Array, states: number, share: number): Float64Array {
  const mixed = new Float64Array(values.length);
  for (let start = 0; start < values.length; start += states) {
    const row = values.subarray(start, start + states);
    const allowed = row.reduce((count, value) => count + Number(value > 0), 0);
    for (let k = 0; k < states; k++) if (row[k] > 0) mixed[start + k] = (1 - share) * row[k] + share / allowed;
  }
  return mixed;
}

export class DrawPlanner {
  readonly flatShare: number;
  /** The draws from tables that leave a choice, as they were before any reshaping. */
  readonly tableDraws: TableDraw[] = [];
  /** How many draws of any kind leave a choice. */
  choices = 0;
  /** For the reshaped tables: the logs of the original probabilities over the new ones. */
  readonly logRatios: Factor[] = [];
  /** The most that the other draws can add to a log weight. */
  logMaxWeight = 0;
  private shareAt?: number;

  constructor(
    readonly nodes: NodeSteps,
    private readonly reshaping: Reshaping = {},
  ) {
    this.flatShare = reshaping.flatShare ?? 0;
  }

  fromTable(draw: TableDraw): TableDraw | FixedSteps {
    const { variable, given, values } = draw;
    const states = this.nodes.builder.sizes[variable];
    if (forcedStates(values, states)) return draw;
    const scope = [...given, variable];
    const adapted = this.reshaping.adapted?.get(variable);
    if (this.flatShare > 0 && !adapted && values.length > MAX_FLATTENED_ENTRIES) {
      return this.fromProduct(variable, [{ scope, values }]);
    }
    this.choices++;
    this.tableDraws.push(draw);
    if (this.flatShare === 0 && !adapted) return draw;
    const reshaped = flattenedRows(adapted ?? values, states, this.flatShare);
    this.logRatios.push({ scope, values: values.map((value, i) => Math.log(value > 0 ? value / reshaped[i] : 0)) });
    return { variable, given, values: reshaped };
  }

  /** Draws in proportion to the product of some tables, and weighs by that product's sum. */
  fromProduct(variable: number, tables: readonly Factor[]): FixedSteps {
    const scores = scoreSteps(this.nodes.builder, variable, tables.map(logFactor));
    return { variable, steps: [...scores, this.fromScores(variable, true)] };
  }

  /** Draws a variable from its own node. */
  fromNode(variable: number): TableDraw | FixedSteps {
    const { nodes } = this;
    const natural = nodes.fusable(variable);
    if ('values' in natural) return this.fromTable(natural);
    if (nodes.isDeterministic(variable)) return natural;
    // The last step of a node's draw is the one that is random.
    const [before, last] = [natural.steps.slice(0, -1), natural.steps.at(-1) as Step];
    if (nodes.builder.sizes[variable] > 0) return { variable, steps: [...before, this.fromScores(variable, false)] };
    const share = this.nextShare();
    if (share === undefined) return natural;
    const row = last.row as NonNullable<Step['row']>;
    return { variable, steps: [...before, step('drawWideNormal', { row, variable, share, overDensity: 0 })] };
  }

  private fromScores(variable: number, weighted: boolean): Step {
    const { builder } = this.nodes;
    const share = this.nextShare();
    if (share === undefined) return drawFromScoresStep(builder, variable, weighted);
    const states = builder.reserveScores(builder.sizes[variable]);
    return step(weighted ? 'drawFlatWeighted' : 'drawFlat', { variable, states, share });
  }

  /** Counts a draw that the kernel flattens, and gives the place of the flat share in the tables; none if that is 0. */
  private nextShare(): number | undefined {
    this.choices++;
    if (this.flatShare === 0) return undefined;
    this.logMaxWeight -= Math.log1p(-this.flatShare);
    this.shareAt ??= this.nodes.builder.addTable(Float32Array.of(this.flatShare));
    return this.shareAt;
  }
}
