import { expect, test } from 'vitest';
import { gpuIsFaster } from '../../src/backends/choice.ts';

const faster = (job, threads, deviceIsOpen = false) => (gpuIsFaster(job, { threads, deviceIsOpen }) ? 'gpu' : 'cpu');

test('the more cores there are, the longer a job must be to repay the start of a GPU', () => {
  expect([0, 0.1, 1, 10, Infinity].map((coreSeconds) => faster({ coreSeconds }, 1)).join()).toBe('cpu,cpu,gpu,gpu,gpu');
  expect([0, 0.1, 1, 10, Infinity].map((coreSeconds) => faster({ coreSeconds }, 16)).join()).toBe(
    'cpu,cpu,cpu,gpu,gpu',
  );
  expect(faster({ coreSeconds: 1 }, 16, true)).toBe('gpu');
  expect(faster({ coreSeconds: 1, threads: 1 }, 16)).toBe('gpu');
});

test.each([{ invocations: 512 }, { dispatches: 1e7 }, { waits: 1e6 }, { bytes: 1e11 }, { kernels: 100 }])(
  'a long job stays on 16 cores if it has %o',
  (shape) =>
    expect([faster({ coreSeconds: 60 }, 16), faster({ coreSeconds: 60, ...shape }, 16)]).toEqual(['gpu', 'cpu']),
);

test('a job that runs until its time limit goes where it gets further', () => {
  expect([0.2, 2].map((secondsLeft) => faster({ coreSeconds: Infinity, secondsLeft }, 16))).toEqual(['cpu', 'gpu']);
});
