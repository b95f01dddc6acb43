/**
 * Likelihood weighting or rejection of many cases at once. They share one plan and one kernel, and a dispatch holds the
 * blocks of many of them. Each case draws in rounds, until it meets the tolerance or a limit.
 */
import type { Backend } from '../backends/backend.ts';
import { possibleStates } from '../factors/reduce.ts';
import type { Problem } from '../model/problem.ts';
import { casesPlan, type ForwardPlan } from '../plan/forward.ts';
import { logLargestLikelihood } from '../plan/likelihoods.ts';
import { prepareProblem } from '../plan/prepare.ts';
import type { Standardisation } from '../plan/standardise.ts';
import { LANES, MISSING } from '../plan/steps/layouts.ts';
import type { ResumableJob, RunContext } from '../runtime/context.ts';
import { STREAMS } from '../runtime/seed.ts';
import { BlockPool } from '../samplers/forward/block-pool.ts';
import { BlockRunner } from '../samplers/forward/block-runner.ts';
import { type BlockRange, maxBlockSamples } from '../samplers/forward/block-schedule.ts';
import { MAX_GROUP_SAMPLES } from '../samplers/packing.ts';
import type { SamplerSettings, SamplingSetup } from '../samplers/sampler.ts';
import { tallyLayoutOf } from '../samplers/tally-layout.ts';
import type { TallyLayout } from '../statistics/estimates.ts';
import { WeightTail } from '../statistics/weights.ts';
import { type Assessment, assess, sampledAnswer } from './assessment.ts';
import { setUpSampling } from './choose.ts';
import { type QueryAnswer, type ReportedVariables, reportedVariables } from './result.ts';
import { WitnessSearch } from './witnesses.ts';

/** A round has at least this many blocks, whose spread gives the errors. */
const BLOCKS_PER_ROUND = 20;
const FIRST_ROUND_SAMPLES = 2 ** 14;
const MAX_ROUND_BLOCKS = 512;

