/** What the tests of several browsers read from the views. */
import { expect } from 'vitest';
import { errorBound } from '../error-bound.ts';

export const state = (variable, index) => `#network-stage [data-variable="${variable}"] [data-state="${index}"]`;

export async function settled(user, phase = 'Converged') {
  await user.reaches(phase);
  await user.page.waitForSelector('#network-stage[aria-busy=false] svg');
}

/** Checks the first row of the inspector against the truth, within the error that it shows. */
export async function expectEstimate(user, truth) {
  const [[, cell]] = await user.table('#network-states');
  const [value, error] = cell.split(' ± ').map(Number);
  expect(error).toBeLessThan(0.02);
  expect(Math.abs(value - truth)).toBeLessThan(errorBound() * error);
}

/** The mean difference between neighbours, and the mean level, in a patch just left or right of the stage's middle. */
export async function patch(user, side) {
  const { data, width, height } = await user.pixels('#denoise-stage');
  let [roughness, level] = [0, 0];
  for (let i = 0; i < 100 * 100; i++) {
    const [x, y] = [(width >> 1) + (side === 'left' ? -130 : 30) + (i % 100), (height >> 3) + Math.floor(i / 100)];
    const at = 3 * (y * width + x) + 1;
    roughness += Math.abs(data[at] - data[at + 6]) / 1e4;
    level += data[at] / 1e4;
  }
  return { roughness, level };
}

export const roughness = async (user, side) => (await patch(user, side)).roughness;

/** The mean distance of a simulated vehicle's smoothed speed from the truth. The radar alone is off by 1 m/s. */
export async function trackingError(user) {
  await user.until(async () => (await user.figures()).Smoothing).toBeDefined();
  const rows = await user.table('#series-rows');
  return (
    rows.reduce((sum, [, , smoothed, truth]) => sum + Math.abs(Number.parseFloat(smoothed) - truth), 0) / rows.length
  );
}
