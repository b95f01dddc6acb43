/** The channels of a grey or colour picture on a device, each an independent field over 256 levels. */

import type { Dispatch, Kernel, Shader } from '../../backends/backend.ts';
import type { Drawing, View } from '../../lattice/draw.ts';
import { Checkerboard, type LatticeBuffers } from '../../lattice/lattice.ts';
import type { ScheduledSweep } from '../../lattice/stepper.ts';
import type { KernelCall } from '../device/image-device.ts';
import { paintSites } from '../device/sites.ts';
import type { StoredPicture } from '../device/stored-picture.ts';
import { SHADES_PER_LEVEL } from '../scene.ts';
import type { PairwiseField } from './field.ts';
import { isTruncated, maxPairCost, type SmoothnessPrior, smoothedPotential } from './prior.ts';

const COMMON_SHADERS: Shader[] = ['lattice/neighbours.wgsl', 'images/pairwise/levels.wgsl'];
const SWEEP_SHADERS: Record<'relax' | 'sample' | 'descend', Shader[]> = {
  relax: [...COMMON_SHADERS, 'images/pairwise/levels-relax.wgsl'],
  sample: [...COMMON_SHADERS, 'images/pairwise/levels-sample.wgsl'],
  descend: [...COMMON_SHADERS, 'lattice/last-change.wgsl', 'images/pairwise/levels-descend.wgsl'],
};

/**
 * A site's word has the observed level in its lowest byte, and then a flag for a missing pixel. The rest is the
 * present level in fixed point: a fraction from FRACTION_SHIFT, and the whole level from LEVEL_SHIFT.
 */
const MISSING_SHIFT = 8;
const FRACTION_SHIFT = 9;
const LEVEL_SHIFT = 23;
const WORD_CONSTANTS = { MISSING: 1 << MISSING_SHIFT, FRACTION_SHIFT, LEVEL_SHIFT };

type LevelBuffers = { readonly state: LatticeBuffers; sums: LatticeBuffers; squares: LatticeBuffers };

/** The longest jump to propose. It suits a site among like neighbours, but every eighth sweep can cross an edge. */
function maxJump(prior: SmoothnessPrior, { temperature, index }: ScheduledSweep): number {
  const { lambda, power } = prior;
  const deviation =
    power === 2 ? Math.sqrt(temperature / (2 + 8 * lambda)) : 1 / (Math.sqrt(2 / temperature) + lambda / temperature);
  const wide = isTruncated(prior) ? 255 : 3 * Math.sqrt(temperature);
  return Math.max(1, Math.min(255, Math.round(index % 8 === 7 ? wide : 4 * deviation)));
}

function paramsOf(prior: SmoothnessPrior, sweep: ScheduledSweep): Dispatch['params'] {
  const { temperature, relaxation = 1 } = sweep;
  // A posterior mean behaves as if the corner of the absolute value were rounded, the more so the hotter it is.
  const rounding = Math.max(8 * 0.005 ** relaxation, temperature / (prior.lambda + 1));
  return {
    ...smoothedPotential(prior, relaxation, rounding),
    lambda: prior.lambda,
    truncate: maxPairCost(prior),
    temperature,
    maxJump: maxJump(prior, sweep),
    averaged: sweep.average ? sweep.averaged : -1,
    sweep: sweep.index,
  };
}

export class Levels {
  readonly grid: Checkerboard;
  readonly channels: readonly LevelBuffers[];
  private hasAverages = false;

  /**
   * @param numbers those of the field's channels to hold
   * @param keepsSquares whether to keep the samples' squares, for their standard deviation
   */
  constructor(
    private readonly field: PairwiseField,
    private readonly numbers: readonly number[],
    private readonly keepsSquares: boolean,
  ) {
    const { backend, width, height, seed } = field.scene.device;
    this.grid = new Checkerboard(backend, { width, height, sitesPerWord: 1 }, 1, seed);
    const [sums, squares] = [this.grid.placeholder(), this.grid.placeholder()];
    this.channels = numbers.map(() => ({ state: this.grid.allocate(), sums, squares }));
  }

  /** Sets every site to its observed level, or a missing one to the guess that the field's picture holds. */
  async load(): Promise<void> {
    const { grid, field } = this;
    for (const [i, { state }] of this.channels.entries()) {
      for (const { band, colour, rows, params } of grid.sublattices) {
        const call: KernelCall = {
          shaders: ['images/pairwise/load.wgsl'],
          buffers: { state: state[band][colour] },
          params: { ...params, channel: this.numbers[i] },
          constants: WORD_CONSTANTS,
        };
        await field.scene.device.run(field.onChannels(call), rows * grid.lattice.stride);
      }
    }
  }

  async sweep(sweeps: readonly ScheduledSweep[]): Promise<void> {
    const { grid } = this;
    const { priors, scene } = this.field;
    const { power, lambda } = priors[0];
    const truncated = isTruncated(priors[0]);
    const constants = {
      ...WORD_CONSTANTS,
      POWER: power,
      TRUNCATED: Number(truncated),
      SQUARES: Number(this.keepsSquares),
    };
    // Stronger over-relaxation pays where a change has far to spread, as across a hole or under a stiff prior.
    const omega = scene.holes || truncated || (power === 2 && lambda > 10) ? 1.8 : 1.6;
    const kernels: Partial<Record<keyof typeof SWEEP_SHADERS, Kernel>> = {};
    const dispatches: Dispatch[] = [];
    for (const sweep of sweeps) {
      const kind = sweep.relaxation !== undefined ? 'relax' : sweep.temperature > 0 ? 'sample' : 'descend';
      kernels[kind] ??= await grid.compile(SWEEP_SHADERS[kind], constants);
      if (sweep.average && !this.hasAverages) this.allocateAverages();
      for (const [i, { state, sums, squares }] of this.channels.entries()) {
        const channel = this.numbers[i];
        const params = { ...paramsOf(priors[channel], sweep), channel, omega };
        dispatches.push(...grid.dispatches(kernels[kind], state, { sums, squares }, params));
      }
    }
    grid.submit(dispatches);
  }

  /** For each channel, a picture of the mean of the averaged sweeps, or of the state if there are none. */
  async estimates(averaged: number): Promise<StoredPicture[]> {
    const { scene, estimateFormat, steps } = this.field;
    const params = { factor: steps * (averaged > 0 ? 1 / averaged : 2 ** -LEVEL_SHIFT) };
    const call: KernelCall = { shaders: ['images/pairwise/read.wgsl'], params };
    const estimates: StoredPicture[] = [];
    for (const { state, sums } of this.channels) {
      const target = scene.device.blank(estimateFormat);
      estimates.push(await paintSites(scene.device, target, this.grid, averaged > 0 ? sums : state, call));
    }
    return estimates;
  }

  drawing(view: View, averaged: number): Drawing {
    const { channels, field } = this;
    const constants = { ...WORD_CONSTANTS, SHADES_PER_LEVEL };
    return {
      view,
      averaged,
      shader: 'images/pairwise/draw-levels.wgsl',
      constants,
      channels,
      opponent: field.opponent,
    };
  }

  free(): void {
    for (const buffer of this.channels.flatMap((channel) => Object.values(channel).flat(2)))
      this.grid.backend.free(buffer);
  }

  private allocateAverages(): void {
    this.hasAverages = true;
    for (const channel of this.channels) {
      channel.sums = this.grid.allocate();
      if (this.keepsSquares) channel.squares = this.grid.allocate();
    }
  }
}
