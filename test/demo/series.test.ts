/** The demo's Series view, in a browser. */
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { trackingError } from './readers.ts';
import { BLUE, inBrowser, ORANGE, PHONE } from './visitor.ts';

/** Moves along the plot by keyboard, and reads the legend. */
async function legendAfter(user, ...keys) {
  await user.page.focus('#series-plot');
  for (const key of keys) await user.page.keyboard.press(key);
  const rows = await user.table('#series-plot .u-legend');
  return Object.fromEntries(rows.map(([label, value]) => [label, Number(value)]));
}

async function ended(user, file, phase = 'Done') {
  await user.hasChosen('readings', file);
  await user.reaches(phase);
}

const BAROMETER = JSON.stringify({
  version: 1,
  kind: 'dynamic',
  prior: { Pressure: { gaussian: { mean: 101325, deviation: 12 } } },
  variables: {
    Pressure: { parents: ['Pressure[t-1]'], gaussian: { coefficients: { 'Pressure[t-1]': 1 }, deviation: 2 } },
    Gauge: { parents: ['Pressure'], gaussian: { coefficients: { Pressure: 1 }, deviation: 5 } },
  },
});

inBrowser('Chromium without WebGPU', (visit) => {
  test('the opening example converges, and tracks the speed of a simulated vehicle', async () => {
    const user = await visit('series');
    expect(await trackingError(user)).toBeLessThan(1);
    expect(await user.phase()).toBe('Done');
    const over = (top, below) => top.map((level, i) => 0.18 * level + 0.82 * below[i]);
    const filteredBand = over(ORANGE, [255, 255, 255]);
    expect(await user.count('#series-plot canvas', BLUE)).toBeGreaterThan(200);
    for (const band of [filteredBand, over(BLUE, filteredBand)]) {
      expect(await user.count('#series-plot canvas', band)).toBeGreaterThan(3000);
    }
  });

  test("another model's CSV, gzipped, gives the textbook values in the plot, the table and the download", async () => {
    const user = await visit('series?model=highway&steps=30&particles=4096');
    await user.drop({ 'days.csv.gz': gzipSync('Umbrella\ntrue\nTRUE\n') }, ['dragEnter', 'drop']);
    await ended(user, 'days.csv.gz');
    expect(await user.value('model')).toBe('umbrella');
    expect(await user.notices()).toContain('belong to another model');
    expect(await legendAfter(user, 'Home')).toMatchObject({ step: 1, filtered: 0.86139, smoothed: 0.91273 });
    expect(await legendAfter(user, 'ArrowRight')).toMatchObject({ step: 2, filtered: 0.89083, smoothed: 0.89083 });
    expect((await user.table('#series-rows'))[0].map(Number)).toEqual([1, 0.861386, expect.closeTo(0.91273, 5)]);
    const [header, first] = `${await user.download('estimates.csv')}`.split('\n').map((line) => line.split(','));
    expect(Number(first[header.indexOf('smoothed P(Rain=true)')])).toBeCloseTo(0.91273, 5);

    await user.open('wrong.csv', 'Umbrella\ntrue\nperhaps\n');
    await user.until(user.notices).toMatch(/^wrong\.csv:3.*perhaps/);
    await user.open('other.csv', 'Tide\n1\n');
    await user.until(user.notices).toMatch(/^other\.csv: no column is named after a variable of the model umbrella/);
    await ended(user, 'days.csv.gz');

    await user.go('series?model=umbrella&steps=30');
    await user.until(() => user.figures()).toMatchObject({ Steps: '30' });
  });

  test('a hidden variable with some readings is plotted, and an ignored column is reported', async () => {
    const user = await visit('series?model=umbrella');
    await user.drop({ 'diary.csv': readFileSync('examples/umbrella-diary.csv') });
    await ended(user, 'diary.csv');
    expect(await user.value('hidden')).toBe('Rain');
    expect(await legendAfter(user, 'Home', 'ArrowRight', 'ArrowRight')).toMatchObject({ step: 3, smoothed: 1 });
    await user.drop({ 'misnamed.csv': 'Rain,Parasol\ntrue,true\n,false\n' });
    await ended(user, 'misnamed.csv', 'Check the file');
    expect(await user.messages()).toMatch(/ignored: Parasol.*no column: Umbrella/);
  });

  test('the address holds every choice, and a new run keeps them', async () => {
    const user = await visit('series?model=umbrella&steps=30');
    await user.reaches('Done');
    await user.choose('state', 'false');
    await user.choose('method', 'exact');
    await user.press('gap');
    await user.press('again');
    await user.reaches('Done');
    const rows = await user.table('#series-rows');
    expect(await user.address()).toBe('series?model=umbrella&steps=30&state=false&method=exact&gap=no&seed=3');
    await user.reload();
    await user.reaches('Done');
    expect(await user.value('state')).toBe('false');
    expect(await user.table('#series-rows')).toEqual(rows);
  });

  test('a model and its readings can be dropped together as the page opens, and a phone shows every digit', async () => {
    const user = await visit('race');
    await user.page.reload();
    await user.drop({ 'gauge.csv': 'Gauge\n101330\n101334\n101329\n', 'barometer.json': BAROMETER });
    await user.shows('series');
    await ended(user, 'gauge.csv');
    await user.page.setViewport(PHONE);
    const fits = () => {
      const host = document.getElementById('series-plot').getBoundingClientRect();
      const legend = document.querySelector('#series-plot .u-legend').getBoundingClientRect();
      return legend.right <= host.right && legend.bottom <= host.bottom + 1;
    };
    await user.until(() => user.page.evaluate(fits)).toBe(true);
    // The prior variance of 144 + 4 is weighed against the gauge's 25.
    expect((await legendAfter(user, 'Home')).filtered).toBeCloseTo(101325 + (5 * 148) / 173, 0);
    expect(await user.page.evaluate(fits)).toBe(true);
    expect((await user.table('#series-rows'))[0][1]).toBe('101329.3 ± 4.6');
  });

  test('a dropped model goes to the view that suits it', async () => {
    const user = await visit('series?model=umbrella');
    await user.drop({ 'greenhouse.json': readFileSync('examples/greenhouse.json') });
    await user.page.waitForSelector('#network:not([hidden]) .histogram');
    expect(await user.text('#network-variable')).toContain('Thermometer');
  });
});
