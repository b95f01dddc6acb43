/** The bootstrap particle filter, and smoothing by backward simulation, on a device. */
import type { DeviceBuffer } from '../../backends/backend.ts';
import { indexOfLargest } from '../../math/log-space.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { childless } from '../../model/slices.ts';
import { isContinuous } from '../../model/types.ts';
import { backwardPlan, filterPlan, type ParticleProblem } from '../../plan/particles.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { costOf } from '../../plan/steps/program.ts';
import { checkpointSchedule, type Segment, slotAfter } from '../checkpoints.ts';
import type { EngineSummary, SeriesEngine, SeriesTask, StepCounter } from '../engine.ts';
import { DEFAULT_PARTICLES } from '../options.ts';
import { type Readings, readingAt } from '../readings.ts';
import type { Sheet } from '../sheet.ts';
import { bestPath, candidatesOf } from './best-path.ts';
import { Centres } from './centres.ts';
import { ParticleDiagnostics, type StepEstimate, type StepSums } from './diagnostics.ts';
import { type ParticleConfig, ParticleKernel, particleCounts } from './particle-kernels.ts';

/** The steps that are queued before the host waits. The centres follow the particles only then. */
const QUEUE_DEPTH = { cpu: 1, gpu: 8 };
/** The most words of the generations that a pass backwards keeps. */
const MAX_KEPT_WORDS = 2 ** 26;
/** What a stream is taken to last, in choosing its backend. */
const STREAM_STEPS = 1000;

interface ParticleSetup extends ParticleConfig, ParticleProblem, SeriesTask {
  readonly counter: StepCounter;
  readonly tolerance: number;
  /** About how long the run would take one CPU core. */
  readonly coreSeconds: number;
}

/** Told of each step's estimates, by variable, and of the kernel's sums that they came from. */
type StepListener = (row: number, estimates: ReadonlyMap<number, StepEstimate>, sums: Float32Array) => void;

class ParticleEngine implements SeriesEngine {
  private readonly diagnostics: ParticleDiagnostics;
  private readonly generationWords: number;
  private readonly generations: DeviceBuffer[] = [];
  /** How many steps the filter has taken. */
  private time = 0;

  constructor(
    private readonly setup: ParticleSetup,
    private readonly filterKernel: ParticleKernel,
  ) {
    const { model, counts, backend } = setup;
    this.diagnostics = new ParticleDiagnostics(model, counts);
    this.generationWords = filterKernel.plan.columns * counts.stride;
    if (this.generationWords > backend.bufferWords) {
      throw new NoAnswerError(
        `${counts.particles} particles of this model do not fit in one buffer; ask for fewer samples`,
      );
    }
  }

  async filter(readings: Readings, sheet?: Sheet): Promise<void> {
    const { time } = this;
    await this.forward(readings, 0, readings.count, time, (steps) => (time + steps) & 1, sheet && this.writer(sheet));
  }

  smooth(readings: Readings, sheet: Sheet): Promise<void> {
    return this.forwardBackward(readings, this.writer(sheet));
  }

  async decode(readings: Readings): Promise<Float64Array[]> {
    const { model, centres, scales, counter } = this.setup;
    const candidates = new Array<Float64Array>(readings.count);
    await this.forwardBackward(readings, (row, estimates, sums) => {
      const records = sums.subarray(-LANES * model.variables.length);
      const centre = centres.at(row + 1);
      const sliceOf = (lane: number): number[] =>
        model.variables.map((variable, v) => {
          const value = records[v * LANES + lane];
          if (isContinuous(variable)) return centre[v] + scales[v] * value;
          return estimates.has(v) || !Number.isNaN(readingAt(readings, v, row)) ? value : 0;
        });
      const drawn = Array.from({ length: LANES }, (_, lane) => sliceOf(lane));
      const central = [...drawn[0]];
      for (const [v, { values }] of estimates)
        central[v] = isContinuous(model.variables[v]) ? values[0] : indexOfLargest(values);
      candidates[row] = candidatesOf(model, drawn, central);
    });
    return bestPath(this.setup, readings, candidates, counter);
  }

  summary(): EngineSummary {
    return this.diagnostics.summary(this.setup.tolerance);
  }

  private generation(slot: number): DeviceBuffer {
    this.generations[slot] ??= this.setup.backend.buffer(this.generationWords);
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
    const { model, centres, scales } = this.setup;
    const targets = new Set(reported ? this.setup.targets : []);
    const estimateOf = (v: number): StepEstimate => {
      const reading = readingAt(readings, v, row);
      const states = model.variables[v].states.length;
      if (!Number.isNaN(reading)) {
        const values =
          states > 0 ? new Float64Array(states).fill(1, reading, reading + 1) : Float64Array.of(reading, 0);
        return { values, errors: new Float64Array(values.length) };
      }
      if (states > 0) return this.diagnostics.probabilities(step, v, targets.has(v));
      return this.diagnostics.moments(step, v, targets.has(v), centres.at(step.time)[v], scales[v]);
    };
    return new Map(Array.from(step.slotOf.keys(), (v) => [v, estimateOf(v)]));
  }

