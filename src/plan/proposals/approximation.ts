/**
 * A problem as discrete factors alone, so that the evidence reaches a proposal through every kind of node. Each group of
 * continuous variables becomes the factor of its likelihood, and each wide sum is rounded. The weights make up the difference.
 */
import type { ReducedProblem } from '../../factors/reduce.ts';
import { largest } from '../../math/log-space.ts';
import { Cache, memoised } from '../../model/cache.ts';
import { ImpossibleEvidenceError } from '../../model/errors.ts';
import { factorOfLogs } from '../../model/log-factors.ts';
import { unlessRefused } from '../../model/refusal.ts';
import { isContinuous, type Network, type TableNode } from '../../model/types.ts';
import { type PreparedProblem, reduceDiscrete } from '../prepare.ts';
import { hitRateOf, hybridGroups } from './gaussian-groups.ts';
import { type FittedGroup, fitGroups } from './group-fit.ts';
import { withRoundedSums } from './rounded-sums.ts';

export interface Approximation {
  readonly reduced: ReducedProblem;
  readonly groups: readonly FittedGroup[];
  /** The hybrid nodes that are in no group, parents first. They are drawn from their own nodes, or weighed. */
  readonly ungrouped: readonly number[];
  /** The tables that take the place of wide sums. */
  readonly standIns: ReadonlyMap<number, TableNode>;
}

/** What fitting the groups may cost, in about nanoseconds of one CPU core: at first, and if that left some nodes out. */
export const FITTING_BUDGETS = [2e8, 4e9] as const;
/** Wide normals can explore so many variables, and meet findings that this share of their samples meet. */
const MAX_BLIND_VARIABLES = 3;
const MIN_HIT_RATE = 1e-4;

/** By network and list of hybrid nodes, which a problem keeps when its variables are centred anew, and then by budget. */
const fittedGroupsOf = memoised((_network: Network) =>
  memoised((_hybrid: readonly number[]) => new Cache<number, FittedGroup[]>()),
);
const approximationsOf = memoised((_prepared: PreparedProblem) => new Cache<number, Approximation>());

function fittedGroups(prepared: PreparedProblem, budget: number): FittedGroup[] {
  const { network, problem, hybrid } = prepared;
  if (!network) return [];
  const fitted = fittedGroupsOf(network)(hybrid);
  return (
    fitted.get(budget) ?? fitted.store(budget, fitGroups(network, problem.findings, hybridGroups(prepared, budget)))
  );
}

function discreteFactors(prepared: PreparedProblem): Pick<Approximation, 'reduced' | 'standIns'> {
  const reduced = unlessRefused(prepared.reduced);
  if (reduced) return { reduced, standIns: new Map() };
  const { network, standIns } = withRoundedSums(prepared.network as Network, prepared.relevant);
  return { reduced: reduceDiscrete(network, prepared.problem, prepared.hybrid, prepared.likelihoods), standIns };
}

function approximate(prepared: PreparedProblem, budget: number): Approximation {
  const { reduced, standIns } = discreteFactors(prepared);
  const groups = fittedGroups(prepared, budget);
  const factors = [...reduced.factors];
  let { logScale } = reduced;
  for (const { scope, fits } of groups) {
    const logs = Float64Array.from(fits, ({ logDensity, logMass }) => logDensity + logMass);
    const max = largest(logs);
    if (max === -Infinity) throw new ImpossibleEvidenceError();
    logScale += max;
    const shifted = logs.map((log) => log - max);
    if (scope.length > 0) factors.push(factorOfLogs(scope, shifted));
  }
  const grouped = new Set(groups.flatMap(({ members }) => members));
  const ungrouped = prepared.hybrid.filter((v) => !grouped.has(v));
  return { reduced: groups.length > 0 ? { ...reduced, factors, logScale } : reduced, groups, ungrouped, standIns };
}

/** It is worked out once for each problem and budget. */
export function approximationOf(prepared: PreparedProblem, budget: number = FITTING_BUDGETS[0]): Approximation {
  const known = approximationsOf(prepared);
  return known.get(budget) ?? known.store(budget, approximate(prepared, budget));
}

/** Once its discrete variables are all observed, a network's posterior is log-concave, and so has no second mode. */
export function isLogConcave({ network, relevant, problem }: PreparedProblem): boolean {
  const isFixed = (v: number): boolean => problem.findings.get(v)?.type === 'state';
  return network !== undefined && relevant.every((v) => isContinuous(network.variables[v]) || isFixed(v));
}

/**
 * Whether a proposal that draws these hybrid nodes with no regard for the evidence may miss a mode even when it is
 * flattened: one behind a sharp finding, or one in which many continuous variables lean the same way.
 */
export function mayHideModes(prepared: PreparedProblem, ungrouped: readonly number[]): boolean {
  const { network, problem } = prepared;
  if (!network || isLogConcave(prepared)) return false;
  const blind = new Set(ungrouped.filter((v) => isContinuous(network.variables[v]) && !problem.findings.has(v)));
  const hitRate = ungrouped.reduce((rate, v) => rate * hitRateOf(prepared, v, (input) => blind.has(input)), 1);
  return blind.size > MAX_BLIND_VARIABLES || hitRate < MIN_HIT_RATE;
}
