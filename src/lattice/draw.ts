/** Draws a grid from its buffers, with one kernel for both backends. */
import type { DeviceBuffer, Dispatch, Program, Shader } from '../backends/backend.ts';
import { recordLayout } from '../backends/layout.ts';
import { checkInteger } from '../model/checks.ts';
import { type OptionChecks, option } from '../runtime/options.ts';
import { bind, type Checkerboard, type LatticeBindings } from './lattice.ts';
import type { Raster } from './raster.ts';

export const VIEWS = ['state', 'input', 'estimate', 'uncertainty'] as const;
/** The chain as it is now, the noisy picture, the answer so far, or how unsure that answer is. */
export type View = (typeof VIEWS)[number];
const VIEW_NUMBERS = recordLayout('VIEW', VIEWS);

export interface PanAndZoom {
  /** The point of the grid at the window's top left corner. The default is (0, 0). */
  readonly left?: number;
  readonly top?: number;
  /** Sites for each pixel of the window. The default fits the whole grid. */
  readonly scale?: number;
}

/** A window of `width` × `height` pixels on the grid. */
export interface Viewport extends PanAndZoom {
  readonly width: number;
  readonly height: number;
}

export const PAN_AND_ZOOM_OPTIONS: OptionChecks<PanAndZoom> = {
  left: option.number("the viewport's left", -1e9, 1e9),
  top: option.number("the viewport's top", -1e9, 1e9),
  scale: option.number("the viewport's scale", 0, 1e9),
};

export const VIEWPORT_OPTIONS: OptionChecks<Viewport> = {
  width: option.checkedOnUse,
  height: option.checkedOnUse,
  ...PAN_AND_ZOOM_OPTIONS,
};

/** What draw.wgsl needs to draw one view of a model. */
export interface Drawing extends Pick<Program, 'constants'> {
  readonly view: View;
  readonly averaged: number;
  /** The file that defines `shade`. */
  readonly shader: Shader;
  /** The shader's buffers for grey, or for each of three channels. */
  readonly channels: readonly LatticeBindings[];
  /** The colours of black and white, with red in the lowest byte. */
  readonly palette?: readonly [number, number];
  /** Whether the three channels are brightness and two colour differences, and not red, green and blue. */
  readonly opponent?: boolean;
}

/** The words of a row of pixels are a multiple of this, since a copy to a texture needs multiples of 256 bytes. */
const ROW_ALIGNMENT = 64;
const MAX_VIEWPORT_SIDE = 8192;
const TILE_SIDE = 2048;
/** Enough for 60 frames a second under a driver that reports finished work every tenth of a second. */
const MAX_QUEUED_FRAMES = 8;
/** GPUTextureUsage.COPY_DST and RENDER_ATTACHMENT. */
const CANVAS_USAGE = 2 | 16;

export class GridRenderer {
  private pixels?: DeviceBuffer;
  private readonly configured = new WeakSet<GPUCanvasContext>();
  /** For each of the last frames that were presented, when the device has drawn it. */
  private readonly frames: Promise<unknown>[] = [];

  constructor(private readonly grid: Checkerboard) {}

  /** RGBA bytes, as `ImageData` takes them. */
  async bytes(drawing: Drawing, viewport: Viewport): Promise<Uint8ClampedArray<ArrayBuffer>> {
    const { width, height } = viewport;
    const { pixels, pitch } = await this.render(drawing, viewport, false);
    const words = new Uint32Array(await this.grid.backend.read(pixels, 0, pitch * height));
    for (let y = 1; y < height; y++) words.copyWithin(y * width, y * pitch, y * pitch + width);
    return new Uint8ClampedArray(words.buffer, 0, 4 * width * height);
  }

