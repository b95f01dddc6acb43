import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Evidence, type QueryResult, readUaiEvidence, type StaticModel } from '../src/index.ts';
import { corpus, corpusText } from '../test/corpus.ts';
import { type CorpusCase, corpusCases, corpusModel } from '../test/exact/corpus-cases.ts';

/** A case of the corpus with its exact answer. `name` is such as "alarm mild". */
export interface Solved extends Omit<CorpusCase, 'evidence'> {
  readonly model: StaticModel;
  readonly evidence: Evidence;
}

function namesIn(folder: string): string[] {
  return [...new Set(readdirSync(join(corpus, folder)).map((file) => file.split('.')[0]))];
}

export async function networkCase(network: string, name: string): Promise<Solved> {
  const found = corpusCases(`answers/${network}.json`).find((each) => each.name === name) as CorpusCase;
  return { ...found, name: `${network} ${name}`, model: await corpusModel(`networks/${network}.bif`) };
}

export async function* networkCases(): AsyncGenerator<Solved> {
  for (const network of namesIn('answers')) {
    const model = await corpusModel(`networks/${network}.bif`);
    for (const each of corpusCases(`answers/${network}.json`))
      yield { ...each, name: `${network} ${each.name}`, model };
  }
}

export async function* gaussianCases(): AsyncGenerator<Solved> {
  for (const name of namesIn('gaussian/answers')) {
    yield {
      ...corpusCases(`gaussian/answers/${name}.json`)[0],
      name,
      model: await corpusModel(`gaussian/${name}.json`),
    };
  }
}

export async function* uaiCases(): AsyncGenerator<Solved> {
  for (const name of namesIn('uai')) {
    const file = `uai/${name}.uai`;
    const model = await corpusModel(file);
    const [evidence = {}] = await readUaiEvidence(corpusText(`${file}.evid`), file, model);
    const numbersOf = (extension: string): number[] =>
      corpusText(`${file}.${extension}`).trim().split(/\s+/).slice(1).map(Number);
    const numbers = numbersOf('MAR').slice(1);
    const marginals = model.variables.map(({ name, states }) => [
      name,
      { ...numbers.splice(0, 1 + states.length).slice(1) },
    ]);
    yield {
      name,
      model,
      evidence,
      marginals: Object.fromEntries(marginals),
      logEvidence: numbersOf('PR')[0] * Math.LN10,
    };
  }
}

/** For each state that a result reports: the truth, how far off it is, and its standard error. */
export function gapsOf(
  result: QueryResult,
  { marginals = {} }: Solved,
): { truth: number; gap: number; error: number }[] {
  return Object.entries(result.marginals).flatMap(([name, states]) =>
    Object.entries(states).map(([state, p]) => {
      const truth = marginals[name][state];
      return { truth, gap: Math.abs(p - truth), error: result.standardErrors[name][state] };
    }),
  );
}

export function largestGap(result: QueryResult, solved: Solved): number {
  return gapsOf(result, solved).reduce((most, { gap }) => Math.max(most, gap), 0);
}

/** Evidence as the command's arguments. */
export function evidenceArguments(evidence: Evidence): string[] {
  return Object.entries(evidence).flatMap(([name, value]) => ['-e', `${name}=${value}`]);
}

/** A line about one case, for whoever watches. */
export function note(name: string, result: QueryResult, more: string): void {
  const state = result.diagnostics.converged ? 'converged' : `NOT converged (${result.warnings[0]})`;
  console.error(`    ${name}: ${result.method}, ${result.seconds.toFixed(2)} s, ${more}, ${state}`);
}
