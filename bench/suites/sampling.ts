import { type Method, query, type RunOptions } from '../../src/index.ts';
import { corpusPath } from '../../test/corpus.ts';
import { evidenceArguments, gaussianCases, largestGap, networkCase, type Solved } from '../problems.ts';
import { bestSeconds, type Figure, peakMegabytes, peerScript, runCommand, runPeer, type Suite } from '../suite.ts';

const SECONDS = 2;
const WEIGHTING = 'likelihood-weighting';
const unit = 'million samples/s';

/** Millions of samples a second over a whole query: planning, compiling and tallying every marginal included. */
async function rateOf({ model, evidence }: Solved, method: Method, options: RunOptions): Promise<number> {
  const { samples, seconds } = await query(model, {
    evidence,
    method,
    tolerance: 0,
    timeLimit: SECONDS,
    seed: 1,
    ...options,
  });
  return samples / seconds / 1e6;
}

/** The best of three runs each, taken in turns, since a shared machine's speed wanders. */
async function threadGain(solved: Solved): Promise<number> {
  const best = [0, 0];
  for (const threads of [1, 2, 1, 2, 1, 2]) {
    best[threads - 1] = Math.max(best[threads - 1], await rateOf(solved, WEIGHTING, { backend: 'cpu', threads }));
  }
  return best[1] / best[0];
}

function bnlearn(...args: string[]): Figure['peer'] {
  const peer = runPeer('r', ...args);
  return peer && { name: 'bnlearn', value: peer.samples / peer.seconds / 1e6 };
}

async function* weighting(backend: 'cpu' | 'gpu'): AsyncGenerator<Figure> {
  // The last three are not among those that the kernels were tuned on.
  for (const network of ['alarm', 'hepar2', 'andes', 'pigs', 'link', 'win95pts', 'hailfinder', 'munin2']) {
    const solved = await networkCase(network, 'mild');
    const peer = bnlearn(peerScript('time_bnlearn.R'), 'lw', network, 'mild', `${SECONDS}`);
    const name = `likelihood weighting, ${network} mild`;
    const value = await rateOf(solved, WEIGHTING, { backend, threads: 1 });
    yield { name: backend === 'cpu' ? `${name}, 1 thread` : name, value, unit, peer };
    if (backend === 'gpu')
      yield { name, value: (value * solved.model.variables.length) / 1e3, unit: 'billion node-samples/s' };
    else if (network === 'alarm' || network === 'link') {
      yield { name: `${name}, 2 threads against 1`, value: await threadGain(solved), unit: '×' };
    }
  }
  for await (const solved of gaussianCases()) {
    if (solved.name !== 'ecoli70') continue;
    const peer = bnlearn(
      'bench/peers/gaussian-weighting.R',
      corpusPath('gaussian/ecoli70.json'),
      JSON.stringify(solved.evidence),
    );
    const value = await rateOf(solved, WEIGHTING, { backend, threads: 1 });
    yield {
      name: `likelihood weighting, ecoli70 (Gaussian)${backend === 'cpu' ? ', 1 thread' : ''}`,
      value,
      unit,
      peer,
    };
  }
}

async function* gibbs(backend: 'cpu' | 'gpu'): AsyncGenerator<Figure> {
  for (const network of ['alarm', 'hepar2']) {
    const solved = await networkCase(network, 'mild');
    const options = { backend, threads: 1 };
    const forward = await rateOf(solved, WEIGHTING, options);
    yield {
      name: `Gibbs, ${network} mild, cost of a sweep`,
      value: forward / (await rateOf(solved, 'gibbs', options)),
      unit: 'forward samples',
    };
    const result = await query(solved.model, {
      ...options,
      evidence: solved.evidence,
      method: 'gibbs',
      tolerance: 0,
      timeLimit: SECONDS,
    });
    const peer = runPeer('python', peerScript('time_pyagrum.py'), 'GibbsSampling', network, 'mild', `${SECONDS}`);
    const name = `Gibbs, ${network} mild, largest error after ${SECONDS} s${backend === 'cpu' ? ', 1 thread' : ''}`;
    yield {
      name,
      value: largestGap(result, solved),
      unit: 'probability',
      peer: peer && { name: 'pyAgrum', value: peer.maxAbsError },
    };
  }
  const hard = await networkCase('hepar2', 'hard');
  const alone = await rateOf(hard, 'gibbs', { backend, threads: 1, blockEntries: 1 });
  const forward = await rateOf(hard, WEIGHTING, { backend, threads: 1 });
  yield { name: 'Gibbs without blocks, hepar2 hard, cost of a sweep', value: forward / alone, unit: 'forward samples' };
}

async function* commands(backend: 'cpu' | 'gpu'): AsyncGenerator<Figure> {
  const burglary = ['query', 'burglary', ...evidenceArguments({ JohnCalls: 'true', MaryCalls: 'true' })];
  const sampled = ['--method', WEIGHTING, '--backend', backend];
  yield {
    name: 'the command: burglary, default options',
    value: await bestSeconds(3, () => runCommand(...burglary)),
    unit: 's',
  };
  yield {
    name: 'the command: burglary, likelihood weighting',
    value: await bestSeconds(3, () => runCommand(...burglary, ...sampled)),
    unit: 's',
  };
  const alarm = corpusPath('networks/alarm.bif');
  let peak = 0;
  const seconds = await bestSeconds(1, () => {
    peak = peakMegabytes('query', alarm, '-e', 'BP=LOW', ...sampled, '--samples', '1e9');
  });
  yield { name: 'the command: 1e9 samples of alarm', value: seconds, unit: 's' };
  yield { name: 'the command: 1e9 samples of alarm, peak memory', value: peak, unit: 'MB' };
  const writing = await bestSeconds(1, () =>
    runCommand('sample', alarm, '--samples', '2e6', '-o', '/dev/null', '--backend', backend),
  );
  yield { name: 'the command: sample, alarm as CSV', value: 2 / writing, unit };
}

export const suite: Suite = async function* (backend) {
  yield* weighting(backend);
  yield* gibbs(backend);
  yield* commands(backend);
};
