/** The picture of the network. Only the nodes in view are kept up to date, so that a large one stays quick. */
import { Camera, type Rectangle } from '../shell/camera.ts';

/** Below this zoom, text cannot be read and is not drawn. */
const LEGIBLE = 0.3;
/** A network that fits only at a lesser zoom opens on one of its nodes. */
const CRAMPED = 0.4;
const COMFORTABLE = 0.7;

function overlap(a: Rectangle, b: Rectangle): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export class Graph {
  private readonly camera: Camera;
  private svg?: SVGSVGElement;
  private boxes: readonly Rectangle[] = [];
  private nodes: SVGElement[] = [];
  /** The latest drawing of each node, until it has been shown. */
  private waiting: (SVGElement | undefined)[] = [];
  private selected = 0;

  constructor(
    private readonly stage: HTMLElement,
    onPick: (variable: number, state?: number) => void,
  ) {
    const onTap = (target: Element): void => {
      const variable = target.closest<SVGElement>('[data-variable]')?.dataset.variable;
      const state = target.closest<SVGElement>('[data-state]')?.dataset.state;
      if (variable === undefined) return;
      const far = this.camera.zoom < LEGIBLE;
      onPick(Number(variable), state === undefined || far ? undefined : Number(state));
      if (far) this.reveal();
    };
    this.camera = new Camera(stage, { zoom: 4, fit: 1.3 }, { onMove: () => this.refresh(), onTap });
  }

  clear(): void {
    this.svg?.remove();
    this.svg = undefined;
    this.boxes = this.nodes = this.waiting = [];
  }

  layOut(width: number, height: number, boxes: readonly Rectangle[]): void {
    this.boxes = boxes;
    this.camera.setWorld(width, height);
    this.camera.fit();
    if (this.camera.zoom < CRAMPED) this.reveal();
  }

  /** @param markup from `drawSvg`, which escapes every name */
  draw(markup: string): void {
    const drawing = new DOMParser().parseFromString(markup, 'image/svg+xml').documentElement;
    const nodes = [...drawing.querySelectorAll<SVGElement>('[data-variable]')];
    if (this.svg) this.waiting = nodes;
    else {
      drawing.querySelector(':scope > title')?.remove();
      this.svg = drawing as Element as SVGSVGElement;
      this.nodes = nodes;
    }
    // Nodes out of view are hidden before the browser first lays the drawing out.
    this.refresh();
    if (this.svg.parentNode !== this.stage) this.stage.prepend(this.svg);
  }

  /** A newly selected node that is out of view is brought into it. */
  select(variable: number): void {
    if (variable === this.selected) return;
    this.selected = variable;
    this.refresh();
    const box = this.boxes[variable];
    if (box && (this.camera.zoom < CRAMPED || !overlap(box, this.camera.visible))) this.reveal();
  }

  /** Brings the selected node into view, at a size that can be read. */
  private reveal(): void {
    const box = this.boxes[this.selected];
    const { zoom, visible } = this.camera;
    if (!box || (zoom >= COMFORTABLE && overlap(box, visible))) return;
    this.camera.frame(box, Math.max(zoom, COMFORTABLE));
  }

  private refresh(): void {
    const { visible, zoom } = this.camera;
    if (!this.svg || visible.width === 0) return;
    this.svg.setAttribute('viewBox', `${visible.x} ${visible.y} ${visible.width} ${visible.height}`);
    this.svg.classList.toggle('far', zoom < LEGIBLE);
    for (const [v, node] of this.nodes.entries()) {
      const inView = overlap(this.boxes[v], visible);
      const fresh = this.waiting[v];
      if (inView && fresh) {
        node.replaceChildren(...fresh.children);
        node.classList.toggle('observed', fresh.classList.contains('observed'));
        this.waiting[v] = undefined;
      }
      node.classList.toggle('away', !inView);
      node.classList.toggle('selected', v === this.selected);
    }
  }
}
