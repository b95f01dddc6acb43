/** Simulated annealing: the search for a most probable assignment by Gibbs chains that are slowly cooled. */
import { logJoint } from '../../model/density.ts';
import { type Finding, observedValue, type Problem } from '../../model/problem.ts';
import { type GibbsPlan, gibbsPlan } from '../../plan/gibbs/plan.ts';
import { type PreparedProblem, prepareProblem } from '../../plan/prepare.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { RunContext } from '../../runtime/context.ts';
import { Chains, stateIndex } from '../gibbs/chains.ts';
import { startingStates } from '../gibbs/starts.ts';

/** The powers that the posterior is raised to in turn. The last leaves each chain at a local optimum. */
const INVERSE_TEMPERATURES = [0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 10, 1000];
const SUPERCHAINS = 8;
const CHAINS = SUPERCHAINS * LANES;
/** The work of one chain at one temperature, and in one round of sweeps. */
const STAGE_WORK = 2 ** 19;
const ROUND_WORK = 2 ** 16;

export interface Explanation {
  /** The state or value of every variable. */
  readonly values: ArrayLike<number>;
  readonly logProbability: number;
}

/** Whether the cooling is to be cut short. The last temperature is still run, since it is quick and gains the most. */
export function isCutShort(context: RunContext): boolean {
  return context.aborted || context.secondsLeft < 0;
}

function logProbabilityOf({ model, findings }: Problem, values: Float64Array): number {
  let sum = logJoint(model, values);
  for (const [v, finding] of findings) if (finding.type === 'likelihood') sum += Math.log(finding.weights[values[v]]);
  return sum;
}

function bestChain(problem: Problem, plan: GibbsPlan, states: Uint32Array): Explanation {
  let best = { values: new Float64Array(), logProbability: -Infinity };
  for (let chain = 0; chain < CHAINS; chain++) {
    const values = Float64Array.from(
      problem.model.variables,
      (_, v) => observedValue(problem.findings, v) ?? states[stateIndex(plan, chain, v)],
    );
    const logProbability = logProbabilityOf(problem, values);
    if (logProbability >= best.logProbability) best = { values, logProbability };
  }
  return best;
}

/** A variable with no evidence below it still has a best state. A likelihood of all ones keeps it from being dropped. */
function prepareAllVariables(problem: Problem): PreparedProblem {
  const neutral = problem.model.variables.map(({ states }, v): [number, Finding] => [
    v,
    { type: 'likelihood', weights: states.map(() => 1) },
  ]);
  return prepareProblem({ ...problem, findings: new Map([...neutral, ...problem.findings]), targets: [], joint: [] });
}

function sweepAtOneTemperature(context: RunContext, chains: Chains, plan: GibbsPlan, isLast: boolean): Promise<void> {
  const sweeps = isLast || plan.independent ? 4 : Math.max(8, Math.min(2000, STAGE_WORK / plan.cost));
  const roundSweeps = Math.ceil(Math.min(64, ROUND_WORK / plan.cost, sweeps));
  let roundsLeft = Math.ceil(sweeps / roundSweeps);
  return context.run({
    cost: CHAINS * roundSweeps * plan.cost,
    endsOnAbort: true,
    get done() {
      return roundsLeft === 0 || (!isLast && isCutShort(context));
    },
    async advance(wanted) {
      const rounds = Math.min(wanted, roundsLeft);
      for (let round = 0; round < rounds; round++) await chains.sweep(roundSweeps);
      roundsLeft -= rounds;
      return rounds;
    },
  });
}

export async function anneal(problem: Problem, context: RunContext): Promise<Explanation> {
  const { seed } = context;
  const prepared = prepareAllVariables(problem);
  // A few hundred chains are too few to fill a GPU, so `auto` keeps them on the CPU.
  const backend = await context.anyBackend();
  let states: Uint32Array | undefined;
  for (let stage = 0; ; stage++) {
    const last = INVERSE_TEMPERATURES.length - 1;
    if (isCutShort(context)) stage = last;
    const plan = gibbsPlan(prepared, undefined, INVERSE_TEMPERATURES[stage]);
    states ??= await startingStates(prepared, { backend, plan, superchains: SUPERCHAINS, seed, run: 0 });
    const chains: Chains = new Chains(backend, plan, states, seed, stage);
    await sweepAtOneTemperature(context, chains, plan, stage === last);
    states = await chains.states();
    chains.free();
    context.report({ fraction: (stage + 1) / INVERSE_TEMPERATURES.length });
    if (stage === last) return bestChain(problem, plan, states);
  }
}