  /** Fills a canvas without the picture leaving the GPU. The grid must be on one. */
  async present(drawing: Drawing, context: GPUCanvasContext, panAndZoom: PanAndZoom): Promise<void> {
    const device = this.grid.backend.device as GPUDevice;
    const { width, height } = context.canvas;
    if (this.frames.length >= MAX_QUEUED_FRAMES) await this.frames.shift();
    // Firefox on Linux crashes on any other format. Node has no preference.
    const format = globalThis.navigator?.gpu?.getPreferredCanvasFormat() ?? 'rgba8unorm';
    const { pixels, pitch } = await this.render(drawing, { ...panAndZoom, width, height }, format === 'bgra8unorm');
    this.frames.push(this.grid.finished);
    if (!this.configured.has(context)) {
      context.configure({ device, format, usage: CANVAS_USAGE, alphaMode: 'premultiplied' });
      this.configured.add(context);
    }
    const texture = context.getCurrentTexture();
    const encoder = device.createCommandEncoder();
    // The canvas may have been resized while the kernel ran.
    const size = [Math.min(width, texture.width), Math.min(height, texture.height)];
    encoder.copyBufferToTexture({ buffer: pixels.gpu as GPUBuffer, bytesPerRow: 4 * pitch }, { texture }, size);
    device.queue.submit([encoder.finish()]);
  }

  /** The whole grid at a pixel a site, drawn in tiles, with a byte for each of the drawing's channels. */
  async wholeGrid(drawing: Drawing): Promise<Raster> {
    const { width, height } = this.grid.lattice;
    const channels = drawing.channels.length;
    const data = new Uint8Array(width * height * channels);
    for (let top = 0; top < height; top += TILE_SIDE) {
      for (let left = 0; left < width; left += TILE_SIDE) {
        const [columns, rows] = [Math.min(TILE_SIDE, width - left), Math.min(TILE_SIDE, height - top)];
        const tile = await this.bytes(drawing, { width: columns, height: rows, left, top, scale: 1 });
        for (let y = 0; y < rows; y++) {
          let to = ((top + y) * width + left) * channels;
          for (let from = 4 * y * columns; from < 4 * (y + 1) * columns; from += 4) {
            for (let channel = 0; channel < channels; channel++) data[to++] = tile[from + channel];
          }
        }
      }
    }
    return { width, height, channels, data };
  }

  /** Starts to draw into a buffer on the device, whose rows have `pitch` words. */
  private async render(
    drawing: Drawing,
    viewport: Viewport,
    blueFirst: boolean,
  ): Promise<{ pixels: DeviceBuffer; pitch: number }> {
    const { backend, lattice, sublattices } = this.grid;
    const { width, height, left = 0, top = 0 } = viewport;
    checkInteger("the viewport's width", width ?? null, 1, MAX_VIEWPORT_SIDE);
    checkInteger("the viewport's height", height ?? null, 1, MAX_VIEWPORT_SIDE);
    const scale = viewport.scale ?? Math.max(lattice.width / width, lattice.height / height);
    const pitch = Math.ceil(width / ROW_ALIGNMENT) * ROW_ALIGNMENT;
    if (!this.pixels || this.pixels.words < pitch * height) {
      if (this.pixels) backend.free(this.pixels);
      this.pixels = backend.buffer(pitch * height);
    }
    const { pixels } = this;
    const lanes = backend.kind === 'cpu' ? 8 : ROW_ALIGNMENT;
    const constants = { ...VIEW_NUMBERS.constants, ...drawing.constants };
    const kernel = await backend.compile({ shaders: ['lattice/draw.wgsl', drawing.shader], lanes, constants });
    const { view, averaged, channels } = drawing;
    const inColour = view !== 'uncertainty';
    const [dark, light] = (inColour && drawing.palette) || [0, 0xffffff];
    const colours = { dark, light, opponent: Number(inColour && drawing.opponent === true) };
    const params = { left, upper: top, scale, pitch, view: VIEW_NUMBERS.offsets[view], averaged, ...colours };
    const dispatches: Dispatch[] = channels.flatMap((bindings, channel) =>
      sublattices.map((sublattice) => ({
        kernel,
        buffers: bind({ pixels }, bindings, sublattice),
        params: { ...sublattice.params, ...params, mask: channels.length === 1 ? 0xffffff : 0xff << (8 * channel) },
        groups: (pitch * height) / lanes,
      })),
    );
    if (blueFirst) {
      const swap = await backend.compile({ shaders: ['lattice/swap-red-blue.wgsl'], lanes });
      dispatches.push({ kernel: swap, buffers: { pixels }, params: {}, groups: (pitch * height) / lanes });
    }
    this.grid.submit(dispatches);
    return { pixels, pitch };
  }
}
