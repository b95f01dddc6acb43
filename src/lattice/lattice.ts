/**
 * A grid on a device, coloured like a checkerboard. No two sites of one colour are neighbours, so a sweep updates all
 * of one colour at once and then all of the other.
 */
import type { Backend, DeviceBuffer, Dispatch, Kernel, Program, Shader } from '../backends/backend.ts';
import { DeviceError } from '../model/errors.ts';
import { seedParams } from '../runtime/seed.ts';

/** Larger buffers would gain nothing, and each is copied whole to and from the host. */
const MAX_BAND_WORDS = 2 ** 25;

/** Whole rows of a grid that share buffers. Every band starts at a multiple of 16 rows. */
interface RowBand {
  readonly top: number;
  readonly rows: number;
}

/**
 * How a grid lies on the device. The site (x, y) has colour (x + y) % 2 and is number x >> 1 of its row. Each colour of
 * each band has its own buffer, made of planes of (rows + 2) × stride words. The grid's row y is row y − top + 1 there.
 */
export interface Lattice {
  readonly width: number;
  readonly height: number;
  readonly sitesPerWord: 1 | 32;
  readonly stride: number;
  readonly bands: readonly RowBand[];
  /** A workgroup updates `lanes` columns of words in `strip` rows. */
  readonly lanes: number;
  readonly strip: number;
}

/** The buffers of one quantity, by band and colour. */
export type LatticeBuffers = readonly (readonly DeviceBuffer[])[];

/** A kernel's buffers by name. A single buffer is bound for every band and colour. */
export type LatticeBindings = Readonly<Record<string, LatticeBuffers | DeviceBuffer>>;

/** One colour of one band, which is what one dispatch covers. */
interface Sublattice extends RowBand {
  readonly band: number;
  readonly colour: number;
  readonly planeWords: number;
  readonly groups: number;
  /** The members of `Params` that lattice.wgsl reads. */
  readonly params: Dispatch['params'];
}

/** A row of one colour starts at `words[start]`. It has `sites` sites: the pixel `firstPixel`, and every second one. */
type RowVisitor = (words: Uint32Array, start: number, firstPixel: number, sites: number) => void;

export type GridShape = Pick<Lattice, 'width' | 'height' | 'sitesPerWord'>;

/** How many invocations a half sweep should have on a GPU. Each seeds a generator, so more would only add work. */
export function wantedInvocations(backend: Backend): number {
  return backend.width / 2;
}

/** The rows that one invocation takes. On the CPU it does not depend on the threads, since it affects the result. */
export function stripRows(backend: Backend, words: number, longest: number): number {
  if (backend.kind === 'cpu') return longest;
  return Math.min(longest, 2 ** Math.max(0, Math.floor(Math.log2(words / wantedInvocations(backend)))));
}

function layOut(backend: Backend, { width, height, sitesPerWord }: GridShape, maxPlanes: number): Lattice {
  const columns = Math.ceil(width / 2 / sitesPerWord);
  const lanes = backend.kind === 'cpu' ? 8 : columns > 32 ? 64 : 32;
  const stride = Math.ceil(columns / lanes) * lanes;
  const longest = sitesPerWord === 32 ? 32 : 16;
  const strip = stripRows(backend, stride * height, longest);
  const rowsIn = (words: number): number => Math.floor(words / (maxPlanes * stride)) - 2;
  if (rowsIn(backend.bufferWords) < Math.min(longest, height)) {
    throw new DeviceError(`a grid ${width} wide is too wide for this device's buffers; use the backend "cpu"`);
  }
  const maxRows = longest * Math.max(1, Math.floor(rowsIn(Math.min(MAX_BAND_WORDS, backend.bufferWords)) / longest));
  const bands: RowBand[] = [];
  for (let top = 0; top < height; top += maxRows) bands.push({ top, rows: Math.min(maxRows, height - top) });
  return { width, height, sitesPerWord, stride, bands, lanes, strip };
}

/** Adds to `buffers` the ones that `bindings` has for a sublattice. */
export function bind(
  buffers: Record<string, DeviceBuffer>,
  bindings: LatticeBindings,
  { band, colour }: Sublattice,
): Dispatch['buffers'] {
  for (const name in bindings) {
    const binding = bindings[name];
    buffers[name] = 'words' in binding ? binding : binding[band][colour];
  }
  return buffers;
}

/** Allocates a lattice's buffers, copies rows to and from them, and compiles and dispatches its kernels. */
export class Checkerboard {
  readonly lattice: Lattice;
  /** All bands of colour 0, then all of colour 1: the order of a sweep. */
  readonly sublattices: readonly Sublattice[];
  /** A word for each lane; see last-change.wgsl. */
  readonly lastChange: DeviceBuffer;
  /** Resolves when all that was submitted or tracked so far has finished, and rejects if any of it has failed. */
  finished: Promise<unknown> = Promise.resolve();

