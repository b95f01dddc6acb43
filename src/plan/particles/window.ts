/**
 * What the plans of the particle kernels share. Each works on a window, which is the model unrolled for a few slices.
 * The prior's variables stand for the past.
 */

import { childless, laggedVariables } from '../../model/slices.ts';
import { unroll } from '../../model/spec/dynamic.ts';
import { allParents, type DynamicNetwork, isContinuous, type Network, stateCounts } from '../../model/types.ts';
import { withoutMixtures } from '../mixtures.ts';
import { NodeSteps } from '../nodes/node-steps.ts';
import type { Standardisation } from '../standardise.ts';
import { ProgramBuilder } from '../steps/builder.ts';
import type { RowIndex, StepProgram } from '../steps/program.ts';
import type { SummaryLayout } from './summary.ts';

export interface ParticleProblem {
  readonly model: DynamicNetwork;
  /** By variable of a slice. The scales stay; only the centres move. */
  readonly scales: Float64Array;
  /** The variables of a slice that are estimated: the targets, and all but the sensors. */
  readonly estimated: readonly number[];
  /** Whether a generation keeps its whole slice, for a pass backwards. */
  readonly keepsSlice: boolean;
}

/** What the tables depend on at one time step. */
export interface StepInputs {
  /** The centres of a slice's variables, so many steps after the first slice of the window. */
  centresAt(offset: number): Float64Array;
  /** Of a variable of the first slice; NaN for none. */
  readingOf(v: number): number;
}

export interface ParticlePlan {
  readonly program: StepProgram;
  readonly summary: SummaryLayout;
  /** A case has, for each slice, a column for each variable and then a flag. */
  readonly slices: number;
  /** The columns that it writes: of a generation for the filter, and of the paths for a pass backwards. */
  readonly columns: number;
  /** Where the matrix of `gaussians.wgsl` lies among the variables. */
  readonly matrix: { readonly firstCell: number; readonly lineWords: number };
  /** The part of the tables that changes from step to step, if any does. */
  refill?(inputs: StepInputs): { readonly first: number; readonly words: Uint32Array };
}

/** Remembers how some tables were filled, so that they can be filled again for another time step. */
class RefillableBuilder extends ProgramBuilder {
  readonly refillable: { base: number; words: number; fill(inputs: StepInputs, table: Uint32Array): void }[] = [];
  /** Whether the rows that are added now depend on the standardisation. */
  remembering = false;

  override addRows(scope: readonly number[], width: number, rowAt: (row: number) => ArrayLike<number>): RowIndex {
    const index = super.addRows(scope, width, rowAt);
    const rows = scope.reduce((count, v) => count * this.sizes[v], 1);
    const fill = (_: StepInputs, table: Uint32Array): void => {
      const numbers = new Float32Array(table.buffer, table.byteOffset, table.length);
      for (let row = 0; row < rows; row++) numbers.set(rowAt(row), row * width);
    };
    if (this.remembering) this.refillable.push({ base: index.base, words: rows * width, fill });
    return index;
  }
}

export class SliceWindow {
  /** The window as the model has it, and with the component of each mixture as a variable. */
  readonly plain: Network;
  readonly network: Network;
  /** For each slice, its variables, then the components of its mixtures. */
  readonly slices: number[][];
  /** The variables of the past that the window depends on, and for each the one that it was a step earlier. */
  readonly past: number[];
  readonly carried: number[];
  /** The variables that a generation stores, with the carried ones first. */
  readonly stored: number[];
  readonly builder: RefillableBuilder;
  private readonly nodeSteps: NodeSteps;
  private readonly standardisation: Standardisation;
  /** For each variable before the components, its slice's offset and its number in a slice. */
  private readonly origins: (readonly [offset: number, v: number])[];
  private readonly isSensor: boolean[];

  constructor(
    readonly problem: ParticleProblem,
    count: number,
  ) {
    const { model, scales, keepsSlice } = problem;
    const { priorOf, variables } = model;
    const [n, m] = [variables.length, priorOf.length];
    const plain = unroll(model, count);
    const network = withoutMixtures(plain);
    this.plain = plain;
    this.network = network;
    this.isSensor = childless(model);
    this.slices = Array.from({ length: count }, (_, slice) => {
      const own = variables.map((_, v) => m + slice * n + v);
      const mixtures = own.filter((u) => network.nodes[u] !== plain.nodes[u]);
      return [...own, ...mixtures.map((u) => network.nodes[u].parents.at(-1) as number)];
    });
    this.origins = plain.variables.map((_, u) =>
      u < m ? [-Math.floor(priorOf[u] / n), priorOf[u] % n] : [Math.floor((u - m) / n), (u - m) % n],
    );
    const inPrior = new Map(priorOf.map((id, u) => [id, u]));
    const inWindow = (id: number): number => (id < n ? m + id : (inPrior.get(id) as number));
    const lagged = laggedVariables(model);
    this.past = lagged.map(inWindow);
    this.carried = lagged.map((id) => inWindow(id - n));
    const kept = keepsSlice ? this.slices[0].filter((_, v) => !this.isLeaf(v)) : [];
    this.stored = [...new Set([...this.carried, ...kept])];
    const size = network.variables.length;
    this.standardisation = { centres: new Float64Array(size), scales: new Float64Array(size).fill(1) };
    for (const [u, [, v]] of this.origins.entries()) this.standardisation.scales[u] = scales[v];
    this.builder = new RefillableBuilder(stateCounts(network));
    this.nodeSteps = new NodeSteps(this.builder, network.nodes, new Map(), this.standardisation);
  }

  isContinuous(u: number): boolean {
    return isContinuous(this.network.variables[u]);
  }

  /** The number in a slice of any variable of the window but a component. */
  numberOf(u: number): number | undefined {
    return this.origins[u]?.[1];
  }

  /**
   * Whether a variable of a slice is a sensor that no particle holds. Where it is not read, it is drawn last, and only
   * for its estimate. A pass backwards can do so only if its parents are all in its own slice.
   */
  isLeaf(v: number): boolean {
    const { model, keepsSlice } = this.problem;
    if (!this.isSensor[v]) return false;
    return !keepsSlice || allParents(model.transition[v]).every((id) => id < model.variables.length);
  }

  /** Plans something of the node of `u`, and notes the tables that depend on the centres. */
  withNode<Planned>(u: number, plan: (nodes: NodeSteps) => Planned): Planned {
    const node = this.network.nodes[u];
    this.builder.remembering = node.type === 'gaussian' || node.inputs.length > 0;
    const planned = plan(this.nodeSteps);
    this.builder.remembering = false;
    return planned;
  }

  finish(phases: StepProgram['phases']): Pick<ParticlePlan, 'program' | 'slices' | 'refill'> {
    const { builder, standardisation, origins } = this;
    const program = builder.finish(phases);
    const { refillable } = builder;
    const refill = (inputs: StepInputs): { first: number; words: Uint32Array } => {
      for (const [u, [offset, v]] of origins.entries()) standardisation.centres[u] = inputs.centresAt(offset)[v];
      for (const { base, words, fill } of refillable) fill(inputs, program.tables.subarray(base, base + words));
      const [{ base: first }, last] = [refillable[0], refillable[refillable.length - 1]];
      return { first, words: program.tables.subarray(first, last.base + last.words) };
    };
    return { program, slices: this.slices.length, refill: refillable.length > 0 ? refill : undefined };
  }
}
