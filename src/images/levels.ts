import drawLevels from '../../shaders/images/draw-levels.wgsl?raw';
import drawMap from '../../shaders/images/draw-map.wgsl?raw';
import levels from '../../shaders/images/levels.wgsl?raw';
import descend from '../../shaders/images/levels-descend.wgsl?raw';
import relax from '../../shaders/images/levels-relax.wgsl?raw';
import sample from '../../shaders/images/levels-sample.wgsl?raw';
import changes from '../../shaders/lattice/changes.wgsl?raw';
import words from '../../shaders/lattice/words.wgsl?raw';
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../backends/backend.ts';
import type { Scene } from '../lattice/draw.ts';
import {
  type Board,
  bufferAt,
  compileWalk,
  eachRow,
  type Lattice,
  layOut,
  newBoard,
  placesOf,
  planeWords,
  walk,
} from '../lattice/lattice.ts';
import type { Sweep } from '../lattice/stepper.ts';
import { seedParams } from '../runtime/seed.ts';
import { fillHoles } from './fill.ts';
import type { Raster } from './picture.ts';
import { ceilingOf, isTruncated, type Prior, smoothed } from './prior.ts';

const FILES = {
  relax: { 'levels-relax': relax },
  sample: { 'levels-sample': sample },
  descend: { changes, 'levels-descend': descend },
};

/** The bit of a word at which its whole level starts; see levels.wgsl. */
const LEVEL_SHIFT = 23;

export interface LevelSubject {
  readonly raster: Raster;
  /** The channels of the raster to restore. */
  readonly channels: readonly number[];
  readonly missing?: Uint8Array;
  /** Whether to gather the deviation of the samples. */
  readonly spread: boolean;
}

type Channel = { readonly state: Board; sums: Board; squares: Board };

/** The longest jump to propose. Mostly it suits a site among like neighbours; now and then it crosses an edge. */
function jumpOf(prior: Prior, { temperature, index }: Sweep): number {
  const { lambda, power } = prior;
  const deviation =
    power === 2 ? Math.sqrt(temperature / (2 + 8 * lambda)) : 1 / (Math.sqrt(2 / temperature) + lambda / temperature);
  const wide = isTruncated(prior) ? 255 : 3 * Math.sqrt(temperature);
  return Math.max(1, Math.min(255, Math.round(index % 8 === 7 ? wide : 4 * deviation)));
}

function paramsOf(prior: Prior, sweep: Sweep): Dispatch['params'] {
  const { temperature, relax: stage = 1 } = sweep;
  // Heat rounds the corner of the absolute value, so relaxing towards a posterior mean leaves it round.
  const rounding = Math.max(8 * 0.005 ** stage, temperature / (prior.lambda + 1));
  return {
    ...smoothed(prior, stage, rounding),
    lambda: prior.lambda,
    truncate: ceilingOf(prior),
    temperature,
    jump: jumpOf(prior, sweep),
    averaged: sweep.average ? sweep.averaged : -1,
    sweep: sweep.index,
  };
}

/** The channels of a picture on a device, each an independent field over 256 levels. */
export class Levels {
  readonly lattice: Lattice;
  readonly channels: readonly Channel[];
  private averaging = false;
  private maps?: readonly Board[];

  constructor(
    private readonly backend: Backend,
    private readonly subject: LevelSubject,
    private readonly seed: number,
  ) {
    const lattice = layOut(backend, subject.raster.width, subject.raster.height, 1, 1);
    this.lattice = lattice;
    // Until there is something to average, the kernels' bindings get stand-ins.
    const [sums, squares] = [backend.buffer(1), backend.buffer(1)].map((none) => lattice.bands.map(() => [none, none]));
    this.channels = subject.channels.map(() => ({ state: newBoard(backend, lattice), sums, squares }));
  }

  /** Sets every site to its observed level, or a missing one to a guess. */
  load(): void {
    const { raster, channels, missing } = this.subject;
    const { width, height, data } = raster;
    for (const [i, channel] of channels.entries()) {
      const values = new Uint8Array(width * height);
      for (let pixel = 0; pixel < values.length; pixel++) values[pixel] = data[pixel * raster.channels + channel];
      if (missing) fillHoles({ width, height, values, missing });
      this.fill(this.channels[i].state, (plane, word, first, sites) => {
        for (let site = 0, pixel = first; site < sites; site++, pixel += 2) {
          plane[word + site] = (values[pixel] << LEVEL_SHIFT) | (missing ? missing[pixel] << 8 : 0) | values[pixel];
        }
      });
    }
  }

