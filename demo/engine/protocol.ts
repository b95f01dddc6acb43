/** What the page and a worker say to each other. */

/** A job's line to the page. A command is the whole of what the page wants, so only the latest one counts. */
export interface Link<Output, Command = never> {
  /** Aborts when another job takes this one's place. */
  readonly signal: AbortSignal;
  readonly command: Command | undefined;
  send(output: Output, transfer?: Transferable[]): void;
  /** Ends the job with an error from work that it does in the background. */
  fail(error: unknown): void;
  /**
   * Resolves with the latest command once that is not `seen`. Rejects when the job is cancelled. It also waits until the
   * page has shown what was sent before the previous call, so a loop of frames never runs more than one ahead.
   */
  commandAfter(seen: Command | undefined): Promise<Command>;
}

export type Request =
  | { readonly type: 'run'; readonly id: number; readonly job: string; readonly input: unknown }
  | { readonly type: 'command'; readonly command: unknown }
  | { readonly type: 'shown'; readonly id: number; readonly outputs: number };

export type Reply = { readonly id: number } & (
  | { readonly type: 'started' | 'done' }
  | { readonly type: 'output'; readonly output: unknown }
  | { readonly type: 'error'; readonly message: string }
);

export type BackendChoice = 'auto' | 'gpu' | 'cpu';
