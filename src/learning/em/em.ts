/** Expectation-maximisation: fill the missing cells with their posterior, fit to that, and repeat. */
import type { BackendOptions } from '../../backends/backend.ts';
import { seededRandom } from '../../math/random.ts';
import { NoAnswerError } from '../../model/errors.ts';
import type { Node } from '../../model/types.ts';
import { sumOfTallies, type Tally } from '../estimators/tally.ts';
import type { Monitoring, Pace } from '../pace.ts';
import { fitComplete, type Part } from '../parts.ts';
import { discreteExpectation, solvesDiscretely } from './expect-discrete.ts';
import { gaussianExpectation, solvesByConditioning } from './expect-gaussian.ts';
import { type Device, type Draws, drawPieces, expectFromDraws, HOST } from './expect-sampled.ts';
import type { Step } from './expectation.ts';
import type { Piece } from './missing-components.ts';

export interface EmOptions extends BackendOptions, Monitoring {
  readonly name: string;
  /** A gain at or below this ends the iterations. */
  readonly leastGain: number;
  readonly maxIterations: number;
  /** Whether the prior is the user's, and so part of what is maximised. */
  readonly statedPrior: boolean;
  readonly samples?: number;
  readonly seed: number;
}

export interface Estimate {
  readonly nodes: readonly Node[];
  readonly logLikelihood: number;
  /** For each unit, the real cases, counted or expected. */
  readonly tallies: readonly Tally[];
  readonly history: readonly number[];
  readonly converged: boolean;
  readonly sampled: boolean;
  /** The share of the sampled pieces whose weight lies on a few draws. */
  readonly starved: number;
  readonly device: Device;
}

const FEW_DRAWS = 5;
/** Without a number of samples, the pieces share about this many drawn values, within the bounds that follow. */
const DRAWN_VALUES = 2 ** 19;
const [MIN_SAMPLES, MAX_SAMPLES] = [64, 1024];
/** Draws are renewed after 1, 3, 7, 15... iterations. The first are from parameters too rough to end on. */
const SETTLED_DRAWS = 3;

/** The pieces by the method that solves them. */
interface Work {
  readonly discrete: Piece[];
  readonly gaussian: Piece[];
  readonly sampled: Piece[];
}

function sortPieces(parts: readonly Part[], pieces: readonly Piece[]): Work {
  const units = parts.map((part) => part.unit);
  const work: Work = { discrete: [], gaussian: [], sampled: [] };
  for (const piece of pieces) {
    if (solvesDiscretely(piece)) work.discrete.push(piece);
    else work[solvesByConditioning(piece, units) ? 'gaussian' : 'sampled'].push(piece);
  }
  return work;
}

/** Fills the step's tallies. Returns the log likelihood of the pieces, and the share of sampled ones that starve. */
async function expectAll(
  step: Step,
  work: Work,
  draws: readonly Draws[],
  name: string,
  pace: Pace,
): Promise<[number, number]> {
  let logLikelihood = 0;
  const count = ({ line, weight }: Piece, log: number, problem = 'the model gives this row probability 0'): void => {
    if (!Number.isFinite(log)) throw new NoAnswerError(`${name}:${line}: ${problem}`);
    logLikelihood += weight * log;
  };
  const discrete = discreteExpectation(step);
  for (const [pieces, expect] of [
    [work.discrete, discrete.expect],
    [work.gaussian, gaussianExpectation(step)],
  ] as const) {
    for (let i = 0; i < pieces.length; i++) {
      count(pieces[i], expect(pieces[i]));
      if (i % 64 === 0 && pace.due()) await pace.rest();
    }
  }
  discrete.finish();
  let starved = 0;
  for (const each of draws) {
    const [log, effective] = expectFromDraws(step, each);
    count(each.piece, log, 'no sample of the missing cells has any weight; try more samples');
    if (effective < FEW_DRAWS) starved++;
    if (pace.due()) await pace.rest();
  }
  return [logLikelihood, starved / Math.max(1, draws.length)];
}

function sumOver(parts: readonly Part[], nodes: readonly Node[], tally: 'complete' | 'imagined'): number {
  return parts.reduce((sum, part, u) => sum + (part.kept ? 0 : part.estimator.logLikelihood(nodes[u], part[tally])), 0);
}

/** With no missing cell that matters, one fit is the answer. */
export function fitAtOnce(parts: readonly Part[]): Estimate {
  const nodes = parts.map(fitComplete);
  const tallies = parts.map((part) => part.complete);
  return {
    nodes,
    logLikelihood: sumOver(parts, nodes, 'complete'),
    tallies,
    history: [],
    converged: true,
    sampled: false,
    starved: 0,
    device: HOST,
  };
}

export async function expectationMaximisation(
  parts: readonly Part[],
  pieces: readonly Piece[],
  options: EmOptions,
  pace: Pace,
): Promise<Estimate> {
  const { name, leastGain, maxIterations, statedPrior } = options;
  const work = sortPieces(parts, pieces);
  const sampled = work.sampled.length > 0;
  const drawnValues = work.sampled.reduce((sum, piece) => sum + piece.shape.sizes.length * piece.weight, 0);
  const samples =
    options.samples ?? Math.max(MIN_SAMPLES, Math.min(MAX_SAMPLES, Math.round(DRAWN_VALUES / drawnValues)));
  const [units, estimators] = [parts.map((part) => part.unit), parts.map((part) => part.estimator)];
  const random = seededRandom(options.seed);
  let nodes = parts.map((part) => (part.kept ? part.unit.node : part.estimator.loosen(fitComplete(part), random)));
  let [draws, device]: [Draws[], Device] = [[], HOST];
  let last: Estimate | undefined;
  const history: number[] = [];
  for (let iteration = 0; ; iteration++) {
    const step: Step = { units, estimators, nodes, tallies: estimators.map((estimator) => estimator.empty()) };
    const renewed = sampled && Number.isInteger(Math.log2(iteration + 1));
    if (renewed)
      [draws, device] = await drawPieces(step, work.sampled, {
        ...options,
        samples,
        seed: Math.floor(random() * 2 ** 32),
      });
    const [logPieces, starved] = await expectAll(step, work, draws, name, pace);
    const logLikelihood = logPieces + sumOver(parts, nodes, 'complete');
    const objective = logLikelihood + (statedPrior ? sumOver(parts, nodes, 'imagined') : 0);
    const tallies = parts.map((part, u) => sumOfTallies(part.complete, step.tallies[u]));
    // The start is not the result of a maximisation, so it is neither listed nor returned.
    if (iteration > 0) {
      const comparable = last !== undefined && !renewed && (!sampled || iteration > SETTLED_DRAWS);
      const gain = comparable ? objective - history[history.length - 1] : Infinity;
      // Close to the maximum, the default prior's pull can outweigh what is left to gain.
      if (last && gain < 0 && !statedPrior) return { ...last, converged: true };
      history.push(objective);
      last = { nodes, logLikelihood, tallies, history, converged: gain <= leastGain, sampled, starved, device };
      await pace.report({ stage: 'fitting', done: iteration, total: maxIterations });
      if (last.converged || iteration === maxIterations) return last;
    }
    nodes = parts.map(({ estimator, imagined, kept }, u) =>
      kept ? nodes[u] : estimator.maximise(nodes[u], sumOfTallies(imagined, tallies[u]), true),
    );
  }
}
