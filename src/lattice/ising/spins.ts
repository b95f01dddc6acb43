/** A grid of spins on a device, at one bit each, for the Ising model and for binary images. */
import type { Backend, DeviceBuffer, Dispatch, Kernel, Program, Shader } from '../../backends/backend.ts';
import type { Drawing, View } from '../draw.ts';
import { Checkerboard, type LatticeBuffers } from '../lattice.ts';
import type { ScheduledSweep } from '../stepper.ts';
import { COUNTS, CountSlots, type SpinCounts } from './spin-counts.ts';
import { type Couplings, interiorSteps, SWEEP_TABLE_WORDS, TABLE_CONSTANTS, writeTables } from './spin-tables.ts';
import { SpinTiles, suitsTiles } from './spin-tiles.ts';

interface SpinShape {
  readonly width: number;
  readonly height: number;
  /** A periodic lattice has an even size and no observed picture. */
  readonly periodic: boolean;
  /** The bits of the counter that tells how often a site was black. */
  readonly counterBits: number;
}

/** The members of `Params` in spins.wgsl, for the kernels that do not use them. */
const UNUSED_PARAMS = { sweep: 0, offset: 0, averaged: 0, firstRecord: 0, records: 0 };
const SWEEP_SHADERS: Shader[] = [
  'lattice/last-change.wgsl',
  'lattice/ising/heat-bath.wgsl',
  'lattice/ising/sweep.wgsl',
];

/** A new grid is all white. */
export class Spins {
  readonly grid: Checkerboard;
  readonly state: LatticeBuffers;
  readonly observed: LatticeBuffers;
  readonly counts: CountSlots;
  private counters?: LatticeBuffers;
  private modes?: LatticeBuffers;
  /** By the constants STEPS and DESCEND. */
  private readonly sweepKernels: Kernel[][] = [];
  /** By the constant STEPS. */
  private readonly tileKernels: Kernel[] = [];
  private averageKernel?: Kernel;
  private countKernel?: Kernel;
  private tables: DeviceBuffer;
  private readonly tiles?: SpinTiles;

  constructor(
    private readonly backend: Backend,
    private readonly shape: SpinShape,
    seed: number,
  ) {
    this.grid = new Checkerboard(backend, { ...shape, sitesPerWord: 32 }, shape.counterBits, seed);
    this.state = this.grid.allocate();
    this.observed = shape.periodic ? this.grid.placeholder() : this.grid.allocate();
    this.tables = backend.buffer(SWEEP_TABLE_WORDS);
    this.counts = new CountSlots(this.grid);
    if (shape.periodic && suitsTiles(this.grid)) this.tiles = new SpinTiles(this.grid, this.state);
  }

  async fill(colour: 'white' | 'black'): Promise<void> {
    const kernel = await this.compile(['lattice/ising/fill.wgsl'], { BLACK: Number(colour === 'black') });
    this.grid.submit(this.grid.dispatches(kernel, this.state, {}, UNUSED_PARAMS));
  }

  /**
   * Submits sweeps whose indexes are consecutive.
   * @param countedFrom on a periodic lattice, each sweep from this index on fills the next slot of `counts`
   */
  async sweep(sweeps: readonly ScheduledSweep[], couplings: Couplings, countedFrom = Infinity): Promise<void> {
    const { grid, tiles, counts } = this;
    const [{ index: first, temperature }] = sweeps;
    const end = first + sweeps.length;
    const firstCounted = Math.min(end, Math.max(first, countedFrom));
    counts.clear(end - firstCounted);
    const STEPS = interiorSteps(couplings, !this.shape.periodic);
    const offsets = this.loadTables(sweeps, couplings, STEPS);
    // Tiles sample at one temperature, and keep no averages.
    if (tiles && temperature > 0 && sweeps.every((sweep, i) => offsets[i] === 0 && !sweep.average)) {
      this.tileKernels[STEPS] ??= await tiles.compile({ ...TABLE_CONSTANTS, ...COUNTS.constants, STEPS, DESCEND: 0 });
      const bindings = { tables: this.tables, counts: counts.buffer };
      const range = { first, sweeps: sweeps.length, firstCounted };
      grid.submit(tiles.dispatches(this.tileKernels[STEPS], bindings, range));
    } else grid.submit(await this.halfSweeps(sweeps, offsets, STEPS, firstCounted));
  }

