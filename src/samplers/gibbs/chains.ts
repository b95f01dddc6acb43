import source from '../../../shaders/samplers/gibbs.wgsl?raw';
import type { Backend, DeviceBuffer, Dispatch } from '../../backends/backend.ts';
import type { GibbsPlan } from '../../plan/gibbs/plan.ts';
import type { Subject } from '../../plan/prepare.ts';
import { costOf } from '../../plan/steps/program.ts';
import { seedParams } from '../../runtime/seed.ts';
import { STREAMS } from '../forward/block-runner.ts';
import { type KernelChoice, LANES, StepKernel } from '../step-kernel.ts';
import { startingStates } from './starts.ts';

export function sweepCost({ program }: GibbsPlan): number {
  return program.phases.sweep.reduce((sum, part) => sum + costOf(part), 1);
}

/** Enough superchains for errors and diagnostics; on a large GPU, as many as fill it and memory allows. */
export function superchainsFor(backend: Backend, { stages, slots, program }: GibbsPlan, samples: number): number {
  const least = stages.length > 1 ? 16 : 64;
  if (backend.kind === 'cpu') return least;
  const fitting = 2 ** 22 / Math.max(slots, (LANES * program.variables) / 8);
  // Every chain pays for its own warm-up, so each should then make some sweeps that count.
  const filling = Math.min(backend.width / LANES / 2 / Math.max(...stages), samples / LANES / 64);
  return Math.max(least, Math.floor(Math.min(fitting, filling)));
}

/** The chains' variables as `gibbs.wgsl` holds them, with every chain of a superchain in one starting state. */
export async function startChains(
  backend: Backend,
  subject: Subject,
  plan: GibbsPlan,
  superchains: number,
  seed: number,
  run: number,
): Promise<Uint32Array> {
  const { variables, phases } = plan.program;
  const live = phases.restore[0].map(({ args }) => args[0]);
  const states = new Uint32Array(superchains * variables * LANES);
  if (live.length === 0) return states;
  const starts = await startingStates(subject, { backend, variables: live, superchains, seed, run }, plan.independent);
  starts.forEach((start, g) => {
    live.forEach((v, j) => {
      states.fill(start[j], (g * variables + v) * LANES, (g * variables + v + 1) * LANES);
    });
  });
  return states;
}

/** Gibbs chains on a device. */
export class Chains {
  readonly superchains: number;
  private readonly steps: StepKernel;
  private readonly buffers: Record<string, DeviceBuffer>;
  private readonly state: DeviceBuffer;
  private sweep = 0;

  constructor(
    private readonly backend: Backend,
    private readonly plan: GibbsPlan,
    states: Uint32Array,
    private readonly seed: number,
    private readonly run: number,
    choice?: KernelChoice,
  ) {
    const main = { name: 'gibbs.wgsl', source };
    const stored = plan.stages.length > 1 || StepKernel.mustStore(backend, plan.program);
    const program = stored
      ? { ...plan.program, phases: { ...plan.program.phases, restore: [[]], save: [[]] } }
      : plan.program;
    this.steps = new StepKernel(backend, main, program, choice, plan.stages.length > 1);
    this.superchains = states.length / (LANES * program.variables);
    this.state = backend.buffer(states);
    const unused = backend.buffer(1);
    const [chains, saved] = stored ? [this.state, unused] : [unused, this.state];
    this.buffers = { chains, saved, sums: backend.buffer(Math.max(1, this.superchains * plan.slots)) };
  }

  /** Makes some sweeps, and returns each superchain's sums over them. Only the first `counted` chains are tallied. */
  async leg(sweeps: number, secondsLeft = 0, counted = this.superchains * LANES): Promise<Float32Array> {
    const { superchains, plan } = this;
    const kernel = await this.steps.kernel(secondsLeft);
    const buffers = { ...this.steps.buffers, ...this.buffers };
    const { slots, stages, program } = plan;
    const shared = {
      ...seedParams(this.seed),
      stream: STREAMS.chains + this.run,
      variables: program.variables,
      slots,
      superchains,
      counted,
    };
    const together = stages.length > 1 ? 1 : sweeps;
    const dispatches: Dispatch[] = [];
    for (let done = 0; done < sweeps; done += together) {
      let firstPart = 0;
      for (const parts of stages) {
        const params = {
          ...shared,
          firstPart,
          sweep: this.sweep + done,
          sweeps: together,
          continues: Number(done > 0),
        };
        dispatches.push({ kernel, buffers, params, groups: parts * superchains });
        firstPart += parts;
      }
    }
    this.sweep += sweeps;
    const [, sums] = await Promise.all([this.backend.run(dispatches), this.backend.read(this.buffers.sums)]);
    return new Float32Array(sums);
  }

  /** By superchain, variable and lane: of all superchains, or of the first few. */
  async states(superchains = this.superchains): Promise<Uint32Array> {
    return new Uint32Array(await this.backend.read(this.state, 0, superchains * this.plan.program.variables * LANES));
  }

  free(): void {
    this.steps.free();
    for (const buffer of Object.values(this.buffers)) this.backend.free(buffer);
  }
}
