/** Models as people write them: the arguments of the builders, and the content of a JSON model file. */
import type { DeterministicOperator, Notes, Schema } from '../types.ts';

type ByName<T> = { readonly [name: string]: T };

/**
 * A T for each configuration of the discrete parents: objects or lists nested one level a parent, or one flat list
 * with the last parent fastest. The key `*` stands for the states not named.
 */
export type ByConfiguration<T> = T | readonly ByConfiguration<T>[] | { readonly [state: string]: ByConfiguration<T> };

/** Probabilities in the order of the states, or by state, or that of the true state alone. */
export type RowSpec = readonly number[] | ByName<number> | number;

export interface LinearSpec {
  readonly intercept?: number;
  readonly coefficients?: ByName<number>;
}

export interface GaussianSpec {
  /** Where every continuous parent is 0. */
  readonly mean?: number;
  readonly coefficients?: ByName<number>;
  readonly deviation: number;
}

export interface NoisyOrSpec {
  /** The probability that a parent alone makes the child true: when it is true, or for each of its states. */
  readonly causes: ByName<number | ByName<number>>;
  readonly leak?: number;
}

export interface NoisyMaxSpec {
  /** The child's states from absent to strongest. */
  readonly ranking: readonly string[];
  /** By parent and by its state, what that cause alone produces. A state left out produces nothing. */
  readonly causes: ByName<ByName<RowSpec>>;
  readonly leak?: RowSpec;
}

export interface DeterministicSpec {
  readonly operator: DeterministicOperator;
  /** For at-least. */
  readonly k?: number;
  /** For logical operators: the states in which a parent counts as true. */
  readonly when?: ByName<string | readonly string[]>;
  /** For sum: a factor for each parent's score. */
  readonly weights?: ByName<number>;
  /** For min, max and sum: the number that each state of a parent stands for. */
  readonly scores?: ByName<ByName<number>>;
  /** For min, max and sum: the result moves on to the next of `outcomes` (by default the states) at each cut. */
  readonly cuts?: readonly number[];
  readonly outcomes?: readonly string[];
}

/** A variable and exactly one distribution. */
export interface NodeSpec extends Notes {
  /** By default `true` and `false`; a Gaussian or a mixture has none. */
  readonly states?: readonly string[];
  /** Which of two states counts as true, where their names do not say. */
  readonly trueState?: string;
  readonly parents?: readonly string[];
  /** Further spellings of a missing cell in its column of a table, such as `-999`. */
  readonly missing?: readonly string[];
  /** Where an editor draws the node: x and y of its top left corner, and its width and height. */
  readonly position?: readonly number[];
  readonly size?: readonly number[];
  readonly stateLabels?: ByName<string>;
  readonly table?: ByConfiguration<RowSpec>;
  readonly noisyOr?: NoisyOrSpec;
  readonly noisyMax?: NoisyMaxSpec;
  readonly deterministic?: DeterministicOperator | DeterministicSpec;
  readonly gaussian?: ByConfiguration<GaussianSpec>;
  readonly mixture?: ByConfiguration<readonly (GaussianSpec & { readonly weight: number })[]>;
  readonly probit?: ByConfiguration<LinearSpec>;
  readonly logit?: ByConfiguration<LinearSpec>;
  readonly softmax?: ByConfiguration<ByName<LinearSpec>>;
}

export type NodeSpecs = ByName<NodeSpec>;

interface SpecHeader<Kind extends string> extends Notes {
  readonly $schema?: string;
  readonly version?: 1;
  readonly kind?: Kind;
  readonly name?: string;
}

export interface NetworkSpec<V = NodeSpecs> extends SpecHeader<'network'> {
  /** `learn` made it. In a table, a value that is none of its states counts as missing. */
  readonly learned?: boolean;
  readonly variables: V;
}

/** Either `values` or `energies`, where a value is exp(−energy). */
export interface FactorSpec<Name extends string = string> {
  readonly scope: readonly Name[];
  readonly values?: ByConfiguration<number>;
  readonly energies?: ByConfiguration<number>;
}

export type StateLists = ByName<readonly string[]>;

export interface FieldSpec<V = StateLists, F = readonly FactorSpec[]> extends SpecHeader<'field'> {
  /** The states of each variable. */
  readonly variables: V;
  readonly factors: F;
  /** The log of a constant factor. */
  readonly logScale?: number;
}

export interface DynamicSpec<V = NodeSpecs> extends SpecHeader<'dynamic'> {
  /** One slice. A parent in an earlier slice is `NAME[t-1]`, `NAME[t-2]` and so on. */
  readonly variables: V;
  /** The past that the first steps depend on: `NAME` or `NAME[0]` at t = 0, `NAME[-1]` before it. */
  readonly prior?: NodeSpecs;
}

