/** Chains of any model, swept by the steps of a `GibbsPlan`. */
import { type GibbsPlan, gibbsPlan } from '../../plan/gibbs/plan.ts';
import type { PreparedProblem } from '../../plan/prepare.ts';
import { StepPopulations } from '../tempering/step-populations.ts';
import type { ChainKernel, ChainRequest, ChainSet } from './chain-kernel.ts';
import { ChainStates, chainCountsFor } from './chain-states.ts';
import { startingStates } from './starts.ts';
import { Sweeper } from './sweeper.ts';

async function chainSetOf(states: ChainStates, plan: GibbsPlan, request: ChainRequest): Promise<ChainSet> {
  const { context, run, sketched } = request;
  const [sweeper, readSketched] = await Promise.all([
    Sweeper.open(states, plan, context.seed, run),
    sketched.length > 0 ? states.reader(sketched, plan.program.sizes) : undefined,
  ]);
  return { chains: states.chains, superchains: states.counts.superchains, sweeper, readSketched };
}

export function stepChainKernel(prepared: PreparedProblem, options: Parameters<typeof gibbsPlan>[1]): ChainKernel {
  const plan = gibbsPlan(prepared, options);
  return {
    ...plan,
    async openChains(request) {
      const { backend, samples, context, run } = request;
      const states = new ChainStates(backend, chainCountsFor(backend, plan, samples));
      const { superchains } = states.counts;
      const starts = startingStates(prepared, { backend, plan, superchains, context, run });
      const [set] = await Promise.all([chainSetOf(states, plan, request), starts.then((words) => states.start(words))]);
      return set;
    },
    async openPopulations(request) {
      const tempered = await StepPopulations.open(prepared, plan, request);
      return { ...(await chainSetOf(tempered.states, plan, request)), tempered };
    },
  };
}
