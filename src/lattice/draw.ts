import draw from '../../shaders/lattice/draw.wgsl?raw';
import type { Backend, DeviceBuffer } from '../backends/backend.ts';
import { checkChoice, checkInteger, checkNumber } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { type Board, bufferAt, type Lattice, placesOf } from './lattice.ts';

const VIEWS = ['state', 'input', 'estimate', 'uncertainty'] as const;
/** The chain as it is now, the noisy picture, the answer so far, or how unsure that answer is. */
export type View = (typeof VIEWS)[number];

/** A window of `width` × `height` pixels on the grid. */
export interface Viewport {
  readonly width: number;
  readonly height: number;
  /** The point of the grid at the window's top left corner. The default is (0, 0). */
  readonly left?: number;
  readonly top?: number;
  /** Sites for each pixel of the window. The default fits the whole grid. */
  readonly scale?: number;
}

/** What draw.wgsl needs for one view. */
export interface Scene {
  /** The file that defines `shade`. */
  readonly shader: string;
  /** For grey, or for red, green and blue: the shader's boards by name. */
  readonly channels: readonly Readonly<Record<string, Board>>[];
  /** The colours of black and white, with red in the lowest byte. */
  readonly palette?: readonly [number, number];
  /** Whether the three channels are those of opponent.ts. */
  readonly opponent?: boolean;
}

export function checkView(view: View): void {
  checkChoice('view', view, VIEWS);
}

/** A texture copy wants rows that are multiples of 256 bytes. */
const PITCH = 64;
const LARGEST_VIEWPORT = 8192;
/** GPUTextureUsage.COPY_DST and RENDER_ATTACHMENT. */
const CANVAS_USAGE = 2 | 16;

/** Draws a grid from its buffers, with one kernel for both backends. */
export class Painter {
  private pixels?: DeviceBuffer;
  private readonly configured = new WeakSet<GPUCanvasContext>();

  constructor(
    private readonly backend: Backend,
    private readonly lattice: Lattice,
  ) {}

  /** RGBA bytes, as `ImageData` takes them. */
  async bytes(scene: Scene, view: View, averaged: number, viewport: Viewport): Promise<Uint8ClampedArray<ArrayBuffer>> {
    const { width, height } = viewport;
    const { pixels, pitch } = await this.paint(scene, view, averaged, viewport);
    const words = new Uint32Array(await this.backend.read(pixels, 0, pitch * height));
    for (let y = 1; y < height; y++) words.copyWithin(y * width, y * pitch, y * pitch + width);
    return new Uint8ClampedArray(words.buffer, 0, 4 * width * height);
  }

  /** Fills a canvas without the picture leaving the GPU. */
  async present(
    scene: Scene,
    view: View,
    averaged: number,
    context: GPUCanvasContext,
    part: Partial<Viewport>,
  ): Promise<void> {
    const { device } = this.backend;
    if (!device) throw new InputError('this run is on the CPU, which has no WebGPU canvas; use draw()');
    const { width, height } = context.canvas;
    const { pixels, pitch } = await this.paint(scene, view, averaged, { ...part, width, height });
    if (!this.configured.has(context)) {
      context.configure({ device, format: 'rgba8unorm', usage: CANVAS_USAGE, alphaMode: 'premultiplied' });
      this.configured.add(context);
    }
    const texture = context.getCurrentTexture();
    const encoder = device.createCommandEncoder();
    // The canvas may have been resized while the kernel ran.
    const size = [Math.min(width, texture.width), Math.min(height, texture.height)];
    encoder.copyBufferToTexture({ buffer: pixels.gpu as GPUBuffer, bytesPerRow: 4 * pitch }, { texture }, size);
    device.queue.submit([encoder.finish()]);
  }

  /** The whole grid at a pixel a site, keeping the first `channels` bytes of each. */
  async whole(scene: Scene, view: View, averaged: number, channels: number): Promise<Uint8Array> {
    const data = new Uint8Array(this.lattice.width * this.lattice.height * channels);
    const side = 2048;
    for (let top = 0; top < this.lattice.height; top += side) {
      for (let left = 0; left < this.lattice.width; left += side) {
        const [width, height] = [Math.min(side, this.lattice.width - left), Math.min(side, this.lattice.height - top)];
        const tile = await this.bytes(scene, view, averaged, { width, height, left, top, scale: 1 });
        for (let y = 0; y < height; y++) {
          let to = ((top + y) * this.lattice.width + left) * channels;
          for (let from = 4 * y * width; from < 4 * (y + 1) * width; from += 4) {
            for (let channel = 0; channel < channels; channel++) data[to++] = tile[from + channel];
          }
        }
      }
    }
    return data;
  }

  private async paint(
    scene: Scene,
    view: View,
    averaged: number,
    viewport: Viewport,
  ): Promise<{ pixels: DeviceBuffer; pitch: number }> {
    const { backend, lattice } = this;
    const { width, height, stride } = lattice;
    const { left = 0, top = 0, scale = Math.max(width / viewport.width, height / viewport.height) } = viewport;
    checkInteger("the viewport's width", viewport.width ?? null, 1, LARGEST_VIEWPORT);
    checkInteger("the viewport's height", viewport.height ?? null, 1, LARGEST_VIEWPORT);
    checkNumber("the viewport's left", left, -1e9, 1e9);
    checkNumber("the viewport's top", top, -1e9, 1e9);
    checkNumber("the viewport's scale", scale, 0, 1e9);
    const pitch = Math.ceil(viewport.width / PITCH) * PITCH;
    const words = pitch * viewport.height;
    if (!this.pixels || this.pixels.words < words) {
      if (this.pixels) backend.free(this.pixels);
      this.pixels = backend.buffer(words);
    }
    const { pixels } = this;
    const lanes = backend.kind === 'cpu' ? 8 : PITCH;
    const shaders = [
      { name: 'draw.wgsl', source: draw },
      { name: 'shade', source: scene.shader },
    ];
    const kernel = await backend.compile({ shaders, lanes });
    const [dark, light] = (view !== 'uncertainty' && scene.palette) || [0, 0xffffff];
    const shared = {
      width,
      height,
      stride,
      left,
      upper: top,
      scale,
      pitch,
      view: VIEWS.indexOf(view),
      averaged,
      opponent: scene.opponent && view !== 'uncertainty' ? 1 : 0,
      dark,
      light,
    };
    const dispatches = scene.channels.flatMap((boards, channel) =>
      placesOf(lattice).map((place) => ({
        kernel,
        buffers: {
          pixels,
          ...Object.fromEntries(Object.entries(boards).map(([name, board]) => [name, bufferAt(board, place)])),
        },
        params: { ...shared, ...place, mask: scene.channels.length === 1 ? 0xffffff : 0xff << (8 * channel) },
        groups: words / lanes,
      })),
    );
    await backend.run(dispatches);
    return { pixels, pitch };
  }
}
