/** Pan and zoom over a flat world, by mouse, touch and keyboard. */

export interface Rectangle {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

interface Listeners {
  onMove(): void;
  /** A press that did not become a drag. */
  onTap?(target: Element): void;
}

const DRAG_PIXELS = 5;
const KEY_PIXELS = 60;
const ZOOM_STEP = 1.5;

export class Camera {
  /** Pixels of the screen for a unit of the world. */
  zoom = 1;
  private centre = { x: 0, y: 0 };
  private world = { width: 1, height: 1 };
  /** Until the user moves it, it keeps the whole world in view. */
  private fitted = true;
  private readonly pointers = new Map<number, { x: number; y: number }>();
  private press?: { target: Element; travel: number };

  /** @param limits the most zoom that the user may ask for, and that fitting chooses */
  constructor(
    private readonly stage: HTMLElement,
    private readonly limits: { readonly zoom: number; readonly fit: number },
    private readonly listeners: Listeners,
  ) {
    stage.tabIndex = 0;
    new ResizeObserver(() => stage.clientWidth > 0 && (this.fitted ? this.fit() : listeners.onMove())).observe(stage);
    stage.addEventListener('wheel', (event) => this.wheel(event), { passive: false });
    stage.addEventListener('keydown', (event) => this.key(event));
    stage.addEventListener('pointerdown', (event) => this.down(event));
    stage.addEventListener('pointermove', (event) => this.drag(event));
    stage.addEventListener('pointerup', (event) => this.up(event));
    stage.addEventListener('pointercancel', (event) => this.up(event));
    for (const button of stage.querySelectorAll<HTMLElement>('[data-zoom]')) {
      button.onclick = () => this.act(button.dataset.zoom as string);
    }
  }

  /** The part of the world that is in view. */
  get visible(): Rectangle {
    const [width, height] = [this.stage.clientWidth / this.zoom, this.stage.clientHeight / this.zoom];
    return { x: this.centre.x - width / 2, y: this.centre.y - height / 2, width, height };
  }

  setWorld(width: number, height: number): void {
    if (width === this.world.width && height === this.world.height) return;
    this.world = { width, height };
    this.fit();
  }

  fit(): void {
    this.zoom = this.fittingZoom();
    this.centre = { x: this.world.width / 2, y: this.world.height / 2 };
    this.fitted = true;
    this.listeners.onMove();
  }

  /** Puts a part of the world as near the middle as it can be without empty space beyond the world's edge. */
  frame({ x, y, width, height }: Rectangle, zoom: number): void {
    const inside = (wanted: number, side: number, pixels: number): number => {
      const margin = Math.min(side, pixels / zoom) / 2;
      return Math.max(margin, Math.min(side - margin, wanted));
    };
    const { world, stage } = this;
    this.lookAt(
      inside(x + width / 2, world.width, stage.clientWidth),
      inside(y + height / 2, world.height, stage.clientHeight),
      zoom,
    );
  }

  private lookAt(x: number, y: number, zoom = this.zoom): void {
    const within = (value: number, most: number): number => Math.max(0, Math.min(most, value));
    this.centre = { x: within(x, this.world.width), y: within(y, this.world.height) };
    this.zoom = zoom;
    this.fitted = false;
    this.listeners.onMove();
  }

  private fittingZoom(): number {
    const [width, height] = [this.stage.clientWidth || 1, this.stage.clientHeight || 1];
    return Math.min(this.limits.fit, width / this.world.width, height / this.world.height);
  }

  private pan(dx: number, dy: number): void {
    this.lookAt(this.centre.x + dx / this.zoom, this.centre.y + dy / this.zoom);
  }

  /** Zooms about a point of the window, which stays where it is; by default, the middle of the stage. */
  private magnify(factor: number, point?: { x: number; y: number }): void {
    const zoom = Math.max(this.fittingZoom() / 2, Math.min(this.limits.zoom, this.zoom * factor));
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    const [dx, dy] = point ? [point.x - left - width / 2, point.y - top - height / 2] : [0, 0];
    const shift = 1 / this.zoom - 1 / zoom;
    this.lookAt(this.centre.x + dx * shift, this.centre.y + dy * shift, zoom);
  }

  /** Whether the key means anything. */
  private act(key: string): boolean {
    if (key === '+' || key === '=') this.magnify(ZOOM_STEP);
    else if (key === '-') this.magnify(1 / ZOOM_STEP);
    else if (key === '0') this.fit();
    else if (key === 'ArrowLeft' || key === 'ArrowRight') this.pan(key === 'ArrowLeft' ? -KEY_PIXELS : KEY_PIXELS, 0);
    else if (key === 'ArrowUp' || key === 'ArrowDown') this.pan(0, key === 'ArrowUp' ? -KEY_PIXELS : KEY_PIXELS);
    else return false;
    return true;
  }

  private key(event: KeyboardEvent): void {
    if (event.target === this.stage && !event.ctrlKey && !event.metaKey && this.act(event.key)) event.preventDefault();
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
    this.magnify(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event);
  }

  private down(event: PointerEvent): void {
    const target = event.target as Element;
    if (event.button !== 0 || target.closest('button, input')) return;
    this.stage.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, { x: event.x, y: event.y });
    this.press = this.pointers.size === 1 ? { target, travel: 0 } : undefined;
  }

  private drag({ pointerId, x, y }: PointerEvent): void {
    const before = this.pointers.get(pointerId);
    if (!before) return;
    this.pointers.set(pointerId, { x, y });
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const span = (point: { x: number; y: number }): number => Math.hypot(point.x - other.x, point.y - other.y) || 1;
      this.magnify(span({ x, y }) / span(before), other);
      return;
    }
    if (this.press) this.press.travel += Math.hypot(x - before.x, y - before.y);
    if (!this.press || this.press.travel > DRAG_PIXELS) this.pan(before.x - x, before.y - y);
  }

  private up({ pointerId, type }: PointerEvent): void {
    this.pointers.delete(pointerId);
    if (type === 'pointerup' && this.press && this.press.travel <= DRAG_PIXELS)
      this.listeners.onTap?.(this.press.target);
    this.press = undefined;
  }
}