  /** @param priors by channel of the raster; they differ only in λ */
  async sweep(sweeps: readonly Sweep[], priors: readonly Prior[], lastChange: DeviceBuffer): Promise<void> {
    const { backend, lattice, subject } = this;
    const constants = {
      POWER: priors[0].power,
      TRUNCATED: Number(isTruncated(priors[0])),
      SPREAD: Number(subject.spread),
    };
    // Across a hole, or under a stiff quadratic prior, news has far to travel.
    const omega =
      subject.missing || isTruncated(priors[0]) || (priors[0].power === 2 && priors[0].lambda > 10) ? 1.8 : 1.6;
    const kernels: Partial<Record<keyof typeof FILES, Kernel>> = {};
    const dispatches: Dispatch[] = [];
    for (const sweep of sweeps) {
      const kind = sweep.relax !== undefined ? 'relax' : sweep.temperature > 0 ? 'sample' : 'descend';
      kernels[kind] ??= await compileWalk(backend, lattice, { words, levels, ...FILES[kind] }, constants);
      const kernel = kernels[kind];
      if (sweep.average) this.prepareAverages();
      for (const [i, { state, sums, squares }] of this.channels.entries()) {
        const channel = subject.channels[i];
        const params = { ...seedParams(this.seed), ...paramsOf(priors[channel], sweep), channel, omega };
        for (const place of placesOf(lattice)) {
          const buffers = { sums: bufferAt(sums, place), squares: bufferAt(squares, place), lastChange };
          dispatches.push(walk(lattice, state, place, { kernel, buffers, params }));
        }
      }
    }
    await backend.run(dispatches);
  }

  /** Writes the mean of the averaged sweeps, or the state if there are none, into its channels of `data`. */
  async read(data: Uint8Array, averaged: number): Promise<void> {
    const { backend, lattice } = this;
    const step = this.subject.raster.channels;
    const scale = averaged > 0 ? 1 / averaged : 2 ** -LEVEL_SHIFT;
    for (const [i, channel] of this.subject.channels.entries()) {
      const { state, sums } = this.channels[i];
      for (const place of placesOf(lattice)) {
        const plane = new Uint32Array(await backend.read(bufferAt(averaged > 0 ? sums : state, place)));
        eachRow(lattice, place, (word, first, sites) => {
          for (let site = 0; site < sites; site++)
            data[(first + 2 * site) * step + channel] = plane[word + site] * scale + 0.5;
        });
      }
    }
  }

  scene(): Scene {
    return { shader: drawLevels, channels: this.channels };
  }

  /** A scene of shades that the host has worked out, a byte for each pixel and channel. */
  sceneOf(shades: Uint8Array): Scene {
    const { backend, lattice, channels } = this;
    this.maps ??= channels.map(() => newBoard(backend, lattice));
    for (const [i, board] of this.maps.entries()) {
      this.fill(board, (plane, word, first, sites) => {
        for (let site = 0; site < sites; site++) plane[word + site] = shades[(first + 2 * site) * channels.length + i];
      });
    }
    return { shader: drawMap, channels: this.maps.map((state) => ({ state, sums: state })) };
  }

  private fill(board: Board, fillRow: (plane: Uint32Array, word: number, first: number, sites: number) => void): void {
    for (const place of placesOf(this.lattice)) {
      const plane = new Uint32Array(planeWords(this.lattice, place));
      eachRow(this.lattice, place, (word, first, sites) => fillRow(plane, word, first, sites));
      this.backend.write(bufferAt(board, place), plane);
    }
  }

  private prepareAverages(): void {
    if (this.averaging) return;
    this.averaging = true;
    for (const channel of this.channels) {
      channel.sums = newBoard(this.backend, this.lattice);
      if (this.subject.spread) channel.squares = newBoard(this.backend, this.lattice);
    }
  }
}
