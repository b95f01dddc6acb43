/** The two ways to sweep a pairwise field: all its channels together in a run that is stepped, or one after another. */
import type { Drawing, View } from '../../lattice/draw.ts';
import type { Checkerboard, LatticeBuffers } from '../../lattice/lattice.ts';
import type { Raster } from '../../lattice/raster.ts';
import type { SweepSchedule } from '../../lattice/schedule.ts';
import { type LatticeContext, type ScheduledSweep, Stepper, type SweepProgress } from '../../lattice/stepper.ts';
import { paintDrawing } from '../device/sites.ts';
import type { StoredPicture } from '../device/stored-picture.ts';
import { psnrOn } from '../device/survey.ts';
import type { DenoiseMeasures, DenoiseModel, DenoiseSettings, FieldParameters, Restoration } from '../options.ts';
import { type LoadedProblem, takeMap, takeRestored } from '../problem.ts';
import { mapFormat } from '../scene.ts';
import { PairwiseField } from './field.ts';
import { Levels } from './levels.ts';

function channelsOf({ scene }: PairwiseField): number[] {
  return [0, 1, 2].slice(0, scene.picture.colours);
}

export class GreyModel implements DenoiseModel {
  readonly grid: Checkerboard;
  readonly states: readonly LatticeBuffers[];
  private readonly levels: Levels;
  private map?: StoredPicture;

  constructor(
    private readonly problem: LoadedProblem,
    private readonly field: PairwiseField,
  ) {
    this.levels = new Levels(field, channelsOf(field), true);
    this.grid = this.levels.grid;
    this.states = this.levels.channels.map(({ state }) => state);
  }

  get schedule(): SweepSchedule {
    return this.field.schedule;
  }

  get parameters(): FieldParameters {
    return this.field.parameters;
  }

  change(changes: DenoiseSettings): void {
    this.field.change(changes);
  }

  start(): Promise<void> {
    return this.levels.load();
  }

  sweep(sweeps: readonly ScheduledSweep[]): Promise<void> {
    return this.levels.sweep(sweeps);
  }

  async measure(averaged: number): Promise<DenoiseMeasures> {
    const { device, truth } = this.problem;
    const estimates = await this.levels.estimates(averaged);
    const energy = await this.field.energyOf(estimates);
    const restored = truth && (await this.field.combine(estimates));
    const measures = restored ? { energy, psnr: await psnrOn(device, restored, truth) } : { energy };
    device.free(restored, ...estimates);
    return measures;
  }

  async drawing(view: View, averaged: number): Promise<Drawing> {
    const { levels, field } = this;
    if (view !== 'uncertainty' || field.settings.temperature !== undefined) return levels.drawing(view, averaged);
    const { device, picture } = field.scene;
    this.map ??= device.blank({ ...mapFormat(picture), type: Uint8Array });
    const restored = await field.combine(await levels.estimates(averaged));
    await field.paintErrorMap(this.map, restored, 1);
    device.free(restored);
    const { buffer, channels: CHANNELS } = this.map;
    const channels = this.states.map(() => ({ state: buffer, sums: buffer }));
    return { view, averaged, shader: 'images/pairwise/draw-map.wgsl', constants: { CHANNELS }, channels };
  }

  async picture(view: View, averaged: number): Promise<Raster> {
    const { problem } = this;
    if (view === 'input') return { ...problem.picture, data: Uint8Array.prototype.slice.call(problem.picture.data) };
    const restored = await this.field.combine(await this.levels.estimates(view === 'estimate' ? averaged : 0));
    return (await takeRestored(problem, restored)) as Raster;
  }
}

/** The channels are independent, so this gives the result of a stepped run in a third of the device's memory. */
export async function restorePairwise(context: LatticeContext, problem: LoadedProblem): Promise<Restoration> {
  const { device, truth, options } = problem;
  const field = await PairwiseField.open(problem);
  const { picture, scale } = field.scene;
  const map = options.uncertainty ? device.blank(mapFormat(picture)) : undefined;
  // At a temperature that the caller gives, the map is the spread of the samples.
  const spread = options.temperature === undefined ? undefined : map;
  const estimates: StoredPicture[] = [];
  const sweeps: number[] = [];
  for (const channel of channelsOf(field)) {
    const onProgress = (progress: SweepProgress): void =>
      options.onProgress?.({ ...progress, fraction: (channel + progress.fraction) / picture.colours });
    context.setMonitor({ signal: options.signal, onProgress });
    const levels = new Levels(field, [channel], spread !== undefined);
    await levels.load();
    const stepper = new Stepper(context, levels, field.schedule);
    await stepper.finish();
    sweeps.push(stepper.sweeps);
    estimates.push(...(await levels.estimates(stepper.averaged)));
    const drawing = levels.drawing('uncertainty', stepper.averaged);
    if (spread) await paintDrawing(device, spread, levels.grid, drawing, { channel, gain: scale.gain });
    levels.free();
  }
  const energy = await field.energyOf(estimates);
  const restored = await field.combine(estimates);
  if (map && !spread) await field.paintErrorMap(map, restored, scale.gain);
  return {
    parameters: field.parameters,
    energy,
    psnr: truth && (await psnrOn(device, restored, truth)),
    sweeps: Math.max(...sweeps),
    updates: device.pixels * sweeps.reduce((sum, each) => sum + each),
    uncertainty: map && (await takeMap(device, map)),
    picture: await takeRestored(problem, restored),
  };
}
