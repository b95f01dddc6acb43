/**
 * One step of a discrete model as a sequence of stages (the frontier algorithm). Each stage brings in one variable of the
 * new slice and sums out those that nothing more needs, so the transition is never multiplied out. The last stage's
 * table, one step older, is the first one's input. Variable v, k steps earlier, is numbered k·n + v.
 */

import { solveExact } from '../../exact/solve.ts';
import { indexMapper, tableSize } from '../../factors/loops.ts';
import { tableOf } from '../../model/density.ts';
import { childless, laggedVariables } from '../../model/slices.ts';
import { type DynamicNetwork, isContinuous, stateCounts, type Variable } from '../../model/types.ts';
import { type Emission, ownEmission, sensorEmission } from './emissions.ts';
import { MAX_KEPT_VALUES } from './recursion.ts';

/** The tables of a block of steps should stay in the cache, and a block should not keep a signal waiting. */
const BLOCK_VALUES = 2 ** 11;
const BLOCK_COST = 2 ** 22;

/** With no transition rarer than this, a state that underflows is at once outweighed by what flows into it. */
export const MIN_MIXING = 1e-100;
/** With such a matrix, a state whose log probability is this far below the largest has no effect on the next step. */
export const NEGLIGIBLE_LOG = -1000;

/** Entry j of a stage is the sum, over k below `width`, of input[inputAt[j] + k] · table[tableAt[j] + k]. */
export interface Stage {
  readonly size: number;
  /** The room that its table takes: `size`, rounded up to a multiple of four for the unrolled loops. */
  readonly stride: number;
  readonly width: number;
  readonly inputAt: Int32Array;
  readonly tableAt: Int32Array;
  readonly table: Float64Array;
  /** The logs of `table`. */
  readonly logs: Float64Array;
  /** That of the variable which the stage brings in, and then those of its sensors. */
  readonly emissions: readonly Emission[];
}

export interface FactoredStep extends Omit<FactoredPlan, 'build'> {
  readonly stages: readonly Stage[];
  /** The variables of the last stage's table. */
  readonly scope: readonly number[];
  /** By variable number. */
  readonly sizes: readonly number[];
  /** The prior, as such a table. */
  readonly prior: Float64Array;
  /** Whether the step is one square matrix times the whole state, as in a hidden Markov model. */
  readonly isMatrix: boolean;
  /** Whether it is such a matrix, and every entry is above `MIN_MIXING`. */
  readonly mixes: boolean;
  /** The room that the tables of all stages take. */
  readonly stride: number;
  /** How many steps a recursion takes at once. */
  readonly blockSteps: number;
}

interface StageOutline {
  /** The variable that the stage brings in. There is none only in a model of sensors alone. */
  readonly own: readonly number[];
  readonly sensors: readonly number[];
  /** The variables of the input that stay in the stage's table, and those that it sums out. */
  readonly kept: readonly number[];
  summed: readonly number[];
}

interface FactoredPlan {
  /** The variables of a slice that are not sensors. */
  readonly core: readonly number[];
  /** The multiply-adds of a step. */
  readonly cost: number;
  build(): FactoredStep;
}

/** The steps, in whole blocks and for a series of `length`, whose tables are few enough to keep. */
export function keptStepsOf({ blockSteps, stride }: FactoredStep, length: number): number {
  return blockSteps * Math.min(Math.ceil(length / blockSteps), Math.floor(MAX_KEPT_VALUES / blockSteps / stride));
}

/** For each configuration of `scope`, its entry in a table over `part`. Variables outside `scope` are in state 0. */
export function positions(scope: readonly number[], part: readonly number[], sizes: readonly number[]): Int32Array {
  const { outer, inner } = indexMapper(sizes)(scope, part);
  const all = new Int32Array(outer.length * inner.length);
  for (let i = 0; i < all.length; i++) all[i] = outer[Math.floor(i / inner.length)] + inner[i % inner.length];
  return all;
}

