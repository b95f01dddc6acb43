import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { STEP } from '../../src/plan/steps/layouts.ts';
import { OPERATIONS } from '../../src/plan/steps/operations.ts';
import { step } from '../../src/plan/steps/program.ts';

const wgsl = ['plan', 'samplers', 'temporal']
  .flatMap((folder) =>
    readdirSync(`shaders/${folder}`).map((name) => readFileSync(`shaders/${folder}/${name}`, 'utf8')),
  )
  .join('\n');

test.each(Object.entries(OPERATIONS))(
  '%s is one WGSL function, with the parameters of its table',
  (name, { parameters }) => {
    const signatures = [...wgsl.matchAll(new RegExp(`^fn ${name}\\((.*)\\) \\{`, 'gm'))].map(([, list]) => list);
    expect(signatures).toEqual([parameters.map((parameter) => `${parameter}: u32`).join(', ')]);
    // A step has room for three constants, and an unrolled call puts the row before them.
    expect(parameters.indexOf('row')).toBeLessThan(1);
    expect(parameters.filter((parameter) => parameter !== 'row').length).toBeLessThanOrEqual(
      STEP.words - STEP.offsets.a,
    );
  },
);

test('a tally of many states costs in proportion, so that its blocks stay short', () => {
  const [few, many] = [64, 65536].map((slots) => step('tallyState', { variable: 0, firstSlot: 1, slots }).cost);
  expect(many / few).toBeCloseTo(1024);
});
