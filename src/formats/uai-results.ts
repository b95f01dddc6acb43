/** The evidence and the solutions of the UAI competitions. They refer to variables and states by position. */
import { InputError, NoAnswerError } from '../model/errors.ts';
import { resolveEvidence } from '../model/evidence.ts';
import { isContinuous, type Model } from '../model/types.ts';
import { type Scanner, type Syntax, scan } from './models/scanner.ts';

export const UAI_SYNTAX: Syntax = { marks: '#', comment: '#' };

/** Whether the numbers are a count of cases, and then exactly so many cases. */
function fitsCases(numbers: Float64Array): boolean {
  let at = 1;
  let cases = 0;
  for (; at < numbers.length && numbers[at] >= 0; cases++) at += 1 + 2 * Math.floor(numbers[at]);
  return at === numbers.length && cases === numbers[0] && cases > 0;
}

/** Numbers that fit both layouts are taken as several cases only if each case has a line of its own. */
function hasCountOfCases(numbers: Float64Array, text: string): boolean {
  if (numbers.length !== 1 + 2 * numbers[0]) return fitsCases(numbers);
  const lines = text.replace(/#.*/g, '').match(/\S.*/g) ?? [];
  return (
    fitsCases(numbers) &&
    lines.length === numbers[0] + 1 &&
    lines.every((line) => line.trim().split(/\s+/).length % 2 === 1)
  );
}

function readCase(scanner: Scanner, { variables }: Pick<Model, 'variables'>): Record<string, string> {
  const evidence = new Map<string, string>();
  for (let left = scanner.count('the number of observed variables'); left > 0; left--) {
    const { name, states } = variables[scanner.count('a variable', variables.length - 1)];
    if (states.length === 0) throw new InputError(`${name} is continuous, and UAI evidence holds only states`);
    const state = states[scanner.count(`a state of variable ${name}`, states.length - 1)];
    if ((evidence.get(name) ?? state) !== state) throw new InputError(`variable ${name} is given two states`);
    evidence.set(name, state);
  }
  return Object.fromEntries(evidence);
}

/** The cases of a `.evid` file: one case of 1 + 2n numbers, or a count of cases and then the cases. */
export function readUaiEvidence(
  text: string,
  fileName: string,
  model: Pick<Model, 'variables'>,
): Record<string, string>[] {
  return scan(text, fileName, UAI_SYNTAX, (scanner) => {
    const numbers = scanner.numbers();
    if (!scanner.done) scanner.unexpected('a whole number');
    if (numbers.length === 0) return [{}];
    scanner.at = 0;
    const length = hasCountOfCases(numbers, text) ? scanner.count('the number of cases') : 1;
    const cases = Array.from({ length }, () => readCase(scanner, model));
    return scanner.done ? cases : scanner.unexpected('the end of the file');
  });
}

/** A MAR file, which has every variable. An observed one needs no marginal. */
export function writeMar(
  model: Pick<Model, 'variables'>,
  marginals: Readonly<Record<string, Readonly<Record<string, number>> | undefined>>,
  evidence: Readonly<Record<string, unknown>> = {},
): string {
  const findings = resolveEvidence(model, evidence);
  const rows = model.variables.map((variable, v) => {
    const { name, states } = variable;
    if (isContinuous(variable)) throw new InputError(`a MAR file cannot hold the continuous variable ${name}`);
    const finding = findings.get(v);
    if (finding?.type === 'state') return [states.length, ...states.map((_, state) => Number(state === finding.state))];
    const marginal = Object.hasOwn(marginals, name) ? marginals[name] : undefined;
    if (!marginal)
      throw new InputError(`a MAR file needs the marginal of every variable, and ${name} is not a target; name none`);
    return [states.length, ...states.map((state) => marginal[state])];
  });
  return `MAR\n${rows.length} ${rows.flat().join(' ')}\n`;
}

/** A PR file, in base 10, from the natural log of the evidence's probability. */
export function writePr(logEvidence: number | null): string {
  if (logEvidence === null)
    throw new NoAnswerError('a PR file needs the probability of the evidence, and this method gives none');
  return `PR\n${logEvidence / Math.LN10}\n`;
}