function outlinesOf(
  model: DynamicNetwork,
  core: readonly number[],
  sizes: readonly number[],
  maxTerms: number,
): StageOutline[] | undefined {
  const n = model.variables.length;
  const past = laggedVariables(model);
  const stageOf = new Map(core.map((v, stage) => [v, stage]));
  const sensors: number[][] = Array.from({ length: Math.max(1, core.length) }, () => []);
  /** The last stage whose table must hold each variable. */
  const needed = new Map<number, number>(past.map((id) => [id - n, sensors.length]));
  for (const [v, { parents }] of model.transition.entries()) {
    const own = stageOf.get(v);
    const stage = own ?? parents.reduce((last, parent) => Math.max(last, stageOf.get(parent) ?? 0), 0);
    if (own === undefined) sensors[stage].push(v);
    for (const parent of parents)
      needed.set(parent, Math.max(needed.get(parent) ?? -1, own === undefined ? stage : stage - 1));
  }
  const outlines: StageOutline[] = [];
  let scope = past;
  for (const [stage, attached] of sensors.entries()) {
    const stays = (id: number): boolean => (needed.get(id) ?? -1) >= stage;
    const [own, kept] = [core.slice(stage, stage + 1), scope.filter(stays)];
    if (tableSize([...scope, ...own], sizes) > maxTerms) return undefined;
    outlines.push({ own, sensors: attached, kept, summed: scope.filter((id) => !stays(id)) });
    scope = [...kept, ...own];
  }
  // What the last stage holds only for its own sensors is summed out by the first stage of the next step.
  outlines[0].summed = scope.map((id) => id + n).filter((id) => !outlines[0].kept.includes(id));
  return outlines;
}

function priorTable(model: DynamicNetwork, input: readonly number[], sizes: readonly number[]): Float64Array {
  const past = laggedVariables(model);
  const table = new Float64Array(tableSize(input, sizes));
  const joint = past.map((id) => model.priorOf.indexOf(id));
  const problem = { model: model.prior, findings: new Map(), targets: [], joint };
  const masses = past.length === 0 ? [1] : (solveExact(problem, 'exact').posterior.joint as ArrayLike<number>);
  for (const [i, entry] of positions(past, input, sizes).entries()) table[entry] = masses[i];
  return table;
}

function buildStage(
  { transition }: DynamicNetwork,
  variables: readonly Variable[],
  { own, sensors, kept, summed }: StageOutline,
  scope: readonly number[],
): Stage {
  const sizes = stateCounts({ variables });
  const family = own.flatMap((v) => [...transition[v].parents, v]);
  const given = own.length === 0 ? [1] : tableOf(variables, transition[own[0]], own[0]);
  const layout = [...family.filter((id) => !summed.includes(id)), ...summed];
  const table = Float64Array.from(positions(layout, family, sizes), (entry) => given[entry]);
  const emissions = [
    ...own.map((v) => ownEmission(v, sizes[v], positions(scope, [v], sizes))),
    ...sensors.map((v) => sensorEmission(variables, transition[v], v, positions(scope, transition[v].parents, sizes))),
  ];
  const inputAt = positions(scope, [...kept, ...summed], sizes);
  const tableAt = positions(scope, layout, sizes);
  const width = tableSize(summed, sizes);
  const size = inputAt.length;
  return {
    size,
    stride: 4 * Math.ceil(size / 4),
    width,
    inputAt,
    tableAt,
    table,
    logs: table.map(Math.log),
    emissions,
  };
}

/**
 * Nothing, unless every variable is discrete or a sensor of discrete ones, and a stage has at most `maxTerms` terms.
 * @param promoted childless variables that are not to be treated as sensors
 */
export function planStages(
  model: DynamicNetwork,
  promoted: readonly number[],
  maxTerms: number,
): FactoredPlan | undefined {
  const n = model.variables.length;
  if (model.transition.some(({ inputs }) => inputs.length > 0)) return undefined;
  const variables = Array.from({ length: (model.lags + 2) * n }, (_, id) => model.variables[id % n]);
  const sizes = stateCounts({ variables });
  const isSensor = childless(model);
  for (const v of promoted) isSensor[v] &&= isContinuous(variables[v]);
  const core = model.order.filter((v) => !isSensor[v]);
  const outlines = outlinesOf(model, core, sizes, maxTerms);
  if (!outlines) return undefined;
  const inputs = outlines.map(({ kept, summed }) => [...kept, ...summed]);
  const cost = outlines.reduce((sum, { own }, i) => sum + tableSize([...inputs[i], ...own], sizes), 0);
  const build = (): FactoredStep => {
    const scope = inputs[0].map((id) => id - n);
    const stages = outlines.map((outline, i) => buildStage(model, variables, outline, inputs[i + 1] ?? scope));
    const isMatrix = stages.length === 1 && outlines[0].kept.length === 0;
    const mixes = isMatrix && stages[0].table.every((p) => p > MIN_MIXING);
    const stride = stages.reduce((sum, stage) => sum + stage.stride, 0);
    const blockSteps = Math.ceil(Math.min(BLOCK_VALUES / stride, BLOCK_COST / cost));
    const prior = priorTable(model, inputs[0], sizes);
    return { core, cost, stages, scope, sizes, prior, isMatrix, mixes, stride, blockSteps };
  };
  return { core, cost, build };
}