  /**
   * Takes `count` steps from row `first`. Steps that were taken before come out the same, and are not read again.
   * @param timeBefore the time before row 0
   * @param slotAt the slot of the generation after so many of these steps
   */
  private async forward(
    readings: Readings,
    first: number,
    count: number,
    timeBefore: number,
    slotAt: (steps: number) => number,
    listener?: StepListener,
  ): Promise<void> {
    const { filterKernel } = this;
    const { queueDepth, centres, counter, kind } = this.setup;
    const isNew = timeBefore + first === this.time;
    // These times are fixed, so that the results do not depend on how the readings are cut into batches.
    const waitsAt = (time: number): boolean => time < queueDepth || time % queueDepth === 0;
    for (let row = first; row < first + count; ) {
      await filterKernel.prepare();
      const firstQueued = row;
      do {
        const time = timeBefore + row + 1;
        if (isNew) centres.predict(time, readings, row);
        const [before, after] = [this.generation(slotAt(row - first)), this.generation(slotAt(row - first + 1))];
        filterKernel.queue(readings, row, time, { before, after });
      } while (++row < first + count && !waitsAt(timeBefore + row));
      const collected = await filterKernel.collect();
      const newSums = isNew ? collected : [];
      for (const [i, sums] of newSums.entries()) this.readFilterStep(sums, readings, firstQueued + i, listener);
      if (isNew && waitsAt(this.time)) centres.useNoted();
      await counter.add(kind === 'filter' ? newSums.length : newSums.length / 2);
    }
  }

  private readFilterStep(sums: Float32Array, readings: Readings, row: number, listener?: StepListener): void {
    const { counts, centres } = this.setup;
    const step = this.diagnostics.pool(sums, this.filterKernel.plan, ++this.time, true);
    if (!(step.sums.weight > 0)) {
      const cause = 'it is impossible, or too unlikely for so few particles';
      throw new NoAnswerError(`none of ${counts.particles} particles fits ${readings.place(row)}: ${cause}`);
    }
    this.diagnostics.addWeights(step);
    const estimates = this.estimatesOf(step, readings, row, listener !== undefined);
    for (const [v, { values }] of estimates) centres.note(step.time, v, values);
    listener?.(row, estimates, sums);
  }

  /** Takes the paths back through a segment whose generations are all kept. */
  private async backward(
    readings: Readings,
    { first, count, from }: Segment,
    kernel: ParticleKernel,
    paths: DeviceBuffer,
    listener: StepListener,
  ): Promise<void> {
    const { queueDepth, counter } = this.setup;
    for (let last = count - 1; last >= 0; last -= queueDepth) {
      await kernel.prepare();
      for (let i = last; i >= 0 && i > last - queueDepth; i--) {
        const [before, now] = [this.generation(from + i), this.generation(from + i + 1)];
        kernel.queue(readings, first + i, first + i + 1, { before, now, paths });
      }
      const collected = await kernel.collect();
      for (const [k, sums] of collected.entries()) {
        const row = first + last - k;
        const step = this.diagnostics.pool(sums, kernel.plan, row + 1, false);
        listener(row, this.estimatesOf(step, readings, row, true), sums);
      }
      await counter.add(collected.length / 2);
    }
  }

  private async forwardBackward(readings: Readings, listener: StepListener): Promise<void> {
    const { setup } = this;
    const plan = backwardPlan(setup);
    const kernel = new ParticleKernel(setup, 'back', plan);
    const paths = setup.backend.buffer(plan.pathColumns * setup.counts.stride);
    for (const segment of checkpointSchedule(readings.count, MAX_KEPT_WORDS / this.generationWords).segments) {
      await this.forward(readings, segment.first, segment.count, 0, (steps) => slotAfter(segment, steps));
      if (segment.kept) await this.backward(readings, segment, kernel, paths, listener);
    }
  }
}

/** Opens a backend on the counter's context. */
export async function particleEngine(
  task: SeriesTask,
  counter: StepCounter,
  tolerance: number,
  samples = DEFAULT_PARTICLES,
): Promise<SeriesEngine> {
  const { kind, model, targets, length } = task;
  const goesBack = kind !== 'filter';
  const centres = new Centres(model, goesBack);
  const isSensor = childless(model);
  // The centres follow the estimates of the state, and a path needs them all.
  const talliesState = kind === 'decode' || model.variables.some(isContinuous);
  const tallied = [...new Set([...targets, ...model.order.filter((v) => talliesState && !isSensor[v])])];
  const problem = { model, scales: centres.scales, tallied, keepsSlice: goesBack };
  const plan = filterPlan(problem);
  const [program] = plan.program.phases.weigh;
  const counts = particleCounts(samples);
  const steps = (Number.isFinite(length) ? length : STREAM_STEPS) * (goesBack ? 3 : 1);
  const coreSeconds = 1e-9 * steps * counts.particles * (10 + costOf(program));
  const backend = await counter.context.openBackend(coreSeconds);
  const config = { backend, counts, centres, seed: counter.context.seed, queueDepth: QUEUE_DEPTH[backend.kind] };
  const setup = { ...task, ...problem, ...config, counter, tolerance, coreSeconds };
  return new ParticleEngine(setup, new ParticleKernel(setup, 'move', plan));
}
