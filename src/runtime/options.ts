/**
 * The contract of every entry point: an option that it does not know, or a value out of range, is refused before any
 * work. Each entry point lists its options in a table, which the compiler holds to the options' type.
 */
import type { BackendOptions } from '../backends/open.ts';
import { checkChoice, checkInteger, checkNumber } from '../model/checks.ts';
import { InputError, suggestion } from '../model/errors.ts';

/** The seconds that a job with a time limit gets when none is given. */
export const DEFAULT_TIME_LIMIT = 60;

export interface JobProgress {
  /** How much of the job is done, from 0 to 1, as far as can be told. */
  readonly fraction: number;
}

/** How a caller follows and stops a job. */
export interface MonitorOptions<Progress extends JobProgress = JobProgress> {
  /** Stops the job. `query` and `explain` then give their answer so far, and other jobs throw the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** Where a job runs, and which random numbers it uses. */
export interface SeededOptions extends BackendOptions {
  /** A whole number below 2^53. One that is not given is drawn and reported. */
  readonly seed?: number;
}

/** The options that every job takes. */
export interface JobOptions<Progress extends JobProgress = JobProgress>
  extends SeededOptions,
    MonitorOptions<Progress> {}

/** Throws an `InputError` if the value that was given for the option `name` is wrong. */
export type OptionCheck = (value: never, name: string) => void;

/** A check for each member of `Options`. */
export type OptionChecks<Options> = { readonly [Name in keyof Options]-?: OptionCheck };

/** @param expected completes the sentence "the option must be…" */
function that(expected: string, passes: (value: unknown) => boolean): OptionCheck {
  return (value, name) => {
    if (!passes(value)) throw new InputError(`${name} must be ${expected}`);
  };
}

/** The checks that the tables are made of. A `label` is what messages call the option, such as "the time limit". */
export const option = {
  number(label: string, min: number, max?: number): OptionCheck {
    return (value) => checkNumber(label, value, min, max);
  },
  integer(label: string, min: number, max?: number): OptionCheck {
    return (value) => checkInteger(label, value, min, max);
  },
  choice(label: string, choices: readonly string[]): OptionCheck {
    return (value) => checkChoice(label, value, choices);
  },
  that,
  boolean: that('true or false', (value) => typeof value === 'boolean'),
  text: that('text', (value) => typeof value === 'string'),
  function: that('a function', (value) => typeof value === 'function'),
  names: that('a list of names', Array.isArray),
  /** For a value that can be checked only against the model or the data, where it is used. */
  checkedOnUse: (): void => {},
};

export const SEEDED_OPTIONS: OptionChecks<SeededOptions> = {
  backend: option.choice('backend', ['auto', 'gpu', 'cpu']),
  adapter: option.that('a number from the list of devices, or words of a name', (value) =>
    typeof value === 'string' ? value.trim() !== '' : Number.isInteger(value) && (value as number) >= 0,
  ),
  threads: option.integer('threads', 1, 256),
  seed: option.integer('the seed', 0),
};

export const MONITOR_OPTIONS: OptionChecks<MonitorOptions> = {
  signal: option.that('an AbortSignal', (value) => typeof (value as AbortSignal)?.throwIfAborted === 'function'),
  onProgress: option.function,
};

export const JOB_OPTIONS: OptionChecks<JobOptions> = { ...SEEDED_OPTIONS, ...MONITOR_OPTIONS };

/**
 * Refuses a wrong call. An option whose value is `undefined` counts as not given.
 * @param caller the name of the entry point, for messages
 */
export function checkOptions(caller: string, options: object, checks: Readonly<Record<string, OptionCheck>>): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new InputError(`the options of ${caller} must be an object`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(checks, name)) {
      throw new InputError(`${caller} has no option ${JSON.stringify(name)}${suggestion(name, Object.keys(checks))}`);
    }
    checks[name](value as never, name);
  }
}
