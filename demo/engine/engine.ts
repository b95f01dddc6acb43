/** The page's end of a worker. */
import type { Jobs } from './jobs.ts';
import type { Reply, Request } from './protocol.ts';

type InputOf<Name extends keyof Jobs> = Parameters<Jobs[Name]>[0];
type LinkOf<Name extends keyof Jobs> = Parameters<Jobs[Name]>[1];
type OutputOf<Name extends keyof Jobs> = Parameters<LinkOf<Name>['send']>[0];

interface Listeners<Output> {
  onOutput?(output: Output): void;
  onDone?(): void;
  onError?(message: string): void;
}

/** A job that has not given way after this long is in a computation that cannot be interrupted. */
const PATIENCE_MS = 600;
/** A hidden page is never painted, so its outputs count as shown after this long. */
const MAX_PAINT_WAIT_MS = 500;

/** Runs one job at a time, and nothing more is heard of a job that was replaced. */
export class Engine<Name extends keyof Jobs> {
  private worker?: Worker;
  private id = 0;
  /** The present job and its latest command, to repeat to a new worker. */
  private requests: Request[] = [];
  private listeners: Listeners<OutputOf<Name>> = {};
  private busy = false;
  private deadline?: number;
  /** How many the present job has sent. */
  private outputs = 0;
  private awaitsPaint = false;
  /** The input of the job that is under way or has ended, as JSON. */
  private input?: string;

  constructor(private readonly job: Name) {}

  run(input: InputOf<Name>, listeners: Listeners<OutputOf<Name>>): void {
    this.input = JSON.stringify(input);
    this.begin(this.job, input, listeners);
  }

  /** Runs a job that has one output. */
  ask(input: InputOf<Name>): Promise<OutputOf<Name>> {
    return new Promise((onOutput, reject) => {
      this.run(input, { onOutput, onError: (message) => reject(new Error(message)) });
    });
  }

  /** Whether the job is under way or has ended with this very input, so that there is no need to run it. */
  hasRun(input: InputOf<Name>): boolean {
    return this.input === JSON.stringify(input);
  }

  /** Stops the job if it is under way. One that has ended still counts for `hasRun`. */
  interrupt(): void {
    if (this.busy) this.cancel();
  }

  /** Stops the job, and forgets it. */
  cancel(): void {
    this.input = undefined;
    if (this.busy) this.begin('rest', null, {});
  }

  command(command: NonNullable<LinkOf<Name>['command']>): void {
    this.requests[1] = { type: 'command', command };
    this.worker?.postMessage(this.requests[1]);
  }

  private begin(job: keyof Jobs, input: unknown, listeners: Listeners<OutputOf<Name>>): void {
    this.listeners = listeners;
    this.outputs = 0;
    this.requests = [{ type: 'run', id: ++this.id, job, input }];
    if (this.busy) this.deadline ??= window.setTimeout(() => this.replaceWorker(), PATIENCE_MS);
    this.busy = true;
    if (this.worker) this.worker.postMessage(this.requests[0]);
    else this.replaceWorker();
  }

  private replaceWorker(): void {
    this.stopWaiting();
    this.worker?.terminate();
    this.worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module', name: this.job });
    this.worker.onmessage = ({ data }: MessageEvent<Reply>) => this.hear(data);
    this.worker.onerror = ({ message = 'its script did not load' }) => {
      this.stopWaiting();
      this.worker?.terminate();
      this.worker = undefined;
      this.hear({ type: 'error', id: this.id, message: `the worker failed: ${message}` });
    };
    for (const request of this.requests) if (request) this.worker.postMessage(request);
  }

  private stopWaiting(): void {
    clearTimeout(this.deadline);
    this.deadline = undefined;
  }

  private hear(reply: Reply): void {
    if (reply.id !== this.id) return;
    this.busy = reply.type === 'started' || reply.type === 'output';
    if (reply.type === 'started') this.stopWaiting();
    else if (reply.type === 'output') {
      this.outputs++;
      this.acknowledgeAtNextPaint();
      this.listeners.onOutput?.(reply.output as OutputOf<Name>);
    } else if (reply.type === 'error') this.listeners.onError?.(reply.message);
    else this.listeners.onDone?.();
  }

  private async acknowledgeAtNextPaint(): Promise<void> {
    if (this.awaitsPaint) return;
    this.awaitsPaint = true;
    await new Promise((resolve) => {
      requestAnimationFrame(resolve);
      setTimeout(resolve, MAX_PAINT_WAIT_MS);
    });
    this.awaitsPaint = false;
    this.worker?.postMessage({ type: 'shown', id: this.id, outputs: this.outputs } satisfies Request);
  }
}
