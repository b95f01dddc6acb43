/**
 * Plans for the particle kernels. Each works on a window, which is the model unrolled for a few slices. The prior's
 * variables stand for the past.
 */

import { recordLayout } from '../backends/layout.ts';
import { childless, laggedVariables } from '../model/slices.ts';
import { unroll } from '../model/spec/dynamic.ts';
import { allParents, type DynamicNetwork, type Network, stateCounts } from '../model/types.ts';
import { withoutMixtures } from './mixtures.ts';
import { NodeSteps } from './nodes/node-steps.ts';
import type { Standardisation } from './standardise.ts';
import { ProgramBuilder } from './steps/builder.ts';
import { guarded, type RowIndex, type Step, type StepProgram, step } from './steps/program.ts';
import { TallyPlanner } from './tallies.ts';

/**
 * The columns of a generation, which is one time step's particles:
 * - ancestor: each particle's place in the generation before
 * - weight: the running sum of each lane's whole-number weights
 * - mark: for the next generation, 1 + the place of its ancestor, or 0 for the same as in the round before
 *
 * The columns of the stored variables follow.
 */
export const GENERATION = recordLayout('GENERATION', ['ancestor', 'weight', 'mark']);

/** The centres of a slice's variables, so many steps after the first slice of the window. */
type CentresAt = (offset: number) => Float64Array;

export interface ParticlePlan {
  readonly program: StepProgram;
  /** The first slot of each tallied variable. */
  readonly slotOf: ReadonlyMap<number, number>;
  readonly slots: number;
  /** A case has, for each slice, a column for each variable and then a flag. */
  readonly slices: number;
  /** The columns of a generation. */
  readonly columns: number;
  /** The part of the tables that depends on the standardisation, for these centres; nothing if none does. */
  recentre(centresAt: CentresAt): { readonly first: number; readonly words: Float32Array } | undefined;
}

export interface ParticleProblem {
  readonly model: DynamicNetwork;
  /** By variable of a slice. The scales stay; only the centres move. */
  readonly scales: Float64Array;
  /** The variables of a slice that are tallied. */
  readonly tallied: readonly number[];
  /** Whether a generation keeps its whole slice, for a pass backwards. */
  readonly keepsSlice: boolean;
}

/** Remembers how the tables of linear nodes were filled, so that they can be filled again in another standardisation. */
class RefillableBuilder extends ProgramBuilder {
  readonly refillable: { base: number; rows: number; width: number; rowAt: (row: number) => ArrayLike<number> }[] = [];
  remembering = false;

  override addRows(scope: readonly number[], width: number, rowAt: (row: number) => ArrayLike<number>): RowIndex {
    const row = super.addRows(scope, width, rowAt);
    const rows = scope.reduce((count, v) => count * this.sizes[v], 1);
    if (this.remembering) this.refillable.push({ base: row.base, rows, width, rowAt });
    return row;
  }
}

function placesOf(list: readonly number[]): (item: number) => number {
  const places = new Map(list.map((item, place) => [item, place]));
  return (item) => places.get(item) as number;
}

class SlicePlanner {
  readonly network: Network;
  /** For each slice, its variables, then the components of its mixtures. */
  readonly slices: number[][];
  /** The variables that a generation stores. A whole slice comes first. */
  readonly stored: number[];
  /** Takes the past from the ancestor. */
  readonly inherit: Step[];
  private readonly builder: RefillableBuilder;
  private readonly nodes: NodeSteps;
  private readonly standardisation: Standardisation;
  /** For each variable before the components, its slice's offset and its number in a slice. */
  private readonly origins: (readonly [offset: number, v: number])[];

  constructor(
    private readonly problem: ParticleProblem,
    count: number,
  ) {
    const { model, scales, keepsSlice } = problem;
    const { priorOf, variables } = model;
    const [n, m] = [variables.length, priorOf.length];
    const plain = unroll(model, count);
    const network = withoutMixtures(plain);
    this.network = network;
    this.slices = Array.from({ length: count }, (_, slice) => {
      const own = variables.map((_, v) => m + slice * n + v);
      const mixtures = own.filter((u) => network.nodes[u] !== plain.nodes[u]);
      return [...own, ...mixtures.map((u) => network.nodes[u].parents.at(-1) as number)];
    });
    this.origins = plain.variables.map((_, u) =>
      u < m ? [-Math.floor(priorOf[u] / n), priorOf[u] % n] : [Math.floor((u - m) / n), (u - m) % n],
    );
    const past = laggedVariables(model);
    const inPrior = placesOf(priorOf);
    const inWindow = (id: number): number => (id < n ? m + id : inPrior(id));
    const carried = past.map((id) => inWindow(id - n));
    this.stored = [...new Set([...(keepsSlice ? this.slices[0] : []), ...carried])];
    const columnOf = placesOf(this.stored);
    this.inherit = past.map((id, i) =>
      step('loadFromAncestor', { variable: inWindow(id), column: GENERATION.words + columnOf(carried[i]) }),
    );
    const size = network.variables.length;
    this.standardisation = { centres: new Float64Array(size), scales: new Float64Array(size).fill(1) };
    for (const [u, [, v]] of this.origins.entries()) this.standardisation.scales[u] = scales[v];
    this.builder = new RefillableBuilder(stateCounts(network));
    this.nodes = new NodeSteps(this.builder, network.nodes, new Map(), this.standardisation);
  }

