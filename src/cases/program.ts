/** Writes planned contractions and their factors as the buffers of `shaders/cases/propagate.wgsl`. */
import { recordLayout } from '../backends/layout.ts';
import { offsets, stridesOf, tableSize } from '../factors/loops.ts';
import { type CaseGraph, type Contractions, planContractions, summedScope, type Tensor } from './contractions.ts';
import { tableStarts } from './tables.ts';

export const CASE_LANES = 32;
/** The flags of a case are held as floats, which have this many bits for a whole number. */
export const FLAGS_PER_COLUMN = 24;

const OP = recordLayout('OP', ['kind', 'result', 'left', 'right', 'size', 'terms', 'offsets']);
const KIND = recordLayout('KIND', [
  'contract',
  'contractTable',
  'rescale',
  'evidence',
  'slice',
  'posterior',
  'tally',
  'total',
  'end',
]);
export const ANSWER = recordLayout('ANSWER', ['status', 'exponent']);
export const CASE_CONSTANTS = { ...OP.constants, ...KIND.constants, ...ANSWER.constants };

/** A larger tree is not planned. One workgroup of 32 cases then takes a core about a tenth of a second. */
const MAX_TREE_ENTRIES = 2 ** 21;
/** The bound on a tensor's smallest positive entry, which comes before its entries. */
const BOUND_WORDS = 1;
/**
 * A product's bound is that of its factors multiplied, which grows loose. So a tensor is rescaled, and its bound made
 * exact, once it holds this many tables and rescaled tensors; or fewer if it is a small one, which costs little.
 */
const MAX_UNSCALED_FACTORS = { small: 3, large: 4 };
const MAX_SMALL_SIZE = 16;
/** A cautious program scales every tensor up to 2^50, which nearly doubles the range of a product without overflow. */
const CAUTIOUS_HEADROOM = 50;
/** In nanoseconds of a CPU core for one case. */
const COSTS = { operation: 1, entry: 0.3, term: 0.2, slicedEntry: 0.8 };

export interface CaseProgram {
  readonly operations: Uint32Array;
  readonly operationWords: number;
  /** The words of tensors that one case needs. */
  readonly workWords: number;
  /** The entries of all posteriors, if they are written for each case, and if they are summed over the cases. */
  readonly writtenEntries: number;
  readonly talliedEntries: number;
  /** About how many nanoseconds one case takes a CPU core. */
  readonly cost: number;
  readonly headroom: number;
  /** A slower program with the same answers, which leaves fewer cases unsolved. */
  readonly cautious?: () => CaseProgram;
}

/**
 * What becomes of the posteriors. To be tallied, the findings need further columns: one for each `FLAGS_PER_COLUMN`
 * wanted factors, whose bits say which of them the case counts for, and then the weight.
 */
export type PosteriorUse = 'written' | 'tallied';

type OperationRecord = Partial<Record<Exclude<keyof typeof OP.offsets, 'kind'>, number>>;

/** Gives each tensor a place, and hands that on to a later one of the same size after its last use. */
class WorkSpace {
  words = 0;
  private readonly places = new Map<Tensor, number>();
  private readonly usesLeft = new Map<Tensor, number>();
  private readonly free = new Map<number, number[]>();

  constructor(
    private readonly sizes: readonly number[],
    uses: readonly Tensor[],
  ) {
    for (const tensor of uses) this.usesLeft.set(tensor, (this.usesLeft.get(tensor) ?? 0) + 1);
  }

  allocate(tensor: Tensor): number {
    const size = tableSize(tensor.scope, this.sizes);
    let place = this.free.get(size)?.pop();
    if (place === undefined) {
      place = (this.words + BOUND_WORDS) * CASE_LANES;
      this.words += BOUND_WORDS + size;
    }
    this.places.set(tensor, place);
    return place;
  }

  use(tensor: Tensor): number {
    const place = this.places.get(tensor) as number;
    const left = (this.usesLeft.get(tensor) as number) - 1;
    this.usesLeft.set(tensor, left);
    const size = tableSize(tensor.scope, this.sizes);
    if (left === 0 && !this.free.get(size)?.push(place)) this.free.set(size, [place]);
    return place;
  }
}

class ProgramWriter {
  cost = 0;
  readonly space: WorkSpace;
  private readonly records: number[] = [];
  private readonly lists: number[] = [];
  private readonly posteriors: ReadonlySet<Tensor>;
  private readonly factorCounts = new Map<Tensor, number>();
  private readonly tableStarts: readonly number[];
  private readonly columnOf: ReadonlyMap<number, number>;

  constructor(
    private readonly graph: CaseGraph,
    { collect, distribute, posteriors }: Contractions,
    private readonly isCautious: boolean,
  ) {
    const tensors = [...collect, ...distribute];
    const inputs = tensors.flatMap((tensor) => (tensor.type === 'product' ? [tensor.left, tensor.right] : []));
    this.space = new WorkSpace(graph.sizes, [...inputs, ...collect.slice(-1), ...posteriors]);
    this.posteriors = new Set(posteriors);
    this.columnOf = new Map(graph.observed.map((v, column) => [v, column]));
    this.tableStarts = tableStarts(graph.scopes.map((scope) => tableSize(scope, graph.sizes)));
  }

