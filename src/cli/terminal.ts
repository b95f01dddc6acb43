/** How every command talks to its user: results, warnings, errors, the exit status, the progress bar and Ctrl-C. */

import { SingleBar } from 'cli-progress';
import type { JobProgress } from '../index.ts';

export const EXIT_STATUS = { noAnswer: 1, badInput: 2, notConverged: 3 } as const;

/** Replaces control characters, so that a name from a user's file cannot send commands to the terminal. */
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

export function printError(message: string): void {
  process.stderr.write(`error: ${printable(message)}\n`);
}

/** Prints a job's warnings, and sets the exit status if it has not converged. */
export function conclude(warnings: readonly string[], converged = true): void {
  for (const warning of warnings) warn(warning);
  if (!converged) process.exitCode = EXIT_STATUS.notConverged;
}

/** The API's options that follow and stop a job. */
export interface TaskControls {
  /** Aborted by the first Ctrl-C. The second one ends the process. */
  readonly signal: AbortSignal;
  /** Moves the progress bar, and writes the note beside it. */
  onProgress(progress: JobProgress, note?: string): void;
}

/**
 * Runs a long job, with a progress bar on standard error once it has taken half a second.
 * @param stoppable from when the job can act on Ctrl-C. Until then, Ctrl-C ends the process.
 */
export async function runTask<T>(
  job: (task: TaskControls) => Promise<T>,
  stoppable: 'from the start' | 'once it reports progress' = 'from the start',
): Promise<T> {
  const bar = new SingleBar({ format: '{bar} {percentage}% {note}', clearOnComplete: true, barsize: 30 });
  const interrupt = new AbortController();
  const abort = (): void => interrupt.abort(new Error('interrupted'));
  const started = performance.now();
  let shown = false;
  let isListening = false;
  const listen = (): void => {
    if (!isListening) process.once('SIGINT', abort);
    isListening = true;
  };
  const onProgress = ({ fraction }: JobProgress, note = ''): void => {
    listen();
    if (performance.now() - started < 500) return;
    if (!shown) bar.start(1, 0, { note });
    shown = true;
    bar.update(Math.min(1, fraction), { note });
  };
  if (stoppable === 'from the start') listen();
  try {
    return await job({ signal: interrupt.signal, onProgress });
  } finally {
    process.off('SIGINT', abort);
    bar.stop();
  }
}
