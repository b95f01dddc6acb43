/**
 * Likelihood weighting or rejection of many cases at once. They share one plan and one kernel, and a dispatch holds the
 * blocks of many of them. Each case draws in rounds, until it meets the tolerance or a limit.
 */
import type { Backend } from '../backends/backend.ts';
import { possibleStates } from '../factors/reduce.ts';
import type { Problem } from '../model/problem.ts';
import { casesPlan, type ForwardPlan } from '../plan/forward.ts';
import { prepareProblem } from '../plan/prepare.ts';
import type { Standardisation } from '../plan/standardise.ts';
import { LANES, MISSING } from '../plan/steps/layouts.ts';
import type { ResumableJob, RunContext } from '../runtime/context.ts';
import { STREAMS } from '../runtime/seed.ts';
import { BlockPool } from '../samplers/forward/block-pool.ts';
import { BlockRunner, type SampleBlock } from '../samplers/forward/block-runner.ts';
import type { SamplerSettings } from '../samplers/sampler.ts';
import { tallyLayoutOf } from '../samplers/tally-layout.ts';
import type { TallyLayout } from '../statistics/estimates.ts';
import { WeightTail } from '../statistics/weights.ts';
import { type Assessment, assess, sampledAnswer } from './assessment.ts';
import { type QueryAnswer, type ReportedVariables, reportedVariables } from './result.ts';

/** A round has at least this many blocks, whose spread gives the errors. */
const BLOCKS_PER_ROUND = 20;
const FIRST_ROUND_SAMPLES = 2 ** 14;
const MAX_ROUND_SAMPLES = 2 ** 24;
const MAX_BLOCK_WORK = 2 ** 22;

/** A case that is being sampled. */
interface CaseState {
  /** Its place among all the cases so far, on which its random numbers depend. */
  readonly number: number;
  /** Where its findings start in the buffer `cases`. */
  readonly firstWord: number;
  readonly variables: ReportedVariables;
  readonly layout: TallyLayout;
  readonly pool: BlockPool;
  blocksDrawn: number;
  /** The samples of its next round; 0 once it has finished. */
  roundSamples: number;
  assessment?: Assessment;
}

interface CaseBlock extends SampleBlock {
  readonly pool: BlockPool;
}

export class CaseSampler implements ResumableJob {
  readonly cost: number;
  coreSeconds = 0;
  private readonly plan: ForwardPlan;
  private readonly standardisation: Standardisation;
  /** Of every target that some case may have, and the place of each of those variables in it. */
  private readonly layout: TallyLayout;
  private readonly entryOf: ReadonlyMap<number, number>;
  private runner!: BlockRunner;
  private casesSeen = 0;
  /** The present round: the cases' findings, the blocks of all of them, and how many of those have been drawn. */
  private caseWords: Uint32Array = new Uint32Array();
  private blocks: readonly CaseBlock[] = [];
  private blocksDone = 0;

  /**
   * @param shared the model with no findings, and every target that some case has
   * @param columns the variables that a case may observe
   */
  constructor(
    shared: Problem,
    private readonly columns: readonly number[],
    readonly method: 'rejection' | 'likelihood-weighting',
    private readonly settings: SamplerSettings,
    private readonly context: RunContext,
  ) {
    const prepared = prepareProblem(shared, undefined, columns);
    this.plan = casesPlan(prepared, columns, method === 'rejection');
    this.cost = this.plan.cost;
    this.standardisation = prepared.standardisation;
    this.layout = tallyLayoutOf(prepared, this.plan, possibleStates(shared));
    this.entryOf = new Map(shared.targets.map((v, i) => [v, i]));
  }

  get isOnGpu(): boolean {
    return this.runner?.backend.kind === 'gpu';
  }