  add(
    kind: keyof typeof KIND.offsets,
    { result = 0, left = 0, right = 0, size = 0, terms = 0, offsets = 0 }: OperationRecord,
  ): void {
    this.records.push(KIND.offsets[kind], result, left, right, size, terms, offsets);
    this.cost += COSTS.operation + COSTS.entry * size;
  }

  compute(tensor: Tensor): void {
    const { sizes, scopes } = this.graph;
    const { scope } = tensor;
    const size = tableSize(scope, sizes);
    const common = { result: this.space.allocate(tensor), size, offsets: this.lists.length };
    if (tensor.type === 'evidence') this.add('evidence', { ...common, left: this.columnOf.get(scope[0]) });
    else if (tensor.type === 'product') {
      const { left, right } = tensor;
      const summed = summedScope(tensor);
      const terms = tableSize(summed, sizes) - 1;
      const isTable = right.type === 'table';
      for (const over of [scope, summed]) {
        const [a, b] = [this.entriesOf(over, left.scope), this.entriesOf(over, right.scope)];
        for (let i = over === scope ? 0 : 1; i < a.length; i++)
          this.lists.push(a[i] * CASE_LANES, b[i] * (isTable ? 1 : CASE_LANES));
      }
      const rightStart = isTable ? this.tableStarts[right.factor + 1] : this.space.use(right);
      this.add(isTable ? 'contractTable' : 'contract', {
        ...common,
        left: this.space.use(left),
        right: rightStart,
        terms,
      });
      this.cost += COSTS.term * size * terms;
      const factors = this.unscaledFactors(left) + this.unscaledFactors(right);
      const isDue = factors >= MAX_UNSCALED_FACTORS[size > MAX_SMALL_SIZE ? 'large' : 'small'];
      if (this.isCautious || (isDue && !this.posteriors.has(tensor))) this.add('rescale', common);
      else this.factorCounts.set(tensor, factors);
    } else {
      const whole = scopes[tensor.factor] ?? [];
      const fixed = whole.filter((v) => !scope.includes(v));
      for (const entry of this.entriesOf(scope, whole)) this.lists.push(entry);
      for (const [j, stride] of stridesOf(fixed, whole, sizes).entries())
        this.lists.push(this.columnOf.get(fixed[j]) as number, stride);
      this.add('slice', { ...common, right: this.tableStarts[tensor.factor + 1], terms: fixed.length });
      this.cost += COSTS.slicedEntry * (size + fixed.length);
    }
  }

  finish(): Pick<CaseProgram, 'operations' | 'operationWords' | 'workWords' | 'cost'> {
    this.add('end', {});
    const operationWords = this.records.length;
    const operations = new Uint32Array(operationWords + this.lists.length);
    operations.set(this.records);
    operations.set(this.lists, operationWords);
    return { operations, operationWords, workWords: this.space.words, cost: this.cost };
  }

  private unscaledFactors(tensor: Tensor): number {
    return this.factorCounts.get(tensor) ?? Number(tensor.type !== 'evidence');
  }

  /** For each configuration of `over`, its entry in a table over `scope`, whose other variables are in their first state. */
  private entriesOf(over: readonly number[], scope: readonly number[]): Int32Array {
    const { sizes } = this.graph;
    const counts = over.map((v) => sizes[v]);
    return offsets(counts, stridesOf(over, scope, sizes), 0, over.length);
  }
}

function writeProgram(graph: CaseGraph, plan: Contractions, use: PosteriorUse, isCautious: boolean): CaseProgram {
  const writer = new ProgramWriter(graph, plan, isCautious);
  const { space } = writer;
  for (const tensor of plan.collect) writer.compute(tensor);
  writer.add('total', { left: space.use(plan.collect.at(-1) as Tensor) });
  // A case is tallied only once all its products are known to be safe.
  for (const tensor of plan.distribute) writer.compute(tensor);
  const firstFlags = graph.observed.length;
  const weightColumn = firstFlags + Math.ceil(plan.posteriors.length / FLAGS_PER_COLUMN);
  let entries = 0;
  plan.posteriors.forEach((tensor, i) => {
    const posterior = { result: entries, left: space.use(tensor), size: tableSize(tensor.scope, graph.sizes) };
    const flag = { offsets: firstFlags + Math.floor(i / FLAGS_PER_COLUMN), terms: 2 ** (i % FLAGS_PER_COLUMN) };
    if (use === 'written') writer.add('posterior', posterior);
    else writer.add('tally', { ...posterior, ...flag, right: weightColumn });
    entries += posterior.size;
  });
  const [writtenEntries, talliedEntries] = use === 'written' ? [entries, 0] : [0, entries];
  return { ...writer.finish(), writtenEntries, talliedEntries, headroom: isCautious ? CAUTIOUS_HEADROOM : 0 };
}

/** Undefined if the junction tree is too large for the kernel. */
export function caseProgram(graph: CaseGraph, use: PosteriorUse): CaseProgram | undefined {
  const plan = planContractions(graph, MAX_TREE_ENTRIES);
  return plan && { ...writeProgram(graph, plan, use, false), cautious: () => writeProgram(graph, plan, use, true) };
}
