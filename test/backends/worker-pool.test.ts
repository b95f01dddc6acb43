/** In a file of its own, because a process has one pool, and the test must see it start its workers. */
import { expect, test, vi } from 'vitest';
import { platform } from '#platform';
import { example, query } from '../../src/index.ts';

test('a worker that dies in mid-run does not change the result', async () => {
  const [start, workers] = [platform.startThread, []];
  vi.spyOn(platform, 'startThread').mockImplementation((...args) => workers[workers.push(start(...args)) - 1]);
  const model = example('sprinkler');
  const evidence = { WetGrass: 'true' };
  const run = { evidence, method: 'likelihood-weighting', seed: 1, backend: 'cpu', threads: 4, samples: 1e8 };
  const onProgress = ({ fraction }) => fraction > 0.5 && workers.pop()?.stop();
  const result = await query(model, { ...run, onProgress });
  expect(platform.startThread).toHaveBeenCalledTimes(3);
  expect(workers.length).toBeLessThan(3);
  expect(result.marginals).toEqual((await query(model, run)).marginals);
});
