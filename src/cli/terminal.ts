import { SingleBar } from 'cli-progress';

/** A name from a user's file, with control characters replaced so that it cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '\uFFFD');
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`warning: ${printable(message)}\n`);
}

export interface Task {
  /** Aborted by the first Ctrl-C. The second one ends the process. */
  readonly signal: AbortSignal;
  progress(fraction: number, note?: string): void;
}

/** Runs a long job, with a progress bar on standard error once it has taken half a second. */
export async function runTask<T>(job: (task: Task) => Promise<T>): Promise<T> {
  const bar = new SingleBar({ format: '{bar} {percentage}% {note}', clearOnComplete: true, barsize: 30 });
  const interrupt = new AbortController();
  const abort = (): void => interrupt.abort(new Error('interrupted'));
  const started = performance.now();
  let shown = false;
  const progress = (fraction: number, note = ''): void => {
    if (performance.now() - started < 500) return;
    if (!shown) bar.start(1, 0, { note });
    shown = true;
    bar.update(Math.min(1, fraction), { note });
  };
  process.once('SIGINT', abort);
  try {
    return await job({ signal: interrupt.signal, progress });
  } finally {
    process.off('SIGINT', abort);
    bar.stop();
  }
}
