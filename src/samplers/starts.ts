import type { Backend } from '../backends/backend.ts';
import { NoAnswerError } from '../model/errors.ts';
import { miniBucketProposal, recordPlan } from '../plan/forward.ts';
import { DEAD } from '../plan/script.ts';
import type { Subject } from '../plan/subject.ts';
import { BlockRunner, STREAMS } from './blocks.ts';
import { LANES } from './step-kernel.ts';

/** A rough proposal spreads the starts well. A finer one is used only if it finds too few possible states. */
const CAPS = [2 ** 6, 2 ** 12, 2 ** 18];
const BATCHES = 4;
const MOST_BLOCKS = 256;

interface Draw {
  readonly logWeight: number;
  state(): Uint32Array;
}

async function possibleDraws(
  backend: Backend,
  subject: Subject,
  variables: readonly number[],
  seed: number,
  first: number,
  wanted: number,
) {
  let draws: Draw[] = [];
  for (const cap of CAPS) {
    const plan = recordPlan({ ...subject, barren: [] }, miniBucketProposal(subject, cap), variables);
    const runner = new BlockRunner(backend, plan, seed, STREAMS.starts);
    const length = Math.min(MOST_BLOCKS, runner.mostBlocks);
    draws = [];
    for (let batch = 0; batch < BATCHES && draws.length < wanted; batch++) {
      const blocks = Array.from({ length }, (_, i) => ({
        number: batch * length + i,
        samples: LANES,
        caseNumber: first,
      }));
      const { sums, records } = await runner.run(blocks);
      for (let i = 0; i < length * LANES; i++) {
        const [block, lane] = [Math.floor(i / LANES), i % LANES];
        const logWeight = sums[runner.laneWeightsAt(block) + lane];
        const state = (): Uint32Array =>
          Uint32Array.from(variables, (_, j) => records[runner.recordAt(block, lane, j)]);
        if (logWeight > DEAD) draws.push({ logWeight, state });
      }
    }
    runner.free();
    if (draws.length >= Math.min(wanted, 64)) break;
  }
  return draws;
}

/**
 * A possible state of `variables` for each superchain. Most are as the proposal drew them, which is wider than the
 * posterior. One in eight is among the heaviest draws, so that a mode which the proposal slights is not missed.
 * @param run tells apart the sets of chains that share a seed
 */
export async function startingStates(
  backend: Backend,
  subject: Subject,
  variables: readonly number[],
  superchains: number,
  seed: number,
  run: number,
): Promise<Uint32Array[]> {
  const draws = await possibleDraws(backend, subject, variables, seed, run, superchains);
  if (draws.length === 0) {
    throw new NoAnswerError(
      'no state that agrees with the evidence was found to start the chains from; it may be impossible',
    );
  }
  const heaviest = draws.toSorted((a, b) => b.logWeight - a.logWeight);
  return Array.from({ length: superchains }, (_, g) =>
    (g % 8 === 7 ? heaviest[(g >> 3) % draws.length] : draws[g % draws.length]).state(),
  );
}
