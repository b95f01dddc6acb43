import { InputError, suggestion } from './errors.ts';

/** Refuses an option that is given and is not a number from `least` to `most`. */
export function checkNumber(name: string, value: number | undefined, least: number, most = Infinity): void {
  if (value === undefined || (typeof value === 'number' && value >= least && value <= most)) return;
  const range = most === Infinity ? `of ${least} or more` : `from ${least} to ${most}`;
  throw new InputError(`${name} must be a number ${range}, not ${value}`);
}

export function checkInteger(name: string, value: number | undefined, least: number, most = 2 ** 53 - 1): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  throw new InputError(`${name} must be a whole number from ${least} to ${most}, not ${value}`);
}

export function checkChoice(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw new InputError(`no ${name} ${JSON.stringify(value)}${suggestion(String(value), choices)}`);
}