  steps(action: 'draw' | 'weigh', u: number): Step[] {
    const node = this.network.nodes[u];
    this.builder.remembering = node.type === 'gaussian' || node.inputs.length > 0;
    return this.nodes[action](u);
  }

  /** @param loading steps that come before the tallies */
  finish(weigh: Step[], loading: Step[]): ParticlePlan {
    const { network, builder, standardisation, origins } = this;
    const { tallied } = this.problem;
    const targets = tallied.map((v) => this.slices[0][v]);
    const tallies = new TallyPlanner(builder, { model: network, findings: new Map(), targets, joint: [] }, 1);
    const tally = [...loading, ...targets.flatMap((u) => tallies.tally(u))];
    const program = builder.finish({ weigh: [weigh], tally: [tally] });
    const { refillable } = builder;
    const numbers = new Float32Array(program.tables.buffer);
    const recentre: ParticlePlan['recentre'] = (centresAt) => {
      if (refillable.length === 0) return undefined;
      for (const [u, [offset, v]] of origins.entries()) standardisation.centres[u] = centresAt(offset)[v];
      for (const { base, rows, width, rowAt } of refillable)
        for (let row = 0; row < rows; row++) numbers.set(rowAt(row), base + row * width);
      const [{ base: first }, last] = [refillable[0], refillable[refillable.length - 1]];
      return { first, words: numbers.subarray(first, last.base + last.rows * last.width) };
    };
    const { slotOf: slotInWindow, slots } = tallies.finish();
    const slotOf = new Map(tallied.map((v, i) => [v, slotInWindow.get(targets[i]) as number]));
    const columns = GENERATION.words + this.stored.length;
    return { program, slotOf, slots, slices: this.slices.length, columns, recentre };
  }
}

/** For `particles-move.wgsl`. The flag is set at the first step, where the past is drawn from the prior. */
export function filterPlan(problem: ParticleProblem): ParticlePlan {
  const { model, tallied, keepsSlice } = problem;
  const planner = new SlicePlanner(problem, 1);
  const { order } = planner.network;
  const n = model.variables.length;
  const columnOf = new Map(planner.slices[0].map((u, column) => [u, column]));
  const isSensor = childless(model);
  const isTallied = new Set(tallied);
  const prior = order.filter((u) => !columnOf.has(u)).flatMap((u) => planner.steps('draw', u));
  const slice = order.flatMap((u) => {
    const v = columnOf.get(u);
    if (v === undefined) return [];
    // The component of a mixture is never read.
    if (v >= n) return planner.steps('draw', u);
    const unread = keepsSlice || !isSensor[v] || isTallied.has(v) ? planner.steps('draw', u) : [];
    const read = [step('observe', { variable: u, column: v }), ...planner.steps('weigh', u)];
    return [...guarded(unread, v, false), ...guarded(read, v, true)];
  });
  const keep = planner.stored.map((u, i) => step('storeParticle', { variable: u, column: GENERATION.words + i }));
  const weigh = [...guarded(prior, n, true), ...guarded(planner.inherit, n, false), ...slice, ...keep];
  return planner.finish(weigh, []);
}

/** For `particles-back.wgsl`. A slice's flag is set if it lies within the series. */
export function backwardPlan(problem: ParticleProblem): ParticlePlan & { readonly pathColumns: number } {
  const { model } = problem;
  const planner = new SlicePlanner(problem, model.lags);
  const { slices, network } = planner;
  const n = model.variables.length;
  const isSensor = childless(model);
  // Only the nodes with a parent in the past tell one ancestor from another.
  const weights = slices.flatMap((slice, offset) =>
    slice.flatMap((u, v) =>
      allParents(network.nodes[u]).some((parent) => parent < model.priorOf.length)
        ? guarded(planner.steps('weigh', u), offset * (n + 1) + (isSensor[v] ? v : n), true)
        : [],
    ),
  );
  const later = slices.slice(1).flat();
  const earlier = slices.slice(0, -1).flat();
  const loading = [
    ...slices[0].map((u, i) => step('loadParticle', { variable: u, column: GENERATION.words + i })),
    ...later.map((u, i) => step('loadPath', { variable: u, column: 1 + i })),
    ...earlier.map((u, i) => step('storePath', { variable: u, column: 1 + i })),
    ...model.variables.map(({ states }, v) =>
      step('recordPath', { variable: slices[0][v], column: v, discrete: Number(states.length > 0) }),
    ),
  ];
  return { ...planner.finish([...planner.inherit, ...weights], loading), pathColumns: 1 + later.length };
}
