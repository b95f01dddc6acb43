/** Pictures on their way between the library's arrays and the browser's canvases. */
import type { Raster } from '../../src/index.ts';
import type { Rectangle } from '../shell/camera.ts';

type DrawingContext = OffscreenCanvasRenderingContext2D;

/** Pictures pass through a canvas in strips of about so many pixels, since browsers limit its area. */
const STRIP_PIXELS = 2 ** 24;
const OPAQUE = 0xff000000;

/** What `paint` draws on white, as RGBA. The browser draws it on its GPU if it has one. */
export function painted(width: number, height: number, paint: (context: DrawingContext) => void): Raster {
  const data = new Uint8Array(4 * width * height);
  const rows = Math.min(height, Math.ceil(STRIP_PIXELS / width));
  const context = new OffscreenCanvas(width, rows).getContext('2d', { willReadFrequently: false }) as DrawingContext;
  for (let top = 0; top < height; top += rows) {
    context.setTransform(1, 0, 0, 1, 0, -top);
    context.fillStyle = '#fff';
    context.fillRect(0, 0, width, height);
    paint(context);
    data.set(context.getImageData(0, 0, width, Math.min(rows, height - top)).data, 4 * width * top);
  }
  return { width, height, channels: 4, data };
}

/** Only a lattice and an uncertainty map are not RGBA already. */
export function imageDataOf({ width, height, channels, data }: Raster): ImageData {
  if (channels === 4)
    return new ImageData(new Uint8ClampedArray(data.buffer as ArrayBuffer, data.byteOffset, data.length), width);
  const words = new Uint32Array(width * height);
  const step = channels === 1 ? 0 : 1;
  for (let i = 0, at = 0; i < words.length; i++, at += channels) {
    words[i] = OPAQUE | data[at] | (data[at + step] << 8) | (data[at + 2 * step] << 16);
  }
  return new ImageData(new Uint8ClampedArray(words.buffer), width);
}

export function pngOf(raster: Raster): Promise<Blob> {
  const canvas = new OffscreenCanvas(raster.width, raster.height);
  (canvas.getContext('2d', { willReadFrequently: true }) as DrawingContext).putImageData(imageDataOf(raster), 0, 0);
  return canvas.convertToBlob({ type: 'image/png' });
}

/** A part of a bitmap at a smaller size. It is halved step by step, so that every pixel counts and no line is lost. */
export function shrunk(source: ImageBitmap, part: Rectangle, width: number, height: number): ImageBitmap {
  let [from, area]: [ImageBitmap | OffscreenCanvas, Rectangle] = [source, part];
  for (let times = 2 ** Math.max(0, Math.ceil(Math.log2(part.width / width)) - 1); times >= 1; times /= 2) {
    const canvas = new OffscreenCanvas(times * width, times * height);
    const context = canvas.getContext('2d') as DrawingContext;
    context.drawImage(from, area.x, area.y, area.width, area.height, 0, 0, canvas.width, canvas.height);
    [from, area] = [canvas, { x: 0, y: 0, width: canvas.width, height: canvas.height }];
  }
  return (from as OffscreenCanvas).transferToImageBitmap();
}