export interface HiddenMarkovSpec<State extends string = string, Reading extends string = string>
  extends SpecHeader<'hidden-markov'> {
  readonly states: readonly State[];
  /** The states of a discrete reading. Without them, `emission` holds a Gaussian for each state. */
  readonly symbols?: readonly Reading[];
  /** The state at t = 0, one step before the first reading. */
  readonly prior: RowSpec;
  readonly transition: ByConfiguration<RowSpec>;
  readonly emission: ByConfiguration<RowSpec | GaussianSpec>;
}

export type ModelSpec = NetworkSpec | FieldSpec | DynamicSpec | HiddenMarkovSpec;

type NamesOf<V> = `${keyof V & (string | number)}`;

type StatesOf<Spec> = Spec extends readonly (infer State extends string)[]
  ? State
  : Spec extends { readonly states: readonly (infer State extends string)[] }
    ? State
    : Spec extends { readonly gaussian: unknown } | { readonly mixture: unknown }
      ? number
      : 'true' | 'false';

/** The names and states that a spec declares. */
export type SchemaOf<V> = string extends keyof V
  ? Schema
  : { -readonly [K in keyof V as NamesOf<Pick<V, K>>]: StatesOf<V[K]> };

type StatesNamed<S, Name> = Name extends keyof S
  ? S[Name]
  : Name extends `${infer Base extends keyof S & string}[t-${number}]`
    ? S[Base]
    : string;

/** Each `Check…` type is intersected with a spec. It is `unknown` at a right name, and `never` at a wrong one. */
type CheckKeys<T, Allowed, Inner = unknown> = T extends readonly unknown[] | number | string
  ? unknown
  : string extends keyof T
    ? unknown
    : { readonly [K in keyof T]: NamesOf<Pick<T, K>> extends Allowed ? Inner : never };

type CheckLeaf<T, States, Parent> = T extends { readonly coefficients: infer C }
  ? { readonly coefficients: CheckKeys<C, Parent> }
  : CheckKeys<T, States>;

type CheckRows<T, Scope, S, States, Parent> = Scope extends readonly [infer First, ...infer Rest]
  ? number extends StatesNamed<S, First>
    ? CheckRows<T, Rest, S, States, Parent>
    : CheckKeys<T, StatesNamed<S, First> | '*'> &
        (T extends readonly unknown[] ? unknown : { readonly [K in keyof T]: CheckRows<T[K], Rest, S, States, Parent> })
  : Scope extends readonly []
    ? CheckLeaf<T, States, Parent>
    : unknown;

/** `causes`, `when`, `scores` and `weights` are keyed by parent, and then hold or are keyed by its states. */
type CheckByParent<T, S, Parent> = CheckKeys<T, Parent> & {
  readonly [K in keyof T]: CheckStates<T[K], StatesNamed<S, K>> & CheckKeys<T[K], StatesNamed<S, K>>;
};

type CheckStates<T, States> = T extends string | readonly string[]
  ? string extends (T extends string ? T : T[number])
    ? unknown
    : States | readonly States[]
  : unknown;

type CheckCompact<T, S, States, Parent> = T extends string
  ? unknown
  : {
      readonly [K in keyof T]: K extends 'causes' | 'when' | 'scores' | 'weights'
        ? CheckByParent<T[K], S, Parent>
        : K extends 'ranking' | 'outcomes'
          ? CheckStates<T[K], States>
          : unknown;
    };

type ParentsOf<Spec> = Spec extends { readonly parents: infer P extends readonly string[] } ? P : [];

type CheckNode<Spec, S, Name> = {
  readonly [K in keyof Spec]: K extends 'parents'
    ? CheckStates<Spec[K], Name>
    : K extends 'trueState'
      ? CheckStates<Spec[K], StatesOf<Spec>>
      : K extends 'table' | 'softmax'
        ? CheckRows<Spec[K], ParentsOf<Spec>, S, StatesOf<Spec>, never>
        : K extends 'gaussian' | 'mixture' | 'probit' | 'logit'
          ? CheckRows<Spec[K], ParentsOf<Spec>, S, string, ParentsOf<Spec>[number]>
          : K extends 'noisyOr' | 'noisyMax' | 'deterministic'
            ? CheckCompact<Spec[K], S, StatesOf<Spec>, Name>
            : K extends keyof NodeSpec
              ? unknown
              : never;
};

/** Makes a wrong name of a variable or a state a compile error. `Suffix` is what may follow a parent's name. */
export type CheckNodes<V, Suffix extends string = ''> = string extends keyof V
  ? unknown
  : { readonly [K in keyof V]: CheckNode<V[K], SchemaOf<V>, `${NamesOf<V>}${Suffix}`> };

type CheckFactor<F, V> = F extends { readonly scope: infer Scope extends readonly string[] }
  ? string extends Scope[number]
    ? unknown
    : {
        readonly [K in keyof F]: K extends 'scope'
          ? readonly NamesOf<V>[]
          : CheckRows<F[K], Scope, SchemaOf<V>, never, never>;
      }
  : unknown;

export type CheckFactors<F, V> = { readonly [K in keyof F]: CheckFactor<F[K], V> };
