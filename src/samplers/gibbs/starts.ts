/**
 * Where Gibbs chains start. Chains that cannot cross between modes are found out only if they start in different ones,
 * the true one among them. So the starts come from three proposals: a rough one, a flattened one and a fine one.
 * If none of them finds a state that agrees with the evidence, tempering looks for one.
 */
import type { Backend } from '../../backends/backend.ts';
import { miniBucketWork } from '../../factors/mini-buckets.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { miniBucketProposal, recordPlan } from '../../plan/forward.ts';
import type { GibbsPlan } from '../../plan/gibbs/plan.ts';
import type { PreparedProblem } from '../../plan/prepare.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { RunContext } from '../../runtime/context.ts';
import { STREAMS } from '../../runtime/seed.ts';
import type { KernelColumn } from '../column-copier.ts';
import { Drawer } from '../forward/drawer.ts';
import { firstRunOf, Ladder } from '../tempering/ladder.ts';
import { StepPopulations } from '../tempering/step-populations.ts';
import { runRound } from './chain-kernel.ts';

const ROUGH_CAP = 2 ** 6;
/** A proposal's cap also numbers its blocks, so this differs from the rough one to get other random numbers. */
const FLATTENED_CAP = ROUGH_CAP - 1;
/** The fine proposal has the largest of these that is affordable, or any if nothing else finds a possible state. */
const FINE_CAPS = [2 ** 9, 2 ** 12, 2 ** 15, 2 ** 18];
const AFFORDABLE_ENTRIES = 2 ** 20;
/** The power to which the flattened proposal raises the factors. Zeros stay zeros. */
const FLATTENING = 0.1;
/** These size the populations of tempering, and their sweeps at each level. */
const TEMPERED_SAMPLES = 2 ** 14;
const TEMPERED_SWEEPS = 8;
const MAX_BATCHES = 4;
/** A large model gets smaller batches. */
const BATCH_SAMPLES = 2048;
const MIN_BATCH_SAMPLES = 256;

interface PossibleDraw {
  readonly logWeight: number;
  /** The value of the plan's `stateVariables[column]`. */
  valueAt(column: number): number;
}

export interface StartRequest {
  readonly backend: Backend;
  readonly plan: GibbsPlan;
  readonly superchains: number;
  readonly context: RunContext;
  /** Tells apart the sets of chains that share a seed. */
  readonly run: number;
}

function drawsOf(columns: readonly KernelColumn[], logWeights: ArrayLike<number>): PossibleDraw[] {
  // A continuous value is passed on as its bits.
  const words = columns.map((each) =>
    each instanceof Float32Array ? new Uint32Array(each.buffer, each.byteOffset, each.length) : each,
  );
  return Array.from(logWeights, (logWeight, i) => ({ logWeight, valueAt: (column: number) => words[column][i] }));
}

/** The chains of the populations that survive one climb of tempering, in which the hard evidence is relaxed. */
async function temperedDraws(prepared: PreparedProblem, request: StartRequest): Promise<PossibleDraw[]> {
  const { backend, plan, context, run } = request;
  const tempered = await StepPopulations.open(prepared, plan, { backend, context, samples: TEMPERED_SAMPLES });
  const ladder = await Ladder.open(backend, tempered, context.seed, firstRunOf(run));
  const climb = ladder.climb(TEMPERED_SWEEPS);
  let next = await climb.next();
  for (; !next.done; next = await climb.next()) {
    await runRound(next.value, plan.cost, context);
    ladder.isRushed = context.aborted || context.secondsLeft <= 0;
  }
  const logEvidence = next.value;
  const read = await tempered.states.reader(plan.stateVariables, plan.program.sizes);
  const logWeights = Array.from(
    { length: logEvidence.length * LANES },
    (_, chain) => logEvidence[Math.floor(chain / LANES)],
  );
  const draws = drawsOf(await read(), logWeights);
  // The first chain of every population comes first, so that the starts are as different as they can be.
  const byLane = Array.from(
    draws,
    (_, i) => draws[(i % logEvidence.length) * LANES + Math.floor(i / logEvidence.length)],
  );
  return byLane.filter(({ logWeight }) => logWeight > -Infinity);
}

