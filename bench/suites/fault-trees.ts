/** Industrial fault trees: the top event to a relative tolerance, and its causes with default options. */
import { query } from '../../src/index.ts';
import { corpusText } from '../../test/corpus.ts';
import { corpusModel } from '../../test/exact/corpus-cases.ts';
import { note } from '../problems.ts';
import type { Suite } from '../suite.ts';

interface SolvedTree {
  readonly top: string;
  readonly probability: number;
  readonly givenTop: Readonly<Record<string, number>>;
}

export const suite: Suite = async function* (backend) {
  const trees: [string, SolvedTree][] = Object.entries(JSON.parse(corpusText('fault-trees/answers.json')));
  const right = { top: 0, causes: 0 };
  let slowest = { name: '', seconds: 0 };
  for (const [name, { top, probability, givenTop }] of trees) {
    const model = await corpusModel(`fault-trees/${name}.json`);
    const rare = await query(model, { targets: [top], relativeTolerance: 0.005, backend, seed: 1 });
    const share = Math.abs(rare.marginals[top].true / probability - 1);
    right.top += Number(rare.diagnostics.converged && share <= 0.03);
    const causes = await query(model, { evidence: { [top]: 'true' }, backend, seed: 1 });
    const gap = Math.max(...Object.entries(givenTop).map(([event, p]) => Math.abs(causes.marginals[event].true - p)));
    right.causes += Number(causes.diagnostics.converged && gap <= 0.01);
    if (rare.samples > 0) note(name, rare, `the top event is off by ${(100 * share).toPrecision(2)}%`);
    if (causes.samples > 0) note(name, causes, `its causes are off by ${gap.toPrecision(2)}`);
    const seconds = Math.max(rare.seconds, causes.seconds);
    if (seconds > slowest.seconds) slowest = { name, seconds };
  }
  const unit = `of ${trees.length} trees`;
  yield { name: 'the top event, at a relative tolerance of 0.005: converged and within 3%', value: right.top, unit };
  yield { name: 'its causes, with default options: converged and within 0.01', value: right.causes, unit };
  yield { name: `the slowest (${slowest.name})`, value: slowest.seconds, unit: 's' };
};
