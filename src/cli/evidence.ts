/** Evidence and interventions from the command line: `-e`, `--likelihood`, `--evidence-file` and `--do`. */
import { type Command, InvalidArgumentError } from 'commander';
import {
  checkFileSize,
  type Evidence,
  InputError,
  type Model,
  type Observation,
  readEvidence,
  type Variable,
  variableNamed,
} from '../index.ts';
import { readDocument, statOf } from './files/files.ts';
import { peekText, tableChunks, tableName } from './files/table-file.ts';
import { repeated } from './options.ts';

export interface EvidenceFlags {
  readonly evidence?: readonly string[];
  readonly likelihood?: readonly string[];
  readonly evidenceFile?: string;
}

export interface QuestionFlags extends EvidenceFlags {
  readonly do?: readonly string[];
}

function onlyFile(path: string, earlier?: string): string {
  if (earlier === undefined) return path;
  throw new InvalidArgumentError(`Give one file only; ${earlier} is already named.`);
}

export function withEvidenceOptions(command: Command): Command {
  return command
    .option(
      '-e, --evidence <var=value>',
      'an observation: A=x, A=x,y (either), A!=x, B=1.5, B=1..2, B<2 (repeatable)',
      repeated,
    )
    .option('--likelihood <var=weights>', 'soft evidence, a weight for each state: A=0.8,0.2 (repeatable)', repeated)
    .option(
      '--evidence-file <file>',
      'a JSON object, a UAI .evid file, or for query a CSV with one case a row',
      onlyFile,
    );
}

/** The options of the commands that also take interventions. */
export function withQuestionOptions(command: Command): Command {
  return withEvidenceOptions(command).option(
    '--do <var=value>',
    'an intervention, which cuts the variable off from its parents (repeatable)',
    repeated,
  );
}

const TABLE_NAME = /\.[ct]sv(\.gz)?$/i;
const EVIDENCE_NAME = /\.(json|evid)(\.gz)?$/i;
const JSON_START = /^\s*(?:\{|\[\s*\{)/;
const UAI_START = /^\s*\d+( +\d+)*\s[\d\s]*$/;
/** The first line of a pipe may come alone. A number by itself may then be the header of a table of one column. */
const PIPED_UAI_START = /^[\d\s]*\d +\d[\d\s]*$/;

async function isPipe(path: string): Promise<boolean> {
  return path === '-' || (await statOf(path))?.isFile() === false;
}

/** Whether an evidence file is a table of cases: by its name, or else by not starting as JSON or UAI evidence does. */
export async function isTable(path: string): Promise<boolean> {
  if (EVIDENCE_NAME.test(path)) return false;
  if (TABLE_NAME.test(path)) return true;
  const start = await peekText(path);
  return !JSON_START.test(start) && !((await isPipe(path)) ? PIPED_UAI_START : UAI_START).test(start);
}

/** Splits `A=x`. Names and states may hold the operators too, so it takes the first split that names a variable. */
function split(model: Model, text: string): { variable: Variable; operator: string; value: string } {
  const splits = [...text.matchAll(/!=|<=?|>=?|=/g)].map(({ index, 0: operator }) => ({
    name: text.slice(0, index).trim(),
    operator,
    value: text.slice(index + operator.length).trim(),
  }));
  if (splits.length === 0) throw new InputError(`${JSON.stringify(text)} must have the form VARIABLE=VALUE`);
  const { name, operator, value } =
    splits.find((each) => model.variables.some((v) => v.name === each.name)) ?? splits[0];
  return { variable: variableNamed(model, name), operator, value };
}

function numberIn(text: string, whole: string): number {
  if (text.trim() !== '' && !Number.isNaN(Number(text))) return Number(text);
  throw new InputError(`${JSON.stringify(text)} in ${whole} is not a number`);
}

function observationOf(model: Model, text: string): [string, Observation] {
  const { variable, operator, value } = split(model, text);
  const { name, states } = variable;
  if (states.length > 0) {
    const listed = states.includes(value) ? [value] : value.split(',');
    if (operator === '!=') return [name, { not: listed }];
    if (operator === '=') return [name, listed.length === 1 ? listed[0] : listed];
    throw new InputError(`${name} is discrete, so ${JSON.stringify(text)} must use = or !=`);
  }
  if (operator === '!=') throw new InputError(`${name} is continuous, so ${JSON.stringify(text)} must use =, < or >`);
  if (operator !== '=') return [name, { [operator[0] === '<' ? 'high' : 'low']: numberIn(value, text) }];
  if (!value.includes('..')) return [name, value];
  const at = value.indexOf('..');
  const bound = (end: string): number | undefined => (end === '' ? undefined : numberIn(end, text));
  return [name, { low: bound(value.slice(0, at)), high: bound(value.slice(at + 2)) }];
}

function likelihoodOf(model: Model, text: string): [string, Observation] {
  const { variable, value } = split(model, text);
  const { name, states } = variable;
  const weights = value.split(',').map((weight) => numberIn(weight, text));
  if (weights.length !== states.length) {
    const needed = `${states.length} weights, for ${states.join(', ')}`;
    throw new InputError(`the likelihood of ${name} needs ${needed}; it has ${weights.length}`);
  }
  return [name, { likelihood: Object.fromEntries(states.map((state, k) => [state, weights[k]])) }];
}

/** Two bounds make an interval, and states ruled out add up. Anything else that is given twice is a mistake. */
function combined(entries: readonly [string, Observation][]): Evidence {
  const evidence = new Map<string, Observation>();
  for (const [name, given] of entries) {
    const earlier = evidence.get(name);
    const both = [earlier, given] as { not: string[] }[];
    const keys = both.flatMap((each) => (typeof each === 'object' ? Object.keys(each) : [''])).sort();
    if (earlier === undefined || earlier === given) evidence.set(name, given);
    else if (keys.join() === 'high,low') evidence.set(name, Object.assign({}, ...both));
    else if (keys.join() === 'not,not') evidence.set(name, { not: both.flatMap(({ not }) => not) });
    else throw new InputError(`${name} is given twice`);
  }
  return Object.fromEntries(evidence);
}

/** Reads what `isTable` may have looked at already. */
async function readStream(path: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of tableChunks(path)) {
    size += chunk.length;
    checkFileSize(size, tableName(path));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function evidenceIn(path: string, model: Model): Promise<Evidence> {
  if (TABLE_NAME.test(path))
    throw new InputError(`${path}: only query takes a table of cases; name a .json or .evid file`);
  return readEvidence(await (EVIDENCE_NAME.test(path) ? readDocument(path) : readStream(path)), tableName(path), model);
}

export async function evidenceOf(flags: EvidenceFlags, model: Model): Promise<Evidence> {
  const { evidence = [], likelihood = [], evidenceFile } = flags;
  const stored = evidenceFile === undefined ? {} : await evidenceIn(evidenceFile, model);
  return combined([
    ...(Object.entries(stored) as [string, Observation][]),
    ...evidence.map((text) => observationOf(model, text)),
    ...likelihood.map((text) => likelihoodOf(model, text)),
  ]);
}

export async function questionOf(flags: QuestionFlags, model: Model): Promise<{ evidence: Evidence; do: Evidence }> {
  const interventions = combined((flags.do ?? []).map((text) => observationOf(model, text)));
  return { evidence: await evidenceOf(flags, model), do: interventions };
}

/** Names, each given alone or several with commas between. */
export function nameList(model: Model, given: readonly string[] = []): string[] {
  return given.flatMap((text) => (model.variables.some(({ name }) => name === text) ? [text] : text.split(',')));
}