  /** @param maxPlanes the most planes that any of its buffers will have */
  constructor(
    readonly backend: Backend,
    shape: GridShape,
    maxPlanes: number,
    seed: number,
  ) {
    this.lattice = layOut(backend, shape, maxPlanes);
    const { width, height, stride, bands, lanes, strip } = this.lattice;
    this.lastChange = backend.buffer(lanes);
    this.sublattices = [0, 1].flatMap((colour) =>
      bands.map(({ top, rows }, band) => {
        const rowsAbove = (bands.at(band - 1) as RowBand).rows;
        const params = { width, height, stride, top, rows, rowsAbove, colour, channel: 0, ...seedParams(seed) };
        const groups = (stride / lanes) * Math.ceil(rows / strip);
        return { top, rows, band, colour, planeWords: (rows + 2) * stride, groups, params };
      }),
    );
  }

  allocate(planes = 1): LatticeBuffers {
    const { backend, sublattices } = this;
    return this.lattice.bands.map((_, band) => [0, 1].map(() => backend.buffer(planes * sublattices[band].planeWords)));
  }

  /** One word for every band and colour, to bind where a kernel declares a buffer that it will not use. */
  placeholder(): LatticeBuffers {
    const word = this.backend.buffer(1);
    return this.lattice.bands.map(() => [word, word]);
  }

  /** Overwrites each of the targets with the same words, which are 0 until `fillRow` sets them. */
  write(targets: readonly LatticeBuffers[], fillRow: RowVisitor): void {
    for (const sublattice of this.sublattices) {
      const buffers = targets.map((target) => target[sublattice.band][sublattice.colour]);
      const words = new Uint32Array(buffers[0].words);
      this.forEachRow(sublattice, words, fillRow);
      for (const buffer of buffers) this.backend.write(buffer, words);
    }
  }

  async read(source: LatticeBuffers, visitRow: RowVisitor): Promise<void> {
    // The two colours of a band share one wait, and the host holds one band at a time.
    for (const [band, buffers] of source.entries()) {
      const colours = await Promise.all(buffers.map((buffer) => this.backend.read(buffer)));
      for (const [colour, words] of colours.entries()) {
        this.forEachRow(this.sublattices[colour * source.length + band], new Uint32Array(words), visitRow);
      }
    }
  }

  /** For a grid with a word a site: sets each to `bytes[step × pixel + offset]`. */
  writeSites(target: LatticeBuffers, bytes: Uint8Array, step = 1, offset = 0): void {
    this.write([target], (words, start, firstPixel, sites) => {
      for (let site = 0; site < sites; site++) words[start + site] = bytes[(firstPixel + 2 * site) * step + offset];
    });
  }

  /** The reverse of `writeSites`. Each word is multiplied by `scale` and rounded. */
  readSites(source: LatticeBuffers, bytes: Uint8Array, step = 1, offset = 0, scale = 1): Promise<void> {
    return this.read(source, (words, start, firstPixel, sites) => {
      for (let site = 0; site < sites; site++)
        bytes[(firstPixel + 2 * site) * step + offset] = words[start + site] * scale + 0.5;
    });
  }

  /** Compiles shaders together with the generator and lattice.wgsl. */
  compile(shaders: readonly Shader[], constants?: Program['constants']): Promise<Kernel> {
    const { lanes, strip } = this.lattice;
    const all: Shader[] = ['math/random.wgsl', 'lattice/lattice.wgsl', ...shaders];
    return this.backend.compile({ shaders: all, lanes, constants: { STRIP: strip, ...constants } });
  }

  /** Runs a kernel over each sublattice of `state`. A band reads the edge rows of the bands beside it in place. */
  dispatches(
    kernel: Kernel,
    state: LatticeBuffers,
    bindings: LatticeBindings,
    params: Dispatch['params'],
    sublattices = this.sublattices,
  ): Dispatch[] {
    return sublattices.map((sublattice) => {
      const { band, colour, groups } = sublattice;
      const buffers = {
        own: state[band][colour],
        other: state[band][1 - colour],
        above: state[(band + state.length - 1) % state.length][1 - colour],
        below: state[(band + 1) % state.length][1 - colour],
        lastChange: this.lastChange,
      };
      return {
        kernel,
        buffers: bind(buffers, bindings, sublattice),
        // Several times faster than two spreads, which counts on a small grid.
        params: Object.assign({}, sublattice.params, params),
        groups,
      };
    });
  }

  /** Starts the dispatches, and does not wait for them. Later runs and reads see what they write. */
  submit(dispatches: readonly Dispatch[]): void {
    // One sweep of several bands can take a weak GPU so long that its driver resets, unless it is sent in parts.
    const inParts = this.backend.kind === 'gpu' && this.lattice.bands.length > 1;
    const parts = inParts ? dispatches.map((dispatch) => [dispatch]) : [dispatches];
    this.track(Promise.all(parts.map((part) => this.backend.run(part))));
  }

  /** Makes `finished` wait for work that is under way. */
  track(work: Promise<unknown>): void {
    this.finished = Promise.all([this.finished, work]).then(() => undefined);
    // A failure is reported to whoever waits next, which may be later or never.
    this.finished.catch(() => undefined);
  }

  private forEachRow({ top, rows, colour }: Sublattice, words: Uint32Array, visit: RowVisitor): void {
    const { width, stride } = this.lattice;
    for (let row = 0; row < rows; row++) {
      const indent = (top + row + colour) & 1;
      visit(words, (row + 1) * stride, (top + row) * width + indent, (width + 1 - indent) >> 1);
    }
  }
}
