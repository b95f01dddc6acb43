/** Runs a program of exact propagation on many cases, in batches, on either backend. */
import type { Backend, Kernel, Words } from '../backends/backend.ts';
import { BufferSet } from '../backends/buffer-set.ts';
import type { JobShape } from '../backends/choice.ts';
import type { ResumableJob, RunContext } from '../runtime/context.ts';
import type { CaseFindings } from './columns.ts';
import { ANSWER, CASE_CONSTANTS, CASE_LANES, type CaseProgram } from './program.ts';
import type { PackedTables } from './tables.ts';

/** The most words of tensors, and of findings and answers, that a batch has. */
const MAX_WORK_WORDS = 2 ** 26;
const MAX_COLUMN_WORDS = { cpu: 2 ** 20, gpu: 2 ** 23 };
/** A CPU thread gets this many workgroups, each of which goes through its cases in memory that stays in the cache. */
const GROUPS_PER_THREAD = 4;
/** A costlier case would keep one invocation of a GPU busy for longer than a dispatch should take. */
const MAX_GPU_COST = 1e5;
/** If more of the cases are unsolved, the cautious program takes over. */
const MAX_UNSOLVED_SHARE = 0.01;

export interface Propagated {
  /** The log of each case's sum over the product of the factors. */
  readonly logTotals: Float64Array;
  /** Entry k of the posteriors, taken together, is at k · rows + row if they are written, and at k if tallied. */
  readonly posteriors: Float64Array;
  /** The cases that are impossible, too unlikely for float32, or lack a sliced cell. They have no answer here, and are not tallied. */
  readonly unsolved: number[];
}

export class Propagator implements ResumableJob {
  readonly cost: number;
  private rowsSoFar = 0;
  private backend!: Backend;
  private kernel!: Kernel;
  private set!: BufferSet;
  private staging = new Float32Array();
  /** The present call of `propagate`, and how many of its rows are done. */
  private call!: { findings: CaseFindings; tables: PackedTables; result: Propagated; next: number };
  /** What the buffers of the same names hold. */
  private uploaded: Record<string, Words> = {};

  constructor(
    private program: CaseProgram,
    private readonly context: RunContext,
  ) {
    this.cost = program.cost;
  }

  /** As much work again as there has been is expected to follow. */
  get coreSeconds(): number {
    return 2e-9 * this.cost * this.rowsSoFar;
  }

  get shape(): JobShape {
    const { workWords, writtenEntries, talliedEntries } = this.program;
    const { rows, columns } = this.call.findings;
    const words = columns.length + ANSWER.words + writtenEntries + talliedEntries / CASE_LANES;
    const invocations = this.cost > MAX_GPU_COST ? CASE_LANES : MAX_WORK_WORDS / workWords;
    return { invocations: Math.max(CASE_LANES, Math.min(rows, invocations)), bytes: 8 * words * this.rowsSoFar };
  }

  get done(): boolean {
    return this.call.next >= this.call.findings.rows;
  }

  async propagate(findings: CaseFindings, tables: PackedTables): Promise<Propagated> {
    const { rows } = findings;
    const { writtenEntries, talliedEntries } = this.program;
    const posteriors = new Float64Array(rows * writtenEntries + talliedEntries);
    this.call = { findings, tables, result: { logTotals: new Float64Array(rows), posteriors, unsolved: [] }, next: 0 };
    this.rowsSoFar += rows;
    await this.context.run(this);
    const { result } = this.call;
    if (result.unsolved.length <= MAX_UNSOLVED_SHARE * rows || !this.program.cautious) return result;
    this.program = this.program.cautious();
    return this.propagate(findings, tables);
  }

  async attach(backend: Backend): Promise<void> {
    const shaders = [backend.tally, 'cases/propagate.wgsl'] as const;
    this.kernel = await backend.compile({ shaders, lanes: CASE_LANES, constants: CASE_CONSTANTS });
    this.backend = backend;
    this.set = new BufferSet(backend);
    this.uploaded = {};
  }

