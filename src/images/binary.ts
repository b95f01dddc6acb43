/** A black-and-white picture as an Ising model: E = h Σ x − β Σ x x′ − η Σ x y, where y is the noisy picture. */
import type { Backend } from '../backends/backend.ts';
import type { Drawing, View } from '../lattice/draw.ts';
import { readBits, writeBits } from '../lattice/ising/spin-bits.ts';
import type { Couplings } from '../lattice/ising/spin-tables.ts';
import { Spins } from '../lattice/ising/spins.ts';
import type { Checkerboard, LatticeBuffers } from '../lattice/lattice.ts';
import type { Raster } from '../lattice/raster.ts';
import { cooling, DESCENT, defaultSweeps, type SweepSchedule, sampling } from '../lattice/schedule.ts';
import type { ScheduledSweep } from '../lattice/stepper.ts';
import { estimateCouplings, rounded } from './estimate.ts';
import {
  checkChanges,
  type DenoiseMeasures,
  type DenoiseModel,
  type DenoiseParameters,
  type DenoiseSettings,
  withoutUndefined,
} from './options.ts';
import { type TwoTone, thresholded, twoToneOf, withPalette } from './picture.ts';

export interface BinaryProblem {
  readonly kind: 'binary';
  readonly raster: Raster;
  readonly twoTone: TwoTone;
  /** The level at which the picture was thresholded, if it had more than two values. */
  readonly threshold?: number;
  readonly clean?: Raster;
}

export class BinaryModel implements DenoiseModel {
  readonly grid: Checkerboard;
  readonly states: readonly LatticeBuffers[];
  readonly maxAveraged: number;
  private readonly spins: Spins;
  private readonly clean?: LatticeBuffers;
  private settings: DenoiseSettings & Couplings & { readonly flipRate?: number };

  constructor(
    backend: Backend,
    private readonly problem: BinaryProblem,
    settings: DenoiseSettings,
    seed: number,
  ) {
    const { raster, twoTone, threshold = 128, clean } = problem;
    const { width, height } = raster;
    const { h, beta, eta } = settings;
    const allGiven = h !== undefined && beta !== undefined && eta !== undefined;
    const couplings = allGiven ? { h, beta, eta } : estimateCouplings(width, height, twoTone);
    this.settings = { ...couplings, ...withoutUndefined(settings) };
    const counterBits = Math.max(10, 32 - Math.clz32(this.schedule.sweeps));
    this.maxAveraged = 2 ** counterBits - 1;
    this.spins = new Spins(backend, { width, height, periodic: false, counterBits }, seed);
    this.grid = this.spins.grid;
    this.states = [this.spins.state];
    if (!clean) return;
    this.clean = this.grid.allocate();
    writeBits(this.grid, [this.clean], twoToneOf(clean) ?? thresholded(clean, threshold));
  }

  get schedule(): SweepSchedule {
    const { method, sweeps, temperature, beta } = this.settings;
    const sites = this.problem.raster.width * this.problem.raster.height;
    if (method === 'icm') return DESCENT;
    if (method !== 'anneal') return sampling(sweeps ?? defaultSweeps(5e7, sites, 50, 1000), temperature ?? 1);
    const planned = sweeps ?? defaultSweeps(2e8, sites, 32, 2000);
    // Only β makes energy barriers, so it sets the scale. A longer schedule can start nearer the critical point.
    const hot = temperature ?? rounded(beta * Math.min(2.3, 0.9 * (planned / 32) ** 0.2));
    return hot === 0 ? DESCENT : cooling(planned, hot, Math.min(hot, 0.3 * beta) || hot / 3);
  }

  get parameters(): DenoiseParameters {
    const { method = 'gibbs', h, beta, eta, flipRate } = this.settings;
    const temperature = method === 'icm' ? undefined : this.schedule.at(0).temperature;
    const { kind, threshold } = this.problem;
    return withoutUndefined({ kind, method, h, beta, eta, temperature, flipRate, threshold });
  }

  change(changes: DenoiseSettings): void {
    checkChanges(changes, true);
    this.settings = { ...this.settings, ...withoutUndefined(changes) };
  }

  start(): void {
    writeBits(this.grid, [this.spins.state, this.spins.observed], this.problem.twoTone);
  }

  sweep(sweeps: readonly ScheduledSweep[]): Promise<unknown> {
    return this.spins.sweep(sweeps, this.settings);
  }

  async measure(averaged: number): Promise<DenoiseMeasures> {
    const { spins, clean } = this;
    const { width, height } = this.problem.raster;
    const estimate = await spins.spinsOf('estimate', averaged);
    const energy = spins.energy(await spins.count(estimate), this.settings);
    if (!clean) return { energy };
    return { energy, accuracy: 1 - (await spins.count(estimate, clean)).differing / (width * height) };
  }

  async drawing(view: View, averaged: number): Promise<Drawing> {
    return { ...(await this.spins.drawing(view, averaged)), palette: this.problem.twoTone.palette };
  }

  async picture(view: View, averaged: number): Promise<Raster> {
    const { raster, twoTone } = this.problem;
    const spins = await this.spins.spinsOf(view, averaged);
    if (raster.channels > 1) return withPalette(raster, await readBits(this.grid, spins), twoTone.palette);
    const [dark, light] = twoTone.palette.map((colour) => colour & 255);
    return { ...raster, data: await readBits(this.grid, spins, dark, light) };
  }
}
