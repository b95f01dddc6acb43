import changes from '../../shaders/lattice/changes.wgsl?raw';
import drawSpins from '../../shaders/lattice/draw-spins.wgsl?raw';
import fold from '../../shaders/lattice/fold.wgsl?raw';
import spins from '../../shaders/lattice/spins.wgsl?raw';
import average from '../../shaders/lattice/spins-average.wgsl?raw';
import count from '../../shaders/lattice/spins-count.wgsl?raw';
import mode from '../../shaders/lattice/spins-mode.wgsl?raw';
import sweep from '../../shaders/lattice/spins-sweep.wgsl?raw';
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../backends/backend.ts';
import { seedParams } from '../runtime/seed.ts';
import type { Scene, View } from './draw.ts';
import {
  type Board,
  bufferAt,
  compileWalk,
  groupsOf,
  type Lattice,
  layOut,
  newBoard,
  type Place,
  placesOf,
  walk,
} from './lattice.ts';
import { type Couplings, SWEEP_WORDS, stepsOf, writeTables } from './spin-tables.ts';
import { LARGEST_BATCH, type Sweep } from './stepper.ts';

export interface Counts {
  readonly unlikePairs: number;
  readonly black: number;
  /** Sites that differ from the picture compared with. */
  readonly differing: number;
}

export interface SpinShape {
  readonly width: number;
  readonly height: number;
  /** A periodic lattice has an even size and no observed picture. */
  readonly periodic: boolean;
  /** The bits of each site's counter. */
  readonly counterBits: number;
}

/** A grid of spins on a device. A new one is all white. */
export class Spins {
  readonly lattice: Lattice;
  readonly state: Board;
  readonly observed: Board;
  private counters?: Board;
  private modes?: Board;
  private readonly places: Place[];
  private readonly tables: DeviceBuffer;
  private readonly partials: DeviceBuffer;
  private readonly totals: DeviceBuffer;
  /** The workgroups that count one picture, and those that add up their counts. */
  private readonly counting: number;
  private readonly folding: number;

  constructor(
    private readonly backend: Backend,
    private readonly shape: SpinShape,
    private readonly seed: number,
  ) {
    const lattice = layOut(backend, shape.width, shape.height, 32, shape.counterBits);
    this.lattice = lattice;
    this.places = placesOf(lattice);
    this.state = newBoard(backend, lattice);
    // The periodic kernels never read it, but something has to be bound.
    const nothing = backend.buffer(1);
    this.observed = shape.periodic ? lattice.bands.map(() => [nothing, nothing]) : newBoard(backend, lattice);
    this.tables = backend.buffer(LARGEST_BATCH * SWEEP_WORDS);
    this.counting = lattice.bands.reduce((sum, band) => sum + groupsOf(lattice, band), 0);
    this.folding = Math.ceil(this.counting / 128);
    this.partials = backend.buffer(3 * lattice.lanes * this.counting);
    this.totals = backend.buffer(3 * lattice.lanes * this.folding * LARGEST_BATCH);
  }

  /** Runs the sweeps, and returns the counts after each one that is `counted`. */
  async sweep(
    sweeps: readonly Sweep[],
    couplings: Couplings,
    lastChange: DeviceBuffer,
    counted: (sweep: Sweep) => boolean = () => false,
  ): Promise<Counts[]> {
    const STEPS = stepsOf(couplings, !this.shape.periodic);
    const tables = new Uint32Array(sweeps.length * SWEEP_WORDS);
    const kernels: Kernel[] = [];
    const dispatches: Dispatch[] = [];
    let [averager, counter]: (Kernel | undefined)[] = [];
    let slots = 0;
    for (const [i, each] of sweeps.entries()) {
      const { temperature, index, averaged } = each;
      const offset = i * SWEEP_WORDS;
      if (temperature === sweeps[i - 1]?.temperature) tables.copyWithin(offset, offset - SWEEP_WORDS, offset);
      else writeTables(tables.subarray(offset), couplings, STEPS, temperature);
      const DESCEND = Number(temperature === 0);
      kernels[DESCEND] ??= await this.compile({ changes, 'spins-sweep': sweep }, { STEPS, DESCEND });
      for (const place of this.places) {
        const buffers = { observed: bufferAt(this.observed, place), tables: this.tables, lastChange };
        dispatches.push(this.walk(this.state, place, kernels[DESCEND], buffers, { sweep: index, offset }));
      }
      if (each.average) {
        averager ??= await this.compile({ 'spins-average': average });
        for (const place of this.places) {
          const buffers = { counters: bufferAt(this.counterBoard(), place) };
          dispatches.push(this.walk(this.state, place, averager, buffers, { averaged }));
        }
      }
      if (counted(each)) {
        counter ??= await this.compile({ 'spins-count': count });
        kernels[2] ??= await this.compileFold();
        dispatches.push(...this.counts(counter, kernels[2], this.state, this.observed, slots++));
      }
    }
    this.backend.write(this.tables, tables);
    await this.backend.run(dispatches);
    return slots > 0 ? this.readCounts(slots) : [];
  }

