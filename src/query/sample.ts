import type { Backend, BackendOptions } from '../backends/backend.ts';
import { possibleStates } from '../factors/reduce.ts';
import { checkChoice } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { observedValue } from '../model/problem.ts';
import type { Model, Schema, Variable } from '../model/types.ts';
import { type ForwardPlan, likelihoodWeighting, miniBucketProposal, recordPlan, rejection } from '../plan/forward.ts';
import { type Subject, subjectOf } from '../plan/prepare.ts';
import { DEAD } from '../plan/steps/program.ts';
import { Station } from '../runtime/context.ts';
import { type BlockResults, BlockRunner, planCost, STREAMS } from '../samplers/forward/block-runner.ts';
import { bestProposal } from '../samplers/importance/proposals.ts';
import type { Settings } from '../samplers/sampler.ts';
import { LANES } from '../samplers/step-kernel.ts';
import { noWeight } from './assessment.ts';
import { problemOf, type Question, settingsOf } from './options.ts';

export const SAMPLE_METHODS = ['auto', 'rejection', 'likelihood-weighting', 'importance'] as const;

export interface SampleOptions<S extends Schema = Schema> extends Omit<Question<S>, 'joint'>, BackendOptions {
  /** How many to draw. Those that have no weight are left out, so fewer may arrive. */
  readonly samples: number;
  /** `auto` draws directly from a network with no evidence, and otherwise by importance sampling. */
  readonly method?: (typeof SAMPLE_METHODS)[number];
  readonly seed?: number;
  readonly signal?: AbortSignal;
}

export interface SampleBatch {
  /** The targets; by default, all of the model's variables. */
  readonly variables: readonly Variable[];
  /** For each variable, the index of its state or its value in each sample. */
  readonly columns: readonly Float64Array[];
  /** The mean of the weights over all that were drawn estimates the probability of the evidence. */
  readonly logWeights: Float64Array;
  /** How many have been drawn so far, those without weight included. */
  readonly drawn: number;
  readonly seed: number;
  readonly backend: Backend['kind'];
  readonly adapter: string | null;
}

/** The values in one batch, which bounds the memory of a stream. */
const BATCH_VALUES = 2 ** 17;

async function planOf(
  subject: Subject,
  method: SampleOptions['method'],
  settings: Settings,
  station: Station,
): Promise<ForwardPlan> {
  const { problem } = subject;
  const possible = possibleStates(problem);
  const recorded = problem.targets.filter((v) => observedValue(problem.findings, v) === undefined);
  if (method === 'rejection') return recordPlan(subject, rejection(subject), recorded);
  const plain = method === 'likelihood-weighting' || (subject.network && problem.findings.size === 0);
  const search = {
    subject,
    possible,
    settings: { ...settings, timeLimit: 60 },
    backend: () => station.open(0),
    interrupted: () => false,
  };
  const cap = plain ? 0 : (await bestProposal(search)).cap;
  return recordPlan(subject, cap === 0 ? likelihoodWeighting(subject) : miniBucketProposal(subject, cap), recorded);
}

function unpack(
  { problem, frame }: Subject,
  plan: ForwardPlan,
  runner: BlockRunner,
  { blocks, sums, records }: BlockResults,
) {
  const places: number[] = [];
  const logWeights: number[] = [];
  blocks.forEach((_, block) => {
    for (let lane = 0; lane < LANES; lane++) {
      const logWeight = sums[runner.laneWeightsAt(block) + lane];
      if (logWeight <= DEAD) continue;
      places.push(runner.recordAt(block, lane, 0));
      logWeights.push(logWeight + plan.logScale);
    }
  });
  const values = new Float32Array(records.buffer);
  let next = 0;
  const columns = problem.targets.map((v) => {
    const column = new Float64Array(places.length);
    const fixed = observedValue(problem.findings, v);
    if (fixed !== undefined) return column.fill(fixed);
    const offset = LANES * next++;
    const discrete = problem.model.variables[v].states.length > 0;
    const [centre, scale] = [frame.centres[v], frame.scales[v]];
    for (let i = 0; i < column.length; i++) {
      column[i] = discrete ? records[places[i] + offset] : centre + scale * values[places[i] + offset];
    }
    return column;
  });
  return { columns, logWeights: Float64Array.from(logWeights) };
}

/** Streams weighted samples in batches, in constant memory. The same seed gives the same samples. */
export async function* sample<S extends Schema>(
  model: Model<S>,
  options: SampleOptions<NoInfer<S>>,
): AsyncGenerator<SampleBatch> {
  checkChoice('method of drawing samples', options.method, SAMPLE_METHODS);
  if (options.samples === undefined) throw new InputError('say how many samples to draw');
  const settings = settingsOf(options);
  const targets = options.targets?.length ? options.targets : model.variables.map(({ name }) => name);
  const subject = subjectOf(problemOf(model, { ...(options as Question), targets }));
  const variables = subject.problem.targets.map((v) => model.variables[v]);
  const { samples, seed } = settings;
  const station = new Station(options);
  try {
    const plan = await planOf(subject, options.method, settings, station);
    // Every value must come back to the host, so only a sample that is costly to draw gains from a GPU.
    const backend = await station.open(1e-9 * samples * (planCost(plan) - 5 * variables.length));
    const runner = new BlockRunner(backend, plan, seed, STREAMS.samples);
    const most = Math.min(
      runner.mostBlocks,
      Math.ceil(BATCH_VALUES / LANES / (variables.length + planCost(plan) / 50)),
    );
    let kept = 0;
    for (let drawn = 0; drawn < samples; ) {
      options.signal?.throwIfAborted();
      const blocks = Array.from({ length: Math.min(most, Math.ceil((samples - drawn) / LANES)) }, (_, i) => ({
        number: drawn / LANES + i,
        samples: Math.min(LANES, samples - drawn - i * LANES),
      }));
      const batch = unpack(subject, plan, runner, await runner.run(blocks));
      drawn = Math.min(samples, drawn + blocks.length * LANES);
      kept += batch.logWeights.length;
      yield { variables, ...batch, drawn, seed, backend: backend.kind, adapter: backend.adapter };
    }
    if (kept === 0) throw noWeight(samples);
  } finally {
    station.close();
  }
}
