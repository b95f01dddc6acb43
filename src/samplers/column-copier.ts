/** Copies variables out of packed states as columns, and knows the layout of the buffers of `columns.wgsl`. */
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../backends/backend.ts';
import { recordLayout } from '../backends/layout.ts';
import { LANES } from '../plan/steps/layouts.ts';
import { lightKernelLanes, type Packing } from './packing.ts';

/** A variable's states, in bytes where they fit, or a continuous one's values as the kernels hold them. */
export type KernelColumn = Uint8Array | Uint32Array | Float32Array;

/** A variable, its bytes for each sample, and the same summed over the columns before it. */
const COLUMN = recordLayout('COLUMN', ['variable', 'bytes', 'bytesBefore']);
const COLUMNS_PER_GROUP = 64;
const MAX_SAMPLES_PER_GROUP = 4 * LANES;

/** The type of the column of a discrete variable. */
export function stateArrayOf(states: number): Uint8ArrayConstructor | Uint32ArrayConstructor {
  return states <= 256 ? Uint8Array : Uint32Array;
}

export interface ColumnSource {
  readonly chains: DeviceBuffer;
  /** How many samples `chains` holds. */
  readonly samples: number;
  /** The numbers of the samples to copy, and at most how many they are. Without a list, all are copied. */
  readonly kept?: { readonly list: DeviceBuffer; readonly count: number };
}

export class ColumnCopier {
  /** Of one sample, in all the columns. */
  readonly bytes: number = 0;
  private readonly types: (ReturnType<typeof stateArrayOf> | Float32ArrayConstructor)[];
  private readonly columns: DeviceBuffer;

  /** @param sizes the number of states of every variable, and 0 for a continuous one */
  static async open(
    backend: Backend,
    packing: Packing,
    variables: readonly number[],
    sizes: readonly number[],
  ): Promise<ColumnCopier> {
    const kernel = await backend.compile({
      shaders: ['plan/states.wgsl', 'samplers/columns.wgsl'],
      lanes: lightKernelLanes(backend),
      constants: { ...packing.constants, ...COLUMN.constants, COLUMNS_PER_GROUP },
    });
    return new ColumnCopier(backend, kernel, packing, variables, sizes);
  }

  private constructor(
    private readonly backend: Backend,
    private readonly kernel: Kernel,
    private readonly packing: Packing,
    variables: readonly number[],
    sizes: readonly number[],
  ) {
    this.types = variables.map((v) => (sizes[v] === 0 ? Float32Array : stateArrayOf(sizes[v])));
    const words = new Uint32Array(Math.max(1, variables.length * COLUMN.words));
    for (const [i, { BYTES_PER_ELEMENT }] of this.types.entries()) {
      words[i * COLUMN.words + COLUMN.offsets.variable] = variables[i];
      words[i * COLUMN.words + COLUMN.offsets.bytes] = BYTES_PER_ELEMENT;
      words[i * COLUMN.words + COLUMN.offsets.bytesBefore] = this.bytes;
      this.bytes += BYTES_PER_ELEMENT;
    }
    this.columns = backend.buffer(words);
  }

  /** The words of `output` that the columns of so many samples take. */
  wordsFor(samples: number): number {
    return (this.bytes * paddedLength(samples)) / 4;
  }

  /** The dispatch that writes the columns to `output`, from `firstWord` on. */
  dispatch({ chains, samples, kept }: ColumnSource, output: DeviceBuffer, firstWord = 0): Dispatch {
    const { kernel, columns, types } = this;
    const length = paddedLength(kept?.count ?? samples);
    const sizes = { variables: this.packing.variables, columns: types.length, length, firstWord };
    const ends = { lastSample: samples - 1, lastPlace: (kept?.count ?? samples) - 1 };
    return {
      kernel,
      buffers: { chains, columns, kept: kept?.list ?? columns, output },
      params: { ...sizes, ...ends, selects: Number(kept !== undefined) },
      groups: (length / 4 / kernel.linked.lanes) * Math.ceil(types.length / COLUMNS_PER_GROUP),
    };
  }

  /** The first `length` samples of each column, from what a dispatch for `samples` samples wrote. Nothing is copied. */
  views(output: ArrayBuffer, samples: number, length = samples, firstWord = 0): KernelColumn[] {
    let at = 4 * firstWord;
    return this.types.map((Type) => {
      const column = new Type(output, at, length);
      at += Type.BYTES_PER_ELEMENT * paddedLength(samples);
      return column;
    });
  }

  free(): void {
    this.backend.free(this.columns);
  }
}

function paddedLength(samples: number): number {
  return MAX_SAMPLES_PER_GROUP * Math.ceil(samples / MAX_SAMPLES_PER_GROUP);
}
