/** `sample`: a stream of weighted samples. */

import { possibleStates } from '../factors/reduce.ts';
import { InputError } from '../model/errors.ts';
import { observedValue } from '../model/problem.ts';
import { isContinuous, type Model, type Schema, type Variable } from '../model/types.ts';
import { type ForwardPlan, likelihoodWeighting, miniBucketProposal, recordPlan, rejection } from '../plan/forward.ts';
import { type PreparedProblem, prepareProblem } from '../plan/prepare.ts';
import { IMPOSSIBLE_BELOW, LANES } from '../plan/steps/layouts.ts';
import { RunContext } from '../runtime/context.ts';
import {
  checkOptions,
  DEFAULT_TIME_LIMIT,
  JOB_OPTIONS,
  type JobOptions,
  type OptionChecks,
  option,
} from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import { STREAMS } from '../runtime/seed.ts';
import { type BlockResults, BlockRunner, type SampleBlock } from '../samplers/forward/block-runner.ts';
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
  /** For each variable, the index of its state or its value in each sample. */
  readonly columns: readonly Float64Array[];
  /** The mean of the weights over all that were drawn estimates the probability of the evidence. */
  readonly logWeights: Float64Array;
}

export interface SampleBatch extends JobResult<Exclude<SampleMethod, 'auto'>>, SampleColumns {
  /** The targets; by default, all of the model's variables. */
  readonly variables: readonly Variable[];
  /** How many have been drawn so far, those without weight included. */
  readonly drawn: number;
}

/** The most values in one batch, which bounds the memory of a stream. */
const MAX_BATCH_VALUES = 2 ** 17;
/** The nanoseconds that the host takes to unpack one value. */
const UNPACKING_COST = 5;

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
  const cap = weighs ? 0 : (await bestProposal({ prepared, possible, settings, context })).cap;
  const proposal = cap === 0 ? likelihoodWeighting(prepared) : miniBucketProposal(prepared, cap);
  return { method: cap === 0 ? 'likelihood-weighting' : 'importance', plan: recordPlan(prepared, proposal, recorded) };
}

/** The samples that have some weight, in the model's own units. */
function unpack(
  { problem, standardisation }: PreparedProblem,
  plan: ForwardPlan,
  results: BlockResults,
): SampleColumns {
  const { sums, states, values } = results;
  const places: number[] = [];
  const logWeights: number[] = [];
  for (let block = 0; block < results.blocks.length; block++) {
    for (let lane = 0; lane < LANES; lane++) {
      const logWeight = sums[results.laneLogWeightsAt(block) + lane];
      if (logWeight <= IMPOSSIBLE_BELOW) continue;
      places.push(results.recordAt(block, lane, 0));
      logWeights.push(logWeight + plan.logScale);
    }
  }
  let recordedColumns = 0;
  const columns = problem.targets.map((v) => {
    const column = new Float64Array(places.length);
    const observed = observedValue(problem.findings, v);
    if (observed !== undefined) return column.fill(observed);
    const offset = results.recordAt(0, 0, recordedColumns++);
    const continuous = isContinuous(problem.model.variables[v]);
    const [centre, scale] = [standardisation.centres[v], standardisation.scales[v]];
    for (let i = 0; i < column.length; i++) {
      column[i] = continuous ? centre + scale * values[places[i] + offset] : states[places[i] + offset];
    }
    return column;
  });
  return { columns, logWeights: Float64Array.from(logWeights) };
}

/** Draws blocks of one sample for each lane, and yields each batch with the number drawn so far. */
async function* drawBatches(
  prepared: PreparedProblem,
  plan: ForwardPlan,
  samples: number,
  context: RunContext,
): AsyncGenerator<SampleColumns & { drawn: number }> {
  const columns = prepared.problem.targets.length;
  let drawn = 0;
  let runner: BlockRunner;
  let latest!: BlockResults;
  const batches = context.batches({
    cost: plan.cost + UNPACKING_COST * columns,
    // Every value must come back to the host, so only a sample that costs more to draw than to unpack gains from a GPU.
    coreSeconds: 1e-9 * samples * (plan.cost - UNPACKING_COST * columns),
    get done() {
      return drawn === samples;
    },
    attach(backend) {
      runner = new BlockRunner(backend, plan, context.seed, STREAMS.samples);
    },
    async advance(wanted) {
      const fitting = Math.min(wanted, MAX_BATCH_VALUES / columns, LANES * runner.maxBlocks);
      const count = Math.min(samples - drawn, LANES * Math.ceil(fitting / LANES));
      const blockAt = (i: number): SampleBlock => ({
        number: drawn / LANES + i,
        samples: Math.min(LANES, count - i * LANES),
      });
      latest = await runner.run(Array.from({ length: Math.ceil(count / LANES) }, (_, i) => blockAt(i)));
      drawn += count;
      return count;
    },
    progress: () => ({ fraction: drawn / samples }),
  });
  for await (const _ of batches) yield { ...unpack(prepared, plan, latest), drawn };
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
    for await (const batch of drawBatches(prepared, plan, options.samples, context)) {
      withWeight += batch.logWeights.length;
      yield { ...context.result(method), variables, ...batch };
    }
    if (withWeight === 0) throw noWeightError(options.samples);
  } finally {
    context.close();
  }
}
