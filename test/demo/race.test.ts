/** The demo's Race view, in a browser. */
import { expect, test } from 'vitest';
import { compare } from '../../demo/race/agreement.ts';
import { inBothBrowsers, ORANGE } from './visitor.ts';

const RATE = /^[\d.]+[KMBT]?$/;

test('answers agree only within their errors, and only when those can be trusted', () => {
  const run = (value, converged = true) => ({ values: [0, value], errors: [0, 0.01], converged });
  expect(compare(run(0.5), run(0.53)).verdict).toBe('agree');
  expect(compare(run(0.5), run(0.6))).toEqual({ verdict: 'differ', gap: expect.closeTo(7.07, 2) });
  expect(compare(run(0.5), run(0.5, false)).verdict).toBe('unsure');
});

inBothBrowsers((visit, { webgpu }) => {
  test.runIf(webgpu)('the adapter is named, called software, and does not differ from the CPU', async () => {
    const user = await visit('race');
    expect((await user.figures()).Adapter).toMatch(/swiftshader/i);
    expect(await user.messages()).toContain('say nothing about a GPU');
    await user.choose('seconds', '0.25');
    for (const workload of ['likelihood-weighting', 'ising']) {
      await user.page.click(`#race-${workload} button`);
      const first = async () => (await user.table(`#race-${workload} > table tbody`))[0];
      await user.until(async () => (await first())[4]).not.toBe('–');
      // How much a quarter of a second gets done depends on the machine, so the runs may be too short to compare.
      const patterns = [/\d/, RATE, RATE, /×$/, /^(agree|too short to tell)/];
      expect(await first()).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
    }
    await user.press('start');
    await user.reaches('Stopped');
  });

  test.skipIf(webgpu)('the CPU runs alone, through every workload and size', async () => {
    const user = await visit('race');
    expect(await user.messages()).toContain('the CPU path runs alone');
    await user.choose('seconds', '0.25');
    await user.press('start');
    await user.reaches('Done');
    const rates = (await user.table('#race-cards .card > table tbody')).map(([, rate]) => rate);
    expect(rates.length).toBe(12);
    for (const [row, rate] of rates.entries()) expect(rate).toMatch(row % 4 === 0 ? RATE : /\d|too slow/);
    expect(await user.count('#race-gibbs canvas', ORANGE)).toBeGreaterThan(20);
  });

  test.skipIf(webgpu)('every view fits a narrow screen, and the theme can be switched', async () => {
    const user = await visit('race');
    await user.page.setViewport({ width: 360, height: 700 });
    for (const view of ['denoise', 'network', 'series', 'race']) {
      await user.page.click(`nav [href="#${view}"]`);
      await user.page.waitForSelector(`#${view} .uplot`);
      expect(await user.page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
    const brightness = async () => (await user.pixels('.top')).data[0];
    expect(await brightness()).toBe(255);
    await user.page.click('#theme');
    expect(await brightness()).toBeLessThan(40);
  });
});
