/** Runs kernels over the pictures of one job, which all have one size: to paint one, or to add something up. */
import type { Backend, DeviceBuffer, Dispatch, Program, Shader } from '../../backends/backend.ts';
import type { LatticeContext } from '../../lattice/stepper.ts';
import type { Picture, PixelData } from '../picture.ts';
import {
  blankPicture,
  download,
  formatConstants,
  PIXELS_PER_PAINT,
  type PixelFormat,
  readerOf,
  type StoredPicture,
  wordsPerPaint,
} from './stored-picture.ts';

/** Shaders and what they are run on. The device adds the parameters `width`, `height`, `items` and `firstGroup`. */
export interface KernelCall {
  readonly shaders: readonly Shader[];
  /** The shaders read the picture `name` with `nameAt(pixel)`; see picture.wgsl. */
  readonly pictures?: Readonly<Record<string, StoredPicture>>;
  readonly buffers?: Dispatch['buffers'];
  readonly params?: Dispatch['params'];
  readonly constants?: Program['constants'];
  /** About how many nanoseconds an item or a pixel takes a CPU core. */
  readonly cost?: number;
}

/** Whole rows of the picture. `top` is a multiple of 4, so that they start at a whole word. */
export interface PictureRows {
  readonly top: number;
  readonly rows: number;
}

const DEFAULT_COST = 5;
const MAX_UNWAITED_COST = 2e7;
/** A walk over all pixels is shared out to at most this many workgroups, each with at least this many pixels a lane. */
const MAX_WALK_GROUPS = 256;
const MIN_WALK_STEPS = 256;
/** sum.wgsl keeps each of its four sums in two words. */
const SUMS = 4;

export class ImageDevice {
  readonly width: number;
  readonly height: number;
  readonly pixels: number;
  readonly lanes: number;

  /**
   * @param context cuts the work into batches and stops it. A run that is stepped has its own signals, and gives none.
   */
  constructor(
    readonly backend: Backend,
    { width, height }: Pick<Picture, 'width' | 'height'>,
    readonly seed: number,
    private readonly context?: LatticeContext,
  ) {
    this.width = width;
    this.height = height;
    this.pixels = width * height;
    this.lanes = backend.kind === 'cpu' ? 8 : 32;
  }

  /** A dispatch in which the shaders' `work(item)` is called for each of so many items; see launch.wgsl. */
  async dispatch(call: KernelCall, items: number): Promise<Dispatch> {
    const { backend, width, height, lanes } = this;
    const pictures = Object.entries(call.pictures ?? {});
    const readers = pictures.map(([name]) => readerOf(name));
    const formats = pictures.map(([name, picture]) => formatConstants(name, picture));
    const kernel = await backend.compile({
      shaders: ['images/device/samples.wgsl', ...readers, ...call.shaders, 'images/device/launch.wgsl'],
      lanes,
      constants: Object.assign({}, ...formats, call.constants),
    });
    const buffers = { ...Object.fromEntries(pictures.map(([name, { buffer }]) => [name, buffer])), ...call.buffers };
    const params = { width, height, items, firstGroup: 0, ...call.params };
    return { kernel, buffers, params, groups: Math.ceil(items / lanes) };
  }

  /** Runs that dispatch in batches. */
  async run(call: KernelCall, items: number): Promise<void> {
    await this.runInParts(await this.dispatch(call, items), call.cost ?? DEFAULT_COST);
  }

  /** @param cost about how many nanoseconds an item takes a CPU core */
  runInParts(whole: Dispatch, cost: number): Promise<void> {
    return this.inBatches(whole.groups, this.lanes * cost, (firstGroup, end) =>
      this.backend.run([{ ...withParams(whole, { firstGroup }), groups: end - firstGroup }]),
    );
  }

  /** Runs short dispatches in batches, each of which takes a CPU core about `cost` nanoseconds. */
  runAll(dispatches: readonly Dispatch[], cost: number): Promise<void> {
    return this.inBatches(dispatches.length, cost, (start, end) => this.backend.run(dispatches.slice(start, end)));
  }

  blank(format: PixelFormat): StoredPicture {
    return blankPicture(this.backend, this.pixels, format);
  }

