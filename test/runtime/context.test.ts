import { Readable } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { platform } from '#platform';
import { DeviceError, example, explain, query, queryCases, readCases, sample } from '../../src/index.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { expectAgreement } from '../agreement.ts';
import { hasAdapter } from '../backends.ts';
import { losingDevice } from '../lost-device.ts';

/** Counts to `total`, one item a batch, and fails on reaching each of the `failures`. */
function counter(total, failures = []) {
  return {
    cost: 1,
    coreSeconds: 0,
    count: 0,
    attachments: 0,
    get done() {
      return this.count === total;
    },
    attach() {
      this.attachments++;
    },
    advance() {
      if (failures[0] === this.count) throw new DeviceError(`failure at ${failures.shift()}`);
      this.count++;
      return 1;
    },
    progress() {
      return { fraction: this.count / total };
    },
  };
}

test('batches cover every item once, in order', async () => {
  const ranges = [];
  await new RunContext({}).forEachBatch(12_345_678, 10, (start, end) => void ranges.push([start, end]));
  expect(ranges.length).toBeGreaterThan(1);
  expect(ranges.map(([start]) => start)).toEqual([0, ...ranges.slice(0, -1).map(([, end]) => end)]);
  expect(ranges.at(-1)[1]).toBe(12_345_678);
});

test('a job goes on after its device fails, and its result says so', async () => {
  const fractions = [];
  const context = new RunContext({ seed: 5, onProgress: ({ fraction }) => fractions.push(fraction) });
  const job = counter(4, [2]);
  await context.run(job);
  expect([job.attachments, fractions]).toEqual([2, [0.25, 0.5, 0.75, 1]]);
  expect(context.result('counting', ['its own'])).toEqual({
    method: 'counting',
    seed: 5,
    backend: 'cpu',
    adapter: null,
    seconds: expect.any(Number),
    warnings: ['its own', 'failure at 2; the run went on with the CPU'],
  });
  context.close();
});

test.runIf(hasAdapter)('a job that finds itself long is moved to a hardware GPU', async () => {
  const { prototype } = (await import('webgpu')).globals.GPU;
  const { requestAdapter } = prototype;
  const asHardware = vi.spyOn(prototype, 'requestAdapter').mockImplementation(async function (options) {
    return Object.defineProperty(await requestAdapter.call(this, options), 'info', { value: { device: 'a card' } });
  });
  const hasGpu = vi.spyOn(platform, 'hasGpu').mockReturnValue(true);
  const kinds = [];
  const job = Object.assign(counter(4), { attach: ({ kind }) => void kinds.push(kind) });
  const context = new RunContext({
    threads: 1,
    onProgress: () => Object.assign(job, { coreSeconds: 100 * job.count }),
  });
  await context.closeAfter(() => context.run(job));
  for (const spy of [asHardware, hasGpu]) spy.mockRestore();
  expect(kinds).toEqual(['cpu', 'gpu']);
});

test('a device that keeps failing ends the job', async () => {
  const context = new RunContext({});
  await expect(context.closeAfter(() => context.run(counter(9, [1, 2, 3, 4])))).rejects.toThrow('failure at 4');
});

test('a timer can abort a job that never waits for anything', async () => {
  const context = new RunContext({ signal: AbortSignal.timeout(1) });
  await expect(context.closeAfter(() => context.run(counter(Infinity)))).rejects.toThrow(/timeout/);
});

describe.skipIf(!hasAdapter)('when the GPU is lost', () => {
  const model = example('sprinkler');
  const options = { evidence: { WetGrass: 'true' }, seed: 1 };
  const wentOn = { backend: 'cpu', warnings: expect.arrayContaining([expect.stringMatching(/went on with the CPU/)]) };

  test('sample goes on with the same samples', async () => {
    const draw = async (more) => {
      const batches = [];
      for await (const batch of sample(model, { ...options, method: 'rejection', samples: 1e5, ...more }))
        batches.push(batch);
      return { last: batches.at(-1), rain: batches.flatMap(({ columns }) => [...columns[2]]) };
    };
    const { last, rain } = await losingDevice((onProgress) => draw({ backend: 'gpu', onProgress }));
    expect(last).toMatchObject(wentOn);
    expect(rain).toEqual((await draw({ backend: 'cpu' })).rain);
  });

  test('a table of cases goes on', async () => {
    const rows = await losingDevice(async (onProgress) => {
      const cases = await readCases(model, Readable.from(['WetGrass\ntrue\n', 'true\n'.repeat(29)]));
      const run = { method: 'likelihood-weighting', samples: 1e4, seed: 1, backend: 'gpu', onProgress };
      const all = [];
      for await (const some of queryCases(model, cases, run)) all.push(...some);
      return all;
    });
    expect([rows.length, rows[0].result.backend]).toEqual([30, 'gpu']);
    expect(rows.at(-1).result).toMatchObject(wentOn);
    expectAgreement(rows.at(-1).result, await query(model, options), { groups: 20 });
  });

  test('annealing starts again', async () => {
    const result = await losingDevice((onProgress) =>
      explain(model, { ...options, method: 'anneal', backend: 'gpu', onProgress }),
    );
    expect(result).toMatchObject({ ...wentOn, assignment: (await explain(model, options)).assignment });
  });
});
