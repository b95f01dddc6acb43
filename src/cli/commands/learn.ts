/** The command `learn`: a Bayesian network's structure and parameters from a CSV file. */

import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type Arc,
  type ArcStrength,
  drawDot,
  drawSvg,
  example,
  intervalBounds,
  type LearnOptions,
  type LearnResult,
  learn,
  type Network,
  writeModel,
} from '../../index.ts';
import { writeWhole } from '../files/files.ts';
import { loadModel } from '../files/model-file.ts';
import { tableChunks } from '../files/table-file.ts';
import { type LearningFlags, runLearning, withLearningOptions } from '../learning.ts';
import { number, repeated } from '../options.ts';
import { aligned, plural } from '../report.ts';

interface LearnFlags extends LearningFlags, Omit<LearnOptions, 'start'> {
  readonly start?: string;
  readonly require?: Arc[];
  readonly forbid?: Arc[];
  readonly svg?: string;
  readonly dot?: string;
}

/** A pair that the model does not join is reported if at least this share of the resamples does. */
const MIN_REPORTED_STRENGTH = 0.5;
/** The bins of a variable that has more are not listed. */
const MAX_LISTED_BINS = 10;

/** `Age=4`, or `4` for every continuous column. */
function collectBins(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, column = '*', count] = /^(?:(.+)=)?\s*(\d+)$/s.exec(text) ?? [];
  if (count !== undefined) return { ...earlier, [column]: Number(count) };
  throw new InvalidArgumentError(
    'Give a number of bins, as in Age=4 or 4. For bins of your own, use --cuts Age=18,65.',
  );
}

function collectCuts(text: string, earlier: Record<string, number[]> = {}): Record<string, number[]> {
  const [, column, list] = /^(.+)=(.+)$/s.exec(text) ?? [];
  if (list !== undefined) return { ...earlier, [column]: list.split(',').map((cut) => number(cut)) };
  throw new InvalidArgumentError('Give a column and the numbers at which a new bin begins, as in Age=18,65.');
}

function collectArc(text: string, earlier: readonly Arc[] = []): Arc[] {
  const names = text.split(text.includes('->') ? '->' : ',').map((name) => name.trim());
  if (names.length === 2 && !names.includes('')) return [...earlier, [names[0], names[1]]];
  throw new InvalidArgumentError("Write an arc as PARENT,CHILD or, in quotes, as 'PARENT->CHILD'.");
}

/** The model's arcs from the strongest down, and then the strong ones that it lacks. */
function describeStrengths(arcs: readonly Arc[], strengths: readonly ArcStrength[]): string[] {
  const own = new Set(arcs.map((arc) => JSON.stringify(arc)));
  const isOwn = (...arc: Arc): boolean => own.has(JSON.stringify(arc));
  const rows = strengths
    .toSorted((a, b) => b.strength - a.strength)
    .flatMap(({ from, to, strength, direction }) => {
      const isLikelier = direction > 0.5 || (direction === 0.5 && from < to);
      const isLacking = strength >= MIN_REPORTED_STRENGTH && isLikelier && !isOwn(to, from);
      if (!isOwn(from, to) && !isLacking) return [];
      return [
        [`${from} -> ${to}`, strength.toFixed(2), direction.toFixed(2), isOwn(from, to) ? '' : 'not in the model'],
      ];
    });
  return [...aligned([['arc', 'strength', 'direction', ''], ...rows]), ''];
}

function describeKind(states: readonly string[]): string {
  if (states.length === 0) return 'continuous';
  if (intervalBounds(states) === undefined) return plural(states.length, 'state');
  return states.length > MAX_LISTED_BINS ? plural(states.length, 'bin') : `bins ${states.join(', ')}`;
}

function describe(
  { model: { variables, nodes }, arcs, score, arcStrengths }: LearnResult,
  scoreName: string,
): string[] {
  const families = variables.map(({ name, states }, v) => {
    const parents = [...nodes[v].parents, ...nodes[v].inputs].map((parent) => variables[parent].name);
    return `${name} (${describeKind(states)})${parents.length > 0 ? ` <- ${parents.join(', ')}` : ''}`;
  });
  const scored = score === null ? '' : `, ${scoreName} ${score.toFixed(2)}`;
  return [
    ...families,
    '',
    ...(arcStrengths ? describeStrengths(arcs, arcStrengths) : []),
    plural(arcs.length, 'arc') + scored,
  ];
}

async function draw({ model, arcStrengths }: LearnResult, { svg, dot }: LearnFlags): Promise<void> {
  if (dot !== undefined) await writeWhole(dot, drawDot(model, { arcStrengths }));
  if (svg !== undefined) await writeWhole(svg, await drawSvg(model, { arcStrengths }));
}

export function addLearn(program: Command): void {
  const command = program
    .command('learn')
    .description("learn a Bayesian network's structure and parameters from a CSV file")
    .argument('<data>', 'a CSV file with a column for each variable, or - for standard input')
    .addOption(new Option('--score <name>', 'what the search maximises').choices(['bic', 'bdeu']).default('bic'))
    .option('--equivalent-sample-size <n>', 'the weight of the prior of BDeu (default: 1)', number)
    .option('--require <parent,child>', 'an arc that must be there (repeatable)', collectArc)
    .option('--forbid <parent,child>', 'an arc that must not be there (repeatable)', collectArc)
    .option('--start <model>', 'a network to start from, which also fixes the variables and their states')
    .option('--max-parents <n>', 'the most parents of a variable', number)
    .option('--tabu <n>', 'the length of the tabu list (default: 10)', number)
    .option('--restarts <n>', 'perturbed restarts (default: twice the number of variables)', number)
    .option('--bootstrap <n>', "also search n resamples of the rows, for each arc's strength and direction", number)
    .option('--svg <file>', 'draw the graph, with the strengths of --bootstrap')
    .option('--dot <file>', "write the graph in Graphviz's DOT language")
    .option(
      '--bins <[column=]n>',
      'cut a column, or all continuous ones, into n equally full bins (repeatable)',
      collectBins,
    )
    .option('--cuts <column=x,y>', 'cut a column into bins at these numbers (repeatable)', collectCuts)
    .option('--discrete <column>', 'take a column of numbers as states (repeatable)', repeated)
    .option('--continuous <column>', 'take a column of few numbers as measurements (repeatable)', repeated)
    .option('--ignore <column>', 'leave a column out (repeatable)', repeated)
    .option('--missing <[column=]text>', 'take this text as a missing cell (repeatable)', repeated)
    .option('--keep <[column=]text>', 'take this text, such as NA, as a state (repeatable)', repeated);
  withLearningOptions(command).action(async (data: string, flags: LearnFlags) => {
    // An unknown extension is refused before the work, not after it.
    await writeModel(example('sprinkler'), flags.output);
    const start = flags.start === undefined ? undefined : ((await loadModel(flags.start)) as Network);
    const { output, json, svg, dot, require: required, forbid: forbidden, ...options } = flags;
    const learned = await runLearning(
      data,
      { output, json },
      (task) => learn(tableChunks(data), { ...options, start, required, forbidden, ...task }),
      (result) => describe(result, flags.score === 'bdeu' ? 'BDeu' : 'BIC'),
    );
    await draw(learned, flags);
  });
}
