/**
 * A proposal that is adapted to weighted pilots, by the cross-entropy method. It draws from the network's own graph, with
 * each table moved towards its posterior. The first pilots draw from a flattened prior, so that they reach rare evidence,
 * and the adapted tables stay mixed with flat ones, so that no state becomes rarer than the pilots could see.
 */
import { exponentiate, indexOfLargest } from '../../math/log-space.ts';
import { normaliseRow } from '../../model/rows.ts';
import { forwardPlan, likelihoodWeighting, type ProposalMaker } from '../../plan/forward.ts';
import type { TableDraw } from '../../plan/nodes/fuse.ts';
import { flatShareOf, flattenedRows, joinedShares, type Reshaping } from '../../plan/proposals/draws.ts';
import { step } from '../../plan/steps/program.ts';
import { effectiveSampleSize, logMeanWeight, type PooledSums } from '../../statistics/sums.ts';
import { type PilotGoal, runPilot } from '../forward/pilot.ts';
import type { SamplingSetup } from '../sampler.ts';

/** About what an adaptation costs, in nanoseconds of one CPU core. */
export const ADAPTATION_COST = 1.5e9;
const MAX_ROUNDS = 8;
const ROUND: PilotGoal = { effective: 2000, work: ADAPTATION_COST / MAX_ROUNDS };
const START: PilotGoal = { effective: 20, work: 1e8 };
/** How many of a sample's draws are flat, on average: in each of the first pilots, and in the adapted proposal. */
const STARTING_FLAT_DRAWS = [2, 8, 32, 128, 512];
const FLAT_DRAWS = 1.5;
const MAX_STARTING_SHARE = 0.95;
/** A larger table has too many rows for a pilot to estimate. */
const MAX_ADAPTED_ENTRIES = 256;
/** The weights of a pilot are raised to a power that leaves about so many effective samples. */
const MIN_EFFECTIVE = 100;
/** The row that was drawn from counts as so many effective samples of the row that replaces it. */
const PRIOR_SAMPLES = 2;
/** If every first pilot's log evidence falls so far short of another proposal's, adapting is not worth trying. */
const HOPELESS_SHORTFALL = 10;

/** A pilot's weighted counts of the entries of the tables that it drew from. */
interface CountingPilot {
  readonly reshaping: Reshaping;
  readonly draws: readonly TableDraw[];
  /** After the weight's own slot, each draw has a slot for each of its entries. */
  readonly sums: PooledSums;
  readonly tail: readonly number[];
  readonly logEvidence: number;
}

async function countEntries(
  setup: SamplingSetup,
  reshaping: Reshaping,
  goal: PilotGoal,
  power = 1,
): Promise<CountingPilot> {
  const proposal = likelihoodWeighting(setup.prepared, reshaping);
  const { builder } = proposal.nodes;
  const draws = proposal.draws.tableDraws.filter(({ values }) => values.length <= MAX_ADAPTED_ENTRIES);
  let slots = 1;
  const tally = draws.map(({ variable, given, values }) => {
    const row = builder.rowIndex(0, [...given, variable], 1);
    slots += values.length;
    return step('tallyIndex', { row, firstSlot: slots - values.length, slots: values.length });
  });
  const raising = power === 1 ? [] : [step('raiseWeight', { power: builder.addTable(Float32Array.of(power)) })];
  const steps = [...proposal.steps, ...raising];
  const plan = forwardPlan({ ...proposal, steps }, tally, { slotOf: new Map(), slots, recorded: [] });
  const prepared = { ...setup.prepared, problem: { ...setup.prepared.problem, targets: [], joint: [] } };
  const { sums, tail = [] } = (await runPilot({ ...setup, prepared }, plan, goal)).snapshot();
  return { reshaping, draws, sums, tail, logEvidence: plan.logScale + logMeanWeight(sums) };
}

/** About the largest power that leaves enough of the largest weights effective. */
function eveningPower(tail: readonly number[]): number {
  for (let power = 1; ; power *= 0.7) {
    const weights = Float64Array.from(tail, (log) => power * log);
    exponentiate(weights);
    const effective = weights.reduce((a, b) => a + b) ** 2 / weights.reduce((sum, each) => sum + each * each, 0);
    if (effective >= Math.min(MIN_EFFECTIVE, tail.length / 2)) return power;
  }
}

/** Moves each row from what the pilot drew with towards what it counted. */
function adaptedTables({ reshaping, draws, sums }: CountingPilot, sizes: readonly number[]): Map<number, Float64Array> {
  const samplesPerWeight = effectiveSampleSize(sums) / sums.weight;
  let slot = 1;
  const tables = draws.map(({ variable, values }): [number, Float64Array] => {
    const states = sizes[variable];
    const drawn = flattenedRows(reshaping.adapted?.get(variable) ?? values, states, reshaping.flatShare ?? 0);
    const table = drawn.map((p, i) => p && PRIOR_SAMPLES * p + samplesPerWeight * Math.max(0, sums.sum[slot + i]));
    for (let start = 0; start < table.length; start += states) normaliseRow(table, start, states, true);
    slot += values.length;
    return [variable, table];
  });
  return new Map(tables);
}

/** Of pilots from ever flatter priors, the one that found the most of the evidence's probability. */
async function bestStart(setup: SamplingSetup, choices: number): Promise<CountingPilot> {
  const shares = new Set(STARTING_FLAT_DRAWS.map((count) => Math.min(MAX_STARTING_SHARE, count / choices)));
  const pilots: CountingPilot[] = [];
  for (const flatShare of shares) pilots.push(await countEntries(setup, { flatShare }, START));
  // Between pilots that found about as much, this prefers the one with more effective samples.
  const scores = pilots.map(({ logEvidence, sums }) => logEvidence + 0.25 * Math.log(effectiveSampleSize(sums)));
  return pilots[indexOfLargest(scores)];
}

/**
 * Nothing, if there is no table to adapt, or no pilot reaches the evidence.
 * @param knownLogEvidence what another proposal's pilot has found
 */
export async function adaptProposal(
  setup: SamplingSetup,
  knownLogEvidence: number,
): Promise<ProposalMaker | undefined> {
  const { prepared, context } = setup;
  const { draws, nodes } = likelihoodWeighting(prepared);
  if (draws.tableDraws.length === 0) return undefined;
  let pilot = await bestStart(setup, draws.choices);
  if (!(pilot.logEvidence > knownLogEvidence - HOPELESS_SHORTFALL)) return undefined;
  const flatShare = flatShareOf(FLAT_DRAWS, draws.choices);
  let adapted: Reshaping['adapted'];
  for (let round = 0, soundRounds = 0; round < MAX_ROUNDS && pilot.sums.weight > 0; round++) {
    const isSound = effectiveSampleSize(pilot.sums) >= MIN_EFFECTIVE;
    soundRounds += Number(isSound);
    const goal = { ...ROUND, effective: 3 * MIN_EFFECTIVE };
    const counted = isSound ? pilot : await countEntries(setup, pilot.reshaping, goal, eveningPower(pilot.tail));
    adapted = adaptedTables(counted, nodes.builder.sizes);
    if (soundRounds === 3 || context.aborted || context.elapsed > context.timeLimit / 2) break;
    pilot = await countEntries(setup, { adapted, flatShare }, ROUND);
  }
  return (more) => likelihoodWeighting(prepared, { adapted, flatShare: joinedShares(flatShare, more?.flatShare) });
}
