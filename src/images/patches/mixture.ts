/**
 * A Gaussian mixture over the picture's own patches, fitted by stochastic EM on the device. Patches are whitened, so a
 * component's covariance is the signal's plus the identity. Its leading eigenvectors come from orthogonal iteration,
 * which goes on from one round to the next. The host only lists the dispatches, and reads nothing.
 */
import type { DeviceBuffer, Dispatch, Shader } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import { seedParams } from '../../runtime/seed.ts';
import { type KernelCall, sumOf, withParams } from '../device/image-device.ts';
import {
  BLOCK_PIXELS,
  cosineTable,
  type NoiseModel,
  neighbourCorrelation,
  onBlocks,
  radiusOf,
} from '../noise/model.ts';
import { clamp, type Scene } from '../scene.ts';

/**
 * A component's number of directions, the constant of its log density, the weight of a patch's square in that, and the
 * gain of its Wiener filter outside the directions.
 */
const HEAD = recordLayout('HEAD', ['rank', 'constant', 'weight', 'gain']);

/** EM starts with a component for each orientation in each class of contrast, and two for flat patches. */
const [CLASSES, ORIENTATIONS] = [3, 10];
export const COMPONENTS = CLASSES * ORIENTATIONS + 2;
const RANK = 32;
/** A colour patch has all its brightness in the mixture, and the coarsest quarter of its colour differences. */
const MAX_DIMENSIONS = 96;
/** See patch.wgsl. */
const MARGIN = 4;
/** Patches are gathered and added up in chunks that fit in a CPU's cache. One is gathered for every two pixels. */
const CHUNK = 2048;
const MAX_CHUNKS = 64;
/** The share of the gathered patches that each round visits. Early rounds only need to move the components roughly. */
const ROUNDS = [8, 16, 16, 16, 16, 16, 16, 8, 8, 4, 2].map((parts) => 1 / parts);
/** The weight of the earlier rounds' sums in each round's, and the steps of orthogonal iteration in a round. */
const KEPT = 0.5;
const ITERATIONS = 2;

/** The numbers of a block's coefficients in the order of a patch's vector: brightness first, and coarse before fine. */
function entryOrder(coefficients: number): number[] {
  const isColour = (i: number): number => Number(i >= BLOCK_PIXELS);
  return Array.from({ length: coefficients }, (_, i) => i).sort(
    (a, b) => isColour(a) - isColour(b) || radiusOf(a) - radiusOf(b),
  );
}

/** The table `entries` of patch.wgsl. The surrounding mean that is taken off a block's mean has a part of its noise. */
function entryTable(order: readonly number[], { spectrum }: NoiseModel): Float32Array {
  const share = (i: number): number => (i % BLOCK_PIXELS === 0 ? 1 - BLOCK_PIXELS / (8 + 2 * MARGIN) ** 2 : 1);
  return Float32Array.of(...order, ...order.map((i) => Math.sqrt(spectrum[i] * share(i))));
}

/** The buffer `mixture` of mixture.wgsl, with the coarsest cosines as the directions of every component. */
function firstMixture(order: readonly number[]): Float32Array {
  const fineness = (entry: number): number => radiusOf(order[entry]) * (order[entry] < BLOCK_PIXELS ? 1 : 2);
  const coarsest = [...order.keys()].sort((a, b) => fineness(a) - fineness(b)).slice(0, RANK);
  const basis = HEAD.words + 2 * RANK;
  const componentWords = basis + order.length * RANK;
  const mixture = new Float32Array(COMPONENTS * componentWords);
  for (let record = 0; record < mixture.length; record += componentWords) {
    for (const [direction, entry] of coarsest.entries()) mixture[record + basis + entry * RANK + direction] = 1;
  }
  return mixture;
}

/**
 * Grain from demosaicing or enlarging differs between odd and even pixels, so whitening by its spectrum leaves it stronger
 * along some directions of a patch. The mixture would take those for detail, unless it allows for this many times the noise.
 */
export function noiseMarginOf({ spectrum }: NoiseModel): number {
  return 1 + 1.3 * clamp((neighbourCorrelation(spectrum) - 0.15) / 0.25, 0, 1);
}

export class PatchMixture {
  /** The patches that each round of EM visits. */
  readonly visits: readonly number[];
  private readonly dimensions: number;
  private readonly chunks: number;
  private readonly cosines: DeviceBuffer;
  private readonly buffers: Dispatch['buffers'];

  /** @param gathered the variance of the noise in the whitened patches: 1, or 0 if `noise` only sets their scale */
  constructor(
    private readonly scene: Scene,
    readonly noise: NoiseModel,
    private readonly gathered: number,
  ) {
    const { backend, pixels } = scene.device;
    const order = entryOrder(noise.spectrum.length);
    this.dimensions = Math.min(MAX_DIMENSIONS, order.length);
    this.chunks = Math.min(MAX_CHUNKS, Math.ceil(pixels / 2 / CHUNK));
    this.visits = ROUNDS.map((share) => Math.ceil(share * this.chunks) * CHUNK);
    this.cosines = cosineTable(scene);
    this.buffers = {
      entries: backend.buffer(entryTable(order, noise)),
      mixture: backend.buffer(firstMixture(order.slice(0, this.dimensions))),
      products: backend.buffer(COMPONENTS * this.dimensions ** 2),
      sizes: backend.buffer(COMPONENTS),
      images: backend.buffer(COMPONENTS * this.dimensions * RANK),
    };
  }

