/** The bootstrap particle filter, and smoothing by backward simulation, on a device. */
import type { DeviceBuffer } from '../../backends/backend.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { childless } from '../../model/slices.ts';
import { type DynamicNetwork, isContinuous } from '../../model/types.ts';
import { backwardPlan, filterPlan, type Generations } from '../../plan/particles.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { costOf } from '../../plan/steps/program.ts';
import type { Station } from '../../runtime/station.ts';
import type { Account, Engine, Pace, Task } from '../engine.ts';
import { DEFAULT_PARTICLES, type SeriesOptions } from '../options.ts';
import { type Leg, replay, slotAfter } from '../replay.ts';
import { type Readings, readingAt } from '../series.ts';
import type { Sheet } from '../sheet.ts';
import { bestPath, candidatesOf } from './best-path.ts';
import { Centres } from './centres.ts';
import { type Estimate, Inspector, type Pooled, pool } from './diagnostics.ts';
import { type Fleet, generationWords, Pass, shapeOf } from './particle-kernels.ts';

/** The steps that are queued before the host waits. The centres follow the particles only then. */
const DEPTH = { cpu: 1, gpu: 8 };
/** The words of the generations that a pass backwards keeps. */
const ROOM = 2 ** 26;
/** What a stream is taken to last. */
const STREAM_STEPS = 1000;
/** The most steps of a shader of the model's own that a run waits for. */
const MAX_UNROLLED = 500;

interface Setup {
  readonly generations: Generations;
  readonly targets: readonly number[];
  readonly options: SeriesOptions;
  readonly pace: Pace;
  /** The seconds that the run might take one CPU core. */
  readonly work: number;
}

/** Told of each step's estimates, by variable, and of the sums that they came from. */
type Listener = (row: number, estimates: ReadonlyMap<number, Estimate>, sums: Float32Array) => void;

class Particles implements Engine {
  private readonly inspector: Inspector;
  private readonly slots: DeviceBuffer[] = [];
  /** How many steps the filter has taken. */
  private time = 0;

  constructor(
    private readonly setup: Setup,
    private readonly fleet: Fleet,
    private readonly mover: Pass,
  ) {
    this.inspector = new Inspector(setup.generations.model, fleet.shape.particles);
  }

  async filter(readings: Readings, sheet?: Sheet): Promise<void> {
    const { time } = this;
    await this.forward(readings, 0, readings.count, time, (steps) => (time + steps) & 1, sheet && this.writer(sheet));
  }

  smooth(readings: Readings, sheet: Sheet): Promise<void> {
    return this.thereAndBack(readings, this.writer(sheet));
  }

  async decode(readings: Readings): Promise<Float64Array[]> {
    const { generations, targets, pace } = this.setup;
    const { model } = generations;
    const { centres, seed } = this.fleet;
    const candidates = new Array<Float64Array>(readings.count);
    await this.thereAndBack(readings, (row, estimates, sums) => {
      const records = sums.subarray(-LANES * model.variables.length);
      const [centre, { scales }] = [centres.at(row + 1), centres];
      const sliceOf = (lane: number): number[] =>
        model.variables.map((variable, v) => {
          const value = records[v * LANES + lane];
          if (isContinuous(variable)) return centre[v] + scales[v] * value;
          return estimates.has(v) || !Number.isNaN(readingAt(readings, v, row)) ? value : 0;
        });
      const drawn = Array.from({ length: LANES }, (_, lane) => sliceOf(lane));
      const central = [...drawn[0]];
      for (const [v, { values }] of estimates)
        central[v] = isContinuous(model.variables[v]) ? values[0] : values.indexOf(Math.max(...values));
      candidates[row] = candidatesOf(model, drawn, central);
    });
    return bestPath(model, targets, readings, candidates, seed, pace);
  }

  account(): Account {
    const { backend, shape } = this.fleet;
    const verdict = this.inspector.verdict(this.setup.options.tolerance ?? 0);
    const place = { samples: shape.particles, backend: backend.kind, adapter: backend.adapter };
    return { ...place, ...this.inspector.evidence(), ...verdict };
  }

  private slot(index: number): DeviceBuffer {
    this.slots[index] ??= this.fleet.backend.buffer(generationWords(this.fleet));
    return this.slots[index];
  }

  private writer({ values, errors, width, offsets }: Sheet): Listener {
    return (row, estimates) => {
      for (const [i, v] of this.setup.targets.entries()) {
        const estimate = estimates.get(v) as Estimate;
        values.set(estimate.values, row * width + offsets[i]);
        errors?.set(estimate.errors, row * width + offsets[i]);
      }
    };
  }

  private estimates(pass: Pass, pooled: Pooled, readings: Readings, row: number, time: number, reported: boolean) {
    const { variables } = this.setup.generations.model;
    const { centres } = this.fleet;
    const estimates = new Map<number, Estimate>();
    const targets = new Set(this.setup.targets);
    for (const [v, slot] of pass.plan.slotOf) {
      const reading = readingAt(readings, v, row);
      const states = variables[v].states.length;
      const judged = reported && targets.has(v);
      if (!Number.isNaN(reading)) {
        const values =
          states > 0 ? new Float64Array(states).fill(1, reading, reading + 1) : Float64Array.of(reading, 0);
        estimates.set(v, { values, errors: new Float64Array(values.length) });
      } else if (states > 0) estimates.set(v, this.inspector.states(pooled, slot, v, time, judged));
      else
        estimates.set(v, this.inspector.moments(pooled, slot, v, time, judged, centres.at(time)[v], centres.scales[v]));
    }
    return estimates;
  }

