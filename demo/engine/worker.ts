/** Runs one job at a time. A new job cancels the one before it, and starts when that has let go of its device. */
import { jobs } from './jobs.ts';
import type { Link, Reply, Request } from './protocol.ts';

type AnyJob = (input: unknown, link: Link<unknown, unknown>) => Promise<void>;

function reply(message: Reply, transfer: Transferable[] = []): void {
  self.postMessage(message, { transfer });
}

class Line implements Link<unknown, unknown> {
  command: unknown;
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  /** Counts of outputs: all that were sent, those sent before the last `commandAfter`, and those the page has shown. */
  private readonly outputs = { sent: 0, due: 0, shown: 0 };
  private wake = (): void => {};

  constructor(readonly id: number) {}

  send(output: unknown, transfer?: Transferable[]): void {
    this.outputs.sent++;
    reply({ type: 'output', id: this.id, output }, transfer);
  }

  async commandAfter(seen: unknown): Promise<unknown> {
    const { outputs } = this;
    while ((this.command === seen || outputs.shown < outputs.due) && !this.signal.aborted) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    this.signal.throwIfAborted();
    outputs.due = outputs.sent;
    return this.command;
  }

  receive(command: unknown): void {
    this.command = command;
    this.wake();
  }

  noteShown(outputs: number): void {
    this.outputs.shown = outputs;
    this.wake();
  }

  fail(error: unknown): void {
    this.controller.abort(error);
    this.wake();
  }

  cancel(): void {
    this.fail(undefined);
  }
}

async function perform(job: AnyJob, input: unknown, line: Line): Promise<void> {
  const { id, signal } = line;
  if (signal.aborted) return;
  reply({ type: 'started', id });
  try {
    await job(input, line);
    reply({ type: 'done', id });
  } catch (error) {
    reply({ type: 'error', id, message: error instanceof Error ? error.message : String(error) });
  }
}

let current: Line | undefined;
let turn = Promise.resolve();

self.onmessage = ({ data }: MessageEvent<Request>) => {
  if (data.type === 'command') return current?.receive(data.command);
  if (data.type === 'shown') return data.id === current?.id ? current.noteShown(data.outputs) : undefined;
  current?.cancel();
  const line = new Line(data.id);
  current = line;
  turn = turn.then(() => perform(jobs[data.job as keyof typeof jobs] as AnyJob, data.input, line));
};