  async count(board: Board, compared = this.observed): Promise<Counts> {
    const [counter, folder] = await Promise.all([this.compile({ 'spins-count': count }), this.compileFold()]);
    await this.backend.run(this.counts(counter, folder, board, compared, 0));
    return (await this.readCounts(1))[0];
  }

  energy({ unlikePairs, black, differing }: Counts, { h, beta, eta }: Couplings): number {
    const { width, height, periodic } = this.shape;
    const sites = width * height;
    const pairs = periodic ? 2 * sites : 2 * sites - width - height;
    return h * (sites - 2 * black) - beta * (pairs - 2 * unlikePairs) - eta * (sites - 2 * differing);
  }

  /** The spins that a view shows. The estimate is each site's more frequent value over the averaged sweeps. */
  async shown(view: View, averaged: number): Promise<Board> {
    if (view === 'input' && !this.shape.periodic) return this.observed;
    if (view !== 'estimate' || averaged === 0) return this.state;
    this.modes ??= newBoard(this.backend, this.lattice);
    const { modes, state } = this;
    const kernel = await this.compile({ 'spins-mode': mode });
    const dispatches = this.places.map((place) => {
      const buffers = { counters: bufferAt(this.counterBoard(), place), mode: bufferAt(modes, place) };
      return this.walk(state, place, kernel, buffers, { averaged });
    });
    await this.backend.run(dispatches);
    return modes;
  }

  async scene(view: View, averaged: number): Promise<Scene> {
    const state = await this.shown(view, averaged);
    return { shader: drawSpins, channels: [{ state, sums: this.counters ?? state }] };
  }

  private counterBoard(): Board {
    this.counters ??= newBoard(this.backend, this.lattice, this.shape.counterBits);
    return this.counters;
  }

  private compile(files: Record<string, string>, constants?: Record<string, number>): Promise<Kernel> {
    const PERIODIC = Number(this.shape.periodic);
    return compileWalk(this.backend, this.lattice, { spins, ...files }, { PERIODIC, ...constants });
  }

  private compileFold(): Promise<Kernel> {
    return this.backend.compile({ shaders: [{ name: 'fold.wgsl', source: fold }], lanes: this.lattice.lanes });
  }

  private walk(
    board: Board,
    place: Place,
    kernel: Kernel,
    buffers: Dispatch['buffers'],
    given: Dispatch['params'],
  ): Dispatch {
    const params = { sweep: 0, channel: 0, offset: 0, averaged: 0, ...seedParams(this.seed), ...given };
    return walk(this.lattice, board, place, { kernel, buffers, params });
  }

  private counts(counter: Kernel, folder: Kernel, board: Board, compared: Board, slot: number): Dispatch[] {
    const { partials, totals } = this;
    let offset = 0;
    const dispatches = compared.map(([ownSeen, otherSeen], band) => {
      const dispatch = this.walk(board, this.places[band], counter, { ownSeen, otherSeen, partials }, { offset });
      offset += dispatch.groups;
      return dispatch;
    });
    const params = { count: this.counting, offset: slot * this.folding };
    return [...dispatches, { kernel: folder, buffers: { partials, totals }, params, groups: this.folding }];
  }

  private async readCounts(slots: number): Promise<Counts[]> {
    const { lanes } = this.lattice;
    const size = 3 * lanes * this.folding;
    const words = new Uint32Array(await this.backend.read(this.totals, 0, slots * size));
    return Array.from({ length: slots }, (_, slot) => {
      const sums = [0, 0, 0];
      for (let i = 0; i < size; i++) sums[Math.floor(i / lanes) % 3] += words[slot * size + i];
      return { unlikePairs: sums[0], black: sums[1], differing: sums[2] };
    });
  }
}
