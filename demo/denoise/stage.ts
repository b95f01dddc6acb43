/** The picture on the page. The last frame follows a pan or a zoom at once, until the worker sends a sharp one. */
import type { Viewport } from '../../src/index.ts';
import { Camera } from '../shell/camera.ts';
import { byId } from '../shell/dom.ts';
import type { Frame } from './messages.ts';

/** Denser screens are drawn at this many pixels for each of the page's. */
const MAX_PIXEL_RATIO = 2;

export class Stage {
  private readonly element = byId('denoise-stage');
  private readonly canvas = byId<HTMLCanvasElement>('denoise-canvas');
  private readonly divider = byId<HTMLInputElement>('denoise-divider');
  private readonly camera: Camera;
  private size = { width: 1, height: 1 };
  private frame?: Frame;
  private scheduled = false;

  constructor(onMove: () => void) {
    const moved = (): void => {
      byId('denoise-zoom').textContent = `${Math.round(100 * this.camera.zoom)}%`;
      this.repaint();
      onMove();
    };
    this.camera = new Camera(this.element, { zoom: 48, fit: 16 }, { onMove: moved });
    this.divider.oninput = () => this.repaint();
  }

  /** What the worker should draw: the part of the grid in view, with no more than a pixel for each site. */
  get viewport(): Required<Viewport> {
    const { x, y, width, height } = this.camera.visible;
    const scale = Math.max(1, this.sitesPerPixel);
    const [left, top] = [Math.max(0, Math.floor(x)), Math.max(0, Math.floor(y))];
    const [right, bottom] = [Math.min(this.size.width, x + width), Math.min(this.size.height, y + height)];
    const pixels = (sites: number): number => Math.max(1, Math.ceil(sites / scale));
    return { left, top, scale, width: pixels(right - left), height: pixels(bottom - top) };
  }

  private get sitesPerPixel(): number {
    return 1 / (this.camera.zoom * Math.min(MAX_PIXEL_RATIO, devicePixelRatio));
  }

  /** @param divided whether there is a noisy picture to compare with */
  open(width: number, height: number, divided: boolean): void {
    this.element.classList.toggle('divided', divided);
    this.size = { width, height };
    this.camera.setWorld(width, height);
  }

  /** Shows words in place of the picture. */
  empty(words: string): void {
    this.frame?.before?.close();
    this.frame?.after.close();
    this.frame = undefined;
    this.element.dataset.empty = words;
    this.repaint();
  }

  show({ viewport, before, after }: Frame): void {
    if (before) this.frame?.before?.close();
    this.frame?.after.close();
    this.frame = { viewport, before: before ?? this.frame?.before, after };
    this.element.dataset.empty = '';
    this.repaint();
  }

  private repaint(): void {
    if (!this.scheduled) requestAnimationFrame(() => this.paint());
    this.scheduled = true;
  }

  private paint(): void {
    this.scheduled = false;
    const { canvas, frame } = this;
    const { x: left, y: top, ...visible } = this.camera.visible;
    const scale = this.sitesPerPixel;
    const [width, height] = [Math.round(visible.width / scale), Math.round(visible.height / scale)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    context.clearRect(0, 0, width, height);
    const share = this.divider.valueAsNumber / 100;
    this.element.style.setProperty('--share', `${share}`);
    if (!frame) return;
    const stretch = frame.viewport.scale / scale;
    const [x, y] = [(frame.viewport.left - left) / scale, (frame.viewport.top - top) / scale];
    const place = (bitmap: ImageBitmap): void =>
      context.drawImage(bitmap, x, y, bitmap.width * stretch, bitmap.height * stretch);
    // Sites show as squares only once they are large enough to come out even.
    context.imageSmoothingEnabled = stretch > 1.01 && stretch < 2;
    place(frame.after);
    if (!frame.before) return;
    context.save();
    context.clip(new Path2D(`M0 0H${Math.round(share * width)}V${height}H0z`));
    place(frame.before);
    context.restore();
  }
}