  async advance(count: number): Promise<number> {
    const { backend, kernel, set, program, call } = this;
    const { operationWords, talliedEntries, headroom } = program;
    const workWords = program.workWords * CASE_LANES;
    const answerColumns = ANSWER.words + program.writtenEntries;
    const maxGroups = Math.max(1, Math.floor(Math.min(MAX_WORK_WORDS, backend.bufferWords) / workWords));
    const tileWords = CASE_LANES * (call.findings.columns.length + answerColumns) + talliedEntries;
    const isGpu = backend.kind === 'gpu';
    const maxTiles = Math.min(Math.ceil(MAX_COLUMN_WORDS[backend.kind] / tileWords), isGpu ? maxGroups : Infinity);
    const rowsLeft = call.findings.rows - call.next;
    const tiles = Math.min(maxTiles, Math.ceil(Math.min(count, rowsLeft) / CASE_LANES));
    const groups = isGpu ? tiles : Math.min(tiles, maxGroups, (GROUPS_PER_THREAD * backend.width) / CASE_LANES);
    const cases = tiles * CASE_LANES;
    const rows = Math.min(cases, rowsLeft);
    set.reserve({
      findings: cases * call.findings.columns.length,
      work: groups * workWords,
      answers: cases * answerColumns,
      sums: tiles * talliedEntries,
    });
    this.upload('operations', program.operations);
    this.upload('tables', call.tables.tables);
    const buffers = { ...set.buffers };
    backend.write(buffers.findings, this.stage(rows, cases));
    backend.run([{ kernel, buffers, params: { operationWords, workWords, cases, talliedEntries, headroom }, groups }]);
    const [answers, sums] = await Promise.all([
      backend.read(buffers.answers, 0, cases * answerColumns),
      talliedEntries > 0 ? backend.read(buffers.sums, 0, tiles * talliedEntries) : new ArrayBuffer(0),
    ]);
    this.gather(new Float32Array(answers), new Float32Array(sums), rows, cases);
    call.next += rows;
    return cases;
  }

  private upload(name: string, contents: Words): void {
    if (this.uploaded[name] === contents) return;
    this.set.reserve({ [name]: contents.length });
    this.backend.write(this.set.buffers[name], contents);
    this.uploaded[name] = contents;
  }

  /** The next rows of the findings, as floats. The lanes beyond them get zeros, and so have no weight. */
  private stage(rows: number, cases: number): Float32Array {
    const { findings, next } = this.call;
    const words = cases * findings.columns.length;
    if (this.staging.length < words) this.staging = new Float32Array(words);
    for (const [j, column] of findings.columns.entries()) {
      this.staging.set(column.subarray(next, next + rows), j * cases);
      this.staging.fill(0, j * cases + rows, (j + 1) * cases);
    }
    return this.staging.subarray(0, words);
  }

  private gather(answers: Float32Array, sums: Float32Array, rows: number, cases: number): void {
    const { writtenEntries, talliedEntries } = this.program;
    const { findings, tables, result, next } = this.call;
    const { logTotals, posteriors, unsolved } = result;
    const column = (j: number): Float32Array => answers.subarray(j * cases, j * cases + rows);
    const [status, exponents] = [column(ANSWER.offsets.status), column(ANSWER.offsets.exponent)];
    for (let i = 0; i < rows; i++) {
      if (status[i] > 0) logTotals[next + i] = Math.log(status[i]) + Math.LN2 * exponents[i] + tables.logScale;
      else unsolved.push(next + i);
    }
    for (let k = 0; k < writtenEntries; k++) posteriors.set(column(ANSWER.words + k), k * findings.rows + next);
    for (let tile = 0; tile * talliedEntries < sums.length; tile++) {
      if (status[tile * CASE_LANES] === 0) continue;
      for (let k = 0; k < talliedEntries; k++) posteriors[k] += sums[tile * talliedEntries + k];
    }
  }
}
