/** The plan of `particles-move.wgsl`. A case's flag is set at the first step, where the past is drawn from the prior. */

import { tableSize } from '../../factors/loops.ts';
import { allParents } from '../../model/types.ts';
import { guarded, type Step, step } from '../steps/program.ts';
import { type EventLabel, eventLabel, hasRareStates } from './events.ts';
import { GaussianPlanner } from './gaussians.ts';
import { JOINT_STRATA, REGIONS } from './layouts.ts';
import { informantsOf, proposalSteps } from './proposals.ts';
import { SummaryPlanner } from './summary.ts';
import { type ParticlePlan, type ParticleProblem, SliceWindow } from './window.ts';

/**
 * How hard a filter looks for what is rare, by its breadth. A run has the next breadth as its witness.
 * - floor: the least probability with which a state is proposed, where there are few states
 * - departures: how many variables of a slice the floors may send into a rare state, on average
 * - mapsState: whether the regions of each continuous variable are strata, as are the joint states of all the discrete
 *   variables and of the labels. Otherwise only the variables that have rare states form a joint state.
 * - spacing: a joint state with too many values has several in each stratum, and this changes which
 */
export const BREADTHS = [
  { floor: 1 / 32, departures: 0.5, mapsState: false, spacing: 1 },
  { floor: 1 / 5, departures: 1, mapsState: true, spacing: 3 },
  { floor: 1 / 2, departures: 2.5, mapsState: true, spacing: 5 },
] as const;

/** The share of the weight that the rare strata of each sort may be boosted to, all together. */
const BUDGETS = { states: 1, events: 1, joint: 0.5, regions: 0.5 };

export interface FilterPlan extends ParticlePlan {
  /** How many continuous variables a particle carries from step to step as a Gaussian. */
  readonly held: number;
  /** Whether the state has rare events to follow. */
  readonly hasRare: boolean;
}

/** The slice's variables, each after its parents. Those that need a continuous value wait for the Gaussian readings. */
function drawingOrder({ network, slices }: SliceWindow): number[] {
  const inSlice = new Set(slices[0]);
  const order = network.order.filter((u) => inSlice.has(u));
  const waiting = new Set<number>();
  for (const u of order) {
    const node = network.nodes[u];
    const needsValues = node.type !== 'gaussian' && node.inputs.length > 0;
    if (needsValues || allParents(node).some((parent) => waiting.has(parent))) waiting.add(u);
  }
  return [...order.filter((u) => !waiting.has(u)), ...waiting];
}

class FilterPlanner {
  private readonly window: SliceWindow;
  private readonly gaussians: GaussianPlanner;
  private readonly summary = new SummaryPlanner();
  private readonly order: number[];
  private readonly informants: ReturnType<typeof informantsOf>;
  private readonly labels: EventLabel[] = [];
  private readonly isRare: number;
  /** The discrete variables of a slice that are drawn at every step on which they are not read. */
  private readonly drawnDiscretes: number;
  /** The column of the case that is set at the first step. */
  private readonly flag: number;
  /** Steps that come before the slice: at the first time step, and at the others. */
  private readonly starting: Step[] = [];
  private readonly inheriting: Step[] = [];
  private columns: number;

  constructor(
    problem: ParticleProblem,
    private readonly breadth: (typeof BREADTHS)[number],
  ) {
    const window = new SliceWindow(problem, 1);
    this.window = window;
    this.gaussians = new GaussianPlanner(window);
    this.order = drawingOrder(window);
    this.informants = informantsOf(window, this.order);
    this.isRare = window.builder.addVariable(2);
    this.drawnDiscretes = window.slices[0].filter(
      (u, v) => !window.isLeaf(v) && !['gaussian', 'deterministic'].includes(window.network.nodes[u].type),
    ).length;
    this.flag = problem.model.variables.length;
    this.columns = this.gaussians.storedColumns;
  }

