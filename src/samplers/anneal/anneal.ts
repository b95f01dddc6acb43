/** The search for a most probable assignment by Gibbs chains that are slowly cooled. */
import type { Backend } from '../../backends/backend.ts';
import { logJoint } from '../../model/density.ts';
import { type Finding, observedValue, type Problem } from '../../model/problem.ts';
import { gibbsPlan } from '../../plan/gibbs/plan.ts';
import { subjectOf } from '../../plan/prepare.ts';
import { Chains, startChains, sweepCost } from '../gibbs/chains.ts';
import { LANES } from '../step-kernel.ts';

/** The powers that the posterior is raised to in turn. The last leaves each chain at a local best. */
const COOLING = [0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 10, 1000];
const SUPERCHAINS = 8;
/** The work of one chain at one temperature, and between two looks at the clock. */
const STAGE_WORK = 2 ** 19;
const LEG_WORK = 2 ** 16;

export interface Explanation {
  /** The state or value of every variable. */
  readonly values: ArrayLike<number>;
  readonly logProbability: number;
}

function logProbabilityOf({ model, findings }: Problem, values: Float64Array): number {
  let sum = logJoint(model, values);
  for (const [v, finding] of findings) if (finding.type === 'likelihood') sum += Math.log(finding.weights[values[v]]);
  return sum;
}

function bestOf(problem: Problem, states: Uint32Array, variables: number): Explanation {
  let best = { values: new Float64Array(), logProbability: -Infinity };
  for (let chain = 0; chain < SUPERCHAINS * LANES; chain++) {
    const first = Math.floor(chain / LANES) * variables * LANES + (chain % LANES);
    const values = Float64Array.from(
      problem.model.variables,
      (_, v) => observedValue(problem.findings, v) ?? states[first + v * LANES],
    );
    const logProbability = logProbabilityOf(problem, values);
    if (logProbability >= best.logProbability) best = { values, logProbability };
  }
  return best;
}

/** @param hurried whether to go straight to the last temperature */
export async function anneal(
  problem: Problem,
  backend: Backend,
  seed: number,
  hurried: () => boolean,
  onProgress?: (progress: { readonly fraction: number }) => void,
): Promise<Explanation> {
  // A variable with no evidence below it still has a best state, so none may be dropped as barren.
  const silent = problem.model.variables.map(({ states }, v): [number, Finding] => [
    v,
    { type: 'likelihood', weights: states.map(() => 1) },
  ]);
  const subject = subjectOf({
    ...problem,
    findings: new Map([...silent, ...problem.findings]),
    targets: [],
    joint: [],
  });
  let states: Uint32Array | undefined;
  let variables = 0;
  for (const [stage, power] of COOLING.entries()) {
    const isLast = stage === COOLING.length - 1;
    if (!isLast && hurried()) continue;
    const plan = gibbsPlan(subject, undefined, power);
    states ??= await startChains(backend, subject, plan, SUPERCHAINS, seed, 0);
    const chains = new Chains(backend, plan, states, seed, stage);
    const cost = sweepCost(plan);
    const leg = Math.ceil(Math.min(64, LEG_WORK / cost));
    const sweeps = isLast || plan.independent ? 4 : Math.max(8, Math.min(2000, STAGE_WORK / cost));
    for (let done = 0; done < sweeps && (isLast || !hurried()); done += leg)
      await chains.leg(Math.ceil(Math.min(leg, sweeps)));
    states = await chains.states();
    variables = plan.program.variables;
    chains.free();
    onProgress?.({ fraction: (stage + 1) / COOLING.length });
  }
  return bestOf(problem, states as Uint32Array, variables);
}
