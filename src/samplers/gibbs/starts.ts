/**
 * Where Gibbs chains start. Chains that cannot cross between modes are found out only if they start in different ones,
 * the true one among them. So the starts come from three proposals: a flattened one, a rough one and a fine one.
 */
import type { Backend } from '../../backends/backend.ts';
import { miniBucketWork } from '../../factors/mini-buckets.ts';
import { NoAnswerError } from '../../model/errors.ts';
import { miniBucketProposal, recordPlan } from '../../plan/forward.ts';
import type { Subject } from '../../plan/prepare.ts';
import { DEAD } from '../../plan/steps/program.ts';
import { BlockRunner, STREAMS } from '../forward/block-runner.ts';
import { LANES } from '../step-kernel.ts';

const ROUGH_CAP = 2 ** 6;
/** The fine proposal has the largest of these that is affordable, or any if nothing else finds a possible state. */
const FINE_CAPS = [2 ** 9, 2 ** 12, 2 ** 15, 2 ** 18];
const AFFORDABLE_ENTRIES = 2 ** 20;
/** The power of the factors in the flattened proposal. Zeros stay zeros. */
const FLATTENING = 0.1;
const BATCHES = 4;
const MOST_BLOCKS = 64;

interface Draw {
  readonly logWeight: number;
  state(): Uint32Array;
}

export interface StartRequest {
  readonly backend: Backend;
  /** Those whose states are wanted. */
  readonly variables: readonly number[];
  readonly superchains: number;
  readonly seed: number;
  /** Tells apart the sets of chains that share a seed. */
  readonly run: number;
}

async function possibleDraws(subject: Subject, cap: number, request: StartRequest): Promise<Draw[]> {
  const { backend, variables, superchains, seed, run } = request;
  const plan = recordPlan({ ...subject, barren: [] }, miniBucketProposal(subject, cap), variables);
  const runner = new BlockRunner(backend, plan, seed, STREAMS.starts);
  const length = Math.min(MOST_BLOCKS, runner.mostBlocks);
  const draws: Draw[] = [];
  for (let batch = 0; batch < BATCHES && draws.length < superchains; batch++) {
    const first = (cap * BATCHES + batch) * MOST_BLOCKS;
    const { sums, records } = await runner.run(
      Array.from({ length }, (_, i) => ({ number: first + i, samples: LANES, caseNumber: run })),
    );
    for (let i = 0; i < length * LANES; i++) {
      const [block, lane] = [Math.floor(i / LANES), i % LANES];
      const logWeight = sums[runner.laneWeightsAt(block) + lane];
      const state = (): Uint32Array => Uint32Array.from(variables, (_, j) => records[runner.recordAt(block, lane, j)]);
      if (logWeight > DEAD) draws.push({ logWeight, state });
    }
  }
  runner.free();
  return draws;
}

function flattened(subject: Subject): Subject {
  const reduced = subject.reduced();
  const factors = reduced.factors.map(({ scope, values }) => ({
    scope,
    values: values.map((value) => value ** FLATTENING),
  }));
  const flat = { ...reduced, factors };
  return { ...subject, reduced: () => flat };
}

/**
 * A possible state for each superchain.
 * @param independent whether a sweep forgets its start anyway
 */
export async function startingStates(
  subject: Subject,
  request: StartRequest,
  independent: boolean,
): Promise<Uint32Array[]> {
  const sources = [await possibleDraws(subject, ROUGH_CAP, request)];
  const isEmpty = (): boolean => sources.every((draws) => draws.length === 0);
  if (!independent || isEmpty()) {
    sources.push(await possibleDraws(flattened(subject), ROUGH_CAP - 1, request));
    let affordable = 0;
    const entriesAt = (cap: number): number => miniBucketWork(subject.reduced(), cap).entries;
    while (affordable < FINE_CAPS.length && entriesAt(FINE_CAPS[affordable]) <= AFFORDABLE_ENTRIES) affordable++;
    if (affordable > 0) sources.push(await possibleDraws(subject, FINE_CAPS[affordable - 1], request));
    for (const cap of FINE_CAPS.slice(affordable))
      if (isEmpty()) sources.push(await possibleDraws(subject, cap, request));
  }
  const found = sources.filter((draws) => draws.length > 0);
  if (found.length === 0) {
    throw new NoAnswerError(
      'no state that agrees with the evidence was found to start the chains from; it may be impossible',
    );
  }
  // A proposal's heaviest draws are those of any mode that it slights.
  const heaviest = found.map((draws) => draws.toSorted((a, b) => b.logWeight - a.logWeight));
  return Array.from({ length: request.superchains }, (_, g) => {
    const [source, turn] = [g % found.length, Math.floor(g / found.length)];
    const draws = (turn % 4 === 3 ? heaviest : found)[source];
    return draws[(turn % 4 === 3 ? turn >> 2 : turn) % draws.length].state();
  });
}
