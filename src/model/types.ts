/**
 * Models as plain, immutable data. Variables are referred to by their index in `variables`.
 * A "configuration" of several discrete variables is numbered with the last one varying fastest.
 */

/** Text for people to read. */
export interface Notes {
  /** A name to display, which may hold what the real name cannot. */
  readonly label?: string;
  readonly description?: string;
}

export interface VariableNotes extends Notes {
  /** Where an editor draws the node's top left corner, in pixels, with y downwards. */
  readonly position?: readonly [x: number, y: number];
  readonly size?: readonly [width: number, height: number];
  /** One for each state; empty for a state that has none. */
  readonly stateLabels?: readonly string[];
}

/** A discrete variable, or a continuous one when it has no states. */
export interface Variable extends VariableNotes {
  readonly name: string;
  readonly states: readonly string[];
  /** Further spellings of a missing cell in its column of a table, such as `-999`. */
  readonly missing?: readonly string[];
}

interface NodeParents {
  /** The discrete parents. */
  readonly parents: readonly number[];
  /** The continuous parents. */
  readonly inputs: readonly number[];
}

/** One row for each configuration of the parents, with the child fastest. Rows sum to one. */
export interface TableNode extends NodeParents {
  readonly type: 'table';
  readonly probabilities: Float64Array;
  /** As in a `Factor`. Only a table that stands for another type of node has them. */
  readonly logs?: Float64Array;
}

/** Each parent and the leak produce a state independently; the child takes the strongest. Noisy-OR has two states. */
export interface NoisyMaxNode extends NodeParents {
  readonly type: 'noisy-max';
  /** The child's states from the weakest (absent) to the strongest. */
  readonly ranking: readonly number[];
  /** For each parent, a row over the child's states for each of the parent's states. */
  readonly effects: readonly Float64Array[];
  readonly leak: Float64Array;
}

export type DeterministicOperator = 'and' | 'or' | 'not' | 'xor' | 'at-least' | 'min' | 'max' | 'sum';

/**
 * The parents' states have scores, which `combine` reduces to one. The child is `outcomes[n]`, where n is the number
 * of `cuts` (ascending) that are at or below that score. `operator` is what the spec called this rule.
 */
export interface DeterministicNode extends NodeParents {
  readonly type: 'deterministic';
  readonly operator: DeterministicOperator;
  readonly scores: readonly (readonly number[])[];
  readonly combine: 'sum' | 'min' | 'max';
  readonly cuts: readonly number[];
  readonly outcomes: readonly number[];
}

/** intercept + Σ coefficients[j] · inputs[j] */
export interface Linear {
  readonly intercept: number;
  readonly coefficients: readonly number[];
}

export interface GaussianComponent extends Linear {
  readonly weight: number;
  /** The standard deviation, which may be 0. */
  readonly deviation: number;
}

/** A mixture of linear Gaussians for each configuration of the parents. Every row has as many components. */
export interface GaussianNode extends NodeParents {
  readonly type: 'gaussian';
  readonly rows: readonly (readonly GaussianComponent[])[];
}

/** The first of two states has probability Φ(a) or 1 / (1 + exp(−a)), where a is the row of the configuration. */
export interface ThresholdNode extends NodeParents {
  readonly type: 'probit' | 'logit';
  readonly rows: readonly Linear[];
}

/** State k has probability proportional to exp(rows[configuration][k]). */
export interface SoftmaxNode extends NodeParents {
  readonly type: 'softmax';
  readonly rows: readonly (readonly Linear[])[];
}

export type Node = TableNode | NoisyMaxNode | DeterministicNode | GaussianNode | ThresholdNode | SoftmaxNode;

/** For each variable's name, the union of its states' names, or `number` for a continuous variable. */
export type Schema = Record<string, string | number>;

interface ModelBase<S extends Schema> extends Notes {
  readonly name: string;
  readonly variables: readonly Variable[];
  /** What the model's file held and a model cannot, such as colours. `writeModel` warns that it is lost. */
  readonly omitted?: readonly string[];
  /** `learn` made it, so its states are only those of the training data. In a table, any other value counts as missing. */
  readonly learned?: boolean;
  /** Never set: it carries the names to the type checker. */
  readonly schema?: S;
}

/** A Bayesian network. `nodes[i]` is the distribution of `variables[i]`. */
export interface Network<S extends Schema = Schema> extends ModelBase<S> {
  readonly kind: 'network';
  readonly nodes: readonly Node[];
  /** Every variable, after its parents. */
  readonly order: readonly number[];
}

/** A non-negative value for each configuration of `scope`. */
export interface Factor {
  readonly scope: readonly number[];
  readonly values: Float64Array;
  /** The entries' logs, if some are too small for float64. `values` then has a tiny positive number in their place. */
  readonly logs?: Float64Array;
}

/** A Markov random field over discrete variables: exp(logScale) times the product of its factors. */
export interface Field<S extends Schema = Schema> extends ModelBase<S> {
  readonly kind: 'field';
  readonly factors: readonly Factor[];
  readonly logScale: number;
}

/**
 * A network that repeats in time, with `variables` in each slice. With n variables, a node of `transition` refers
 * to variable v, k steps earlier, as k·n + v, for k from 0 to `lags`.
 */
export interface DynamicNetwork<S extends Schema = Schema> extends ModelBase<S> {
  readonly kind: 'dynamic';
  /** The Markov order. */
  readonly lags: number;
  /** The distribution of each variable at every t ≥ 1. */
  readonly transition: readonly Node[];
  /** The variables of a slice, each after its parents in that slice. */
  readonly order: readonly number[];
  /** The past that the first steps depend on. Its variable i is `priorOf[i]`, numbered k·n + v as seen from t = 1. */
  readonly prior: Network;
  readonly priorOf: readonly number[];
}

export type StaticModel<S extends Schema = Schema> = Network<S> | Field<S>;
export type Model<S extends Schema = Schema> = StaticModel<S> | DynamicNetwork<S>;

export function tableNode(parents: readonly number[], probabilities: Float64Array): TableNode {
  return { type: 'table', parents, inputs: [], probabilities };
}

export function isContinuous(variable: Variable): boolean {
  return variable.states.length === 0;
}

/** The number of states of each variable; 0 for a continuous one. */
export function stateCounts({ variables }: Pick<Model, 'variables'>): number[] {
  return variables.map((variable) => variable.states.length);
}

export function allParents(node: Node): number[] {
  return [...node.parents, ...node.inputs];
}