  plan(): FilterPlan {
    const { window, gaussians, flag } = this;
    const inSlice = new Set(this.order);
    const prior = window.network.order.filter((u) => !inSlice.has(u)).flatMap((u) => this.propose(u));
    this.inheriting.push(...gaussians.inherit(window.past));
    const slice = this.order.flatMap((u) => this.drawOrWeigh(u));
    const closing = [...this.settleInputs(), ...gaussians.store(), ...this.storeValues(), ...this.storeLabels()];
    const weigh = [
      ...guarded([...this.starting, ...prior], flag, true),
      ...guarded(this.inheriting, flag, false),
      ...slice,
      ...closing,
    ];
    const [summary, matrix] = [this.summary.finish(window.builder), gaussians.finish()];
    const held = gaussians.isHolding ? window.carried.filter((u) => window.isContinuous(u)).length : 0;
    const hasRare = this.labels.length > 0 || window.carried.some((u) => hasRareStates(window, u));
    return { ...window.finish({ weigh: [weigh] }), summary, matrix, columns: this.columns, held, hasRare };
  }

  private drawOrWeigh(u: number): Step[] {
    const { window, gaussians } = this;
    const v = window.numberOf(u);
    // The component of a mixture is never read.
    if (v === undefined) return this.propose(u);
    const weighing = [step('observe', { variable: u, column: v }), ...gaussians.weigh(u)];
    const unread = window.isLeaf(v) ? [] : this.propose(u);
    return [...guarded(unread, v, false), ...guarded([...weighing, ...gaussians.clear(u)], v, true)];
  }

  private propose(variable: number): Step[] {
    const { window, gaussians, breadth, isRare } = this;
    const { builder } = window;
    const node = window.network.nodes[variable];
    const states = builder.sizes[variable];
    if (node.type === 'gaussian') return gaussians.extend(variable);
    if (node.type === 'deterministic') return window.withNode(variable, (nodes) => nodes.draw(variable));
    const departure = Math.min(4 * breadth.floor, breadth.departures / Math.max(1, this.drawnDiscretes));
    const floor = Math.min(breadth.floor, departure / (states - 1));
    const drawing =
      node.type === 'table'
        ? proposalSteps(window, variable, floor, this.informants.get(variable) ?? [])
        : [
            ...gaussians.drawInputs(variable),
            ...window.withNode(variable, (nodes) => nodes.scores(node)),
            step('drawWithFloor', {
              row: builder.addRows([], 1, () => [floor]),
              variable,
              states: builder.reserveScores(states),
              isRare,
            }),
          ];
    const event = window.carried.some((u) => window.isContinuous(u)) && eventLabel(window, variable, isRare);
    if (!event) return drawing;
    this.labels.push(event);
    return [...drawing, event.note];
  }

  /** A pass backwards weighs a later probit, logit or softmax by the values of its inputs, so they must be stored. */
  private settleInputs(): Step[] {
    const { model, keepsSlice } = this.window.problem;
    const n = model.variables.length;
    const inputs = model.transition.flatMap((node) => (keepsSlice && node.type !== 'gaussian' ? node.inputs : []));
    const lagged = new Set(inputs.filter((id) => id >= n).map((id) => this.window.slices[0][id % n]));
    return this.gaussians.draw([...lagged], 'drawLineWidely');
  }

