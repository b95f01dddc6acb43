/** The two ways to put a discrete question to a junction tree: the model's own tree, or one cut to the question. */

import { decomposesCheaply } from '../factors/decompose.ts';
import { factorise, variablesInOrder } from '../factors/factor-graph.ts';
import type { Structure } from '../factors/greedy-ordering.ts';
import { tableSize } from '../factors/loops.ts';
import { type Potential, potentialOf, potentialOfLogs } from '../factors/potentials.ts';
import { consistentDomains } from '../factors/support.ts';
import { freeScope, indicator, keptEntries, restrict } from '../factors/tables.ts';
import { NoAnswerError } from '../model/errors.ts';
import { scopesOf } from '../model/graph.ts';
import type { Findings } from '../model/problem.ts';
import type { StaticModel } from '../model/types.ts';
import { type JunctionTree, junctionTree, MAX_STORED } from './junction-tree.ts';
import { propagate } from './propagate.ts';

export type Scopes = readonly (readonly number[])[];

export interface Answer {
  readonly logEvidence: number;
  /** For each scope asked about, its posterior by configuration. */
  readonly posteriors: Float64Array[];
}

export interface Pass {
  /** Estimated multiply-adds; infinite if the pass cannot run. */
  readonly cost: number;
  /** `logWeights` are further factors, over the first scopes asked about. */
  run(logWeights: readonly Float64Array[]): Answer;
}

/** What it costs to cut a tree to a question, for each factor, in multiply-adds. */
export const PLANNING_COST = 3e4;

export function tooLarge(): NoAnswerError {
  return new NoAnswerError('the problem is too large for this exact method; use --method importance or --method gibbs');
}

export const REFUSED: Pass = {
  cost: Infinity,
  run() {
    throw tooLarge();
  },
};

/** The factors of the kept variables over only the states that arc consistency leaves, followed by `scopes`. */
export function narrowed(model: StaticModel, findings: Findings, kept: readonly number[], scopes: Scopes) {
  const graph = factorise(model, findings, kept);
  const domains = consistentDomains(graph.factors, graph.sizes, graph.domains);
  const sizes = graph.sizes.map((size, v) => domains[v]?.length ?? size);
  const structure: Structure = {
    sizes,
    variables: graph.variables.filter((v) => sizes[v] > 1),
    scopes: [...graph.factors.map((factor) => factor.scope), ...scopes].map((scope) => freeScope(scope, sizes, [])),
  };
  const potentials = (): Potential[] =>
    graph.factors.map((factor) => potentialOf(restrict(factor, graph.sizes, domains).values));
  return { graph, domains, structure, potentials };
}

/** A pass over the kept variables alone, with the findings sliced out. */
export function tailoredPass(
  model: StaticModel,
  findings: Findings,
  kept: readonly number[],
  scopes: Scopes,
  build: (structure: Structure) => JunctionTree,
): Pass {
  const { graph, domains, structure, potentials } = narrowed(model, findings, kept, scopes);
  const tree = build(structure);
  if (tree.cost === Infinity || scopes.some((scope) => tableSize(scope, graph.sizes) > MAX_STORED / 4)) return REFUSED;
  return {
    cost: tree.cost,
    run(logWeights) {
      const weights = logWeights.map((values, i) => restrict({ scope: scopes[i], values }, graph.sizes, domains));
      const slots = potentials().concat(weights.map(({ values }) => potentialOfLogs(values)));
      const wanted = scopes.map((_, i) => graph.factors.length + i);
      const { logTotal, posteriors } = propagate(tree, slots, wanted);
      const widen = (narrow: Float64Array, i: number): Float64Array => {
        const whole = new Float64Array(tableSize(scopes[i], graph.sizes));
        for (const [k, entry] of keptEntries(scopes[i], graph.sizes, domains).entries()) whole[entry] = narrow[k];
        return whole;
      };
      return { logEvidence: graph.logScale + logTotal, posteriors: posteriors.map(widen) };
    },
  };
}

/** A tree of a whole model. Its slots are the variables, for findings and marginals, and then the factors. */
interface ModelTree {
  readonly tree: JunctionTree;
  readonly slots: readonly (Potential | undefined)[];
  readonly logScale: number;
  /** The slot of each scope of several variables. */
  readonly slotOf: ReadonlyMap<string, number>;
}

const modelTrees = new WeakMap<StaticModel, ModelTree | undefined>();
/** A larger model is always cut to the question first. */
const MAX_SCOPE_ENTRIES = 20_000;

function buildModelTree(model: StaticModel): ModelTree | undefined {
  if (model.kind === 'network' && !model.nodes.every(decomposesCheaply)) return undefined;
  if (scopesOf(model).reduce((sum, scope) => sum + scope.length, 0) > MAX_SCOPE_ENTRIES) return undefined;
  const { sizes, factors, variables, logScale } = factorise(model, new Map(), variablesInOrder(model));
  const scopes = [...model.variables.map((_, v) => [v]), ...factors.map((factor) => factor.scope)];
  const worthwhile = PLANNING_COST * factors.length;
  const tree = junctionTree({ sizes, scopes, variables }, worthwhile / 4);
  if (tree.cost > worthwhile) return undefined;
  const slots = [...model.variables.map(() => undefined), ...factors.map(({ values }) => potentialOf(values.slice()))];
  return { tree, slots, logScale, slotOf: new Map(scopes.map((scope, slot) => [`${scope}`, slot])) };
}

/** A pass over the model's own tree, if using that is cheaper than planning another, and it holds the scopes. */
export function modelPass(model: StaticModel, findings: Findings, scopes: Scopes): Pass | undefined {
  if (!modelTrees.has(model)) modelTrees.set(model, buildModelTree(model));
  const whole = modelTrees.get(model);
  if (!whole) return undefined;
  const wanted = scopes.map((scope) => (scope.length === 1 ? scope[0] : (whole.slotOf.get(`${scope}`) ?? -1)));
  if (wanted.includes(-1)) return undefined;
  return {
    cost: whole.tree.cost,
    run() {
      const slots = [...whole.slots];
      const { sizes } = whole.tree.structure;
      for (const [v, finding] of findings) {
        if (finding.type === 'state') slots[v] = potentialOf(indicator(v, sizes[v], [finding.state]).values);
        if (finding.type === 'likelihood') slots[v] = potentialOf(Float64Array.from(finding.weights));
      }
      const { logTotal, posteriors } = propagate(whole.tree, slots, wanted);
      return { logEvidence: whole.logScale + logTotal, posteriors };
    },
  };
}
