/** The particle filter and its witness, and smoothing by backward simulation, on a device. */
import type { DeviceBuffer } from '../../backends/backend.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { childless } from '../../model/slices.ts';
import { backwardPlan } from '../../plan/particles/backward.ts';
import { filterPlan } from '../../plan/particles/filter.ts';
import type { ParticlePlan, ParticleProblem } from '../../plan/particles/window.ts';
import { checkpointSchedule, type Segment, slotAfter } from '../checkpoints.ts';
import {
  type EngineSummary,
  type ParticleAttempt,
  ParticlesLostError,
  type SeriesEngine,
  type SeriesTask,
  type StepCounter,
} from '../engine.ts';
import type { SeriesOptions } from '../options.ts';
import { type Readings, readingAt } from '../readings.ts';
import type { Sheet } from '../sheet.ts';
import { bestPath, candidatesOf, recordedSlices, type StepCandidates } from './best-path.ts';
import { Centres } from './centres.ts';
import { defaultParticles, particleCounts, witnessCounts } from './counts.ts';
import { ParticleDiagnostics, type StepEstimate } from './diagnostics.ts';
import { DispatchQueue } from './dispatch-queue.ts';
import { broader, nextAttempt } from './growth.ts';
import { type ParticleConfig, ParticleKernel, particleCost } from './particle-kernels.ts';
import { logLikelihoodsOf, poolStep, type StepSums } from './step-sums.ts';

/** The most steps that are queued before the host waits. The centres follow the particles only then. */
const QUEUE_DEPTH = { cpu: 1, gpu: 32 };
/** The host waits after each of the first steps, in which the state moves far from its prior. */
const SETTLING_STEPS = 8;
/** The most words of the generations that a pass backwards keeps. */
const MAX_KEPT_WORDS = 2 ** 26;
/** What a stream is taken to last, in choosing its backend. */
const STREAM_STEPS = 1000;
/** A step of the filter has four dispatches, and so has its witness's. */
const DISPATCHES_PER_STEP = 8;

interface ParticleSetup extends ParticleConfig, ParticleProblem, SeriesTask {
  readonly counter: StepCounter;
  readonly options: SeriesOptions;
}

/** Told of each step's estimates, by variable, and of the row of the kernel's sums that they came from. */
type StepListener = (row: number, estimates: ReadonlyMap<number, StepEstimate>, sums: Float32Array) => void;

class ParticleEngine implements SeriesEngine {
  private readonly diagnostics: ParticleDiagnostics;
  private readonly filterKernel: ParticleKernel;
  private readonly generations: DeviceBuffer[] = [];
  private readonly witness: ParticleKernel;
  private readonly witnessGenerations: DeviceBuffer[];
  /** How many steps the filter has taken. */
  private time = 0;

  constructor(
    private readonly setup: ParticleSetup,
    plan: ParticlePlan,
  ) {
    const { model, counts, backend, scales, estimated } = setup;
    this.diagnostics = new ParticleDiagnostics(model, counts);
    this.filterKernel = new ParticleKernel(setup, 'move', plan);
    const breadth = setup.breadth + 1;
    const isSensor = childless(model);
    const problem = { model, scales, estimated: estimated.filter((v) => !isSensor[v]), keepsSlice: false };
    const config = { ...setup, breadth, counts: witnessCounts(counts, backend) };
    this.witness = new ParticleKernel(config, 'move', filterPlan(problem, breadth));
    this.witnessGenerations = [this.witness.newColumns(), this.witness.newColumns()];
  }

  async compile(): Promise<void> {
    const kernels = [this.filterKernel, this.witness];
    await Promise.all(kernels.map((kernel) => kernel.compile(kernels.map(({ plan }) => plan))));
  }

  async filter(readings: Readings, sheet?: Sheet): Promise<void> {
    const { time } = this;
    await this.forward(readings, 0, readings.count, time, (steps) => (time + steps) & 1, sheet && this.writer(sheet));
  }

  smooth(readings: Readings, sheet: Sheet): Promise<void> {
    return this.forwardBackward(readings, this.writer(sheet));
  }

  async decode(readings: Readings): Promise<Float64Array[]> {
    const { setup } = this;
    const candidates = new Array<StepCandidates>(readings.count);
    await this.forwardBackward(readings, (row, estimates, sums) => {
      const isKnown = (v: number): boolean => estimates.has(v) || !Number.isNaN(readingAt(readings, v, row));
      candidates[row] = candidatesOf(setup, recordedSlices(setup, sums, setup.centres.at(row + 1), isKnown), estimates);
    });
    return bestPath(setup, readings, candidates, setup.counter);
  }