  /** Fills the columns that are summarised. Drawing a sensor fixes its inputs, so the sensors come last. */
  private storeValues(): Step[] {
    const { window, gaussians, summary, breadth } = this;
    const { sizes } = window.builder;
    const { nodes } = window.network;
    const [discretes, continuous] = [false, true].map((wanted) =>
      window.carried.filter((u) => window.isContinuous(u) === wanted),
    );
    // A variable that is not carried, such as a gate, still marks a combination of those that are.
    const marking = window.slices[0].filter(
      (u, v) => v < this.flag && !window.isLeaf(v) && nodes[u].parents.length > 0,
    );
    const favoured = new Set([...discretes, ...marking.filter((u) => sizes[u] > 0)]);
    const budgetOf = (u: number): number => (favoured.has(u) ? BUDGETS.states / favoured.size : 0);
    // A particle's Gaussian moves with the readings. A value that was drawn does not, so its tails must be kept.
    const drawsValues = nodes.some((node) => node.type !== 'gaussian' && node.inputs.length > 0);
    const mapsRegions = breadth.mapsState || drawsValues;
    const [held, leaves]: Step[][] = [[], []];
    const { estimated, keepsSlice } = window.problem;
    // A run that goes back estimates its sensors on the way back.
    for (const v of estimated.filter((each) => !keepsSlice || !window.isLeaf(each))) {
      const u = window.slices[0][v];
      const region = mapsRegions && continuous.includes(u) ? this.addRegion(continuous.length, held) : undefined;
      const column = sizes[u] > 0 ? summary.addDiscrete(sizes[u], budgetOf(u), v) : summary.addContinuous(v, region);
      if (!window.isLeaf(v)) held.push(gaussians.storeValue(u, column));
      else {
        const drawing = [...gaussians.draw(nodes[u].inputs), ...window.withNode(u, (all) => all.draw(u))];
        leaves.push(...guarded(drawing, v, false), gaussians.storeValue(u, column));
      }
    }
    for (const u of discretes.filter((each) => !window.slices[0].includes(each))) {
      held.push(gaussians.storeValue(u, summary.addDiscrete(sizes[u], budgetOf(u))));
    }
    const joint = discretes.filter((u) => breadth.mapsState || hasRareStates(window, u));
    if (joint.length > 1) held.push(this.storeJointState(joint));
    const withEvents = [...discretes, ...this.labels.map(({ label }) => label)];
    if (breadth.mapsState && this.labels.length > 0 && withEvents.length > 1)
      held.push(this.storeJointState(withEvents));
    return [...held, ...leaves];
  }

  /** Makes strata of the regions in which the particles' ancestors lay. Returns their column in a generation. */
  private addRegion(count: number, steps: Step[]): number {
    const variable = this.window.builder.addVariable(REGIONS);
    this.starting.push(step('assign', { variable, value: 0 }));
    this.inheriting.push(step('loadFromAncestor', { variable, column: this.columns }));
    steps.push(step('storeValue', { variable, column: this.summary.addDiscrete(REGIONS, BUDGETS.regions / count) }));
    return this.columns++;
  }

  private storeJointState(variables: readonly number[]): Step {
    const { sizes } = this.window.builder;
    const configurations = tableSize(variables, sizes);
    const spacing = configurations > JOINT_STRATA ? this.breadth.spacing : 1;
    let stride = 1;
    const terms = variables.map((u): [number, number] => {
      const own = stride;
      stride = (stride * sizes[u] * spacing) % JOINT_STRATA || 2;
      return [u, own];
    });
    const column = this.summary.addDiscrete(Math.min(JOINT_STRATA, configurations), BUDGETS.joint);
    return step('storeJointState', { row: { base: 0, terms }, column });
  }

  private storeLabels(): Step[] {
    return this.labels.flatMap(({ label, kinds }) => {
      const column = this.columns++;
      const strata = this.summary.addDiscrete(this.window.builder.sizes[label], BUDGETS.events / this.labels.length);
      this.starting.push(step('assign', { variable: label, value: 0 }));
      this.inheriting.push(step('loadFromAncestor', { variable: label, column }), step('ageEvent', { label, kinds }));
      return [
        step('storeParticle', { variable: label, column }),
        step('storeValue', { variable: label, column: strata }),
      ];
    });
  }
}

/** @param breadth an index into `BREADTHS` */
export function filterPlan(problem: ParticleProblem, breadth: number): FilterPlan {
  return new FilterPlanner(problem, BREADTHS[breadth]).plan();
}
