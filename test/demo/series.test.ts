import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BLUE, inBothBrowsers, ORANGE } from './visitor.ts';

/** Points at a place along the plot, from 0 to 1, and reads the legend. */
async function legendAt(user, share) {
  const { x, y, width, height } = await (await user.page.$('#series-plot .u-over')).boundingBox();
  await user.page.mouse.move(x + 2 + share * (width - 4), y + height / 2);
  await user.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  const rows = await user.table('#series-plot .u-legend');
  return Object.fromEntries(rows.map(([label, value]) => [label, Number(value)]));
}

inBothBrowsers((visit, { webgpu, place }) => {
  test('particles track the speed of a simulated vehicle', async () => {
    const user = await visit('series?model=highway&steps=30&particles=4096&seed=2');
    await user.until(async () => (await user.figures()).Smoothing).toBeDefined();
    expect(await user.figures()).toMatchObject({ Method: 'particles', 'Ran on': place, Steps: '30' });
    const errors = [];
    for (const share of [0.1, 0.2, 0.3, 0.4, 0.7, 0.8, 0.9]) {
      const { smoothed, truth } = await legendAt(user, share);
      errors.push(Math.abs(smoothed - truth));
    }
    // The radar alone is off by 1 m/s when it works.
    expect(errors.reduce((a, b) => a + b) / errors.length).toBeLessThan(1);
    const over = (top, below) => top.map((level, i) => 0.18 * level + 0.82 * below[i]);
    const filteredBand = over(ORANGE, [255, 255, 255]);
    expect(await user.count('#series-plot canvas', BLUE)).toBeGreaterThan(200);
    for (const band of [filteredBand, over(BLUE, filteredBand)]) {
      expect(await user.count('#series-plot canvas', band)).toBeGreaterThan(3000);
    }
  });
  if (webgpu) return;

  test('a CSV of umbrellas gives the textbook values, and a bad one names its line', async () => {
    const user = await visit('series?model=umbrella');
    await user.drop('days.csv', 'Umbrella\ntrue\nTRUE\n');
    await user.until(() => user.figures()).toMatchObject({ Steps: '2', Smoothing: expect.any(String) });
    expect(await legendAt(user, 0)).toMatchObject({ step: 1, filtered: 0.86139, smoothed: 0.91273 });
    expect(await legendAt(user, 1)).toMatchObject({ step: 2, filtered: 0.89083, smoothed: 0.89083 });
    await user.open('wrong.csv', 'Umbrella\ntrue\nperhaps\n');
    await user.reaches('No answer');
    expect(await user.messages()).toMatch(/^wrong\.csv:3.*perhaps/);
  });

  test('a file can be dropped on what has just come under the pointer', async () => {
    const user = await visit('series?model=umbrella');
    await user.drop('days.csv', 'Umbrella\ntrue\nfalse\ntrue\n', ['dragEnter', 'drop']);
    await user.until(() => user.figures()).toMatchObject({ Steps: '3' });
  });

  test('a dropped model goes to the view that suits it', async () => {
    const user = await visit('network');
    await user.drop('bearing.json', readFileSync('examples/bearing.json'));
    user.view = 'series';
    await user.reaches('Done');
    expect(await user.text('#series-state')).toBe('soundwornfailing');
    await user.drop('greenhouse.json', readFileSync('examples/greenhouse.json'));
    await user.page.waitForSelector('#network:not([hidden]) .histogram');
    expect(await user.text('#network-variable')).toContain('Thermometer');
  });
});
