/** Gibbs chains on a device, and the layout of the buffers of `gibbs.wgsl`. */

import type { Backend, DeviceBuffer, Dispatch } from '../../backends/backend.ts';
import type { GibbsPlan } from '../../plan/gibbs/plan.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { exceedsPrivateMemory, type KernelChoice, type MainShader, StepKernel } from '../step-kernel.ts';

const GIBBS_SHADER: MainShader = { shaders: ['samplers/gibbs.wgsl'] };

/** Where a chain's value of a variable lies in the chains' states. Each superchain is `LANES` chains in a row. */
export function stateIndex({ program }: GibbsPlan, chain: number, variable: number): number {
  return (Math.floor(chain / LANES) * program.variables + variable) * LANES + (chain % LANES);
}

/** Enough superchains for errors and diagnostics. A GPU gets as many as fill it, if memory and the samples allow. */
export function superchainsFor(backend: Backend, { stages, slots, program }: GibbsPlan, samples: number): number {
  const min = stages.length > 1 ? 16 : 64;
  if (backend.kind === 'cpu') return min;
  const byMemory = 2 ** 22 / Math.max(slots, (LANES * program.variables) / 8);
  const byWidth = backend.width / LANES / 2 / Math.max(...stages);
  // Every chain pays for its own warm-up, so each should then make some sweeps that count.
  const bySamples = samples / LANES / 64;
  return Math.max(min, Math.floor(Math.min(byMemory, byWidth, bySamples)));
}

export class Chains {
  readonly superchains: number;
  private readonly steps: StepKernel;
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly state: DeviceBuffer;
  private sweepsMade = 0;

  /** @param run tells apart the sets of chains that share a seed */
  constructor(
    private readonly backend: Backend,
    private readonly plan: GibbsPlan,
    states: Uint32Array,
    private readonly seed: number,
    private readonly run: number,
    choice?: KernelChoice,
  ) {
    const isColoured = plan.stages.length > 1;
    // Chains that live in a buffer have nothing to restore or save.
    const isStored = isColoured || exceedsPrivateMemory(backend, plan.program);
    const phases = isStored ? { ...plan.program.phases, restore: [[]], save: [[]] } : plan.program.phases;
    this.steps = new StepKernel(backend, GIBBS_SHADER, { ...plan.program, phases }, choice, isColoured);
    this.superchains = states.length / (LANES * plan.program.variables);
    this.state = backend.buffer(states);
    const unused = backend.buffer(1);
    const [chains, saved] = isStored ? [this.state, unused] : [unused, this.state];
    this.buffers = { chains, saved, sums: backend.buffer(Math.max(1, this.superchains * plan.slots)) };
  }

  /**
   * Makes some sweeps, and returns each superchain's sums over them. The generator is seeded again for each call, so
   * the counts must not depend on timing.
   * @param counted how many of the chains are tallied
   */
  async sweep(count: number, secondsToGo = 0, counted = this.superchains * LANES): Promise<Float32Array> {
    const { superchains } = this;
    const { slots, stages, program } = this.plan;
    const kernel = await this.steps.kernel(secondsToGo);
    const buffers = { ...this.steps.buffers, ...this.buffers };
    const stream = STREAMS.gibbsChains + this.run;
    // Colour classes wait for each other, so each needs a dispatch of its own in every sweep.
    const sweeps = stages.length > 1 ? 1 : count;
    const shared = {
      ...seedParams(this.seed),
      stream,
      variables: program.variables,
      slots,
      superchains,
      counted,
      sweeps,
    };
    const dispatches: Dispatch[] = [];
    for (let done = 0; done < count; done += sweeps) {
      let firstPart = 0;
      for (const parts of stages) {
        const params = { ...shared, firstPart, sweep: this.sweepsMade + done, continues: Number(done > 0) };
        dispatches.push({ kernel, buffers, params, groups: parts * superchains });
        firstPart += parts;
      }
    }
    this.sweepsMade += count;
    const [, sums] = await Promise.all([this.backend.run(dispatches), this.backend.read(this.buffers.sums)]);
    return new Float32Array(sums);
  }

  /** The states of all superchains, or of the first few. See `stateIndex`. */
  async states(superchains = this.superchains): Promise<Uint32Array> {
    return new Uint32Array(await this.backend.read(this.state, 0, stateIndex(this.plan, superchains * LANES, 0)));
  }

  free(): void {
    this.steps.free();
    for (const buffer of Object.values(this.buffers)) this.backend.free(buffer);
  }
}