  summary(): EngineSummary {
    return this.diagnostics.summary(this.setup.options.tolerance ?? 0);
  }

  nextAttempt(affordable: number): ParticleAttempt | undefined {
    const { setup } = this;
    const missed = this.diagnostics.witness.missedAt !== undefined;
    return nextAttempt({ ...this.summary(), breadth: setup.breadth, missed }, setup, setup.options, affordable);
  }

  private generation(slot: number): DeviceBuffer {
    this.generations[slot] ??= this.filterKernel.newColumns();
    return this.generations[slot];
  }

  private writer({ values, errors, width, offsets }: Sheet): StepListener {
    return (row, estimates) => {
      for (const [i, v] of this.setup.targets.entries()) {
        const estimate = estimates.get(v) as StepEstimate;
        values.set(estimate.values, row * width + offsets[i]);
        errors?.set(estimate.errors, row * width + offsets[i]);
      }
    };
  }

  /** @param reported whether the targets' estimates are in the result */
  private estimatesOf(step: StepSums, readings: Readings, row: number, reported: boolean): Map<number, StepEstimate> {
    const { model, centres, scales, keepsSlice } = this.setup;
    const targets = new Set(reported ? this.setup.targets : []);
    const estimateOf = (v: number): StepEstimate => {
      const reading = readingAt(readings, v, row);
      const states = model.variables[v].states.length;
      if (!Number.isNaN(reading)) {
        const values =
          states > 0 ? new Float64Array(states).fill(1, reading, reading + 1) : Float64Array.of(reading, 0);
        return { values, errors: new Float64Array(values.length) };
      }
      if (states > 0) return this.diagnostics.probabilities(step, v, targets.has(v), reported && keepsSlice);
      return this.diagnostics.moments(step, v, targets.has(v), centres.at(step.time)[v], scales[v]);
    };
    return new Map(Array.from(step.wordOf.keys(), (v) => [v, estimateOf(v)]));
  }

  /**
   * Takes `count` steps in batches that are cut by measured time.
   * @param queueStep queues the step of that number, and says whether the host must wait after it
   * @param read is called at the end of each batch, with the number of its first step
   */
  private runSteps(
    count: number,
    stepCost: number,
    queueStep: (i: number) => boolean,
    read: (first: number) => Promise<void>,
  ): Promise<void> {
    const { queue, counter } = this.setup;
    let next = 0;
    return counter.context.run({
      cost: 1,
      get done() {
        return next >= count;
      },
      async advance(work, perDispatch) {
        const first = next;
        queue.maxWork = perDispatch;
        while (!queueStep(next++) && next < count && (next - first + 1) * stepCost <= work);
        await read(first);
        return (next - first) * stepCost;
      },
    });
  }

  /**
   * Takes `count` steps from row `first`. Steps that were taken before come out the same, and are not read again.
   * @param timeBefore the time before row 0
   * @param slotAt the slot of the generation after so many of these steps
   */
  private forward(
    readings: Readings,
    first: number,
    count: number,
    timeBefore: number,
    slotAt: (steps: number) => number,
    listener?: StepListener,
  ): Promise<void> {
    const { filterKernel, witness, witnessGenerations } = this;
    const { queueDepth, centres, counter, kind } = this.setup;
    const isNew = timeBefore + first === this.time;
    // These times are fixed, so that the results do not depend on how the readings are cut into batches.
    const waitsAt = (time: number): boolean => time <= SETTLING_STEPS || time % queueDepth === 0;
    const queueStep = (i: number): boolean => {
      const [row, time] = [first + i, timeBefore + first + i + 1];
      if (isNew) centres.predict(time, readings, row);
      filterKernel.queue(readings, row, time, {
        before: this.generation(slotAt(i)),
        after: this.generation(slotAt(i + 1)),
      });
      const [before, after] = [witnessGenerations[time & 1], witnessGenerations[1 - (time & 1)]];
      if (isNew) witness.queue(readings, row, time, { before, after });
      return waitsAt(time);
    };
    return this.runSteps(count, filterKernel.cost + (isNew ? witness.cost : 0), queueStep, async (firstQueued) => {
      const [rows, witnessRows] = await Promise.all([filterKernel.collect(), witness.collect()]);
      for (const [i, witnessRow] of witnessRows.entries())
        this.readFilterStep(rows[i], witnessRow, readings, first + firstQueued + i, listener);
      if (isNew && waitsAt(this.time)) centres.useNoted();
      await counter.add(kind === 'filter' ? witnessRows.length : witnessRows.length / 2);
    });
  }

