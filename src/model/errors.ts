/** The errors that Ergodic throws, and the suggestions in their messages. */
import { closest, distance } from 'fastest-levenshtein';

/** A wrong call or a bad file. The message names the place, what is wrong, and the repair. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** A valid question with no answer: impossible evidence, no sample with any weight, too large for the method. */
export class NoAnswerError extends Error {
  override readonly name: string = 'NoAnswerError';
}

/** The evidence has probability zero under the model. */
export class ImpossibleEvidenceError extends NoAnswerError {
  constructor(reason = 'the model gives it probability 0') {
    super(`the evidence is impossible: ${reason}`);
  }
}

/** The GPU or a worker thread failed, or could not give the memory asked for. */
export class DeviceError extends NoAnswerError {
  override readonly name: string = 'DeviceError';
}

/** The known name that `name` is probably a misspelling of. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const lower = known.map((each) => each.toLowerCase());
  const wanted = name.toLowerCase();
  const nearest = closest(wanted, lower);
  const maxDistance = wanted.length > 1 ? Math.max(1, wanted.length / 3) : 0;
  return distance(wanted, nearest) <= maxDistance ? known[lower.indexOf(nearest)] : undefined;
}

/** The end of a message about an unknown name: the nearest known name, or else some of the choices. */
export function suggestion(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  if (nearest !== undefined) return `; did you mean ${JSON.stringify(nearest)}?`;
  return known.length === 0 ? '' : `; the choices are ${quoteSome(known)}`;
}

/** The first few names, in quotes, and how many more there are. */
export function quoteSome(names: readonly string[]): string {
  const shown = names.slice(0, 8).map((name) => JSON.stringify(name));
  return `${shown.join(', ')}${names.length > 8 ? ` and ${names.length - 8} more` : ''}`;
}
