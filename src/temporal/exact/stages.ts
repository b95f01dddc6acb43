/**
 * One step of a discrete model as a ring of stages (the frontier algorithm). Each stage brings in one variable of the
 * new slice and sums out those that nothing more needs, so the transition is never multiplied out. The last stage's
 * table, one step older, is the first one's input. Variable v, k steps earlier, is numbered k·n + v.
 */

import { solveExact } from '../../exact/solve.ts';
import { indexMapper, tableSize } from '../../factors/loops.ts';
import { tableOf } from '../../model/density.ts';
import { childless, laggedVariables } from '../../model/slices.ts';
import { type DynamicNetwork, isContinuous, type Variable } from '../../model/types.ts';
import { ownTap, sensorTap, type Tap } from './emissions.ts';

/** Entry j of a stage is the sum, over k below `width`, of input[from[j] + k] · table[at[j] + k]. */
export interface Stage {
  readonly size: number;
  readonly width: number;
  readonly from: Int32Array;
  readonly at: Int32Array;
  readonly table: Float64Array;
  readonly logs: Float64Array;
  /** Whether it is a plain matrix times the whole input. */
  readonly dense: boolean;
  readonly taps: readonly Tap[];
}

export interface Ring {
  readonly stages: readonly Stage[];
  /** The variables of the last stage's table. */
  readonly scope: readonly number[];
  /** By variable number. */
  readonly sizes: readonly number[];
  /** The prior, as such a table. */
  readonly prior: Float64Array;
  readonly cost: number;
}

interface Outline {
  /** The variable that the stage brings in. There is none only in a model of sensors alone. */
  readonly own: readonly number[];
  readonly sensors: readonly number[];
  readonly kept: readonly number[];
  summed: readonly number[];
}

export interface RingPlan {
  /** The variables of a slice that are not sensors. */
  readonly core: readonly number[];
  /** The multiply-adds of a step. */
  readonly cost: number;
  build(): Ring;
}

/** For each configuration of `scope`, its entry in a table over `part`. Variables outside `scope` are in state 0. */
export function positions(scope: readonly number[], part: readonly number[], sizes: readonly number[]): Int32Array {
  const { outer, inner } = indexMapper(sizes)(scope, part);
  const all = new Int32Array(outer.length * inner.length);
  for (let i = 0; i < all.length; i++) all[i] = outer[Math.floor(i / inner.length)] + inner[i % inner.length];
  return all;
}

function outlinesOf(model: DynamicNetwork, core: readonly number[], sizes: readonly number[], most: number) {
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
  const outlines: Outline[] = [];
  let scope = past;
  for (const [stage, attached] of sensors.entries()) {
    const stays = (id: number): boolean => (needed.get(id) ?? -1) >= stage;
    const [own, kept] = [core.slice(stage, stage + 1), scope.filter(stays)];
    if (tableSize([...scope, ...own], sizes) > most) return undefined;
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
  { own, sensors, kept, summed }: Outline,
  scope: readonly number[],
): Stage {
  const sizes = variables.map(({ states }) => states.length);
  const family = own.flatMap((v) => [...transition[v].parents, v]);
  const given = own.length === 0 ? [1] : tableOf(variables, transition[own[0]], own[0]);
  const layout = [...family.filter((id) => !summed.includes(id)), ...summed];
  const table = Float64Array.from(positions(layout, family, sizes), (entry) => given[entry]);
  const taps = [
    ...own.map((v) => ownTap(v, sizes[v], positions(scope, [v], sizes))),
    ...sensors.map((v) => sensorTap(variables, transition[v], v, positions(scope, transition[v].parents, sizes))),
  ];
  const [from, at] = [[...kept, ...summed], layout].map((part) => positions(scope, part, sizes));
  const width = tableSize(summed, sizes);
  return { size: from.length, width, from, at, table, logs: table.map(Math.log), dense: kept.length === 0, taps };
}

/**
 * Nothing, unless every variable is discrete or a sensor of discrete ones, and a stage has at most `most` terms.
 * @param promoted childless variables that are not to be treated as sensors
 */
export function planRing(model: DynamicNetwork, promoted: readonly number[], most: number): RingPlan | undefined {
  const n = model.variables.length;
  if (model.transition.some(({ inputs }) => inputs.length > 0)) return undefined;
  const variables = Array.from({ length: (model.lags + 2) * n }, (_, id) => model.variables[id % n]);
  const sizes = variables.map(({ states }) => states.length);
  const isSensor = childless(model);
  for (const v of promoted) isSensor[v] &&= isContinuous(variables[v]);
  const core = model.order.filter((v) => !isSensor[v]);
  const outlines = outlinesOf(model, core, sizes, most);
  if (!outlines) return undefined;
  const inputs = outlines.map(({ kept, summed }) => [...kept, ...summed]);
  const cost = outlines.reduce((sum, { own }, i) => sum + tableSize([...inputs[i], ...own], sizes), 0);
  const build = (): Ring => {
    const scope = inputs[0].map((id) => id - n);
    const stages = outlines.map((outline, i) => buildStage(model, variables, outline, inputs[i + 1] ?? scope));
    return { stages, scope, sizes, prior: priorTable(model, inputs[0], sizes), cost };
  };
  return { core, cost, build };
}
