/** Pilot runs. Their length is a count of samples and never a time, so a seed fixes whatever is decided from them. */
import type { ForwardPlan } from '../../plan/forward.ts';
import type { RunContext } from '../../runtime/context.ts';
import { STREAMS } from '../../runtime/seed.ts';
import { effectiveSampleSize } from '../../statistics/sums.ts';
import { type Sampler, type SamplerSnapshot, type SamplingSetup, UNSHARDED } from '../sampler.ts';
import { ForwardSampler } from './sampler.ts';

/** About what a pilot costs at most before it is lengthened, in nanoseconds of one CPU core. */
export const PILOT_COST = 5e7;

/** A pilot doubles in length until it has so many effective samples, or would cost more than `work`. */
export interface PilotGoal {
  readonly effective: number;
  readonly work: number;
  readonly stream?: number;
}

/** Lets signals in. An interrupted run ends with its estimate so far, so this does not throw. */
async function isInterrupted(context: RunContext): Promise<boolean> {
  await context.pause().catch(() => undefined);
  return context.aborted;
}

/** A sampler that has made a short run of the plan, on a random stream of its own. */
export async function runPilot(setup: SamplingSetup, plan: ForwardPlan, goal?: PilotGoal): Promise<Sampler> {
  const { effective = 0, work = 0, stream = STREAMS.pilot } = goal ?? {};
  const { context } = setup;
  const first = Math.round(Math.max(256, Math.min(2 ** 15, PILOT_COST / plan.cost)));
  const settings = { ...setup.settings, samples: Math.max(first, Math.round(work / plan.cost)), shard: UNSHARDED };
  const sampler = new ForwardSampler('importance', { ...setup, settings }, plan, stream);
  await sampler.attach(await context.anyBackend());
  const batch = Math.ceil(Math.max(first, PILOT_COST / plan.cost));
  for (let wanted = first; !sampler.finished; wanted *= 2) {
    while (!sampler.finished && sampler.submitted < wanted) {
      await sampler.advance(Math.min(batch, wanted - sampler.submitted));
      if (await isInterrupted(context)) break;
    }
    await sampler.flush();
    if (context.aborted || effectiveSampleSize(sampler.snapshot().sums) >= effective) break;
  }
  sampler.detach();
  return sampler;
}

/** Runs a method with chains until its snapshot is good enough, it has cost `work`, or so many seconds of the job have passed. */
export async function runChainPilot(
  setup: SamplingSetup,
  Method: new (setup: SamplingSetup) => Sampler,
  isEnough: (snapshot: SamplerSnapshot) => boolean,
  work: number,
  deadline = setup.context.timeLimit,
): Promise<Sampler> {
  const { context, settings } = setup;
  const sampler = new Method({ ...setup, settings: { ...settings, samples: Infinity, shard: UNSHARDED } });
  await sampler.attach(await context.anyBackend());
  const batch = Math.ceil(PILOT_COST / sampler.cost);
  for (let nextTest = batch; sampler.completed * sampler.cost < work; ) {
    await sampler.advance(batch);
    if ((await isInterrupted(context)) || context.elapsed > deadline) break;
    if (sampler.completed < nextTest) continue;
    await sampler.flush();
    if (isEnough(sampler.snapshot())) break;
    nextTest = 1.2 * sampler.completed;
  }
  return sampler;
}
