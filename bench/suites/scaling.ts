/** Generated models, which nothing was tuned on. */
import { field, type Method, type Model, type NodeSpec, network, query } from '../../src/index.ts';
import { diagnosis } from '../../test/diagnosis.ts';
import { seededRandom } from '../../test/random-models.ts';
import type { Suite } from '../suite.ts';

/** Each node has up to two parents among the five before it. */
function ladder(nodes: number): Model {
  const random = seededRandom(nodes);
  const variables: Record<string, NodeSpec> = {};
  for (let i = 0; i < nodes; i++) {
    const parents = [...new Set([0, 1].map(() => i - 1 - Math.floor(5 * random())))]
      .filter((p) => p >= 0)
      .map((p) => `X${p}`);
    const rows = Array.from({ length: 2 ** parents.length }, () => 0.1 + 0.8 * random()).map((p) => [p, 1 - p]);
    variables[`X${i}`] = { parents, table: parents.length > 0 ? rows : rows[0] };
  }
  return network({ variables });
}

/** A square grid with weak random couplings. */
function grid(nodes: number): Model {
  const random = seededRandom(nodes);
  const side = Math.round(Math.sqrt(nodes));
  const names = Array.from({ length: side * side }, (_, i) => `X${i}`);
  const factors = names.flatMap((name, i) =>
    [(i + 1) % side > 0 ? i + 1 : Infinity, i + side]
      .filter((j) => j < names.length)
      .map((j) => ({ scope: [name, names[j]], energies: [0, 1, 2, 3].map(() => random() - 0.5) })),
  );
  return field({ variables: Object.fromEntries(names.map((name) => [name, ['a', 'b']])), factors });
}

export const suite: Suite = async function* (backend) {
  const jobs: [string, (nodes: number) => Model, Method, number?][] = [
    ['likelihood weighting, 20,000 samples, a network', ladder, 'likelihood-weighting', 2e4],
    ['exact, a network', ladder, 'exact'],
    ['Gibbs, 4,096 sweeps after warm-up, a grid', grid, 'gibbs', 4096],
  ];
  for (const [title, build, method, samples] of jobs) {
    for (const nodes of [10_000, 100_000]) {
      const { seconds } = await query(build(nodes), {
        evidence: method === 'gibbs' ? {} : { [`X${nodes - 1}`]: true },
        method,
        samples,
        backend,
        seed: 1,
      });
      yield { name: `${title} of ${nodes.toLocaleString('en')} nodes`, value: seconds, unit: 's' };
    }
  }
  const { model, evidence, posteriors } = diagnosis(600, 4000, 40, 10, 100);
  const { marginals, seconds } = await query(model, { evidence, backend, seed: 1 });
  const name = 'noisy-OR, 600 diseases and 4,000 findings of 40 causes, default options';
  yield { name, value: seconds, unit: 's' };
  yield {
    name: `${name}, largest error`,
    value: Math.max(...posteriors.map((p, d) => Math.abs(marginals[`D${d}`].true - p))),
    unit: 'probability',
  };
};
