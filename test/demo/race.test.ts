/** The demo's Race view and the page around the views, in a browser that lets the CPU path share memory. */
import { expect, test } from 'vitest';
import { expectEstimate } from './readers.ts';
import { inBrowser, ORANGE, PHONE } from './visitor.ts';

const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

const firstScore = async (user, workload) => (await user.table(`#race-${workload} > table tbody`))[0][1];

function declareTests(visit) {
  test('the CPU runs each workload alone, and a double click on Start loses no result', async () => {
    const user = await visit('race?seconds=0.25');
    expect(await user.text('#race-caveat')).toContain('the CPU path runs alone');
    await user.click('#race-maxcut button');
    await user.reaches('Done');
    // A random cut takes half of the edges, and the best takes about four fifths.
    expect(Number(await firstScore(user, 'maxcut'))).toBeGreaterThan(75);
    expect(await user.count('#race-maxcut canvas', ORANGE)).toBeGreaterThan(20);
    await user.click('#race-start', { count: 2 });
    expect(await user.phase()).toBe('Running');
    expect(Number(await firstScore(user, 'maxcut'))).toBeGreaterThan(75);
    await user.until(() => firstScore(user, 'likelihood-weighting')).toMatch(/^\d/);
    await user.press('stop');
    for (const workload of ['gibbs', 'ising', 'denoise']) {
      await user.click(`#race-${workload} button`);
      await user.until(() => firstScore(user, workload)).toMatch(/^\d/);
      await user.press('stop');
      await user.reaches('Stopped');
    }
    expect(await user.messages()).toBe('');
  });

  test('the CPU path starts threads of its own', async () => {
    const user = await visit('network?model=toothache&tolerance=0.0001&variable=Cavity&e.Toothache=true&e.Catch=true');
    const cores = await user.page.evaluate(() => navigator.hardwareConcurrency);
    expect(await user.text('#device')).toContain(cores > 1 ? `${cores} threads` : 'one thread');
    await user.reaches('Converged');
    await expectEstimate(user, 0.87096774);
    const threads = user.page.workers().filter((worker) => worker.url().startsWith('blob:'));
    expect(threads.length > 0).toBe(cores > 1);
  });

  test('every view fits a narrow screen, and the theme lasts over a reload', async () => {
    const user = await visit('race', PHONE);
    for (const address of ['denoise?picture=binary&size=256', 'network', 'series?model=umbrella']) {
      await user.go(address);
      await user.page.waitForSelector(`#${user.view} .uplot`);
      expect(await user.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
    }
    await user.go('race');
    expect(await user.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
    const brightness = async () => (await user.pixels('.top')).data[0];
    expect(await brightness()).toBe(255);
    await user.click('#theme');
    await user.reload();
    expect(await brightness()).toBeLessThan(40);
  });
}

inBrowser('Chromium without WebGPU', declareTests, ISOLATION);
