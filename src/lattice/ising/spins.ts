/** A grid of spins on a device, at one bit each, for the Ising model and for binary images. */
import type { Backend, DeviceBuffer, Dispatch, Kernel, Program, Shader } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { Drawing, View } from '../draw.ts';
import { Checkerboard, type LatticeBuffers } from '../lattice.ts';
import { MAX_BATCH_SWEEPS, type ScheduledSweep } from '../stepper.ts';
import { type Couplings, interiorSteps, SWEEP_TABLE_WORDS, TABLE_CONSTANTS, writeTables } from './spin-tables.ts';

/** The counts of a workgroup. Each member has a word for each lane. */
const COUNTS = recordLayout('COUNTS', ['unlikePairs', 'black', 'differing']);
/** A workgroup of sum-counts.wgsl adds the counts of this many workgroups of count.wgsl. */
const GROUPS_PER_SUM = 128;

/** The pairs of unlike neighbours, the black sites, and the sites that differ from a second picture. */
export type SpinCounts = typeof COUNTS.offsets;

interface SpinShape {
  readonly width: number;
  readonly height: number;
  /** A periodic lattice has an even size and no observed picture. */
  readonly periodic: boolean;
  /** The bits of the counter that tells how often a site was black. */
  readonly counterBits: number;
}

/** A new grid is all white. */
export class Spins {
  readonly grid: Checkerboard;
  readonly state: LatticeBuffers;
  readonly observed: LatticeBuffers;
  private counters?: LatticeBuffers;
  private modes?: LatticeBuffers;
  /** By the constants STEPS and DESCEND. */
  private readonly sweepKernels: Kernel[][] = [];
  private averageKernel?: Kernel;
  private countKernels?: Kernel[];
  private readonly tables: DeviceBuffer;
  private readonly partialCounts: DeviceBuffer;
  /** Has a slot for each sweep of a batch. */
  private readonly summedCounts: DeviceBuffer;
  private readonly countGroups: number;
  private readonly sumGroups: number;

  constructor(
    private readonly backend: Backend,
    private readonly shape: SpinShape,
    seed: number,
  ) {
    this.grid = new Checkerboard(backend, { ...shape, sitesPerWord: 32 }, shape.counterBits, seed);
    const { lattice, sublattices } = this.grid;
    this.state = this.grid.allocate();
    this.observed = shape.periodic ? this.grid.placeholder() : this.grid.allocate();
    this.tables = backend.buffer(MAX_BATCH_SWEEPS * SWEEP_TABLE_WORDS);
    // Counting visits only one of the two colours.
    this.countGroups = sublattices.reduce((sum, { groups }) => sum + groups, 0) / 2;
    this.sumGroups = Math.ceil(this.countGroups / GROUPS_PER_SUM);
    this.partialCounts = backend.buffer(COUNTS.words * lattice.lanes * this.countGroups);
    this.summedCounts = backend.buffer(COUNTS.words * lattice.lanes * this.sumGroups * MAX_BATCH_SWEEPS);
  }

  /** Runs the sweeps, and returns the counts after each one whose index is at least `firstCounted`. */
  async sweep(sweeps: readonly ScheduledSweep[], couplings: Couplings, firstCounted = Infinity): Promise<SpinCounts[]> {
    const { grid, state, observed } = this;
    const STEPS = interiorSteps(couplings, !this.shape.periodic);
    const tables = new Uint32Array(sweeps.length * SWEEP_TABLE_WORDS);
    this.sweepKernels[STEPS] ??= [];
    const sweepKernels = this.sweepKernels[STEPS];
    const dispatches: Dispatch[] = [];
    let slots = 0;
    for (const [i, { temperature, index, average, averaged }] of sweeps.entries()) {
      const offset = i * SWEEP_TABLE_WORDS;
      if (temperature === sweeps[i - 1]?.temperature) tables.copyWithin(offset, offset - SWEEP_TABLE_WORDS, offset);
      else writeTables(tables.subarray(offset), couplings, STEPS, temperature);
      const DESCEND = Number(temperature === 0);
      const constants = { ...TABLE_CONSTANTS, STEPS, DESCEND };
      sweepKernels[DESCEND] ??= await this.compile(['lattice/last-change.wgsl', 'lattice/ising/sweep.wgsl'], constants);
      const params = { sweep: index, offset, averaged };
      dispatches.push(...grid.dispatches(sweepKernels[DESCEND], state, { observed, tables: this.tables }, params));
      if (average) {
        this.averageKernel ??= await this.compile(['lattice/ising/average.wgsl']);
        this.counters ??= grid.allocate(this.shape.counterBits);
        dispatches.push(...grid.dispatches(this.averageKernel, state, { counters: this.counters }, params));
      }
      if (index >= firstCounted) {
        this.countKernels ??= await this.compileCounting();
        dispatches.push(...this.countDispatches(this.countKernels, state, observed, slots++));
      }
    }
    this.backend.write(this.tables, tables);
    await this.backend.run(dispatches);
    return slots > 0 ? this.readCounts(slots) : [];
  }

  async count(picture: LatticeBuffers, compared = this.observed): Promise<SpinCounts> {
    this.countKernels ??= await this.compileCounting();
    await this.backend.run(this.countDispatches(this.countKernels, picture, compared, 0));
    return (await this.readCounts(1))[0];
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
    const params = { sweep: 0, offset: 0, averaged };
    await this.backend.run(grid.dispatches(kernel, state, { counters, mode: this.modes }, params));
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

  private compileCounting(): Promise<Kernel[]> {
    const { constants } = COUNTS;
    return Promise.all([
      this.compile(['lattice/ising/count.wgsl'], constants),
      this.backend.compile({ shaders: ['lattice/ising/sum-counts.wgsl'], lanes: this.grid.lattice.lanes, constants }),
    ]);
  }

  /** Counts each band of a picture, and adds up the counts in a slot of `summedCounts`. */
  private countDispatches(
    [countKernel, sumKernel]: Kernel[],
    picture: LatticeBuffers,
    compared: LatticeBuffers,
    slot: number,
  ): Dispatch[] {
    const { grid, partialCounts, summedCounts, sumGroups } = this;
    const dispatches: Dispatch[] = [];
    let offset = 0;
    for (const [band, [ownCompared, otherCompared]] of compared.entries()) {
      const sublattice = grid.sublattices[band];
      const buffers = { ownCompared, otherCompared, partialCounts };
      dispatches.push(
        ...grid.dispatches(countKernel, picture, buffers, { sweep: 0, offset, averaged: 0 }, [sublattice]),
      );
      offset += sublattice.groups;
    }
    const params = { count: this.countGroups, offset: slot * sumGroups };
    return [...dispatches, { kernel: sumKernel, buffers: { partialCounts, summedCounts }, params, groups: sumGroups }];
  }

  private async readCounts(slots: number): Promise<SpinCounts[]> {
    const { lanes } = this.grid.lattice;
    const { unlikePairs, black, differing } = COUNTS.offsets;
    const slotWords = COUNTS.words * lanes * this.sumGroups;
    const words = new Uint32Array(await this.backend.read(this.summedCounts, 0, slots * slotWords));
    return Array.from({ length: slots }, (_, slot) => {
      const sums = Array<number>(COUNTS.words).fill(0);
      for (let i = 0; i < slotWords; i++) sums[Math.floor(i / lanes) % COUNTS.words] += words[slot * slotWords + i];
      return { unlikePairs: sums[unlikePairs], black: sums[black], differing: sums[differing] };
    });
  }
}
