/** Restores a picture under the patch prior in a worker. That has no sweeps to show, so the page gets whole results. */
import { type DenoiseResult, denoise, type Raster, type View, type Viewport } from '../../src/index.ts';
import type { BackendChoice } from '../engine/protocol.ts';
import { imageDataOf, pngOf, shrunk } from './bitmaps.ts';
import { type Controls, differ, type FoundNoise, type GridLink } from './messages.ts';
import type { NoisyPicture } from './pictures.ts';

export class PatchRestoration {
  private readonly bitmaps = new WeakMap<Raster, Promise<ImageBitmap>>();
  private result?: DenoiseResult;
  /** What the first result, at strength 1, says of the noise. */
  private found?: FoundNoise;
  /** The strength of `result`, and that of the restoration under way. */
  private shown?: number;
  private attempt?: { readonly strength: number; readonly controller: AbortController };
  /** Restorations take turns, and so do drawings. */
  private restoring = Promise.resolve();
  private drawing = Promise.resolve();
  private drawnViewport?: Viewport;

  constructor(
    private readonly noisy: NoisyPicture,
    private readonly backend: BackendChoice,
    private readonly link: GridLink,
  ) {}

  /** Follows the page's controls, and returns when they choose another method. */
  async follow(): Promise<void> {
    const { link } = this;
    try {
      for (let applied: Controls | undefined; ; ) {
        const controls = await link.commandAfter(applied);
        if (controls.settings.method !== 'patches') return;
        this.steer();
        await this.draw();
        if (applied && controls.downloads !== applied.downloads) {
          link.send({ type: 'file', png: await pngOf(this.rasterOf(controls.view)) });
        }
        applied = controls;
      }
    } finally {
      this.attempt?.controller.abort();
      await this.restoring;
    }
  }

  private get controls(): Controls {
    return this.link.command as Controls;
  }

  /** Starts or stops a restoration, as the controls now require. */
  private steer(): void {
    const { settings, paused } = this.controls;
    const strength = this.found ? settings.strength : 1;
    const isWanted = !paused && settings.method === 'patches' && strength !== this.shown;
    if (isWanted && strength === this.attempt?.strength) return;
    this.attempt?.controller.abort();
    this.attempt = undefined;
    if (!isWanted) {
      if (strength === this.shown) this.report();
      return;
    }
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, this.link.signal]);
    this.attempt = { strength, controller };
    this.link.send({ type: 'restoring', fraction: 0 });
    this.restoring = this.restoring
      .then(() => this.restore(strength, signal))
      .catch((error) => (signal.aborted ? undefined : this.link.fail(error)));
  }

  private async restore(strength: number, signal: AbortSignal): Promise<void> {
    const { noisy, backend, link } = this;
    signal.throwIfAborted();
    // The strength multiplies the variance of the noise.
    const noise = strength === 1 ? undefined : (this.found?.noise ?? 0) * Math.sqrt(strength);
    const onProgress = ({ fraction }: { fraction: number }): void => link.send({ type: 'restoring', fraction });
    const options = { prior: 'patches', clean: noisy.clean, uncertainty: true, noise, backend } as const;
    const result = await denoise(noisy.picture, { ...options, signal, onProgress });
    signal.throwIfAborted();
    [this.result, this.shown, this.attempt] = [result, strength, undefined];
    this.found ??= result.parameters;
    for (const message of result.warnings) link.send({ type: 'warning', message });
    await this.draw();
    if (strength !== this.controls.settings.strength) this.report();
    this.steer();
  }

  private report(): void {
    const { backend, seconds, psnr } = this.result as DenoiseResult;
    const settings = { ...this.controls.settings, method: 'patches', strength: this.shown as number } as const;
    const done = this.shown === this.controls.settings.strength;
    this.link.send({ type: 'report', settings, backend, done, seconds, found: this.found ?? {}, measures: { psnr } });
  }

  /** The noisy picture stands in until there is a result. */
  private rasterOf(view: View): Raster {
    const { result } = this;
    if (!result || view === 'input') return this.noisy.picture;
    return (view === 'uncertainty' ? result.uncertainty : result.picture) as Raster;
  }

  private async bitmap(view: View, { left, top, scale, width, height }: Required<Viewport>): Promise<ImageBitmap> {
    const raster = this.rasterOf(view);
    const whole = this.bitmaps.get(raster) ?? createImageBitmap(imageDataOf(raster));
    this.bitmaps.set(raster, whole);
    return shrunk(await whole, { x: left, y: top, width: scale * width, height: scale * height }, width, height);
  }

  private draw(): Promise<void> {
    this.drawing = this.drawing.then(async () => {
      const { view, viewport } = this.controls;
      const before = differ(viewport, this.drawnViewport) ? await this.bitmap('input', viewport) : undefined;
      const after = await this.bitmap(view, viewport);
      this.drawnViewport = viewport;
      this.link.send({ type: 'frame', viewport, before, after }, before ? [before, after] : [after]);
    });
    return this.drawing;
  }
}
