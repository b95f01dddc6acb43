/** Tempered chains of any model. Each level has plans of its own, for weighing and for sweeping. */
import type { DeviceBuffer, Dispatch, Kernel } from '../../backends/backend.ts';
import { BufferSet } from '../../backends/buffer-set.ts';
import type { GibbsBlock } from '../../plan/gibbs/blocks.ts';
import { type GibbsPlan, gibbsBlocks, gibbsPlan } from '../../plan/gibbs/plan.ts';
import type { PreparedProblem } from '../../plan/prepare.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { TemperingPath } from '../../plan/tempering/relax.ts';
import { reweighPlan, startPlan } from '../../plan/tempering/reweigh.ts';
import type { ChainRequest, Reweigher, TemperedChains } from '../gibbs/chain-kernel.ts';
import { ChainStates } from '../gibbs/chain-states.ts';
import { Sweeper } from '../gibbs/sweeper.ts';
import { packingFor } from '../packing.ts';
import { compileSteps, stepBuffers } from '../step-kernel.ts';
import { ANCESTOR_SHADERS, MIN_POPULATIONS, populationCountsFor } from './populations.ts';

/** Every level has tables of its own, so its blocks are kept small: all together have about so many entries. */
const LEVEL_ENTRIES = 2 ** 17;

export class StepPopulations implements TemperedChains {
  readonly chains: number;
  readonly superchains: number;
  readonly samplesPerInvocation: number;
  readonly end: number;
  private readonly path: TemperingPath;
  private readonly blockEntries: number;
  private readonly blocks: readonly GibbsBlock[];
  private spareChains: DeviceBuffer;

  static async open(
    prepared: PreparedProblem,
    { program, cost }: GibbsPlan,
    { backend, context, samples }: Pick<ChainRequest, 'backend' | 'context' | 'samples'>,
  ): Promise<StepPopulations> {
    const packing = packingFor(backend, program, MIN_POPULATIONS);
    const states = new ChainStates(backend, { packing, ...populationCountsFor(backend, packing, cost, samples) });
    const resampler = await backend.compile({
      shaders: [...ANCESTOR_SHADERS, 'plan/states.wgsl', 'samplers/tempering/resample.wgsl'],
      lanes: LANES,
      constants: packing.constants,
    });
    return new StepPopulations(prepared, states, resampler, context.seed);
  }

  private constructor(
    prepared: PreparedProblem,
    readonly states: ChainStates,
    private readonly resampler: Kernel,
    private readonly seed: number,
  ) {
    this.chains = states.chains;
    this.superchains = states.counts.superchains;
    this.samplesPerInvocation = states.counts.packing.constants.SAMPLES;
    this.spareChains = states.backend.buffer(states.buffer.words);
    this.path = new TemperingPath(prepared);
    this.end = this.path.end;
    this.blockEntries = Math.max(32, Math.min(2 ** 10, LEVEL_ENTRIES / prepared.reduced().variables.length));
    this.blocks = gibbsBlocks(prepared, this.blockEntries).blocks;
  }

  async reweigher(from: number | undefined, to: number): Promise<Reweigher> {
    const { path, states } = this;
    const { backend, counts } = states;
    const { program, logScale } = from === undefined ? startPlan(path.at(to)) : reweighPlan(path.at(from), path.at(to));
    const kernel = await compileSteps(
      backend,
      { shaders: ['samplers/tempering/reweigh.wgsl'] },
      program,
      counts.packing,
    );
    const set = new BufferSet(backend, stepBuffers(backend, program));
    return {
      logScale,
      words: set.words,
      weigh: (shared) => [this.dispatch(kernel, shared, set.buffers)],
      free: () => set.free(),
    };
  }

  sweeperAt(sharpness: number, run: number, firstSweep: number): Promise<Sweeper> {
    const { path, blocks, blockEntries } = this;
    return Sweeper.open(
      this.states,
      gibbsPlan(path.at(sharpness), { blocks, blockEntries }),
      this.seed,
      run,
      firstSweep,
    );
  }

  resample(shared: Pick<Dispatch, 'buffers' | 'params'>): Dispatch[] {
    const { states } = this;
    const oldChains = states.buffer;
    [states.buffer, this.spareChains] = [this.spareChains, oldChains];
    return [this.dispatch(this.resampler, shared, { oldChains })];
  }

  private dispatch(kernel: Kernel, shared: Pick<Dispatch, 'buffers' | 'params'>, own: Dispatch['buffers']): Dispatch {
    const { buffer, counts } = this.states;
    const params = { ...shared.params, variables: counts.packing.variables };
    return { kernel, buffers: { ...shared.buffers, ...own, chains: buffer }, params, groups: counts.chainGroups };
  }
}
