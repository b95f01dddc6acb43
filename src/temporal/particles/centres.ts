/**
 * The moving frame. A position may wander a million deviations from where it began, so each step's particles are held
 * as float32 offsets from centres of its own: the readings, or the means predicted from the latest estimates.
 */
import { unroll } from '../../model/dynamic.ts';
import type { Finding } from '../../model/problem.ts';
import { type DynamicNetwork, isContinuous, type Network, type Node } from '../../model/types.ts';
import { standardise } from '../../plan/standardise.ts';
import { type Readings, readingAt } from '../series.ts';

export class Centres {
  readonly scales: Float64Array;
  private readonly window: Network;
  private readonly moves: boolean;
  private readonly origin: Float64Array;
  /** By time: the centres that the particles use, and the best guess of the means. */
  private readonly used = new Map<number, Float64Array>();
  private readonly guesses = new Map<number, Float64Array>();
  /** Estimates that are not yet used. Using them only at fixed times makes a run independent of its batches. */
  private readonly waiting: (() => void)[] = [];
  private readonly nodes: Node[];

  /** @param remember whether to keep every step's centres, for a pass backwards */
  constructor(
    private readonly model: DynamicNetwork,
    private readonly remember: boolean,
  ) {
    const { priorOf, variables, lags } = model;
    const n = variables.length;
    this.window = unroll(model, 1);
    this.nodes = [...this.window.nodes];
    this.moves = this.window.variables.some(isContinuous);
    this.origin = new Float64Array(n);
    const { centres, scales } = standardise(this.window, new Map());
    this.scales = scales.slice(priorOf.length);
    for (let time = 1 - lags; time <= 0; time++) this.used.set(time, new Float64Array(n));
    for (const [u, id] of priorOf.entries()) this.at(1 - Math.floor(id / n))[id % n] = centres[u];
    for (const [time, values] of this.used) this.guesses.set(time, values.slice());
  }

  at(time: number): Float64Array {
    return this.used.get(time) ?? this.origin;
  }

  /** Fixes the centres of the next step. */
  predict(time: number, readings: Readings, row: number): void {
    if (!this.moves) return;
    const { priorOf, variables, lags } = this.model;
    const [n, m] = [variables.length, priorOf.length];
    const findings = new Map<number, Finding>();
    for (const [v, variable] of variables.entries()) {
      const value = readingAt(readings, v, row);
      if (Number.isNaN(value)) continue;
      findings.set(m + v, isContinuous(variable) ? { type: 'value', value } : { type: 'state', state: value });
    }
    const past = new Map(priorOf.map((id, u) => [u, this.guesses.get(time - Math.floor(id / n))?.[id % n] ?? 0]));
    const centres = standardise({ ...this.window, nodes: this.nodes }, findings, past).centres.slice(m);
    this.used.set(time, centres);
    this.guesses.set(time, centres.slice());
    this.guesses.delete(time - lags);
    // The host reads a batch of steps only after all of them are queued.
    if (!this.remember) this.used.delete(time - lags - 64);
  }

  /** Notes a variable's filtered mean, or the probabilities of its states. */
  note(time: number, v: number, values: Float64Array): void {
    if (!this.moves) return;
    const { priorOf, variables } = this.model;
    this.waiting.push(() => {
      if (isContinuous(variables[v])) this.guesses.get(time)?.fill(values[0], v, v + 1);
      else
        for (const [u, id] of priorOf.entries())
          if (id % variables.length === v)
            this.nodes[u] = { type: 'table', parents: [], inputs: [], probabilities: values };
    });
  }

  /** Lets what was noted guide the next predictions. */
  catchUp(): void {
    for (const apply of this.waiting.splice(0)) apply();
  }
}
