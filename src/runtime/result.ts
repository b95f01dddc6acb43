/** What the results of all jobs have in common. */

/** How a job ran. */
export interface JobResult<MethodName extends string = string> {
  /** The method that ran. */
  readonly method: MethodName;
  /** The seed that was given, or else the one that was drawn. */
  readonly seed: number;
  readonly backend: 'gpu' | 'cpu';
  /** The name of the WebGPU adapter; null on the CPU. */
  readonly adapter: string | null;
  /** From the loaded input to the answer, compiling included. */
  readonly seconds: number;
  /** Each failed diagnostic, and anything else that the caller should know, in plain words. */
  readonly warnings: readonly string[];
}

/** The `diagnostics` of a job that checks its own answer. Each job adds the figures of its method. */
export interface JobDiagnostics {
  /** False when the answer missed its tolerance or failed a diagnostic. The warnings say which. */
  readonly converged: boolean;
}

/** The diagnostics that every Monte Carlo method reports under the same names. An exact method has none of them. */
export interface SamplingDiagnostics extends JobDiagnostics {
  /** The largest standard error; for a mean, in posterior deviations. */
  readonly largestError?: number;
  /** How many independent, equally weighted samples would give the same errors. */
  readonly effectiveSampleSize?: number;
}