/** A case that is being sampled. */
interface CaseState {
  /** Its row of the buffer `cases`. */
  readonly words: Uint32Array;
  readonly variables: ReportedVariables;
  readonly layout: TallyLayout;
  readonly pool: BlockPool;
  /** No sample can have a larger log weight. */
  readonly logMaxWeight: number;
  readonly witnessSearch: WitnessSearch;
  assessment?: Assessment;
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
  /** The present round: its cases, the blocks that each of them draws, and the samples of those. */
  private cases: readonly CaseState[] = [];
  private range!: BlockRange;
  private roundSamples = 0;
  /** How many of the cases have their sums for this round. */
  private casesDone = 0;
  /** The cases whose blocks the device is gathering, and how many blocks of them all it has been given. */
  private open?: { readonly cases: readonly CaseState[]; queued: number };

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
    const cases = problems.map((problem) => this.startCase(problem));
    this.coreSeconds = 1e-9 * this.cost * firstRound * problems.length * (manyFollow ? 100 : 1);
    // The time limit holds for each case, and those in a round share its time equally.
    let secondsPerCase = 0;
    let [drawn, blocks] = [0, 0];
    let unfinished = cases;
    while (unfinished.length > 0 && drawn < samples && (drawn === 0 || secondsPerCase < timeLimit)) {
      const startedAt = context.elapsed;
      // After the first round, a case that has not finished draws half as many samples again.
      const wanted = Math.min(samples - drawn, drawn === 0 ? firstRound : Math.ceil(drawn / 2));
      this.beginRound(unfinished, blocks, wanted);
      await context.run(this);
      [drawn, blocks] = [drawn + this.roundSamples, blocks + this.range.blocks];
      secondsPerCase += (context.elapsed - startedAt) / unfinished.length;
      const isLastRound = drawn >= samples || secondsPerCase >= timeLimit;
      for (const each of unfinished) await this.assessCase(each, tolerance > 0 || isLastRound);
      unfinished = unfinished.filter(({ assessment }) => tolerance === 0 || !assessment?.diagnostics.converged);
    }
    return cases.map(({ assessment }) => assessment && sampledAnswer(assessment));
  }

  get done(): boolean {
    return this.casesDone === this.cases.length;
  }

  async attach(backend: Backend): Promise<void> {
    const { plan, layout } = this;
    this.open = undefined;
    this.runner = await BlockRunner.open(backend, { plan, layout, seed: this.context.seed, stream: STREAMS.samples });
  }

  async advance(samples: number, perDispatch: number): Promise<number> {
    const { runner, range } = this;
    if (!this.open) {
      const cases = this.cases.slice(
        this.casesDone,
        this.casesDone + Math.max(1, Math.floor(runner.capacity / range.blocks)),
      );
      const words = new Uint32Array(cases.length * cases[0].words.length);
      for (const [i, each] of cases.entries()) words.set(each.words, i * each.words.length);
      runner.begin(range, cases.length, words);
      this.open = { cases, queued: 0 };
    }
    const { cases, queued } = this.open;
    const end = Math.min(cases.length * range.blocks, queued + Math.ceil(samples / range.firstSize));
    const drawn = runner.draw(queued, end, Math.ceil(perDispatch / range.firstSize));
    this.open.queued = end;
    if (end < cases.length * range.blocks) await drawn;
    else {
      for (const [i, pooled] of (await runner.pool()).entries()) cases[i].pool.add(pooled, this.roundSamples);
      this.casesDone += cases.length;
      this.open = undefined;
    }
    return (end - queued) * range.firstSize;
  }

  /** @param mayStop whether the case would end here if it converged, which makes a witness worth looking for */
  private async assessCase(state: CaseState, mayStop: boolean): Promise<void> {
    const { variables, layout, pool, logMaxWeight, witnessSearch } = state;
    const snapshot = { ...pool.snapshot(), logMaxWeight };
    const assessed = (): Assessment | undefined =>
      assess(variables, layout, snapshot, this.settings, witnessSearch.witnesses);
    state.assessment = assessed();
    if (!mayStop || !state.assessment?.needsWitness) return;
    if (await this.context.withCpuFallback(() => witnessSearch.search(state.assessment as Assessment))) {
      state.assessment = assessed();
    }
  }

  /** A block is a whole number of rounds of a workgroup on every backend, unless the cases have too few samples. */
  private beginRound(cases: readonly CaseState[], firstNumber: number, wanted: number): void {
    const maxSize = maxBlockSamples(this.cost);
    const samples = Math.min(wanted, MAX_ROUND_BLOCKS * maxSize);
    const share = Math.min(maxSize, samples / BLOCKS_PER_ROUND);
    const unit = share < 0.9 * MAX_GROUP_SAMPLES ? LANES : MAX_GROUP_SAMPLES;
    const firstSize = unit * Math.max(1, Math.floor(share / unit));
    const blocks = Math.ceil(samples / firstSize);
    this.range = {
      blocks,
      firstNumber,
      numberStep: 1,
      firstSize,
      doublings: 0,
      lastSize: samples - (blocks - 1) * firstSize,
    };
    [this.cases, this.casesDone, this.roundSamples] = [cases, 0, samples];
  }

  private startCase(problem: Problem): CaseState {
    const { settings, method, cost, context } = this;
    const layout = this.layoutOf(problem);
    const setUp = (): Promise<SamplingSetup> => setUpSampling(problem, settings, context);
    return {
      logMaxWeight: method === 'rejection' ? 0 : logLargestLikelihood(problem),
      witnessSearch: new WitnessSearch({ problem, setUp, method, cost }),
      words: this.wordsOf(problem),
      variables: reportedVariables(problem),
      layout,
      pool: new BlockPool(problem, this.plan, layout, new WeightTail(BLOCKS_PER_ROUND * LANES)),
    };
  }

  /** The shared layout, cut down to one case's targets. A target that the case observes is certain. */
  private layoutOf({ targets, findings }: Problem): TallyLayout {
    const entries = targets.map((v) => {
      const entry = this.layout.entries[this.entryOf.get(v) as number];
      const finding = findings.get(v);
      if (finding?.type === 'value') return { possible: [], centre: finding.value, scale: 1 };
      if (finding?.type !== 'state') return entry;
      return { ...entry, possible: entry.possible.map((_, k) => Number(k === finding.state)) };
    });
    const joint = this.layout.entries.slice(this.entryOf.size);
    return { entries: entries.concat(joint), slots: this.layout.slots };
  }

  /** The case's place among all so far, on which its random numbers depend, and then its findings. */
  private wordsOf({ findings }: Problem): Uint32Array {
    const { centres, scales } = this.standardisation;
    const words = new Uint32Array(1 + this.columns.length).fill(MISSING);
    words[0] = this.casesSeen++;
    this.columns.forEach((v, column) => {
      const finding = findings.get(v);
      if (finding?.type === 'state') words[1 + column] = finding.state;
      if (finding?.type === 'value')
        new Float32Array(words.buffer)[1 + column] = (finding.value - centres[v]) / scales[v];
    });
    return words;
  }
}