  /**
   * An answer for each case, or none where no sample had any weight.
   * @param manyFollow whether many more cases follow, which makes a GPU worth starting
   */
  async answer(problems: readonly Problem[], manyFollow: boolean): Promise<(QueryAnswer | undefined)[]> {
    const { context } = this;
    const { tolerance, samples, timeLimit } = this.settings;
    const firstRound = tolerance > 0 ? Math.min(FIRST_ROUND_SAMPLES, samples) : samples;
    const cases = problems.map((problem, index) => this.startCase(problem, index, firstRound));
    this.caseWords = this.encodeFindings(problems);
    this.coreSeconds = 1e-9 * this.cost * firstRound * problems.length * (manyFollow ? 100 : 1);
    // The time limit holds for each case, and those in a round share its time equally.
    let secondsPerCase = 0;
    let unfinished = cases;
    while (unfinished.length > 0) {
      const startedAt = context.elapsed;
      this.blocks = unfinished.flatMap((each) => this.nextRound(each));
      this.blocksDone = 0;
      await context.run(this);
      secondsPerCase += (context.elapsed - startedAt) / unfinished.length;
      for (const each of unfinished) this.endRound(each);
      unfinished = secondsPerCase < timeLimit ? unfinished.filter((each) => each.roundSamples > 0) : [];
    }
    return cases.map(({ assessment }) => assessment && sampledAnswer(assessment));
  }

  get done(): boolean {
    return this.blocksDone === this.blocks.length;
  }

  attach(backend: Backend): void {
    this.runner = new BlockRunner(backend, this.plan, this.context.seed, STREAMS.samples, this.settings.kernel);
  }

  async advance(samples: number): Promise<number> {
    const { runner, blocksDone } = this;
    const count = Math.min(runner.maxBlocks, Math.ceil(samples / this.blocks[blocksDone].samples));
    const batch = this.blocks.slice(blocksDone, blocksDone + count);
    const results = await runner.run(batch, this.coreSeconds, this.caseWords);
    for (const [i, { pool }] of batch.entries()) pool.add(results, i);
    this.blocksDone += batch.length;
    return batch.reduce((sum, block) => sum + block.samples, 0);
  }

  private startCase(problem: Problem, index: number, samples: number): CaseState {
    const layout = this.layoutOf(problem);
    return {
      number: this.casesSeen++,
      firstWord: index * this.columns.length,
      variables: reportedVariables(problem),
      layout,
      pool: new BlockPool(problem, this.plan, layout, new WeightTail(BLOCKS_PER_ROUND * LANES)),
      blocksDrawn: 0,
      roundSamples: Math.min(samples, MAX_ROUND_SAMPLES),
    };
  }

  /** The shared layout, cut down to one case's targets. A target that the case observes is certain. */
  private layoutOf({ targets, findings }: Problem): TallyLayout {
    const entries = targets.map((v) => {
      const entry = this.layout.entries[this.entryOf.get(v) as number];
      const finding = findings.get(v);
      if (finding?.type === 'value') return { possible: [], centre: finding.value, scale: 1 };
      if (finding?.type !== 'state') return entry;
      return { ...entry, slot: undefined, possible: entry.possible.map((_, k) => Number(k === finding.state)) };
    });
    const joint = this.layout.entries.slice(this.entryOf.size);
    return { entries: entries.concat(joint), slots: this.layout.slots };
  }

  private encodeFindings(problems: readonly Problem[]): Uint32Array {
    const { columns } = this;
    const { centres, scales } = this.standardisation;
    const words = new Uint32Array(problems.length * columns.length).fill(MISSING);
    const floats = new Float32Array(words.buffer);
    problems.forEach(({ findings }, i) => {
      columns.forEach((v, column) => {
        const finding = findings.get(v);
        if (finding?.type === 'state') words[i * columns.length + column] = finding.state;
        if (finding?.type === 'value') floats[i * columns.length + column] = (finding.value - centres[v]) / scales[v];
      });
    });
    return words;
  }

  private nextRound(state: CaseState): CaseBlock[] {
    const { roundSamples, pool } = state;
    const size = LANES * Math.ceil(Math.min(roundSamples / BLOCKS_PER_ROUND, MAX_BLOCK_WORK / this.cost) / LANES);
    return Array.from({ length: Math.ceil(roundSamples / size) }, (_, i) => ({
      number: state.blocksDrawn++,
      samples: Math.min(size, roundSamples - i * size),
      caseNumber: state.number,
      caseWord: state.firstWord,
      pool,
    }));
  }

  /** Assesses a case. One that has not finished draws half as many samples again. */
  private endRound(state: CaseState): void {
    const { tolerance, samples } = this.settings;
    const drawn = state.pool.sums.samples;
    state.assessment = assess(state.variables, state.layout, state.pool.snapshot(), tolerance);
    const metTolerance = tolerance > 0 && state.assessment?.diagnostics.converged;
    state.roundSamples = metTolerance ? 0 : Math.min(samples - drawn, Math.ceil(drawn / 2), MAX_ROUND_SAMPLES);
  }
}