/** Draws from a mini-bucket proposal until it has given a possible state for each superchain, or seems unable to. */
async function possibleDraws(prepared: PreparedProblem, cap: number, request: StartRequest): Promise<PossibleDraw[]> {
  const { backend, superchains, context, run } = request;
  const plan = recordPlan({ ...prepared, barren: [] }, miniBucketProposal(prepared, cap), request.plan.stateVariables);
  const drawer = await Drawer.open(backend, plan, context.seed, STREAMS.gibbsStarts);
  const samples = Math.min(BATCH_SAMPLES, Math.max(drawer.maxSamples, MIN_BATCH_SAMPLES));
  const draws: PossibleDraw[] = [];
  for (let batch = 0; batch < MAX_BATCHES && draws.length < superchains; batch++) {
    const firstNumber = run * 2 ** 32 + ((cap * MAX_BATCHES + batch) * BATCH_SAMPLES) / LANES;
    const { columns, logWeights } = await drawer.draw(firstNumber, samples);
    draws.push(...drawsOf(columns, logWeights));
  }
  drawer.free();
  return draws;
}

function flattened(prepared: PreparedProblem): PreparedProblem {
  const reduced = prepared.reduced();
  const factors = reduced.factors.map(({ scope, values }) => ({
    scope,
    values: values.map((value) => value ** FLATTENING),
  }));
  const flat = { ...reduced, factors };
  return { ...prepared, reduced: () => flat };
}

/** The draws of each proposal that found a possible state. */
async function drawsByProposal(prepared: PreparedProblem, request: StartRequest): Promise<PossibleDraw[][]> {
  const found: PossibleDraw[][] = [];
  const drawFrom = async (problem: PreparedProblem, cap: number): Promise<void> => {
    const draws = await possibleDraws(problem, cap, request);
    if (draws.length > 0) found.push(draws);
  };
  await drawFrom(prepared, ROUGH_CAP);
  // An independent sweep forgets its start, so any possible state will do.
  if (request.plan.independent && found.length > 0) return found;
  await drawFrom(flattened(prepared), FLATTENED_CAP);
  const entriesAt = (cap: number): number => miniBucketWork(prepared.reduced(), cap).entries;
  let affordable = 0;
  while (affordable < FINE_CAPS.length && entriesAt(FINE_CAPS[affordable]) <= AFFORDABLE_ENTRIES) affordable++;
  if (affordable > 0) await drawFrom(prepared, FINE_CAPS[affordable - 1]);
  for (const cap of FINE_CAPS.slice(affordable)) if (found.length === 0) await drawFrom(prepared, cap);
  return found.length > 0 ? found : [await temperedDraws(prepared, request)].filter(({ length }) => length > 0);
}

/** By superchain and variable, a state that agrees with the evidence. */
export async function startingStates(prepared: PreparedProblem, request: StartRequest): Promise<Uint32Array> {
  const { plan, superchains } = request;
  const variables = plan.program.sizes.length;
  const states = new Uint32Array(superchains * variables);
  if (plan.stateVariables.length === 0) return states;
  const found = await drawsByProposal(prepared, request);
  if (found.length === 0) {
    throw new NoAnswerError(
      'no state that agrees with the evidence was found to start the chains from; it may be impossible',
    );
  }
  // Every fourth start is one of the draws with the largest weights: they come from modes that the proposal makes too rare.
  const byWeight = found.map((draws) => draws.toSorted((a, b) => b.logWeight - a.logWeight));
  for (let superchain = 0; superchain < superchains; superchain++) {
    const [proposal, turn] = [superchain % found.length, Math.floor(superchain / found.length)];
    const [draws, index] = turn % 4 === 3 ? [byWeight[proposal], turn >> 2] : [found[proposal], turn];
    const { valueAt } = draws[index % draws.length];
    plan.stateVariables.forEach((variable, column) => {
      states[superchain * variables + variable] = valueAt(column);
    });
  }
  return states;
}
