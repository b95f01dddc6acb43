/**
 * Sweeps of a periodic lattice that is too small to keep a GPU busy for a half sweep. Starting a dispatch would take
 * longer than its work, so sweep-tiles.wgsl makes many sweeps in each.
 */

import type { Dispatch, Kernel, Program } from '../../backends/backend.ts';
import { nextPowerOfTwo } from '../../math/power-of-two.ts';
import { type Checkerboard, type LatticeBuffers, wantedInvocations } from '../lattice.ts';

const MAX_LANES = 256;
/** With fewer rows, a tile's halo would allow too few sweeps. */
const MIN_TILE_ROWS = 32;
const MAX_STRIP = 4;
const MAX_COLUMNS = (MAX_LANES * MAX_STRIP) / MIN_TILE_ROWS;
/** For a tile that holds the whole lattice. It keeps a dispatch well under a millisecond. */
const MAX_DISPATCH_SWEEPS = 128;

/** The members of the kernel's `Params` that have the same names. */
type Tiling = Readonly<Record<'size' | 'columns' | 'interior' | 'halo' | 'strip' | 'streamRows', number>>;

/** The words that hold a row of one colour. */
export function columnsOf(size: number): number {
  return Math.ceil(size / 64);
}

/** Whether a periodic lattice is better swept in tiles. */
export function suitsTiles(grid: Checkerboard): boolean {
  const { backend, lattice } = grid;
  const columns = columnsOf(lattice.width);
  const fits = backend.kind === 'gpu' && lattice.bands.length === 1 && columns <= MAX_COLUMNS;
  return fits && columns * lattice.height <= wantedInvocations(backend);
}

/** The shortest strips that make a tile tall enough. Half of a tile is halo, unless it holds the whole lattice. */
function tilingOf(size: number): Tiling {
  const columns = columnsOf(size);
  const strips = Math.floor(MAX_LANES / columns);
  const strip = 2 ** Math.max(0, Math.ceil(Math.log2(MIN_TILE_ROWS / strips)));
  // A stream must start at the same rows in every tile, also in those that wrap round the lattice.
  const streamRows = size % strip === 0 ? strip : 2;
  if (strips * strip >= size) return { size, columns, strip, streamRows, interior: size, halo: 0 };
  const halo = MAX_STRIP * Math.floor((strips * strip) / 4 / MAX_STRIP);
  return { size, columns, strip, streamRows, interior: 2 * halo, halo };
}

function sweepsPerDispatch({ halo }: Tiling): number {
  return halo > 0 ? halo / 2 : MAX_DISPATCH_SWEEPS;
}

/** For a periodic lattice on a large GPU. */
export function dispatchesPerSweep(size: number): number {
  return columnsOf(size) <= MAX_COLUMNS ? 1 / sweepsPerDispatch(tilingOf(size)) : 2;
}

export class SpinTiles {
  readonly tiling: Tiling;
  /** Workgroups read each other's rows, so the dispatches go from the state to this copy and back. */
  private readonly copy: LatticeBuffers;

  constructor(
    private readonly grid: Checkerboard,
    private readonly state: LatticeBuffers,
  ) {
    this.tiling = tilingOf(grid.lattice.width);
    this.copy = grid.allocate();
  }

  /** @param constants those of heat-bath.wgsl and of the counts */
  compile(constants: Program['constants']): Promise<Kernel> {
    const { columns, interior, halo, strip } = this.tiling;
    const invocations = columns * Math.ceil((interior + 2 * halo) / strip);
    const lanes = Math.max(32, nextPowerOfTwo(invocations));
    return this.grid.backend.compile({
      shaders: [
        'math/random.wgsl',
        'lattice/ising/heat-bath.wgsl',
        'lattice/ising/count-word.wgsl',
        'lattice/ising/periodic-row.wgsl',
        'lattice/ising/sweep-tiles.wgsl',
      ],
      lanes,
      constants: { ...constants, TILE_WORDS: lanes * MAX_STRIP },
    });
  }

  /**
   * Runs `sweeps` sweeps from the index `first`, and counts those from `firstCounted`.
   * @param bindings the `tables`, whose first serves every sweep, and the `counts`
   */
  dispatches(
    kernel: Kernel,
    bindings: Dispatch['buffers'],
    { first, sweeps, firstCounted }: { first: number; sweeps: number; firstCounted: number },
  ): Dispatch[] {
    const { grid, state, copy, tiling } = this;
    const directions = [
      [state, copy],
      [copy, state],
    ].map(([[[source0, source1]], [[target0, target1]]]) => ({ ...bindings, source0, source1, target0, target1 }));
    const shared = { ...grid.sublattices[0].params, ...tiling, offset: 0, firstCounted };
    const groups = Math.ceil(tiling.size / tiling.interior);
    // An even number of dispatches ends in the state.
    const length = 2 * Math.ceil(sweeps / sweepsPerDispatch(tiling) / 2);
    const doneBefore = (dispatch: number): number => Math.floor((sweeps * dispatch) / length);
    return Array.from({ length }, (_, i) => {
      const params = { ...shared, sweep: first + doneBefore(i), sweeps: doneBefore(i + 1) - doneBefore(i) };
      return { kernel, buffers: directions[i % 2], params, groups };
    });
  }
}
