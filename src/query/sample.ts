/** `sample`: a stream of weighted samples. */

import type { Backend } from '../backends/backend.ts';
import type { JobShape } from '../backends/choice.ts';
import { possibleStates } from '../factors/reduce.ts';
import { InputError } from '../model/errors.ts';
import { observedValue } from '../model/problem.ts';
import type { Model, Schema, Variable } from '../model/types.ts';
import { type ForwardPlan, likelihoodWeighting, recordPlan, rejection } from '../plan/forward.ts';
import { type PreparedProblem, prepareProblem } from '../plan/prepare.ts';
import { LANES } from '../plan/steps/layouts.ts';
import { type ResumableJob, RunContext } from '../runtime/context.ts';
import {
  checkOptions,
  DEFAULT_TIME_LIMIT,
  JOB_OPTIONS,
  type JobOptions,
  type JobProgress,
  type OptionChecks,
  option,
} from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import { STREAMS } from '../runtime/seed.ts';
import { stateArrayOf } from '../samplers/column-copier.ts';
import { Drawer, type Draws } from '../samplers/forward/drawer.ts';
import { bestProposal } from '../samplers/importance/proposals.ts';
import { noWeightError } from './assessment.ts';
import { RUN_OPTIONS, settingsOf } from './options.ts';
import { EVIDENCE_OPTIONS, problemOf, QUESTION_OPTIONS, type Question, staticModelOf } from './question.ts';

export const SAMPLE_METHODS = ['auto', 'rejection', 'likelihood-weighting', 'importance'] as const;
type SampleMethod = (typeof SAMPLE_METHODS)[number];

export interface SampleOptions<S extends Schema = Schema> extends Omit<Question<S>, 'joint'>, JobOptions {
  /** How many to draw. Those that have no weight are left out, so fewer may arrive. */
  readonly samples: number;
  /** `auto` draws directly from a network with no evidence, and otherwise by importance sampling. */
  readonly method?: SampleMethod;
}

const SAMPLE_OPTIONS: OptionChecks<SampleOptions> = {
  ...EVIDENCE_OPTIONS,
  targets: QUESTION_OPTIONS.targets,
  samples: RUN_OPTIONS.samples,
  method: option.choice('method of drawing samples', SAMPLE_METHODS),
  ...JOB_OPTIONS,
};

interface SampleColumns {
  /**
   * For each variable, the index of its state or its value in each sample. States are bytes, unless the variable has more
   * than 256 of them.
   */
  readonly columns: readonly (Uint8Array | Uint32Array | Float64Array)[];
  /** The mean of the weights over all that were drawn estimates the probability of the evidence. */
  readonly logWeights: Float64Array;
}

export interface SampleBatch extends JobResult<Exclude<SampleMethod, 'auto'>>, SampleColumns {
  /** The targets; by default, all of the model's variables. */
  readonly variables: readonly Variable[];
  /** How many have been drawn so far, those without weight included. */
  readonly drawn: number;
}

/** The nanoseconds that a CPU core takes to copy one value into its column. */
const COPYING_COST = 1.5;

async function planSamples(
  prepared: PreparedProblem,
  { method, samples }: SampleOptions,
  context: RunContext,
): Promise<{ plan: ForwardPlan; method: SampleBatch['method'] }> {
  const { problem, network } = prepared;
  const possible = possibleStates(problem);
  const recorded = problem.targets.filter((v) => observedValue(problem.findings, v) === undefined);
  if (method === 'rejection') return { method, plan: recordPlan(prepared, rejection(prepared), recorded) };
  const weighs = method === 'likelihood-weighting' || (network && problem.findings.size === 0);
  const settings = settingsOf({ samples, timeLimit: DEFAULT_TIME_LIMIT });
  if (weighs)
    return { method: 'likelihood-weighting', plan: recordPlan(prepared, likelihoodWeighting(prepared), recorded) };
  const { make } = await bestProposal({ prepared, possible, settings, context });
  return { method: 'importance', plan: recordPlan(prepared, make(), recorded) };
}