  async count(picture: LatticeBuffers, compared = this.observed): Promise<SpinCounts> {
    const { grid, counts } = this;
    this.countKernel ??= await this.compile([...counts.shaders, 'lattice/ising/count.wgsl'], COUNTS.constants);
    const kernel = this.countKernel;
    counts.clear(1);
    grid.submit(
      compared.flatMap(([ownCompared, otherCompared], band) => {
        const buffers = { ownCompared, otherCompared, counts: counts.buffer };
        const params = { ...UNUSED_PARAMS, ...counts.params(0, band) };
        return grid.dispatches(kernel, picture, buffers, params, [grid.sublattices[band]]);
      }),
    );
    return (await counts.read(1))[0];
  }

  energy({ unlikePairs, black, differing }: SpinCounts, { h, beta, eta }: Couplings): number {
    const { width, height, periodic } = this.shape;
    const sites = width * height;
    const pairs = periodic ? 2 * sites : 2 * sites - width - height;
    return h * (sites - 2 * black) - beta * (pairs - 2 * unlikePairs) - eta * (sites - 2 * differing);
  }

  /** The spins that a view shows. The estimate is each site's more frequent value over the averaged sweeps. */
  async spinsOf(view: View, averaged: number): Promise<LatticeBuffers> {
    const { grid, state, counters } = this;
    if (view === 'input' && !this.shape.periodic) return this.observed;
    if (view !== 'estimate' || averaged === 0 || !counters) return state;
    this.modes ??= grid.allocate();
    const kernel = await this.compile(['lattice/ising/mode.wgsl']);
    const params = { ...UNUSED_PARAMS, averaged };
    grid.submit(grid.dispatches(kernel, state, { counters, mode: this.modes }, params));
    return this.modes;
  }

  async drawing(view: View, averaged: number): Promise<Drawing> {
    const state = await this.spinsOf(view, averaged);
    return {
      view,
      averaged,
      shader: 'lattice/ising/draw-spins.wgsl',
      channels: [{ state, sums: this.counters ?? state }],
    };
  }

  private compile(shaders: readonly Shader[], constants?: Program['constants']): Promise<Kernel> {
    return this.grid.compile(['lattice/ising/spins.wgsl', ...shaders], {
      PERIODIC: Number(this.shape.periodic),
      ...constants,
    });
  }

  /** Writes the tables of each new temperature to the device, and returns where those of each sweep start. */
  private loadTables(sweeps: readonly ScheduledSweep[], couplings: Couplings, steps: number): number[] {
    const temperatures: number[] = [];
    const offsets = sweeps.map(({ temperature }) => {
      if (temperature !== temperatures.at(-1)) temperatures.push(temperature);
      return (temperatures.length - 1) * SWEEP_TABLE_WORDS;
    });
    const words = new Uint32Array(temperatures.length * SWEEP_TABLE_WORDS);
    for (const [i, temperature] of temperatures.entries()) {
      writeTables(words.subarray(i * SWEEP_TABLE_WORDS), couplings, steps, temperature);
    }
    if (words.length > this.tables.words) {
      this.backend.free(this.tables);
      this.tables = this.backend.buffer(words);
    } else this.backend.write(this.tables, words);
    return offsets;
  }

  /** A dispatch for each band and colour of each sweep, and as many again for a sweep that is averaged. */
  private async halfSweeps(
    sweeps: readonly ScheduledSweep[],
    offsets: readonly number[],
    STEPS: number,
    firstCounted: number,
  ): Promise<Dispatch[]> {
    const { grid, state, counts } = this;
    const bindings = { observed: this.observed, tables: this.tables, counts: counts.buffer };
    this.sweepKernels[STEPS] ??= [];
    const kernels = this.sweepKernels[STEPS];
    const dispatches: Dispatch[] = [];
    for (const [i, { temperature, index, average, averaged }] of sweeps.entries()) {
      const DESCEND = Number(temperature === 0);
      kernels[DESCEND] ??= await this.compile([...counts.shaders, ...SWEEP_SHADERS], {
        ...TABLE_CONSTANTS,
        ...COUNTS.constants,
        STEPS,
        DESCEND,
      });
      const params = { sweep: index, offset: offsets[i], averaged, firstRecord: 0, records: 0 };
      for (const sublattice of grid.sublattices) {
        const isCounted = sublattice.colour === 1 && index >= firstCounted;
        const own = isCounted ? { ...params, ...counts.params(index - firstCounted, sublattice.band) } : params;
        dispatches.push(...grid.dispatches(kernels[DESCEND], state, bindings, own, [sublattice]));
      }
      if (average) {
        this.averageKernel ??= await this.compile(['lattice/ising/average.wgsl']);
        this.counters ??= grid.allocate(this.shape.counterBits);
        dispatches.push(...grid.dispatches(this.averageKernel, state, { counters: this.counters }, params));
      }
    }
    return dispatches;
  }
}
