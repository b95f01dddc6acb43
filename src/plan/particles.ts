/** Plans for the particle kernels. Each works on a window: the prior's variables stand for the past, then come slices. */
import { unroll } from '../model/dynamic.ts';
import { childless, pastOf } from '../model/slices.ts';
import { allParents, type DynamicNetwork, type Network } from '../model/types.ts';
import { type Frame, withoutMixtures } from './frame.ts';
import { NodeSteps } from './nodes/node-steps.ts';
import { guarded, NO_ROW, type Row, Script, type Step, type StepProgram, step } from './steps/program.ts';
import { Readout } from './tallies.ts';

/** The centres of a slice's variables, so many steps after the first slice of the window. */
export type CentresAt = (offset: number) => Float64Array;

export interface ParticlePlan {
  readonly program: StepProgram;
  /** The first slot of each tallied variable. */
  readonly slotOf: ReadonlyMap<number, number>;
  readonly slots: number;
  /** A case has, for each slice, a column for each variable and then a flag. */
  readonly slices: number;
  /** By variable of a slice. */
  readonly discrete: readonly boolean[];
  /** The part of the tables that depends on the frame, for these centres; nothing if none does. */
  reframe(centresAt: CentresAt): { readonly first: number; readonly words: Float32Array } | undefined;
}

export interface Generations {
  readonly model: DynamicNetwork;
  /** By variable of a slice. The scales stay; only the centres move. */
  readonly scales: Float64Array;
  /** The variables of a slice that are tallied. */
  readonly tallied: readonly number[];
  /** Whether a generation keeps its whole slice, for a pass backwards. */
  readonly whole: boolean;
}

/** Remembers how the tables of linear nodes were filled, so that they can be filled again in another frame. */
class MovingScript extends Script {
  readonly moving: { base: number; rows: number; width: number; rowAt: (row: number) => ArrayLike<number> }[] = [];
  watching = false;

  override numbers(scope: readonly number[], width: number, rowAt: (row: number) => ArrayLike<number>): Row {
    const row = super.numbers(scope, width, rowAt);
    const rows = scope.reduce((count, v) => count * this.sizes[v], 1);
    if (this.watching) this.moving.push({ base: row.base, rows, width, rowAt });
    return row;
  }
}

function placesOf(list: readonly number[]): (item: number) => number {
  const places = new Map(list.map((item, place) => [item, place]));
  return (item) => places.get(item) as number;
}

class Window {
  readonly network: Network;
  /** For each slice, its variables, then the components of its mixtures. */
  readonly slices: number[][];
  /** The columns of a generation: for each, the variable that is stored. A whole slice comes first. */
  readonly kept: number[];
  /** Takes the past from the ancestor. */
  readonly inherit: Step[];
  private readonly script: MovingScript;
  private readonly nodes: NodeSteps;
  private readonly frame: Frame;
  /** For each variable before the components, its slice's offset and its number in a slice. */
  private readonly origins: (readonly [offset: number, v: number])[];

  constructor(
    private readonly generations: Generations,
    count: number,
  ) {
    const { model, scales, whole } = generations;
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
    const past = pastOf(model);
    const inPrior = placesOf(priorOf);
    const inWindow = (id: number): number => (id < n ? m + id : inPrior(id));
    const carried = past.map((id) => inWindow(id - n));
    this.kept = [...new Set([...(whole ? this.slices[0] : []), ...carried])];
    const columnOf = placesOf(this.kept);
    this.inherit = past.map((id, i) => step('inherit', NO_ROW, inWindow(id), columnOf(carried[i])));
    const size = network.variables.length;
    this.frame = { centres: new Float64Array(size), scales: new Float64Array(size).fill(1) };
    for (const [u, [, v]] of this.origins.entries()) this.frame.scales[u] = scales[v];
    this.script = new MovingScript(network.variables.map(({ states }) => states.length));
    this.nodes = new NodeSteps(this.script, network.nodes, new Map(), this.frame);
  }

  steps(action: 'draw' | 'weigh', u: number): Step[] {
    const node = this.network.nodes[u];
    this.script.watching = node.type === 'gaussian' || node.inputs.length > 0;
    return this.nodes[action](u);
  }

