/** Chooses the kernel for a problem's chains. The pairwise one draws single sites, so it gives way where blocks matter. */
import { type SpinProblem, spinProblemOf } from '../../pairwise/problem.ts';
import { STRONG_COUPLING } from '../../plan/gibbs/blocks.ts';
import { blockCapOf, gibbsBlocks } from '../../plan/gibbs/plan.ts';
import type { SamplingSetup } from '../sampler.ts';
import type { ChainKernel } from './chain-kernel.ts';
import { spinChainKernel } from './spin-chain-kernel.ts';
import { stepChainKernel } from './step-chain-kernel.ts';

/** Blocks are looked for in a field of up to so many edges. If it has a strong coupling, the second limit holds. */
const MAX_BLOCKED_EDGES = 2 ** 12;
const MAX_STRONG_EDGES = 2 ** 15;

function gainsFromBlocks({ prepared, settings }: SamplingSetup, { system: { couplings } }: SpinProblem): boolean {
  const isStrong = couplings.some((coupling) => Math.tanh(Math.abs(coupling)) >= STRONG_COUPLING);
  if (couplings.length > (isStrong ? MAX_STRONG_EDGES : MAX_BLOCKED_EDGES)) return false;
  const { blocks, isExact } = gibbsBlocks(prepared, settings.blockEntries ?? blockCapOf(prepared));
  return isExact || blocks.some((block) => block.length > 1);
}

/** @param watches whether every variable that bears on the evidence must be tallied, for the diagnostics */
export function chainKernelFor(setup: SamplingSetup, watches: boolean): ChainKernel {
  const { prepared, settings } = setup;
  const { problem } = prepared;
  const spins = problem.joint.length === 0 ? spinProblemOf(problem) : undefined;
  if (spins && !gainsFromBlocks(setup, spins)) return spinChainKernel(problem, spins);
  return stepChainKernel(prepared, { blockEntries: settings.blockEntries, watches });
}
