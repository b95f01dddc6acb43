/**
 * Centres that follow the state. A position may wander a million deviations from where it began, so each step's particles are held
 * as float32 offsets from centres of its own: the readings, or the means predicted from the latest estimates.
 */

import { unroll } from '../../model/spec/dynamic.ts';
import { type DynamicNetwork, isContinuous, type Network, type Node, tableNode } from '../../model/types.ts';
import { standardise } from '../../plan/standardise.ts';
import { findingsAt, type Readings } from '../readings.ts';

/** More than any backend queues. */
const MAX_QUEUED_STEPS = 64;

export class Centres {
  readonly scales: Float64Array;
  private readonly window: Network;
  private readonly hasContinuous: boolean;
  private readonly zeros: Float64Array;
  /** By time: the centres that the particles use, and the best guess of the means. */
  private readonly used = new Map<number, Float64Array>();
  private readonly guesses = new Map<number, Float64Array>();
  /** Estimates that are not yet used. Using them only at fixed times makes a run independent of its batches. */
  private readonly noted: { time: number; v: number; values: Float64Array }[] = [];
  /** Those of `window`, with the latest estimates as the distributions of the discrete past. */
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
    this.hasContinuous = this.window.variables.some(isContinuous);
    this.zeros = new Float64Array(n);
    const { centres, scales } = standardise(this.window, new Map());
    this.scales = scales.slice(priorOf.length);
    for (let time = 1 - lags; time <= 0; time++) this.used.set(time, new Float64Array(n));
    for (const [u, id] of priorOf.entries()) this.at(1 - Math.floor(id / n))[id % n] = centres[u];
    for (const [time, values] of this.used) this.guesses.set(time, values.slice());
  }

  at(time: number): Float64Array {
    return this.used.get(time) ?? this.zeros;
  }

  /** Fixes the centres of the next step. */
  predict(time: number, readings: Readings, row: number): void {
    if (!this.hasContinuous) return;
    const { priorOf, variables, lags } = this.model;
    const [n, m] = [variables.length, priorOf.length];
    const findings = new Map(findingsAt(this.model, readings, row, m));
    const past = new Map(priorOf.map((id, u) => [u, this.guesses.get(time - Math.floor(id / n))?.[id % n] ?? 0]));
    const centres = standardise({ ...this.window, nodes: this.nodes }, findings, past).centres.slice(m);
    this.used.set(time, centres);
    this.guesses.set(time, centres.slice());
    this.guesses.delete(time - lags);
    // The host reads a batch of steps only after all of them are queued.
    if (!this.remember) this.used.delete(time - lags - MAX_QUEUED_STEPS);
  }

  /** Notes a variable's filtered mean, or the probabilities of its states. */
  note(time: number, v: number, values: Float64Array): void {
    if (this.hasContinuous) this.noted.push({ time, v, values });
  }

  /** Lets what was noted guide the next predictions. */
  useNoted(): void {
    const { priorOf, variables } = this.model;
    for (const { time, v, values } of this.noted.splice(0)) {
      if (isContinuous(variables[v])) {
        this.guesses.get(time)?.fill(values[0], v, v + 1);
        continue;
      }
      for (const [u, id] of priorOf.entries()) {
        if (id % variables.length === v) this.nodes[u] = tableNode([], values);
      }
    }
  }
}
