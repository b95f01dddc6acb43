/** Has a worker read a model and draw it, and keeps the graph up to date with the latest posteriors. */
import type { Annotations } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import type { Source } from '../engine/sources.ts';
import { byId } from '../shell/dom.ts';
import { Graph } from './graph.ts';
import type { Drawn } from './jobs.ts';

export type ModelOutline = Extract<Drawn, { type: 'model' }>;

interface PainterListeners {
  onModel(): void;
  onError(message: string): void;
  /** A click on a node, or on one of its states. */
  onPick(variable: number, state?: number): void;
}

export class Painter {
  readonly graph: Graph;
  /** None while it is being read. */
  model?: ModelOutline;
  private readonly stage = byId('network-stage');
  private readonly engine = new Engine('drawModel');
  private isBusy = false;
  /** What to draw once the worker is free. */
  private waiting?: Annotations;

  constructor(private readonly listeners: PainterListeners) {
    this.graph = new Graph(this.stage, listeners.onPick);
  }

  /** Starts to read a model, unless it is the present one. */
  load(source: Source): void {
    if (this.engine.hasRun(source)) return;
    this.model = this.waiting = undefined;
    this.isBusy = true;
    this.graph.clear();
    this.stage.dataset.empty = 'Reading the model…';
    this.engine.run(source, {
      onOutput: (drawn) => this.take(drawn),
      onError: (message) => {
        const instead = `The graph cannot be shown (${message}). Choose variables from the list.`;
        this.stage.dataset.empty = this.model ? instead : 'No model';
        if (!this.model) this.listeners.onError(message);
      },
    });
  }

  stopReading(): void {
    if (!this.model) this.engine.cancel();
  }

  draw(annotations: Annotations): void {
    this.waiting = annotations;
    this.stage.ariaBusy = 'true';
    if (!this.isBusy) this.drawNext();
  }

  private drawNext(): void {
    this.isBusy = this.waiting !== undefined;
    this.stage.ariaBusy = `${this.isBusy}`;
    if (this.waiting) this.engine.command(this.waiting);
    this.waiting = undefined;
  }

  private take(drawn: Drawn): void {
    if (drawn.type === 'model') {
      this.model = drawn;
      this.stage.dataset.empty = `Laying out ${drawn.variables.length.toLocaleString('en')} variables…`;
      this.listeners.onModel();
    } else if (drawn.type === 'layout') {
      this.graph.layOut(drawn.width, drawn.height, drawn.boxes);
      this.drawNext();
    } else {
      const started = performance.now();
      this.graph.draw(drawn.svg);
      this.stage.dataset.empty = '';
      // A large graph is redrawn less often, which leaves most of the page's time to the user.
      const { model } = this;
      setTimeout(() => model === this.model && this.drawNext(), 4 * (performance.now() - started));
    }
  }
}
