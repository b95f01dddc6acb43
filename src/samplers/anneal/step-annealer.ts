/** Anneals any model with the blocked Gibbs chains of a query. Each temperature has tables of its own. */
import { tableSize } from '../../factors/loops.ts';
import { tabulate } from '../../factors/tables.ts';
import { randomBelow, seededRandom } from '../../math/random.ts';
import { logEntriesOf } from '../../model/log-factors.ts';
import { type Finding, observedValue, type Problem } from '../../model/problem.ts';
import { type StaticModel, stateCounts } from '../../model/types.ts';
import { type GibbsPlan, gibbsBlocks, gibbsPlan } from '../../plan/gibbs/plan.ts';
import { type PreparedProblem, prepareProblem } from '../../plan/prepare.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { RunContext } from '../../runtime/context.ts';
import { type ChainReader, ChainStates } from '../gibbs/chain-states.ts';
import { startingStates } from '../gibbs/starts.ts';
import { Sweeper } from '../gibbs/sweeper.ts';
import { packingOf } from '../packing.ts';
import { type Annealer, type AnnealingLength, type Explanation, FIXED_CHAINS } from './annealer.ts';
import { LocalSearch } from './local-search.ts';
import { temperaturesOf } from './temperatures.ts';

/** These chains are never started afresh, and zeros put higher barriers in their way, so a cooling starts hotter. */
const HEAT = 2;
/** The tables of one temperature's blocks have about so many entries. */
const LEVEL_ENTRIES = 2 ** 19;
const MIN_LEVELS = 4;
const MAX_LEVELS = 16;
/** The levels may take this share of the time limit to plan, at about so many seconds for each unit of a sweep's cost. */
const PLANNING_SHARE = 0.3;
const PLANNING_SECONDS = 1e-5;
/** Levels stay on the device up to so many words. Any others are planned again for each cooling. */
const MAX_KEPT_WORDS = 2 ** 26;
/** Of all the tables that stand for noisy nodes. */
const MAX_NOISY_ENTRIES = 2 ** 19;
/** Zeros can keep chains near their starts, so there are at least so many different ones. */
const MIN_CONSTRAINED_STARTS = 4;

/**
 * Cooling would maximise over the auxiliary variables of a noisy-max node, which have to be summed over. So the node
 * becomes a table, unless that is too large. A node that is observed to be absent has no such variables.
 */
function withNoisyTables({ model, findings }: Problem): StaticModel {
  if (model.kind !== 'network') return model;
  const sizes = stateCounts(model);
  const entries = model.nodes.map((node, v) =>
    node.type === 'noisy-max' && observedValue(findings, v) !== node.ranking[0]
      ? tableSize([...node.parents, v], sizes)
      : Infinity,
  );
  const nodes = [...model.nodes];
  let entriesLeft = MAX_NOISY_ENTRIES;
  for (const v of [...nodes.keys()].filter((u) => entries[u] < Infinity).sort((a, b) => entries[a] - entries[b])) {
    entriesLeft -= entries[v];
    if (entriesLeft >= 0) nodes[v] = tabulate(model, v);
  }
  return { ...model, nodes };
}

/** A variable with no evidence below it still has a best state. A likelihood of all ones keeps it from being dropped. */
function prepareAllVariables(problem: Problem): PreparedProblem {
  const neutral = problem.model.variables.map(({ states }, v): [number, Finding] => [
    v,
    { type: 'likelihood', weights: states.map(() => 1) },
  ]);
  const findings = new Map([...neutral, ...problem.findings]);
  return prepareProblem({ model: withNoisyTables(problem), findings, targets: [], joint: [] });
}

/** Where zeros forbid most changes of one variable, the chains move in blocks, and the tables say what those moves cost. */
function gapsAt(values: Float64Array, search: LocalSearch, prepared: PreparedProblem): Float64Array {
  const isGap = (gain: number): boolean => gain < 0 && gain > -Infinity;
  const gains = search.free.flatMap((v) => search.gainsOf(values, v).filter(isGap));
  const fromTables = (): number[] =>
    prepared.reduced().factors.flatMap((each) => [...logEntriesOf(each).filter(isGap)]);
  return Float64Array.from(gains.length > search.free.length / 2 ? gains : gains.concat(fromTables()), Math.abs);
}

export class StepAnnealer implements Annealer {
  readonly cost: number;
  readonly stride: number;
  readonly temperatures: readonly number[];
  best: Explanation & { readonly values: Float64Array };
  private readonly search: LocalSearch;
  /** By temperature. */
  private readonly kept = new Map<number, Sweeper>();
  private keptWords = 0;
  private opened = 0;
  private present?: { readonly temperature: number; readonly sweeper: Sweeper };

