/**
 * Further starts for EM with hidden variables, whose likelihood has many local maxima. Random starts run for a few
 * iterations, the better half of them runs on, and so on. The last one left then has to beat the best fit so far.
 *
 * A start that draws several hidden variables at once is seldom good for all of them, so they also get starts one by one.
 */
import { NoAnswerError } from '../../model/errors.ts';
import type { Node } from '../../model/types.ts';
import { GOLDEN_RATIO } from '../data/dataset.ts';
import type { FamilyFit } from '../estimators/family-fit.ts';
import { EmRun, type EmSettings, type EStepPlan, isSampled, planEStep } from './em-run.ts';
import type { MissingComponent } from './missing-components.ts';
import { relabel } from './relabel.ts';

/** Random starts for the families of some hidden variables, which are given by their columns. */
interface RestartRound {
  readonly columns: readonly number[];
  readonly starts: number;
}

/** Hidden variables that are joined by families, and the rounds in which they are drawn again. */
export interface HiddenGroup {
  readonly columns: readonly number[];
  readonly rounds: readonly RestartRound[];
}

/** Missing components, with the plan of their E-step and the families that are fitted to them. */
export interface EmProblem {
  readonly settings: EmSettings;
  readonly components: readonly MissingComponent[];
  readonly plan: EStepPlan;
}

/** The iterations that the starts have had when they are first compared. Each later comparison doubles them. */
const MIN_TRIAL_ITERATIONS = 8;
const MAX_TRIAL_ITERATIONS = 32;
/** The starts are compared on a share of the missing components that has at least about this many, and their factors. */
const MIN_TRIAL_COMPONENTS = 1000;
const MIN_TRIAL_FACTORS = 20_000;
/** A larger group of hidden variables is only drawn as a whole. */
const MAX_DRAWN_ONE_BY_ONE = 8;
/** The iterations that bring a fit up to date before it is compared on some of the components. */
const UPDATE_ITERATIONS = 2;

function involves({ family }: FamilyFit, columns: readonly number[]): boolean {
  return family.variables.some(({ column }) => columns.includes(column));
}

export function hiddenGroupsOf(fits: readonly FamilyFit[], starts: number): HiddenGroup[] {
  let groups: number[][] = [];
  for (const { family } of starts > 0 ? fits : []) {
    if (!family.variables.slice(0, -1).some(({ hidden }) => hidden)) continue;
    const own = family.variables.filter(({ hidden }) => hidden).map(({ column }) => column);
    const joined = groups.filter((group) => group.some((column) => own.includes(column)));
    groups = [...groups.filter((group) => !joined.includes(group)), [...new Set([...joined.flat(), ...own])]];
  }
  return groups.map((columns) => {
    const alone = columns.length > 1 && columns.length <= MAX_DRAWN_ONE_BY_ONE ? columns : [];
    const discrete = alone.filter((column) => fits[column].family.child.states.length > 0);
    const later = discrete.map((column) => ({ columns: [column], starts: Math.ceil(starts / 2) }));
    return { columns, rounds: [{ columns, starts }, ...later] };
  });
}

/** The most iterations that `restart` makes. */
export function restartIterations(groups: readonly HiddenGroup[], maxIterations: number): number {
  const rounds = groups.flatMap((group) => group.rounds);
  const inRounds = rounds.reduce((sum, { starts }) => sum + starts * MAX_TRIAL_ITERATIONS + maxIterations, 0);
  return inRounds + (groups.length > 1 ? groups.length * UPDATE_ITERATIONS + maxIterations : 0);
}

/** Evenly spread components or rows, whose weights are raised to stand for all. Undefined if they are few. */
function thinned<Part extends { weight: number }>(parts: readonly Part[], factors: number): Part[] | undefined {
  const stride = Math.min(factors / MIN_TRIAL_FACTORS, parts.length / MIN_TRIAL_COMPONENTS);
  if (stride < 2) return undefined;
  // Rows that are merged into one component count as often as they occur.
  return parts.flatMap((part, i) => {
    const share = Math.min(1, part.weight / stride);
    return (i * GOLDEN_RATIO) % 1 < share ? { ...part, weight: part.weight / share } : [];
  });
}

function trialPlanOf({ components, plan, settings }: EmProblem): EStepPlan {
  const { byRows } = plan;
  if (byRows) {
    const rows = thinned(byRows.rows, byRows.factorCount);
    return rows?.length ? { ...plan, byRows: byRows.withRows(rows) } : plan;
  }
  const some = thinned(
    components,
    components.reduce((sum, each) => sum + each.factors.length, 0),
  );
  return some ? planEStep(some, settings) : plan;
}

