/** A black-and-white picture as an Ising model: E = h Σ x − β Σ x x′ − η Σ x y, where y is the noisy picture. */
import type { Drawing, View } from '../../lattice/draw.ts';
import type { Couplings } from '../../lattice/ising/spin-tables.ts';
import { Spins } from '../../lattice/ising/spins.ts';
import type { Checkerboard, LatticeBuffers } from '../../lattice/lattice.ts';
import type { Raster } from '../../lattice/raster.ts';
import { cooling, DESCENT, defaultSweeps, type SweepSchedule, sampling } from '../../lattice/schedule.ts';
import type { ScheduledSweep } from '../../lattice/stepper.ts';
import { checkInteger, checkNumber } from '../../model/checks.ts';
import type { KernelCall } from '../device/image-device.ts';
import { paintDrawing, paintSites } from '../device/sites.ts';
import {
  checkChanges,
  type DenoiseMeasures,
  type DenoiseModel,
  type DenoiseSettings,
  type FieldParameters,
  withoutUndefined,
} from '../options.ts';
import { type CheckedPicture, isEightBit } from '../picture.ts';
import { type LoadedProblem, takeMap, takeRestored } from '../problem.ts';
import { rounded } from '../scene.ts';
import { estimateCouplings } from './couplings.ts';
import { type ScanThreshold, scanThreshold } from './scan.ts';
import { onTones, type Tones, thresholded, twoTonesOf } from './tones.ts';

type BinaryTones = Tones & Partial<Pick<ScanThreshold, 'report'>>;

async function tonesOf({ device, input, twoTones, options: { threshold } }: LoadedProblem): Promise<BinaryTones> {
  if (threshold === undefined) return twoTones ?? scanThreshold(device, input);
  if (isEightBit(input.picture.type)) checkInteger('the threshold', threshold, 1, 255);
  else checkNumber("the threshold, in the units of this image's samples,", threshold, input.lowest, input.highest);
  return { ...thresholded(input, threshold), report: { threshold } };
}

export class BinaryModel implements DenoiseModel {
  readonly grid: Checkerboard;
  readonly states: readonly LatticeBuffers[];
  readonly maxAveraged: number;
  private readonly spins: Spins;
  private clean?: LatticeBuffers;
  private settings: DenoiseSettings & Couplings & { readonly flipRate?: number };

  private constructor(
    private readonly problem: LoadedProblem,
    private readonly tones: BinaryTones,
    couplings: Couplings,
  ) {
    const { backend, width, height, seed } = problem.device;
    this.settings = { ...couplings, ...withoutUndefined(problem.options) };
    const counterBits = Math.max(10, 32 - Math.clz32(this.schedule.sweeps));
    this.maxAveraged = 2 ** counterBits - 1;
    this.spins = new Spins(backend, { width, height, periodic: false, counterBits }, seed);
    this.grid = this.spins.grid;
    this.states = [this.spins.state];
  }

  static async open(problem: LoadedProblem): Promise<BinaryModel> {
    const { device, clean, truth } = problem;
    const { h, beta, eta } = problem.options;
    const tones = await tonesOf(problem);
    const allGiven = h !== undefined && beta !== undefined && eta !== undefined;
    const model = new BinaryModel(problem, tones, allGiven ? { h, beta, eta } : await estimateCouplings(device, tones));
    await model.pack(tones, model.spins.observed);
    if (!clean || !truth) return model;
    const middle = truth.scale.black + Math.ceil(truth.scale.white / 2) / truth.scale.gain;
    model.clean = model.grid.allocate();
    await model.pack(twoTonesOf(truth, clean) ?? thresholded(truth, tones.report?.threshold ?? middle), model.clean);
    device.free(truth.picture);
    return model;
  }

  get schedule(): SweepSchedule {
    const { method, sweeps, temperature, beta } = this.settings;
    const sites = this.problem.device.pixels;
    if (method === 'icm') return DESCENT;
    if (method !== 'anneal') return sampling(sweeps ?? defaultSweeps(5e7, sites, 50, 1000), temperature ?? 1);
    const planned = sweeps ?? defaultSweeps(2e8, sites, 32, 2000);
    // Only β makes energy barriers, so it sets the scale. A longer schedule can start nearer the critical point.
    const hot = temperature ?? rounded(beta * Math.min(2.3, 0.9 * (planned / 32) ** 0.2));
    return hot === 0 ? DESCENT : cooling(planned, hot, Math.min(hot, 0.3 * beta) || hot / 3);
  }

  get parameters(): FieldParameters {
    const { method = 'gibbs', h, beta, eta, flipRate } = this.settings;
    const temperature = method === 'icm' ? undefined : this.schedule.at(0).temperature;
    return withoutUndefined({ kind: 'binary', method, h, beta, eta, temperature, flipRate, ...this.tones.report });
  }

  change(changes: DenoiseSettings): void {
    checkChanges(changes, true);
    this.settings = { ...this.settings, ...withoutUndefined(changes) };
  }

  async start(): Promise<void> {
    const copies = this.spins.state.flat();
    for (const [i, original] of this.spins.observed.flat().entries())
      await this.problem.device.copyWords(original, copies[i]);
  }

  sweep(sweeps: readonly ScheduledSweep[]): Promise<unknown> {
    return this.spins.sweep(sweeps, this.settings);
  }

  async measure(averaged: number): Promise<DenoiseMeasures> {
    const { spins, clean } = this;
    const estimate = await spins.spinsOf('estimate', averaged);
    const energy = spins.energy(await spins.count(estimate), this.settings);
    if (!clean) return { energy };
    return { energy, accuracy: 1 - (await spins.count(estimate, clean)).differing / this.problem.device.pixels };
  }

  async drawing(view: View, averaged: number): Promise<Drawing> {
    const [dark, light] = this.tones.palette.map(([red, green, blue]) => red | (green << 8) | (blue << 16));
    const drawing = await this.spins.drawing(view, averaged);
    return isEightBit(this.problem.input.picture.type) ? { ...drawing, palette: [dark, light] } : drawing;
  }

  async picture(view: View, averaged: number): Promise<Raster> {
    const { device, input } = this.problem;
    const { picture } = input;
    const [[darkRed, darkGreen, darkBlue], [lightRed, lightGreen, lightBlue]] = this.tones.palette;
    const params = { darkRed, darkGreen, darkBlue, lightRed, lightGreen, lightBlue };
    const hasAlpha = picture.channels % 2 === 0;
    const target = hasAlpha ? await device.copy(picture) : device.blank(picture);
    const spins = await this.spins.spinsOf(view, averaged);
    await paintSites(device, target, this.grid, spins, { shaders: ['images/binary/unpack.wgsl'], params });
    return (await takeRestored(this.problem, target)) as Raster;
  }

  /** 510 times the probability of each pixel's less likely value. */
  async uncertainty(averaged: number): Promise<CheckedPicture> {
    const { device } = this.problem;
    const map = device.blank({ type: Uint8Array, channels: 1, colours: 1 });
    return takeMap(
      device,
      await paintDrawing(device, map, this.grid, await this.spins.drawing('uncertainty', averaged)),
    );
  }

  private async pack(tones: Tones, target: LatticeBuffers): Promise<void> {
    const { device } = this.problem;
    for (const { band, colour, rows, params } of this.grid.sublattices) {
      const call: KernelCall = {
        shaders: ['images/binary/pack.wgsl'],
        buffers: { spins: target[band][colour] },
        params,
        cost: 60,
      };
      await device.run(onTones(device, tones, call), rows * this.grid.lattice.stride);
    }
  }
}