  /**
   * Takes `count` steps from row `first`. Steps that were taken before come out the same, and are not read again.
   * @param before the time before row 0
   */
  private async forward(
    readings: Readings,
    first: number,
    count: number,
    before: number,
    slotAt: (steps: number) => number,
    listener?: Listener,
  ): Promise<void> {
    const { mover } = this;
    const { depth, centres } = this.fleet;
    const isNew = before + first === this.time;
    const isPause = (time: number): boolean => time < depth || time % depth === 0;
    for (let row = first; row < first + count; ) {
      await mover.prepare(this.setup.work);
      const from = row;
      do {
        if (isNew) centres.predict(before + row + 1, readings, row);
        const generations = { before: this.slot(slotAt(row - first)), after: this.slot(slotAt(row - first + 1)) };
        mover.queue(readings, row, before + row + 1, generations);
      } while (++row < first + count && !isPause(before + row));
      const sums = await mover.collect();
      for (const [i, each] of isNew ? sums.entries() : []) this.absorb(each, readings, from + i, listener);
      if (isNew && isPause(this.time)) centres.catchUp();
      await this.setup.pace(isNew ? sums.length / (this.setup.generations.whole ? 2 : 1) : 0);
    }
  }

  private absorb(sums: Float32Array, readings: Readings, row: number, listener?: Listener): void {
    const { shape, centres } = this.fleet;
    const time = ++this.time;
    const pooled = pool(sums, shape.blocks, this.mover.plan.slots, true, this.inspector.lost);
    if (!(pooled.totals[0] > 0)) {
      const cause = 'it is impossible, or too unlikely for so few particles';
      throw new NoAnswerError(`none of ${shape.particles} particles fits ${readings.place(row)}: ${cause}`);
    }
    this.inspector.weigh(pooled, time);
    const estimates = this.estimates(this.mover, pooled, readings, row, time, listener !== undefined);
    for (const [v, { values }] of estimates) centres.note(time, v, values);
    listener?.(row, estimates, sums);
  }

  private async thereAndBack(readings: Readings, listener: Listener): Promise<void> {
    const { fleet } = this;
    const plan = backwardPlan(this.setup.generations);
    const pass = new Pass(fleet, 'back', plan, 'auto');
    const paths = fleet.backend.buffer(plan.pathColumns * fleet.shape.stride);
    const backward = async ({ first, count, from }: Leg): Promise<void> => {
      for (let i = count - 1; i >= 0; ) {
        await pass.prepare(this.setup.work);
        const top = first + i;
        for (const end = Math.max(-1, i - fleet.depth); i > end; i--) {
          pass.queue(readings, first + i, first + i + 1, {
            before: this.slot(from + i),
            now: this.slot(from + i + 1),
            paths,
          });
        }
        const sums = await pass.collect();
        for (const [k, each] of sums.entries()) {
          const pooled = pool(each, fleet.shape.blocks, plan.slots, false, this.inspector.lost);
          listener(top - k, this.estimates(pass, pooled, readings, top - k, top - k + 1, true), each);
        }
        await this.setup.pace(sums.length / 2);
      }
    };
    for (const leg of replay(readings.count, ROOM / generationWords(fleet)).legs) {
      await this.forward(readings, leg.first, leg.count, 0, (steps) => slotAfter(leg, steps));
      if (leg.kept) await backward(leg);
    }
  }
}

export async function particleEngine(
  model: DynamicNetwork,
  { targets, kind, length }: Task,
  options: SeriesOptions & { readonly seed: number },
  pace: Pace,
  station: Station,
): Promise<Engine> {
  const whole = kind !== 'filter';
  const centres = new Centres(model, whole);
  const isSensor = childless(model);
  // The centres follow the estimates of the state, and a path needs them all.
  const followed = kind === 'decode' || model.variables.some(isContinuous);
  const tallied = [...new Set([...targets, ...model.order.filter((v) => followed && !isSensor[v])])];
  const generations = { model, scales: centres.scales, tallied, whole };
  const plan = filterPlan(generations);
  const shape = shapeOf(options.samples ?? DEFAULT_PARTICLES);
  const steps = (Number.isFinite(length) ? length : STREAM_STEPS) * (whole ? 3 : 1);
  const work = 1e-9 * steps * shape.particles * (10 + costOf(plan.program.phases.weigh[0]));
  const backend = await station.open(work);
  const fleet = { backend, shape, seed: options.seed, centres, kept: plan.kept, depth: DEPTH[backend.kind] };
  // Replayed steps must round as they did at first, so a run that goes back keeps to one form of the kernel.
  const unrolled = backend.kind === 'gpu' && work > 3 && plan.program.phases.weigh[0].length < MAX_UNROLLED;
  const mover = new Pass(fleet, 'move', plan, whole ? (unrolled ? 'model' : 'table') : 'auto');
  return new Particles({ generations, targets, options, pace, work }, fleet, mover);
}