  static async open(problem: Problem, length: AnnealingLength, context: RunContext): Promise<StepAnnealer> {
    const prepared = prepareAllVariables(problem);
    const { variables, factors, sizes } = prepared.reduced();
    const blockEntries = Math.max(32, Math.min(2 ** 12, LEVEL_ENTRIES / variables.length));
    const { blocks } = gibbsBlocks(prepared, blockEntries);
    const planAt = (temperature: number): GibbsPlan =>
      gibbsPlan(prepared, { blocks, blockEntries, power: 1 / temperature });
    const plan = planAt(1);
    // A few hundred chains are too few to fill a GPU, so `auto` keeps them on the CPU.
    const backend = await context.anyBackend();
    const isConstrained = prepared.hybrid.length > 0 || factors.some(({ values }) => values.includes(0));
    const threads = backend.kind === 'cpu' && length.usesAllTime ? backend.width / LANES : FIXED_CHAINS;
    // The parts of a sweep that has stages occupy the threads by themselves.
    const superchains = Math.max(plan.stages.length > 1 ? 1 : threads, isConstrained ? MIN_CONSTRAINED_STARTS : 1);
    const random = seededRandom(context.seed);
    const starts = isConstrained
      ? await startingStates(prepared, { backend, plan, superchains, context, run: 0 })
      : new Uint32Array(superchains * sizes.length).map((_, i) => randomBelow(random, sizes[i % sizes.length]));
    const states = new ChainStates(backend, {
      packing: packingOf(plan.program, 1),
      superchains,
      chainGroups: superchains,
    });
    await states.start(starts);
    const read = await states.reader([...problem.model.variables.keys()], plan.program.sizes);
    return new StepAnnealer({ problem, prepared, plan, starts }, { states, read, planAt }, context);
  }

  private constructor(
    {
      problem,
      prepared,
      plan,
      starts,
    }: { problem: Problem; prepared: PreparedProblem; plan: GibbsPlan; starts: Uint32Array },
    private readonly chains: { states: ChainStates; read: ChainReader; planAt(temperature: number): GibbsPlan },
    private readonly context: RunContext,
  ) {
    this.search = new LocalSearch(problem);
    const values = this.search.climb(this.search.assignmentOf((v) => starts[v]));
    this.best = { values, logProbability: this.search.logProbabilityOf(values) };
    const affordable = Math.floor((PLANNING_SHARE * context.timeLimit) / (PLANNING_SECONDS * plan.cost));
    const levels = Math.max(MIN_LEVELS, Math.min(MAX_LEVELS, affordable));
    this.temperatures = temperaturesOf(gapsAt(values, this.search, prepared), levels, HEAT);
    this.cost = plan.cost * chains.states.chains;
    this.stride = Math.ceil(Math.min(64, 2 ** 14 / plan.cost));
  }

  /** The chains go on from where they are, since a random state may be impossible. */
  restart(): void {}

  async sweep(count: number, temperature: number): Promise<void> {
    const sweeper = await this.sweeperAt(temperature);
    let done: Promise<void> | undefined;
    for (let left = count; left > 0; left -= this.stride) {
      sweeper.beginRound(Math.min(left, this.stride));
      while (!sweeper.roundIsQueued) ({ done } = sweeper.queue(Infinity, Infinity));
    }
    await done;
  }

  async keepBest(): Promise<void> {
    const { search } = this;
    const columns = await this.chains.read();
    const { values } = this.best;
    for (let chain = 0; chain < this.chains.states.chains; chain++) {
      search.crossOver(
        values,
        search.assignmentOf((v) => columns[v][chain]),
      );
      if (this.context.aborted || this.context.secondsLeft <= 0) break;
    }
    this.best = { values: search.climb(values), logProbability: search.logProbabilityOf(values) };
  }

  private async sweeperAt(temperature: number): Promise<Sweeper> {
    const { present, kept, chains } = this;
    if (present?.temperature === temperature) return present.sweeper;
    if (present && !kept.has(present.temperature)) present.sweeper.free();
    let sweeper = kept.get(temperature);
    if (!sweeper) {
      sweeper = await Sweeper.open(chains.states, chains.planAt(temperature), this.context.seed, this.opened++);
      this.keptWords += sweeper.words;
      if (this.keptWords <= MAX_KEPT_WORDS) kept.set(temperature, sweeper);
    }
    this.present = { temperature, sweeper };
    return sweeper;
  }
}