  async copy(picture: StoredPicture): Promise<StoredPicture> {
    const copy = this.blank(picture);
    await this.copyWords(picture.buffer, copy.buffer);
    return copy;
  }

  copyWords(original: DeviceBuffer, copy: DeviceBuffer): Promise<void> {
    return this.run({ shaders: ['images/device/copy.wgsl'], buffers: { original, copy }, cost: 1 }, copy.words);
  }

  /** Replaces the colours of `target` by the shaders' `colourAt`, and leaves its alpha; see paint.wgsl. */
  async paint(target: StoredPicture, call: KernelCall, part?: PictureRows): Promise<StoredPicture> {
    const { top, rows } = part ?? { top: 0, rows: this.height };
    await this.run(
      {
        pictures: call.pictures,
        shaders: [...call.shaders, 'images/device/paint.wgsl'],
        buffers: { ...call.buffers, painted: target.buffer },
        params: { ...call.params, top, rows },
        constants: {
          ...call.constants,
          ...formatConstants('painted', target),
          PIXELS_PER_PAINT,
          WORDS_PER_PAINT: wordsPerPaint(target),
        },
        cost: PIXELS_PER_PAINT * (call.cost ?? DEFAULT_COST),
      },
      Math.ceil((rows * this.width) / PIXELS_PER_PAINT),
    );
    return target;
  }

  /**
   * Calls the shaders' `visit` for every pixel; see walk.wgsl. Each invocation leaves so many words in `partials`.
   * @returns for each of those words, its values in all invocations
   */
  async walk(call: KernelCall, words: number): Promise<Float32Array[]> {
    const { backend, lanes } = this;
    const steps = Math.ceil(this.width / lanes) * this.height;
    const items = lanes * Math.min(MAX_WALK_GROUPS, Math.ceil(steps / Math.max(MIN_WALK_STEPS, 8 * words)));
    const partials = backend.buffer(words * items);
    const shaders: Shader[] = [...call.shaders, 'images/device/walk.wgsl'];
    const cost = ((call.cost ?? DEFAULT_COST) * steps * lanes) / items;
    await this.run({ ...call, shaders, buffers: { ...call.buffers, partials }, cost }, items);
    const values = await this.take(partials);
    return Array.from({ length: words }, (_, word) => values.subarray(word * items, (word + 1) * items));
  }

  /** The four sums of the shaders' `termsAt` over all pixels. Sums of whole numbers are exact. */
  async sums(call: KernelCall): Promise<number[]> {
    const parts = await this.walk({ ...call, shaders: [...call.shaders, 'images/device/sum.wgsl'] }, 2 * SUMS);
    return parts.slice(0, SUMS).map((part, i) => sumOf(part) + sumOf(parts[SUMS + i]));
  }

  /** Reads a buffer of floats, and frees it. */
  async take(buffer: DeviceBuffer): Promise<Float32Array> {
    const values = new Float32Array(await this.backend.read(buffer));
    this.backend.free(buffer);
    return values;
  }

  /** Reads a picture's samples, and frees it. */
  async takeSamples(picture: StoredPicture): Promise<PixelData> {
    const samples = await download(this.backend, picture, this.pixels);
    this.free(picture);
    return samples;
  }

  free(...pictures: (StoredPicture | undefined)[]): void {
    for (const picture of pictures) if (picture) this.backend.free(picture.buffer);
  }

  /**
   * The distance between rows that leaves about half a million pixels. It is odd, so as not to alias with dithering.
   */
  get rowStep(): number {
    return Math.floor(this.pixels / 2 ** 19) | 1;
  }

  /** A short job is not waited for, since whatever reads its result waits anyway, and reports its failure. */
  private async inBatches(
    total: number,
    cost: number,
    run: (start: number, end: number) => Promise<void>,
  ): Promise<void> {
    if (this.context && total * cost > MAX_UNWAITED_COST) return this.context.forEachBatch(total, cost, run);
    run(0, total);
    await this.context?.pause();
  }
}

export function sumOf(values: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

export function withParams(dispatch: Dispatch, params: Dispatch['params']): Dispatch {
  return { ...dispatch, params: { ...dispatch.params, ...params } };
}