/** Whether the run could go on. A random start may give no sample any weight, and is then only a bad start. */
async function survives(run: EmRun, iterations: number, toBeat?: number): Promise<boolean> {
  try {
    await run.advanceTo(iterations, toBeat);
    return true;
  } catch (error) {
    if (error instanceof NoAnswerError) return false;
    throw error;
  }
}

async function bestByHalving(runs: readonly EmRun[]): Promise<EmRun | undefined> {
  for (let left = runs, iterations = MIN_TRIAL_ITERATIONS; ; iterations *= 2) {
    const survivors: EmRun[] = [];
    for (const run of left) if (await survives(run, Math.min(iterations, MAX_TRIAL_ITERATIONS))) survivors.push(run);
    left = survivors.sort((a, b) => b.objective - a.objective).slice(0, Math.ceil(survivors.length / 2));
    if (left.length <= 1) return left[0];
  }
}

/**
 * The better of `best` and the best of a round's random starts.
 * @param start the first start, whose zeros are those that every start has
 */
async function runRound(
  problem: EmProblem,
  { columns, starts }: RestartRound,
  best: EmRun,
  start: readonly Node[],
): Promise<EmRun> {
  const { settings, plan } = problem;
  const { fits, random, options, maxIterations, rows } = settings;
  // EM would never leave a 0 that a run reached only for want of cases.
  const revived = (nodes: readonly Node[]): Node[] =>
    fits.map(({ estimator, fixed }, f) =>
      fixed ? nodes[f] : (estimator.zeros?.revive(nodes[f], start[f]) ?? nodes[f]),
    );
  const drawStart = (): Node[] =>
    revived(best.estimate.nodes).map((node, f) =>
      !fits[f].fixed && involves(fits[f], columns) ? fits[f].estimator.initialise(node, random, true) : node,
    );
  const trialPlan = trialPlanOf(problem);
  const winner = await bestByHalving(Array.from({ length: starts }, () => new EmRun(settings, trialPlan, drawStart())));
  if (!winner) return best;
  // A prior weight ties the states to the model's own already.
  const found = revived(winner.estimate.nodes);
  const other = new EmRun(settings, plan, options.priorWeight ? found : relabel(fits, found));
  // The model's own start keeps the meaning of the hidden variables, so another must be clearly better. That takes
  // more where the likelihood is only estimated, or where no relabelling can restore a continuous variable's scale.
  const isSafe = !isSampled(plan) && columns.some((column) => fits[column].family.child.states.length > 0);
  const toBeat = best.objective + (isSafe ? 1 : 1 + Math.log(rows));
  return (await survives(other, maxIterations, toBeat)) && other.objective > toBeat ? other : best;
}

async function runRounds(
  problem: EmProblem,
  { rounds }: HiddenGroup,
  first: EmRun,
  start: readonly Node[],
): Promise<EmRun> {
  let best = first;
  for (const round of rounds) best = await runRound(problem, round, best, start);
  return best;
}

/** The part of a problem that one group's families decide. The other families are held fixed. */
function partFor({ columns }: HiddenGroup, whole: EmProblem): EmProblem {
  const involved = whole.settings.fits.map((fit) => involves(fit, columns));
  const fits = whole.settings.fits.map((fit, f) => (involved[f] ? fit : { ...fit, fixed: true }));
  const settings = { ...whole.settings, fits };
  const components = whole.components.filter(({ factors }) => factors.some(({ family }) => involved[family]));
  return { settings, components, plan: planEStep(components, settings) };
}

/** The best of the run from the model's own start and the runs from random ones. */
export async function restart(problem: EmProblem, groups: readonly HiddenGroup[], own: EmRun): Promise<EmRun> {
  if (groups.length === 1) return runRounds(problem, groups[0], own, own.start);
  let { nodes } = own.estimate;
  for (const group of groups) {
    const part = partFor(group, problem);
    const present = new EmRun(part.settings, part.plan, nodes);
    await present.advanceTo(UPDATE_ITERATIONS);
    const best = await runRounds(part, group, present, own.start);
    if (best !== present) nodes = best.estimate.nodes;
  }
  if (nodes === own.estimate.nodes) return own;
  const joint = new EmRun(problem.settings, problem.plan, nodes);
  await joint.advanceTo(problem.settings.maxIterations);
  return joint.objective > own.objective ? joint : own;
}
