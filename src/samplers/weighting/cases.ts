/** Likelihood weighting or rejection of many cases at once: one plan, one kernel, and the blocks of many cases in a dispatch. */

import { possibleStates } from '../../factors/reduce.ts';
import type { Problem } from '../../model/problem.ts';
import { casesPlan, type ForwardPlan } from '../../plan/forward.ts';
import { type Subject, subjectOf } from '../../plan/prepare.ts';
import { judge, sampledOutcome, type Verdict } from '../../query/assessment.ts';
import { type Names, namesOf, type Outcome } from '../../query/result.ts';
import { Pace } from '../../runtime/batch-size.ts';
import type { Station } from '../../runtime/context.ts';
import type { Ledger } from '../../statistics/estimates.ts';
import { Tail } from '../../statistics/weights.ts';
import { Pool } from '../forward/block-pool.ts';
import { type Block, BlockRunner, planCost, STREAMS } from '../forward/block-runner.ts';
import type { Settings } from '../sampler.ts';
import { LANES } from '../step-kernel.ts';
import { ledgerOf, sketchedOf } from '../tally-layout.ts';

const MISSING = 0xffffffff;
/** A case's samples come in rounds of at least this many blocks, whose spread gives its errors. */
const BLOCKS_PER_ROUND = 20;
const FIRST_ROUND = 2 ** 14;
const MOST_BLOCK_WORK = 2 ** 22;
/** The work of the first dispatch. */
const FIRST_WORK = 1e7;

export interface Case {
  /** Its place among the good rows, on which its random numbers depend. */
  readonly number: number;
  /** Its own findings, on `columns` only, and its targets. */
  readonly problem: Problem;
}

interface Pending extends Case {
  readonly index: number;
  readonly pool: Pool;
  readonly ledger: Ledger;
  readonly names: Names;
  blocks: number;
  wanted: number;
  verdict?: Verdict;
}

export class CaseWeighting {
  private readonly subject: Subject;
  private readonly plan: ForwardPlan;
  private readonly ledger: Ledger;
  private readonly entryOf: ReadonlyMap<number, number>;
  private runner?: BlockRunner;
  private pace = new Pace(FIRST_WORK);
  /** The seconds that the table may take one CPU core. */
  private work = 0;

  /** @param shared the model with no findings, and every target that some case has */
  constructor(
    shared: Problem,
    private readonly columns: readonly number[],
    private readonly settings: Settings,
    private readonly station: Station,
    rejects: boolean,
  ) {
    this.subject = subjectOf(shared, undefined, columns);
    this.plan = casesPlan(this.subject, columns, rejects);
    this.ledger = ledgerOf(this.subject, this.plan, possibleStates(shared));
    this.entryOf = new Map(shared.targets.map((v, i) => [v, i]));
  }

  /**
   * An outcome for each case; none where no sample had any weight.
   * @param more whether many more cases follow, which makes a GPU worth starting
   */
  async solve(cases: readonly Case[], more: boolean, signal?: AbortSignal): Promise<(Outcome | undefined)[]> {
    const { tolerance, samples, timeLimit } = this.settings;
    const first = tolerance > 0 ? Math.min(FIRST_ROUND, samples) : samples;
    const all = cases.map((each, index) => this.pending(each, index, Math.min(first, 2 ** 24)));
    const words = this.caseWords(cases);
    this.work = 1e-9 * planCost(this.plan) * first * cases.length * (more ? 100 : 1);
    let spent = 0;
    for (let open = all; open.length > 0; ) {
      const started = performance.now();
      await this.runBlocks(
        open.flatMap((each) => this.roundOf(each)),
        all,
        words,
        signal,
      );
      spent += (performance.now() - started) / 1000 / open.length;
      open = open.filter((each) => {
        const drawn = each.pool.sums.samples;
        each.verdict = judge(each.names, each.ledger, each.pool.harvest(), tolerance);
        each.wanted = Math.min(samples - drawn, Math.ceil(drawn / 2), 2 ** 24);
        return each.wanted > 0 && spent < timeLimit && !(tolerance > 0 && each.verdict?.diagnostics.converged);
      });
    }
    return all.map(({ names, ledger, verdict }) => verdict && sampledOutcome(names, ledger, verdict));
  }

  private pending(given: Case, index: number, wanted: number): Pending {
    const { problem } = given;
    const entries = problem.targets.map((v) => {
      const entry = this.ledger.entries[this.entryOf.get(v) as number];
      const finding = problem.findings.get(v);
      if (finding?.type === 'value') return { possible: [], centre: finding.value, scale: 1 };
      if (finding?.type !== 'state') return entry;
      return { ...entry, slot: undefined, possible: entry.possible.map((_, k) => Number(k === finding.state)) };
    });
    const ledger = { entries: entries.concat(this.ledger.entries.slice(this.entryOf.size)), slots: this.ledger.slots };
    const pool = new Pool(
      this.plan,
      ledger,
      sketchedOf({ ...this.subject, problem }, ledger),
      new Tail(BLOCKS_PER_ROUND * LANES),
    );
    return { ...given, index, pool, ledger, names: namesOf(problem), blocks: 0, wanted };
  }

  private caseWords(cases: readonly Case[]): Uint32Array {
    const { columns } = this;
    const { centres, scales } = this.subject.frame;
    const words = new Uint32Array(cases.length * columns.length).fill(MISSING);
    const floats = new Float32Array(words.buffer);
    cases.forEach(({ problem }, i) => {
      columns.forEach((v, column) => {
        const finding = problem.findings.get(v);
        if (finding?.type === 'state') words[i * columns.length + column] = finding.state;
        if (finding?.type === 'value') floats[i * columns.length + column] = (finding.value - centres[v]) / scales[v];
      });
    });
    return words;
  }

  private roundOf(each: Pending): (Block & { index: number })[] {
    const { wanted, index } = each;
    const size = LANES * Math.ceil(Math.min(wanted / BLOCKS_PER_ROUND, MOST_BLOCK_WORK / planCost(this.plan)) / LANES);
    return Array.from({ length: Math.ceil(wanted / size) }, (_, i) => ({
      number: each.blocks++,
      samples: Math.min(size, wanted - i * size),
      caseNumber: each.number,
      caseWord: index * this.columns.length,
      index,
    }));
  }

  private async runBlocks(
    blocks: (Block & { index: number })[],
    all: readonly Pending[],
    words: Uint32Array,
    signal?: AbortSignal,
  ) {
    const { station, plan, settings, work } = this;
    const attach = async (backend: Awaited<ReturnType<Station['open']>>): Promise<void> => {
      this.pace = new Pace(FIRST_WORK);
      this.runner = new BlockRunner(backend, plan, settings.seed, STREAMS.samples, settings.kernel);
    };
    const cost = planCost(plan);
    if (!this.runner) await attach(await station.open(work));
    for (let next = 0; next < blocks.length; ) {
      signal?.throwIfAborted();
      await station.surviving(async () => {
        const runner = this.runner as BlockRunner;
        const count = Math.min(runner.mostBlocks, Math.ceil(this.pace.batch / cost / blocks[next].samples));
        const batch = blocks.slice(next, next + count);
        const started = performance.now();
        const results = await runner.run(batch, work, words);
        const done = cost * batch.reduce((sum, { samples }) => sum + samples, 0);
        this.pace.record(done, (performance.now() - started) / 1000, Infinity);
        for (const [i, { index }] of batch.entries()) all[index].pool.add(runner, results, i);
        next += batch.length;
      }, attach);
    }
  }
}
