import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { STEP } from '../../src/plan/steps/layouts.ts';
import { OPERATIONS } from '../../src/plan/steps/operations.ts';
import { step } from '../../src/plan/steps/program.ts';

const wgsl = readdirSync('shaders', { recursive: true })
  .filter((name) => /^(plan|samplers|temporal).*wgsl$/.test(name))
  .map((name) => readFileSync(`shaders/${name}`, 'utf8'))
  .join('\n');

test.each(Object.entries(OPERATIONS))(
  '%s is one WGSL function, with the parameters of its table',
  (name, { parameters }) => {
    const signatures = [...wgsl.matchAll(new RegExp(`^fn ${name}\\((.*)\\) \\{`, 'gm'))].map(([, list]) => list);
    const declared = parameters.map((parameter) => (parameter === 'row' ? 'rows: SampleWords' : `${parameter}: u32`));
    expect(signatures).toEqual([declared.join(', ')]);
    // A step has room for three constants, which follow the rows.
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
