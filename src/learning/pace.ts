export interface LearningProgress {
  readonly stage: 'reading' | 'searching' | 'fitting';
  /** Rows read, restarts made, or iterations of EM. */
  readonly done: number;
  /** The most that `done` can reach; unknown while reading. */
  readonly total?: number;
}

export interface Monitoring {
  /** Aborting it rejects the promise with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: LearningProgress) => void;
}

/** Lets a long loop share its thread: `if (pace.due()) await pace.rest()`. */
export interface Pace {
  due(): boolean;
  rest(): Promise<void>;
  /** Reports progress, and rests if that is due. */
  report(progress: LearningProgress): Promise<void>;
}

const MILLISECONDS_BETWEEN_RESTS = 100;

export function pacer({ signal, onProgress }: Monitoring): Pace {
  let rested = performance.now();
  const due = (): boolean => performance.now() - rested > MILLISECONDS_BETWEEN_RESTS;
  const rest = async (): Promise<void> => {
    await new Promise((resolve) => setTimeout(resolve));
    rested = performance.now();
    signal?.throwIfAborted();
  };
  const report = async (progress: LearningProgress): Promise<void> => {
    onProgress?.(progress);
    signal?.throwIfAborted();
    if (due()) await rest();
  };
  return { due, rest, report };
}
