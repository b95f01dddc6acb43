import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { query, type StaticModel } from '../../src/index.ts';
import { corpus, corpusPath } from '../../test/corpus.ts';
import { type CorpusCase, corpusCases, corpusModel } from '../../test/exact/corpus-cases.ts';
import { type Figure, peerScript, runCommand, runPeer, type Suite } from '../suite.ts';

const RACES = [
  ['andes', 'mild'],
  ['andes', 'hard'],
  ['pigs', 'mild'],
  ['pigs', 'hard'],
  ['link', 'hard'],
];

/** In a new process each time, so that planning and the warming up of the JIT compiler count. */
function coldStart(network: string, caseName: string): Figure {
  const { evidence } = corpusCases(`answers/${network}.json`).find(({ name }) => name === caseName) as CorpusCase;
  const options = Object.entries(evidence).flatMap(([name, state]) => ['-e', `${name}=${state}`]);
  const run = (): number =>
    JSON.parse(runCommand('query', corpusPath(`networks/${network}.bif`), ...options, '--method', 'exact', '--json'))
      .seconds;
  const peer = runPeer('python', peerScript('time_pyagrum.py'), 'LazyPropagation', network, caseName);
  return {
    name: `exact, ${network} ${caseName}, all marginals from a cold start`,
    value: Math.min(run(), run(), run()),
    unit: 's',
    peer: peer && { name: 'pyAgrum LazyPropagation', value: peer.seconds },
  };
}

async function solved(
  model: StaticModel,
  { evidence, marginals = {} }: CorpusCase,
): Promise<{ error: number; seconds: number }> {
  const result = await query(model, { evidence, method: 'exact' });
  const errors = Object.entries(marginals).flatMap(([name, truth]) =>
    Object.entries(truth).map(([state, probability]) => Math.abs(result.marginals[name][state] - probability)),
  );
  return { error: errors.reduce((a, b) => Math.max(a, b)), seconds: result.seconds };
}

/** The exact engines run on the CPU whatever the backend. */
export const suite: Suite = async function* (backend) {
  if (backend !== 'cpu') return;
  for (const [network, caseName] of RACES) yield coldStart(network, caseName);
  const files = readdirSync(join(corpus, 'networks')).map((file) => file.replace(/\.bif.*/, ''));
  // No junction tree holds the generated diagnosis network.
  const networks = files.filter((name) => name !== 'diagnosis');
  let largestError = 0;
  let slowest = { name: '', seconds: 0 };
  for (const network of networks) {
    const model = await corpusModel(`networks/${network}.bif`);
    for (const each of corpusCases(`answers/${network}.json`)) {
      const { error, seconds } = await solved(model, each);
      largestError = Math.max(largestError, error);
      if (seconds > slowest.seconds) slowest = { name: `${network} ${each.name}`, seconds };
    }
  }
  yield {
    name: `exact, largest error on all cases of ${networks.length} networks`,
    value: largestError,
    unit: 'probability',
  };
  yield { name: `exact, the slowest of those cases (${slowest.name})`, value: slowest.seconds, unit: 's' };
};