  /** About how many nanoseconds a CPU core takes to score one patch. */
  get patchCost(): number {
    return 0.05 * COMPONENTS * RANK * this.dimensions;
  }

  /** Gives a kernel the mixture, and the functions of patch.wgsl on a scene. */
  onPatches(scene: Scene, call: KernelCall): KernelCall {
    return this.onBlocks(scene, this.onMixture({ ...call, shaders: ['images/patches/patch.wgsl', ...call.shaders] }));
  }

  onBlocks(scene: Scene, call: KernelCall): KernelCall {
    return onBlocks(scene, this.cosines, this.noise.growth, call);
  }

  /** @param contrast the mean square of the whitened patches, roughly */
  async fit(contrast: number, onProgress: (fraction: number) => void): Promise<void> {
    const { device } = this.scene;
    const patches = this.chunks * CHUNK;
    const [vectors, labels, members] = [patches * this.dimensions, patches, this.chunks * COMPONENTS * (CHUNK + 1)].map(
      (words) => device.backend.buffer(words),
    );
    const buffers = { vectors, labels, members };
    const params = { classWidth: Math.log(2 + 1.5 * contrast) / (CLASSES + 1), ...seedParams(device.seed) };
    const scoring: Shader[] = ['math/random.wgsl', 'images/patches/score.wgsl', 'images/patches/assign.wgsl'];
    const [gather, assign, maximise] = await Promise.all([
      device.dispatch(
        this.onPatches(this.scene, { shaders: ['images/patches/gather.wgsl'], buffers, params }),
        patches,
      ),
      device.dispatch(this.onMixture({ shaders: scoring, buffers, params }), patches),
      this.prepareMaximising(buffers),
    ]);
    await device.runInParts(gather, 20 * this.dimensions);
    let start = 0;
    for (const [round, count] of this.visits.entries()) {
      if (start + count > patches) start = 0;
      const someOfThem = { ...withParams(assign, { start, round, items: count }), groups: count / device.lanes };
      if (round > 0) await device.runInParts(someOfThem, this.patchCost);
      await maximise(start, count / CHUNK);
      start += count;
      onProgress(sumOf(this.visits.slice(0, round + 1)) / sumOf(this.visits));
    }
    for (const buffer of Object.values(buffers)) device.backend.free(buffer);
  }

  /** The dispatch that prepares the mixture for patches whose noise has the variance `scored`. */
  describe(scored: number): Promise<Dispatch> {
    const call = this.onMixture({
      shaders: ['images/patches/describe.wgsl'],
      params: { gathered: this.gathered, scored, margin: noiseMarginOf(this.noise) },
    });
    return this.scene.device.dispatch(call, COMPONENTS);
  }

  private onMixture(call: KernelCall): KernelCall {
    const sizes = { COMPONENTS, RANK, DIMENSIONS: this.dimensions, MARGIN, CHUNK, CLASSES, ORIENTATIONS };
    return {
      ...call,
      shaders: ['images/patches/mixture.wgsl', ...call.shaders],
      buffers: { ...this.buffers, ...call.buffers },
      constants: { ...HEAD.constants, ...sizes, ...call.constants },
    };
  }

  /** Gives the M-step on so many chunks of patches from `start`. */
  private async prepareMaximising(
    buffers: Dispatch['buffers'],
  ): Promise<(start: number, chunks: number) => Promise<void>> {
    const { dimensions } = this;
    const { device } = this.scene;
    const prepare = (shader: Shader, itemsEach: number): Promise<Dispatch> =>
      device.dispatch(this.onMixture({ shaders: [shader], buffers }), COMPONENTS * itemsEach);
    const [members, scatter, multiply, orthogonalise, describe] = await Promise.all([
      prepare('images/patches/members.wgsl', this.chunks),
      prepare('images/patches/scatter.wgsl', dimensions ** 2 / 4),
      prepare('images/patches/multiply.wgsl', (dimensions * RANK) / 4),
      prepare('images/patches/orthogonalise.wgsl', RANK),
      this.describe(1),
    ]);
    const pivots = Array.from({ length: RANK }, (_, pivot) => withParams(orthogonalise, { pivot }));
    // The shift speeds up the iteration, and still leaves the signal's variances the largest in size.
    const iteration = [withParams(multiply, { shift: this.gathered - 0.5 }), ...pivots];
    // Where variances differ by many powers of ten, rounding leaves the columns skew until they are made orthogonal
    // again.
    const eigenvectors = [
      ...Array(ITERATIONS).fill(iteration).flat(),
      ...pivots,
      withParams(multiply, { shift: 0 }),
      describe,
    ];
    return async (start, chunks) => {
      const lists = { ...withParams(members, { start }), groups: (chunks * COMPONENTS) / device.lanes };
      const scatters = Array.from({ length: chunks }, (_, chunk) =>
        withParams(scatter, { chunk, kept: chunk === 0 ? KEPT : 1 }),
      );
      await device.runAll([lists, ...scatters], 0.1 * CHUNK * dimensions ** 2);
      await device.runAll(eigenvectors, 0.3 * COMPONENTS * RANK * dimensions);
    };
  }
}