/** The draws in the model's own units. Columns of states are passed on as they came from the device. */
function columnsOf({ problem, standardisation }: PreparedProblem, plan: ForwardPlan, draws: Draws): SampleColumns {
  const { length } = draws.logWeights;
  let next = 0;
  const columns = problem.targets.map((v) => {
    const { states } = problem.model.variables[v];
    const observed = observedValue(problem.findings, v);
    if (observed !== undefined)
      return new (states.length === 0 ? Float64Array : stateArrayOf(states.length))(length).fill(observed);
    const column = draws.columns[next++];
    return column instanceof Float32Array
      ? rescaled(column, standardisation.centres[v], standardisation.scales[v])
      : column;
  });
  const isWeighted = problem.findings.size > 0 || problem.model.kind === 'field';
  return { columns, logWeights: isWeighted ? rescaled(draws.logWeights, plan.logScale, 1) : new Float64Array(length) };
}

/** The kernels have no float64, so the offset is added here. */
function rescaled(values: Float32Array, offset: number, scale: number): Float64Array {
  const result = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) result[i] = offset + scale * values[i];
  return result;
}

/** Keeps one batch under way on the device while the caller works on the one before. */
class SampleStream implements ResumableJob {
  readonly pipelined = true;
  readonly cost: number;
  readonly coreSeconds: number;
  readonly shape: JobShape;
  /** How many samples have arrived, and the last batch of them if it has not been taken. */
  drawn = 0;
  arrived?: Draws;
  private drawer!: Drawer;
  private queued = 0;
  private underWay?: { readonly draws: Promise<Draws>; readonly samples: number };

  constructor(
    private readonly plan: ForwardPlan,
    private readonly samples: number,
    private readonly seed: number,
  ) {
    const { recorded, program } = plan;
    this.cost = plan.cost + COPYING_COST * recorded.length;
    this.coreSeconds = 1e-9 * samples * this.cost;
    this.shape = { kernels: 3, bytes: samples * recorded.reduce((sum, v) => sum + (program.sizes[v] > 0 ? 1 : 4), 4) };
  }

  get done(): boolean {
    return this.drawn === this.samples;
  }

  async attach(backend: Backend): Promise<void> {
    [this.queued, this.underWay] = [this.drawn, undefined];
    this.drawer = await Drawer.open(backend, this.plan, this.seed, STREAMS.samples);
  }

  async advance(wanted: number): Promise<number> {
    const { drawer, queued, underWay } = this;
    const { blockSamples, maxSamples } = drawer;
    const samples = Math.min(this.samples - queued, maxSamples, blockSamples * Math.ceil(wanted / blockSamples));
    // A block has the number of its first sample over LANES, so a stream can go on with blocks of another size.
    this.underWay = samples > 0 ? { draws: drawer.draw(queued / LANES, samples), samples } : undefined;
    // The caller may stop before this batch is awaited.
    this.underWay?.draws.catch(() => undefined);
    this.queued += samples;
    this.arrived = await underWay?.draws;
    this.drawn += underWay?.samples ?? 0;
    return underWay?.samples ?? 0;
  }

  progress(): JobProgress {
    return { fraction: this.drawn / this.samples };
  }
}

/** Streams weighted samples in batches, in constant memory. The same seed gives the same samples. */
export async function* sample<S extends Schema>(
  model: Model<S>,
  options: SampleOptions<NoInfer<S>>,
): AsyncGenerator<SampleBatch> {
  checkOptions('sample', options, SAMPLE_OPTIONS);
  if (options.samples === undefined) throw new InputError('say how many samples to draw');
  const context = new RunContext(options);
  const targets = options.targets?.length ? options.targets : staticModelOf(model).variables.map(({ name }) => name);
  const prepared = prepareProblem(problemOf(model, { ...(options as Question), targets }));
  const variables = prepared.problem.targets.map((v) => model.variables[v]);
  try {
    const { plan, method } = await context.withCpuFallback(() =>
      planSamples(prepared, options as SampleOptions, context),
    );
    let withWeight = 0;
    const stream = new SampleStream(plan, options.samples, context.seed);
    for await (const _ of context.batches(stream)) {
      const { arrived, drawn } = stream;
      if (!arrived) continue;
      withWeight += arrived.logWeights.length;
      yield { ...context.result(method), variables, ...columnsOf(prepared, plan, arrived), drawn };
    }
    if (withWeight === 0) throw noWeightError(options.samples);
  } finally {
    context.close();
  }
}