  private readFilterStep(
    sums: Float32Array,
    witnessSums: Float32Array,
    readings: Readings,
    row: number,
    listener?: StepListener,
  ): void {
    const { diagnostics, witness } = this;
    const { model, counts, centres, breadth } = this.setup;
    const step = poolStep(sums, this.filterKernel.plan.summary, counts, ++this.time, diagnostics.lostGroups);
    if (!(step.sums.weight > 0)) {
      const cause = 'it is impossible, or too unlikely for so few particles';
      const message = `none of ${counts.particles} particles fits ${readings.place(row)}: ${cause}`;
      const next = { samples: counts.particles, breadth: broader(breadth) };
      throw next.breadth > breadth ? new ParticlesLostError(message, next) : new NoAnswerError(message);
    }
    const hasReading = model.variables.some((_, v) => !Number.isNaN(readingAt(readings, v, row)));
    diagnostics.addWeights(step, logLikelihoodsOf(witnessSums, witness.plan.summary, witness.counts), hasReading);
    const estimates = this.estimatesOf(step, readings, row, listener !== undefined);
    for (const [v, { values }] of estimates) centres.note(step.time, v, values);
    listener?.(row, estimates, sums);
  }

  /** Takes the paths back through a segment whose generations are all kept. */
  private backward(
    readings: Readings,
    { first, count, from }: Segment,
    kernel: ParticleKernel,
    paths: DeviceBuffer,
    listener: StepListener,
  ): Promise<void> {
    const { queueDepth, counter, counts } = this.setup;
    const queueStep = (i: number): boolean => {
      const row = first + count - 1 - i;
      kernel.queue(readings, row, row + 1, { before: this.generation(from + count - i), paths });
      return (i + 1) % queueDepth === 0;
    };
    return this.runSteps(count, kernel.cost, queueStep, async (firstQueued) => {
      const rows = await kernel.collect();
      for (const [i, sums] of rows.entries()) {
        const row = first + count - 1 - firstQueued - i;
        const step = poolStep(sums, kernel.plan.summary, counts, row + 1, this.diagnostics.lostGroups);
        listener(row, this.estimatesOf(step, readings, row, true), sums);
      }
      await counter.add(rows.length / 2);
    });
  }

  private async forwardBackward(readings: Readings, listener: StepListener): Promise<void> {
    const { setup } = this;
    const kernel = new ParticleKernel(setup, 'back', backwardPlan(setup));
    await kernel.compile();
    const paths = kernel.newColumns();
    for (const segment of checkpointSchedule(readings.count, MAX_KEPT_WORDS / this.generation(0).words).segments) {
      await this.forward(readings, segment.first, segment.count, 0, (steps) => slotAfter(segment, steps));
      if (segment.kept) await this.backward(readings, segment, kernel, paths, listener);
    }
  }
}

/** Opens a backend on the counter's context. */
export async function particleEngine(
  task: SeriesTask,
  counter: StepCounter,
  options: SeriesOptions,
  attempt: ParticleAttempt,
): Promise<SeriesEngine> {
  const { kind, model, targets, length } = task;
  const { context } = counter;
  const keepsSlice = kind !== 'filter';
  const centres = new Centres(model, keepsSlice);
  const isSensor = childless(model);
  const estimated = [...new Set([...targets, ...model.order.filter((v) => !isSensor[v])])];
  const problem = { model, scales: centres.scales, estimated, keepsSlice };
  const plan = filterPlan(problem, attempt.breadth);
  const { samples = defaultParticles(plan), breadth } = attempt;
  const steps = (Number.isFinite(length) ? length : STREAM_STEPS) * (keepsSlice ? 3 : 1);
  const backend = await context.openBackend(1e-9 * steps * samples * particleCost(plan, 'move'), {
    invocations: samples / 4,
    dispatches: steps * DISPATCHES_PER_STEP,
    waits: SETTLING_STEPS + steps / QUEUE_DEPTH.gpu,
    kernels: keepsSlice ? 2 : 1,
  });
  const config = {
    backend,
    queue: new DispatchQueue(backend),
    counts: particleCounts(samples, backend),
    breadth,
    centres,
    seed: context.seed,
    queueDepth: QUEUE_DEPTH[backend.kind],
    turningTime: keepsSlice ? length : undefined,
  };
  const engine = new ParticleEngine({ ...task, ...problem, ...config, counter, options }, plan);
  await engine.compile();
  return engine;
}
