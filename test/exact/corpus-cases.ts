import { readFileSync } from 'node:fs';
import { readModel } from '../../src/formats/index.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';
import type { Posterior, Problem } from '../../src/model/problem.ts';
import type { StaticModel } from '../../src/model/types.ts';
import { corpusPath, corpusText } from '../corpus.ts';

export interface CorpusCase {
  readonly name: string;
  readonly evidence: Record<string, string | number>;
  readonly logEvidence: number;
  readonly marginals?: Record<string, Record<string, number>>;
  readonly moments?: Record<string, { mean: number; variance: number }>;
}

export async function corpusModel(file: string): Promise<StaticModel> {
  const path = corpusPath(file);
  return (await readModel(readFileSync(path), path)) as StaticModel;
}

export function corpusCases(file: string): CorpusCase[] {
  return JSON.parse(corpusText(file)).cases;
}

export function problemOf(model: StaticModel, { evidence }: CorpusCase): Problem {
  const findings = resolveEvidence(model, evidence);
  return { model, findings, targets: [...model.variables.keys()].filter((v) => !findings.has(v)), joint: [] };
}

/** The largest error of a probability, or the largest relative error of a mean, a variance or the log evidence. */
export function largestError({ variables }: StaticModel, truth: CorpusCase, posterior: Posterior): number {
  const relative = (value: number, wanted = Number.NaN, floor = 0): number =>
    Math.abs(value - wanted) / (floor + Math.abs(wanted));
  const errors = [relative(posterior.logEvidence ?? Number.NaN, truth.logEvidence, 1)];
  for (const [v, marginal] of posterior.marginals) {
    const { name, states } = variables[v];
    errors.push(...states.map((state, i) => Math.abs(marginal[i] - (truth.marginals?.[name][state] ?? Number.NaN))));
  }
  for (const [v, { mean, variance }] of posterior.moments) {
    const wanted = truth.moments?.[variables[v].name];
    errors.push(relative(mean, wanted?.mean, Math.sqrt(variance)), relative(variance, wanted?.variance));
  }
  return errors.reduce((a, b) => Math.max(a, b));
}
