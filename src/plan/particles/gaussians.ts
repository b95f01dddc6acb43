/**
 * Steps for the nodes of a window, with its continuous variables held in each particle as a Gaussian (see
 * `gaussians.wgsl`). Such a variable gets a value only when a probit, a logit or a softmax needs one. A model with too
 * many of them holds none, and draws each from its node.
 */

import { GAUSSIAN } from '../steps/layouts.ts';
import { type Step, shifted, step } from '../steps/program.ts';
import { FIRST_LINE, GENERATION } from './layouts.ts';
import type { ParticlePlan, ParticleProblem, SliceWindow } from './window.ts';

/** The work for a particle grows with the cube of the continuous variables in the past and in a slice. */
const MAX_HELD = 32;

function holdsGaussians({ model }: ParticleProblem): boolean {
  const isGaussian = ({ type }: { type: string }): boolean => type === 'gaussian';
  const inputs = new Set(model.transition.flatMap((node) => node.inputs.map((id) => id % model.variables.length)));
  return model.prior.nodes.filter(isGaussian).length + inputs.size <= MAX_HELD;
}

export class GaussianPlanner {
  /** The first column of a generation after those of the stored variables. */
  readonly storedColumns: number;
  readonly isHolding: boolean;
  private readonly lineOf = new Map<number, number>();
  /** For each stored variable, its first column, and if it is held, how many held ones come before it. */
  private readonly places: { column: number; rank?: number }[];

  constructor(private readonly window: SliceWindow) {
    this.isHolding = holdsGaussians(window.problem);
    let [column, held] = [GENERATION.words, 0];
    this.places = window.stored.map((u) => {
      const place = { column, rank: this.isHolding && window.isContinuous(u) ? held++ : undefined };
      column += place.rank === undefined ? 1 : place.rank + 2;
      return place;
    });
    this.storedColumns = column;
  }

  /** Takes the first of the stored variables from the ancestor, as these variables. Other lines so far are cleared. */
  inherit(variables: readonly number[]): Step[] {
    const others = [...this.lineOf.keys()].filter((u) => !variables.includes(u));
    const loads = variables.map((variable, i) => {
      const { column, rank } = this.places[i];
      if (rank === undefined) return step('loadFromAncestor', { variable, column });
      return step('loadLine', { line: this.lineOf.get(variable) ?? this.newLine(variable), column, words: rank + 2 });
    });
    return [...loads, ...others.flatMap((u) => this.clear(u))];
  }

  store(): Step[] {
    return this.window.stored.map((variable, i) => {
      const { column, rank } = this.places[i];
      if (rank === undefined) return step('storeParticle', { variable, column });
      return step('storeLine', { line: this.lineOf.get(variable) as number, column, rank });
    });
  }

  /** Weighs by the probability or density of the variable's present value. */
  weigh(variable: number): Step[] {
    const { type, inputs } = this.window.network.nodes[variable];
    if (type !== 'gaussian' || !inputs.some((u) => this.lineOf.has(u))) {
      return [...this.drawInputs(variable), ...this.window.withNode(variable, (nodes) => nodes.weigh(variable))];
    }
    const row = this.window.withNode(variable, (nodes) => nodes.gaussianRow(variable));
    return [...this.sumInputs(variable), step('conditionGaussian', { row, variable, count: this.lineOf.size })];
  }

  /** Adds a continuous variable to the particle. Where it may be read, plan that with `weigh` first. */
  extend(variable: number): Step[] {
    if (!this.isHolding) return this.window.withNode(variable, (nodes) => nodes.draw(variable));
    const row = this.window.withNode(variable, (nodes) => nodes.gaussianRow(variable));
    const [inputs, count] = [this.sumInputs(variable), this.lineOf.size];
    return [...inputs, step('extendGaussian', { row, line: this.newLine(variable), count })];
  }

  /** Leaves a held variable at its centre, which is where a reading puts it. */
  clear(variable: number): Step[] {
    const line = this.lineOf.get(variable);
    return line === undefined ? [] : [step('loadLine', { line, column: 0, words: 0 })];
  }

  /** Gives values to those of the variables that are held. Wide draws change the particle's weight. */
  draw(variables: readonly number[], operation: 'drawLine' | 'drawLineWidely' = 'drawLine'): Step[] {
    return variables.flatMap((variable) => {
      const line = this.lineOf.get(variable);
      return line === undefined ? [] : [step(operation, { line, variable, count: this.lineOf.size })];
    });
  }

  drawInputs(variable: number): Step[] {
    return this.draw(this.window.network.nodes[variable].inputs, 'drawLineWidely');
  }

  /** Writes a variable's state, or its mean and variance, to `values`. */
  storeValue(variable: number, column: number): Step {
    const line = this.lineOf.get(variable);
    return line === undefined ? step('storeValue', { variable, column }) : step('storeMoments', { line, column });
  }

  /** Makes room for the matrix, once every step is planned. */
  finish(): ParticlePlan['matrix'] {
    const { builder } = this.window;
    const directions = this.places.filter(({ rank }) => rank !== undefined).length;
    const [firstCell, lineWords] = [builder.sizes.length, 1 + this.lineOf.size];
    for (let i = 0; i < (FIRST_LINE + this.lineOf.size + directions) * lineWords; i++) builder.addVariable(0);
    return { firstCell, lineWords };
  }

  private newLine(variable: number): number {
    const line = FIRST_LINE + this.lineOf.size;
    this.lineOf.set(variable, line);
    return line;
  }

  private sumInputs(variable: number): Step[] {
    const own = this.window.withNode(variable, (nodes) => nodes.gaussianRow(variable));
    return this.window.network.nodes[variable].inputs.map((input, j) => {
      const [row, line] = [shifted(own, GAUSSIAN.words + j), this.lineOf.get(input)];
      if (line === undefined) return step('addInput', { row, input });
      return step('addLine', { row, line, count: this.lineOf.size });
    });
  }
}