  /** @param loading steps that come before the tallies */
  finish(weigh: Step[], loading: Step[]): ParticlePlan {
    const { network, script, frame, origins } = this;
    const { model, tallied } = this.generations;
    const targets = tallied.map((v) => this.slices[0][v]);
    const readout = new Readout(script, { model: network, findings: new Map(), targets, joint: [] }, 1);
    const tally = [...loading, ...targets.flatMap((u) => readout.count(u))];
    const program = script.finish({ weigh: [weigh], tally: [tally] });
    const { moving } = script;
    const numbers = new Float32Array(program.tables.buffer);
    const reframe: ParticlePlan['reframe'] = (centresAt) => {
      if (moving.length === 0) return undefined;
      for (const [u, [offset, v]] of origins.entries()) frame.centres[u] = centresAt(offset)[v];
      for (const { base, rows, width, rowAt } of moving)
        for (let row = 0; row < rows; row++) numbers.set(rowAt(row), base + row * width);
      const [{ base: first }, last] = [moving[0], moving[moving.length - 1]];
      return { first, words: numbers.subarray(first, last.base + last.rows * last.width) };
    };
    const slotOf = new Map(tallied.map((v, i) => [v, readout.tallies[i].slot]));
    const discrete = model.variables.map(({ states }) => states.length > 0);
    return { program, slotOf, slots: readout.slots, slices: this.slices.length, discrete, reframe };
  }
}

/** For `particles-move.wgsl`. The flag is set at the first step, where the past is drawn from the prior. */
export function movePlan(generations: Generations): ParticlePlan & { readonly kept: number } {
  const { model, tallied, whole } = generations;
  const window = new Window(generations, 1);
  const { order } = window.network;
  const n = model.variables.length;
  const columnOf = new Map(window.slices[0].map((u, column) => [u, column]));
  const isSensor = childless(model);
  const isTallied = new Set(tallied);
  const prior = order.filter((u) => !columnOf.has(u)).flatMap((u) => window.steps('draw', u));
  const slice = order.flatMap((u) => {
    const v = columnOf.get(u);
    if (v === undefined) return [];
    if (v >= n) return window.steps('draw', u);
    const unread = whole || !isSensor[v] || isTallied.has(v) ? window.steps('draw', u) : [];
    const read = [step('observe', NO_ROW, u, v), ...window.steps('weigh', u)];
    return [...guarded(unread, v, false), ...guarded(read, v, true)];
  });
  const keep = window.kept.map((u, column) => step('keep', NO_ROW, u, column));
  const weigh = [...guarded(prior, n, true), ...guarded(window.inherit, n, false), ...slice, ...keep];
  return { ...window.finish(weigh, []), kept: window.kept.length };
}

/** For `particles-back.wgsl`. A slice's flag is set if it lies within the series. */
export function backPlan(generations: Generations): ParticlePlan & { readonly pathColumns: number } {
  const { model } = generations;
  const window = new Window(generations, model.lags);
  const { slices, network } = window;
  const n = model.variables.length;
  const isSensor = childless(model);
  const weights = slices.flatMap((slice, offset) =>
    slice.flatMap((u, v) =>
      allParents(network.nodes[u]).some((parent) => parent < model.priorOf.length)
        ? guarded(window.steps('weigh', u), offset * (n + 1) + (isSensor[v] ? v : n), true)
        : [],
    ),
  );
  const later = slices.slice(1).flat();
  const earlier = slices.slice(0, -1).flat();
  const loading = [
    ...slices[0].map((u, column) => step('recall', NO_ROW, u, column)),
    ...later.map((u, i) => step('recallLater', NO_ROW, u, 1 + i)),
    ...earlier.map((u, i) => step('keepLater', NO_ROW, u, 1 + i)),
    ...model.variables.map(({ states }, v) => step('record', NO_ROW, slices[0][v], v, Number(states.length > 0))),
  ];
  return { ...window.finish([...window.inherit, ...weights], loading), pathColumns: 1 + later.length };
}
