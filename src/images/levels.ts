/** The channels of a grey or colour picture on a device, each an independent field over 256 levels. */

import type { Backend, Dispatch, Kernel, Shader } from '../backends/backend.ts';
import type { Drawing, View } from '../lattice/draw.ts';
import { Checkerboard, type LatticeBuffers } from '../lattice/lattice.ts';
import type { Raster } from '../lattice/raster.ts';
import type { ScheduledSweep } from '../lattice/stepper.ts';
import { SHADES_PER_LEVEL } from './error-map.ts';
import { fillHoles } from './fill.ts';
import type { GreyProblem } from './grey.ts';
import { isTruncated, maxPairCost, type SmoothnessPrior, smoothedPotential } from './prior.ts';

const COMMON_SHADERS: Shader[] = ['lattice/neighbours.wgsl', 'images/levels.wgsl'];
const SWEEP_SHADERS: Record<'relax' | 'sample' | 'descend', Shader[]> = {
  relax: [...COMMON_SHADERS, 'images/levels-relax.wgsl'],
  sample: [...COMMON_SHADERS, 'images/levels-sample.wgsl'],
  descend: [...COMMON_SHADERS, 'lattice/last-change.wgsl', 'images/levels-descend.wgsl'],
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
  private maps?: readonly LatticeBuffers[];

  constructor(
    backend: Backend,
    private readonly problem: GreyProblem,
    seed: number,
  ) {
    this.grid = new Checkerboard(backend, { ...problem.raster, sitesPerWord: 1 }, 1, seed);
    const [sums, squares] = [this.grid.placeholder(), this.grid.placeholder()];
    this.channels = problem.channels.map(() => ({ state: this.grid.allocate(), sums, squares }));
  }

  /** Sets every site to its observed level, or a missing one to a guess. */
  load(): void {
    const { raster, channels, missing } = this.problem;
    const { width, height, data } = raster;
    for (const [i, channel] of channels.entries()) {
      const values = new Uint8Array(width * height);
      for (let pixel = 0; pixel < values.length; pixel++) values[pixel] = data[pixel * raster.channels + channel];
      if (missing) fillHoles({ width, height, values, missing });
      this.grid.write([this.channels[i].state], (words, start, firstPixel, sites) => {
        for (let site = 0, pixel = firstPixel; site < sites; site++, pixel += 2) {
          const flag = missing ? missing[pixel] << MISSING_SHIFT : 0;
          words[start + site] = (values[pixel] << LEVEL_SHIFT) | flag | values[pixel];
        }
      });
    }
  }

  /** @param priors by channel of the raster; they differ only in λ */
  async sweep(sweeps: readonly ScheduledSweep[], priors: readonly SmoothnessPrior[]): Promise<void> {
    const { grid, problem } = this;
    const { power, lambda } = priors[0];
    const truncated = isTruncated(priors[0]);
    const constants = {
      ...WORD_CONSTANTS,
      POWER: power,
      TRUNCATED: Number(truncated),
      SQUARES: Number(problem.keepsSquares),
    };
    // Stronger over-relaxation pays where a change has far to spread, as across a hole or under a stiff prior.
    const omega = problem.missing || truncated || (power === 2 && lambda > 10) ? 1.8 : 1.6;
    const kernels: Partial<Record<keyof typeof SWEEP_SHADERS, Kernel>> = {};
    const dispatches: Dispatch[] = [];
    for (const sweep of sweeps) {
      const kind = sweep.relaxation !== undefined ? 'relax' : sweep.temperature > 0 ? 'sample' : 'descend';
      kernels[kind] ??= await grid.compile(SWEEP_SHADERS[kind], constants);
      if (sweep.average && !this.hasAverages) this.allocateAverages();
      for (const [i, { state, sums, squares }] of this.channels.entries()) {
        const channel = problem.channels[i];
        const params = { ...paramsOf(priors[channel], sweep), channel, omega };
        dispatches.push(...grid.dispatches(kernels[kind], state, { sums, squares }, params));
      }
    }
    await grid.backend.run(dispatches);
  }

  /** A copy of the raster whose channels hold the mean of the averaged sweeps, or the state if there are none. */
  async read(averaged: number): Promise<Raster> {
    const { raster, channels } = this.problem;
    const data = new Uint8Array(raster.data);
    const scale = averaged > 0 ? 1 / averaged : 2 ** -LEVEL_SHIFT;
    for (const [i, { state, sums }] of this.channels.entries()) {
      await this.grid.readSites(averaged > 0 ? sums : state, data, raster.channels, channels[i], scale);
    }
    return { ...raster, data };
  }

  drawing(view: View, averaged: number): Drawing {
    const { channels, problem } = this;
    const constants = { ...WORD_CONSTANTS, SHADES_PER_LEVEL };
    return { view, averaged, shader: 'images/draw-levels.wgsl', constants, channels, opponent: !!problem.original };
  }

  /** Draws an uncertainty map that the host has computed, with a byte for each pixel and channel. */
  drawingOfMap(shades: Uint8Array): Drawing {
    const { grid, channels } = this;
    this.maps ??= channels.map(() => grid.allocate());
    for (const [i, map] of this.maps.entries()) grid.writeSites(map, shades, channels.length, i);
    const shader = 'images/draw-map.wgsl';
    return { view: 'uncertainty', averaged: 0, shader, channels: this.maps.map((state) => ({ state, sums: state })) };
  }

  private allocateAverages(): void {
    this.hasAverages = true;
    for (const channel of this.channels) {
      channel.sums = this.grid.allocate();
      if (this.problem.keepsSquares) channel.squares = this.grid.allocate();
    }
  }
}
