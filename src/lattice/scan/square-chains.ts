/** Many square lattices side by side in one buffer, so that one dispatch sweeps them all. See square-sweep.wgsl. */

import type { Backend, Dispatch } from '../../backends/backend.ts';
import { nextPowerOfTwo } from '../../math/power-of-two.ts';
import { InputError } from '../../model/errors.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { COUNTS } from '../ising/spin-counts.ts';
import { interiorSteps, SWEEP_TABLE_WORDS, TABLE_CONSTANTS, writeTables } from '../ising/spin-tables.ts';
import { columnsOf } from '../ising/spin-tiles.ts';
import { stripRows } from '../lattice.ts';
import type { ScanChains, ScanSetup } from './system.ts';

const LANES = { cpu: 8, gpu: 256 };
const TEAMWORK = { cpu: 'lattice/scan/square-cpu.wgsl', gpu: 'lattice/scan/square-gpu.wgsl' } as const;
/** Up to this size, a workgroup of a GPU can hold whole lattices and still have short strips. */
export const MAX_WHOLE_SIZE = 256;
const MAX_STRIP = 32;
const ALL_BITS = 2 ** 32 - 1;

export interface SquareLattice {
  readonly size: number;
  readonly field: number;
}

/** A workgroup is `across` words wide, and an invocation takes `strip` rows. */
interface ChainGroups {
  readonly across: number;
  readonly strip: number;
  /** Whether a workgroup holds whole lattices, and so can make many sweeps in a dispatch. */
  readonly isWhole: boolean;
}

function groupsOf(backend: Backend, size: number, chains: number): ChainGroups {
  const columns = columnsOf(size);
  const lanes = LANES[backend.kind];
  const isWhole = lanes % columns === 0 && (backend.kind === 'cpu' || size <= MAX_WHOLE_SIZE);
  if (!isWhole) {
    return { across: Math.min(lanes, 32), strip: stripRows(backend, chains * columns * size, MAX_STRIP), isWhole };
  }
  const across = backend.kind === 'cpu' ? lanes : Math.max(columns, lanes / nextPowerOfTwo(size));
  return { across, strip: Math.ceil((size * across) / lanes), isWhole };
}

/** The table of the interior at each temperature. */
function tablesOf({ temperatures }: ScanSetup, field: number): { STEPS: number; words: Uint32Array } {
  const { TABLE_WORDS } = TABLE_CONSTANTS;
  const couplings = { h: -field, beta: 1, eta: 0 };
  const STEPS = interiorSteps(couplings, false);
  const words = new Uint32Array(temperatures.length * TABLE_WORDS + SWEEP_TABLE_WORDS);
  // Each temperature overwrites the tables of the border that the one before wrote.
  for (const [rung, temperature] of temperatures.entries()) {
    writeTables(words.subarray(rung * TABLE_WORDS), couplings, STEPS, temperature);
  }
  return { STEPS, words };
}

export async function openSquareChains(
  backend: Backend,
  { size, field }: SquareLattice,
  setup: ScanSetup & { readonly replicas: number },
): Promise<ScanChains> {
  const { replicas, start } = setup;
  const chains = setup.temperatures.length * replicas;
  const columns = columnsOf(size);
  const lanes = LANES[backend.kind];
  const { across, strip, isWhole } = groupsOf(backend, size, chains);
  const stride = Math.ceil((chains * columns) / across) * across;
  const words = (2 * size + 2) * stride;
  if (words > backend.bufferWords) {
    const fitting = Math.max(1, Math.floor((chains * backend.bufferWords) / words));
    throw new InputError(
      `this device has room for ${fitting} of the ${chains} lattices of size ${size}; use fewer temperatures or replicas`,
    );
  }
  const strips = Math.ceil(size / strip);
  const records = backend.kind === 'cpu' ? strips * columns : 1;
  const { STEPS, words: tables } = tablesOf(setup, field);
  const kernel = await backend.compile({
    shaders: [
      'math/random.wgsl',
      'lattice/ising/heat-bath.wgsl',
      'lattice/ising/count-word.wgsl',
      'lattice/ising/periodic-row.wgsl',
      TEAMWORK[backend.kind],
      'lattice/scan/square-sweep.wgsl',
    ],
    lanes,
    constants: { ...TABLE_CONSTANTS, ...COUNTS.constants, STEPS, DESCEND: 0, ACROSS: across },
  });
  const buffers = {
    spins: backend.buffer(words),
    tables: backend.buffer(tables),
    counts: backend.buffer(chains * records * COUNTS.words),
    chainOf: backend.buffer(Uint32Array.from({ length: chains }, (_, slot) => slot)),
    rungOf: backend.buffer(Uint32Array.from({ length: chains }, (_, chain) => Math.floor(chain / replicas))),
  };
  const groups = (stride / across) * Math.ceil((strips * across) / lanes);
  const startBits = { startBits: start === 'down' ? ALL_BITS : 0, randomMask: start === 'random' ? ALL_BITS : 0 };
  const shared = { size, columns, stride, chains, strip, records, offset: 0, ...startBits, ...seedParams(setup.seed) };
  const halfSweeps = (sweep: number, colour: number, halves: number, isCounted: boolean): Dispatch => {
    const params = Object.assign({ sweep, colour, halves, isCounted: Number(isCounted) }, shared);
    return { kernel, buffers, params, groups };
  };
  await backend.run([halfSweeps(STREAMS.latticeStarts, 0, 0, false)]);
  return {
    replicas,
    exchangeInputs: { buffers, params: { records, sites: size ** 2, field } },
    measuresEverySweep: false,
    sweeps(first, count, isMeasured) {
      if (isWhole) return [halfSweeps(first, 0, 2 * count, isMeasured)];
      return Array.from({ length: 2 * count }, (_, half) =>
        halfSweeps(first + (half >> 1), half & 1, 1, isMeasured && half === 2 * count - 1),
      );
    },
  };
}
