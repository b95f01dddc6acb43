/** A proposal that is flattened or adapted still gives the right posterior and evidence. */
import { describe, expect, test } from 'vitest';
import { network } from '../../src/index.ts';
import { likelihoodWeighting, miniBucketMaker, tallyPlan } from '../../src/plan/forward.ts';
import { approximationOf } from '../../src/plan/proposals/approximation.ts';
import { evidenceOf } from '../../src/query/assessment.ts';
import { setUpSampling } from '../../src/query/choose.ts';
import { settingsOf } from '../../src/query/options.ts';
import { problemOf } from '../../src/query/question.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { runPilot } from '../../src/samplers/forward/pilot.ts';
import { adaptProposal } from '../../src/samplers/importance/adaptation.ts';
import { estimatesOf } from '../../src/statistics/estimates.ts';
import { effectiveSampleSize } from '../../src/statistics/sums.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';

/** Runs the proposal that `makeProposal` gives, compares it with the truth, and returns its effective samples. */
async function expectPosterior(backend, variables, question, makeProposal, { evidence, first }) {
  const context = new RunContext({ backend, threads: 1, seed: 3 });
  return context.closeAfter(async () => {
    const setup = await setUpSampling(problemOf(network({ variables }), question), settingsOf({}), context);
    const pilot = await runPilot(setup, tallyPlan(setup.prepared, await makeProposal(setup)));
    const snapshot = pilot.snapshot();
    const [{ values, errors }] = estimatesOf(pilot.layout, snapshot.sums).estimates;
    const { logEvidence, logEvidenceError } = evidenceOf(snapshot);
    expectWithinErrors([
      [values[0], first, errors[0]],
      [logEvidence, Math.log(evidence), logEvidenceError],
    ]);
    return effectiveSampleSize(snapshot.sums);
  });
}

describe('flattening', () => {
  // A loop of A, B and C, and apart from it a probit that is true half of the time.
  const variables = {
    A: { table: 1e-6 },
    B: { noisyOr: { causes: { A: 0.5 }, leak: 1e-6 } },
    C: { parents: ['A', 'B'], table: { true: { true: 1, false: 0.5 }, false: { true: 0.25, false: 0 } } },
    X: { gaussian: { deviation: 2 } },
    D: { parents: ['X'], probit: { coefficients: { X: 1 } } },
  };
  const question = { evidence: { C: true, D: true }, targets: ['A'] };
  const truth = { evidence: 0.5e-6, first: 0.75 };
  const flat = { flatShare: 0.4 };

  test.each([
    ['the prior', 'cpu', ({ prepared }) => likelihoodWeighting(prepared, flat)],
    ...backends.map((backend) => [
      'mini-buckets',
      backend,
      ({ prepared }) => miniBucketMaker(prepared, approximationOf(prepared), 2)(flat),
    ]),
  ])('%s, on the %s', async (_, backend, makeProposal) => {
    expect(await expectPosterior(backend, variables, question, makeProposal, truth)).toBeGreaterThan(1000);
  });
});

test('adapting reaches a gate that the prior passes once in 1e17 samples', async () => {
  const names = Array.from({ length: 12 }, (_, i) => `E${i}`);
  const variables = {
    ...Object.fromEntries(names.map((name) => [name, { table: 1e-4 }])),
    Top: { parents: names, deterministic: { operator: 'at-least', k: 5 } },
  };
  const adapted = async (setup) => (await adaptProposal(setup, -Infinity))();
  const question = { evidence: { Top: true }, targets: ['E0'] };
  const truth = { evidence: 792e-20, first: 5 / 12 };
  expect(await expectPosterior('cpu', variables, question, adapted, truth)).toBeGreaterThan(3000);
});
