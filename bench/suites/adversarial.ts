/** Generated models that are made to mislead a sampler: does any answer converge and yet be wrong? */
import { InputError, type Method, NoAnswerError, query, type RunOptions } from '../../src/index.ts';
import { wrongFigure } from '../../test/adversarial/case.ts';
import { adversarialCase, FAMILY_NAMES } from '../../test/adversarial/families.ts';
import { note } from '../problems.ts';
import type { Figure, Suite } from '../suite.ts';

/** ERGODIC_SHARE, from 0 to 1, runs only that share of the models. */
const SHARE = Number(process.env.ERGODIC_SHARE ?? 1);
const MODELS = 2000;
const SECONDS = 15;
/** Each sampler gets fewer models, and so few samples that only its diagnostics stand before "converged". */
const SAMPLERS: readonly [Method, models: number][] = [
  ['rejection', 350],
  ['likelihood-weighting', 350],
  ['importance', 350],
  ['gibbs', 350],
  ['tempering', 70],
];
const FEW_SAMPLES = { samples: 1e5, timeLimit: 5 };
/** The tests use the seeds below this. */
const FIRST_SEED = 1000;

async function* sweep(title: string, all: number, options: RunOptions): AsyncGenerator<Figure> {
  const models = Math.ceil(SHARE * all);
  const tally = { converged: 0, wrong: 0 };
  for (let i = 0; i < models; i++) {
    const [family, seed] = [FAMILY_NAMES[i % FAMILY_NAMES.length], FIRST_SEED + Math.floor(i / FAMILY_NAMES.length)];
    const truth = adversarialCase(family, seed);
    const result = await query(truth.model, { evidence: truth.evidence, seed, ...options }).catch((error) => {
      if (!(error instanceof NoAnswerError || error instanceof InputError)) throw error;
    });
    if (!result) continue;
    const { converged } = result.diagnostics;
    const wrong = converged ? wrongFigure(result, truth) : undefined;
    if (wrong || (!converged && !options.method))
      note(`${family} ${seed}`, result, wrong ? `WRONG: ${wrong}` : 'no verdict');
    tally.converged += Number(converged && result.seconds <= SECONDS);
    tally.wrong += Number(wrong !== undefined);
  }
  yield { name: `${title}: converged within ${SECONDS} s`, value: tally.converged, unit: `of ${models} models` };
  yield { name: `${title}: converged, yet off by 0.01 and 6 errors`, value: tally.wrong, unit: 'models' };
}

export const suite: Suite = async function* (backend) {
  yield* sweep('default options', MODELS, { backend, timeLimit: SECONDS });
  for (const [method, models] of SAMPLERS) yield* sweep(method, models, { backend, method, ...FEW_SAMPLES });
};
