/**
 * Sweeps Gibbs chains by one plan, and knows the layout of the buffers of `sweep.wgsl`. Sweeps come in rounds, whose
 * lengths decide the random numbers, and so must not depend on timing. A round can be queued a few workgroups at a time,
 * which changes nothing.
 */
import type { Dispatch, Kernel } from '../../backends/backend.ts';
import { BufferSet } from '../../backends/buffer-set.ts';
import type { GibbsPlan } from '../../plan/gibbs/plan.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { lightKernelLanes } from '../packing.ts';
import { compileSteps, stepBuffers } from '../step-kernel.ts';
import type { RoundSweeper } from './chain-kernel.ts';
import type { ChainStates } from './chain-states.ts';

/** These bound one chain's work and sweeps in a round, during which the float32 sums are not read. */
const MAX_ROUND_WORK = 2 ** 14;
const MAX_ROUND_SWEEPS = 128;
/** A sweep that has stages is cut into short dispatches anyway, so its rounds can be longer. */
const STAGED_ROUND_SWEEPS = 8;

/** Workgroups that do not depend on each other, less those of them that have been queued. */
interface SweepPass {
  readonly params: Readonly<Record<string, number>>;
  readonly groups: number;
  firstGroup: number;
}

/** Sweeps that every chain makes between two reads of the float32 sums. */
export interface SweepRound {
  readonly sweeps: number;
  /** How many of the chains are tallied, taken from the superchains in turn. */
  readonly counted: number;
}

/** The longest round that draws no more than the samples that are left. The last sweep may need only some chains. */
export function nextRound(maxSweeps: number, samplesLeft: number, chains: number): SweepRound {
  return {
    sweeps: Math.max(1, Math.floor(Math.min(maxSweeps, samplesLeft / chains))),
    counted: Math.min(chains, samplesLeft),
  };
}

/** How many sweeps of single chains a round adds to the sums of each superchain. */
export function sweepCounts({ sweeps, counted }: SweepRound, superchains: number): number[] {
  return Array.from({ length: superchains }, (_, g) => sweeps * Math.ceil((counted - g) / superchains));
}

export class Sweeper implements RoundSweeper {
  readonly maxRoundSweeps: number;
  private readonly set: BufferSet;
  private readonly params: Readonly<Record<string, number>>;
  /** The number of the present round's first sweep. */
  private round = 0;
  /** What is left to queue of the present round, the next pass last, and the samples that one workgroup stands for. */
  private passes: SweepPass[] = [];
  private groupShare = 0;

  /**
   * @param run tells apart the sets of chains that share a seed
   * @param firstSweep the number from which the sweeps are counted
   */
  static async open(states: ChainStates, plan: GibbsPlan, seed: number, run: number, firstSweep = 0): Promise<Sweeper> {
    const { backend, counts } = states;
    const [sweep, addUp] = await Promise.all([
      compileSteps(backend, { shaders: ['samplers/gibbs/sweep.wgsl'] }, plan.program, counts.packing),
      backend.compile({
        shaders: ['math/random.wgsl', 'samplers/gibbs/superchains.wgsl'],
        lanes: lightKernelLanes(backend),
      }),
    ]);
    return new Sweeper(
      states,
      plan,
      { sweep, addUp },
      { ...seedParams(seed), stream: STREAMS.gibbsChains + run },
      firstSweep,
    );
  }

  private constructor(
    private readonly states: ChainStates,
    private readonly plan: GibbsPlan,
    private readonly kernels: Readonly<Record<'sweep' | 'addUp', Kernel>>,
    random: Readonly<Record<string, number>>,
    private nextSweep: number,
  ) {
    const { backend, counts } = states;
    const { packing, superchains, chainGroups } = counts;
    const { slots, stages, cost } = plan;
    this.set = new BufferSet(backend, stepBuffers(backend, plan.program));
    this.set.reserve({ sums: chainGroups * slots, superchainSums: superchains * slots });
    this.params = { ...random, variables: packing.variables, slots, superchains, chainGroups };
    const byWork = Math.max(1, Math.floor(Math.min(MAX_ROUND_SWEEPS, MAX_ROUND_WORK / cost)));
    this.maxRoundSweeps = stages.length > 1 ? STAGED_ROUND_SWEEPS : byWork;
  }

  get words(): number {
    return this.set.words;
  }

  get roundSamples(): number {
    return (this.nextSweep - this.round) * this.states.chains;
  }

  get roundIsQueued(): boolean {
    return this.passes.length === 0;
  }

  beginRound(count: number, counted = this.states.chains): void {
    const { stages } = this.plan;
    const { packing, chainGroups } = this.states.counts;
    const round = this.nextSweep;
    [this.round, this.nextSweep] = [round, round + count];
    // Stages wait for each other, so each needs a dispatch of its own in every sweep.
    const sweeps = stages.length > 1 ? 1 : count;
    for (let sweep = round; sweep < round + count; sweep += sweeps) {
      let firstPart = 0;
      for (const parts of stages) {
        const params = { ...this.params, round, sweep, sweeps, counted, firstPart };
        this.passes.push({ params, groups: parts * chainGroups, firstGroup: 0 });
        firstPart += parts;
      }
    }
    this.passes.reverse();
    this.groupShare = (packing.groupSamples * sweeps) / stages.reduce((a, b) => a + b);
  }

  queue(samples: number, perDispatch: number): { samples: number; done: Promise<void> } {
    const { passes, groupShare } = this;
    const buffers = { ...this.set.buffers, chains: this.states.buffer };
    const wanted = Math.ceil(samples / groupShare);
    const dispatches: Dispatch[] = [];
    let queued = 0;
    while (queued < wanted && passes.length > 0) {
      const pass = passes[passes.length - 1];
      const { firstGroup } = pass;
      const groups = Math.min(pass.groups - firstGroup, wanted - queued, Math.ceil(perDispatch / groupShare));
      dispatches.push({ kernel: this.kernels.sweep, buffers, params: { ...pass.params, firstGroup }, groups });
      queued += groups;
      pass.firstGroup += groups;
      if (pass.firstGroup === pass.groups) passes.pop();
    }
    return { samples: queued * groupShare, done: this.states.backend.run(dispatches) };
  }

  async sums(): Promise<Float32Array> {
    const { backend, counts } = this.states;
    const { buffers } = this.set;
    const groups = counts.superchains * Math.ceil(this.plan.slots / this.kernels.addUp.linked.lanes);
    backend.run([{ kernel: this.kernels.addUp, buffers, params: { ...this.params, round: this.round }, groups }]);
    return new Float32Array(await backend.read(buffers.superchainSums));
  }

  free(): void {
    this.set.free();
  }
}
