/** Checks of single values, which throw an `InputError`. A value of `undefined` passes them all. */
import { InputError, suggestion } from './errors.ts';

export function checkNumber(name: string, value: number | undefined, min: number, max = Infinity): void {
  if (value === undefined || (typeof value === 'number' && value >= min && value <= max)) return;
  const range = max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new InputError(`${name} must be a number ${range}, not ${value}`);
}

export function checkInteger(name: string, value: number | undefined, min: number, max = 2 ** 53 - 1): void {
  if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return;
  throw new InputError(`${name} must be a whole number from ${min} to ${max}, not ${value}`);
}

export function checkChoice(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw new InputError(`no ${name} ${JSON.stringify(value)}${suggestion(String(value), choices)}`);
}
