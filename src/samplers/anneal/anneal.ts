/** Simulated annealing: the search for a most probable assignment by Gibbs chains that are slowly cooled. */
import { logJoint } from '../../model/density.ts';
import { type Finding, observedValue, type Problem } from '../../model/problem.ts';
import { type GibbsPlan, gibbsPlan } from '../../plan/gibbs/plan.ts';
import { type PreparedProblem, prepareProblem } from '../../plan/prepare.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { RunContext } from '../../runtime/context.ts';
import type { KernelColumn } from '../column-copier.ts';
import { ChainStates } from '../gibbs/chain-states.ts';
import { startingStates } from '../gibbs/starts.ts';
import { Sweeper } from '../gibbs/sweeper.ts';
import { packingOf } from '../packing.ts';

/** The powers that the posterior is raised to in turn. The last leaves each chain at a local optimum. */
const INVERSE_TEMPERATURES = [0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 10, 1000];
const SUPERCHAINS = 8;
const CHAINS = SUPERCHAINS * LANES;
/** The work of one chain at one temperature. */
const STAGE_WORK = 2 ** 19;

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

function bestChain(problem: Problem, columns: readonly KernelColumn[]): Explanation {
  let best = { values: new Float64Array(), logProbability: -Infinity };
  for (let chain = 0; chain < CHAINS; chain++) {
    const values = Float64Array.from(
      problem.model.variables,
      (_, v) => observedValue(problem.findings, v) ?? columns[v][chain],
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

async function sweepAtOneTemperature(
  context: RunContext,
  sweeper: Sweeper,
  plan: GibbsPlan,
  isLast: boolean,
): Promise<void> {
  const sweeps = isLast || plan.independent ? 4 : Math.max(8, Math.min(2000, STAGE_WORK / plan.cost));
  const roundSweeps = Math.min(sweeper.maxRoundSweeps, Math.ceil(sweeps));
  for (let done = 0; done < sweeps && (isLast || !isCutShort(context)); done += roundSweeps) {
    sweeper.beginRound(roundSweeps);
    await sweeper.runRound(context);
  }
}

export async function anneal(problem: Problem, context: RunContext): Promise<Explanation> {
  const { seed } = context;
  const prepared = prepareAllVariables(problem);
  // A few hundred chains are too few to fill a GPU, so `auto` keeps them on the CPU.
  const backend = await context.anyBackend();
  let states: ChainStates | undefined;
  for (let stage = 0; ; stage++) {
    const last = INVERSE_TEMPERATURES.length - 1;
    if (isCutShort(context)) stage = last;
    const plan = gibbsPlan(prepared, { power: INVERSE_TEMPERATURES[stage] });
    if (!states) {
      const packing = packingOf(plan.program, 1);
      states = new ChainStates(backend, { packing, superchains: SUPERCHAINS, chainGroups: SUPERCHAINS });
      await states.start(await startingStates(prepared, { backend, plan, superchains: SUPERCHAINS, context, run: 0 }));
    }
    const sweeper = await Sweeper.open(states, plan, seed, stage);
    await sweepAtOneTemperature(context, sweeper, plan, stage === last);
    sweeper.free();
    context.report({ fraction: (stage + 1) / INVERSE_TEMPERATURES.length });
    if (stage < last) continue;
    const read = await states.reader([...problem.model.variables.keys()], plan.program.sizes);
    return bestChain(problem, await read());
  }
}
