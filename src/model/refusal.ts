/** Trying a method that may refuse a problem. */
import { NoAnswerError } from './errors.ts';

/** Nothing, if the method refuses the problem. Impossible evidence and a failed device are errors all the same. */
export function unlessRefused<Value>(attempt: () => Value): Value | undefined {
  try {
    return attempt();
  } catch (error) {
    return ignoreRefusal(error);
  }
}

/** The same for a promise: `attempt().catch(ignoreRefusal)`. */
export function ignoreRefusal(error: unknown): undefined {
  if (error?.constructor !== NoAnswerError) throw error;
}
