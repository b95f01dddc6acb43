/** The demo's Network view, in a browser. */
import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { example, writeModel } from '../../src/index.ts';
import { corpusPath } from '../corpus.ts';
import { expectEstimate, settled, state } from './readers.ts';
import { BLUE, inBrowser, ORANGE, PHONE } from './visitor.ts';

const modelFile = (variables) => JSON.stringify({ version: 1, variables });

inBrowser('Chromium without WebGPU', (visit) => {
  test('clicks on states set evidence, which the address then holds', async () => {
    const user = await visit('network?model=burglary&tolerance=0.002');
    await settled(user);
    await user.click(state(3, 0));
    await settled(user);
    await user.click(state(4, 0));
    await settled(user);
    await expectEstimate(user, 0.28417184);
    await user.until(async () => (await user.table('#network-states'))[0][2]).toBe('0.284172');
    expect((await user.figures())['Ran on']).toBe('CPU');
    expect(await user.figure('P(evidence)')).toBeCloseTo(0.0020841, 4);

    const width = (part) => user.page.$eval(`${state(0, 0)} .${part}`, (bar) => bar.getBoundingClientRect().width);
    expect((await width('bar')) / (await width('track'))).toBeCloseTo(0.284, 1);
    expect(await width('whisker')).toBeGreaterThan(0);
    expect(await user.count(state(4, 0), [0xe0, 0x8a, 0x1e])).toBeGreaterThan(300);
    expect(await user.count('#network-plot canvas', ORANGE)).toBeGreaterThan(5);
    expect(await user.count('#network-plot canvas', BLUE)).toBeGreaterThan(20);

    expect(await user.address()).toBe(
      'network?model=burglary&tolerance=0.002&variable=Burglary&e.JohnCalls=true&e.MaryCalls=true',
    );
    await user.reload();
    await user.until(() => user.text('#network-evidence')).toBe('JohnCalls = trueMaryCalls = true');
    await settled(user);
    await expectEstimate(user, 0.28417184);
  });

  test('every method answers, and evidence can be set by keyboard', async () => {
    const user = await visit('network?model=sprinkler&tolerance=0.002&e.WetGrass=true');
    await settled(user);
    await user.choose('variable', 'Sprinkler');
    await user.page.focus('#network-states button');
    await user.page.keyboard.press('Enter');
    await user.choose('variable', 'Rain');
    for (const method of ['rejection', 'likelihood-weighting', 'gibbs', 'tempering']) {
      await user.choose('method', method);
      await user.reaches('Converged');
      expect((await user.figures()).Method).toBe(method.replace('-', ' '));
      await expectEstimate(user, 0.32038835);
    }
    await user.choose('method', 'exact');
    await user.reaches('Exact');
    expect((await user.table('#network-states'))[0][1]).toBe('0.320388');
  });

  test('a continuous variable has a histogram, and takes a number or an interval', async () => {
    const user = await visit('network?model=harvest&tolerance=0.002&e.Buys=true');
    await settled(user);
    await user.click('#network-stage [data-variable="2"] .name');
    await expectEstimate(user, 5.12790528);
    expect((await user.page.$$('#network-stage [data-variable="2"] .histogram .bar')).length).toBe(32);
    const observe = (text) => user.enter('value', text);
    await user.press('clear');
    await user.choose('variable', 'Harvest');
    await observe('5..');
    await user.reaches('Converged');
    expect(await user.text('#network-evidence')).toBe('Harvest > 5');
    await expectEstimate(user, 5 + Math.sqrt(2 / Math.PI));
    await observe('plenty');
    await user.reaches('No answer');
    expect(await user.messages()).toContain('Harvest is continuous: give a number or an interval');
    await observe('4');
    await user.choose('variable', 'Cost');
    await user.reaches('Converged');
    await expectEstimate(user, 0.3 * 6 + 0.7 * 8);
  });

  test('a worker that is stuck is replaced when the question changes', async () => {
    const user = await visit('network?model=harvest&method=likelihood-weighting&e.Cost=-3');
    await user.until(() => user.figure('Samples')).toBeGreaterThan(0);
    const workers = user.page.workers();
    const names = await user.inWorkers('name', workers);
    const stuck = workers[names.indexOf('estimate')];
    await stuck.evaluate('setTimeout(() => { for (;;); })');
    await user.press('clear');
    await user.reaches('Converged');
    await expectEstimate(user, 0.3);
    await user.until(() => user.page.workers().includes(stuck)).toBe(false);
  });

  test('a failed diagnostic is shown in words', async () => {
    const user = await visit('network?model=harvest&method=likelihood-weighting&e.Cost=-3');
    user.isSpoilt = true;
    // The page gives a run a minute. This worker's clock runs a hundred times as fast.
    await user.until(() => user.figure('Samples')).toBeGreaterThan(0);
    await user.inWorkers(() => {
      const [now, from] = [performance.now.bind(performance), performance.now()];
      performance.now = () => from + 100 * (now() - from);
    });
    await user.reaches('Not converged');
    expect(await user.messages()).toMatch(/did not pass its checks.*standard error/);
  });

  test('files of each format are read, gzipped too', async () => {
    const user = await visit('network?model=fever&method=exact');
    for (const format of ['bif', 'xmlbif', 'net', 'xdsl', 'uai', 'json']) {
      await user.drop({ [`grass.${format}.gz`]: gzipSync(await writeModel(example('sprinkler'), format)) });
      await user.hasChosen('model', `grass.${format}.gz`);
      await settled(user, 'Exact');
      await user.click('#network-stage [data-variable="3"] .name');
      expect((await user.table('#network-states'))[0][1]).toBe('0.6471');
    }
  });

  test('names from a file are shown as text', async () => {
    const [name, first] = ['<img src=x onerror=go()>', '<b>&amp;</b>'];
    const variables = `{"${name}": {"states": ["${first}", "b"], "table": [0.25, 0.75]}, "__proto__": {"table": 0.5}}`;
    const user = await visit('network?model=fever&tolerance=0.01');
    await user.open('<i>.json', `{"version": 1, "variables": ${variables}}`);
    await user.until(() => user.text('#network-stage')).toContain(name);
    await settled(user);
    await user.click(state(0, 0));
    await user.choose('variable', '__proto__');
    await settled(user);
    expect(await user.text('#network-evidence')).toBe(`${name} = ${first}`);
    await expectEstimate(user, 0.5);
    expect(await user.page.$$('main :is(img, b, i)')).toEqual([]);
  });

  test.runIf(existsSync(corpusPath('networks/link.bif')))(
    'the 724 nodes of link can be searched and used',
    async () => {
      const user = await visit('network?model=fever&tolerance=0.01');
      await user.open('link.bif', readFileSync(corpusPath('networks/link.bif')));
      await user.until(async () => (await user.page.$$('#network-variable option')).length).toBe(724);
      await user.choose('method', 'exact');
      await user.choose('method', 'likelihood-weighting');
      await settled(user);
      const name = await user.page.$eval('#network-variable', ({ options }) => options[400].value);
      await user.enter('find', name.toLowerCase());
      expect(await user.address()).toContain(`variable=${name}`);
      await user.click(state(400, 0));
      await settled(user);
      expect(
        await user.page.$$eval('#network-stage .observed', (nodes) => nodes.map((node) => node.dataset.variable)),
      ).toEqual(['400']);
      expect((await user.page.$$('#network-stage .node:not(.away)')).length).toBeLessThan(100);
    },
  );

  test.each([
    ['a desktop', undefined],
    ['a phone', PHONE],
  ])('on %s, an error is in sight and moves nothing, so a second click takes the first back', async (_, viewport) => {
    const user = await visit('network?model=sprinkler&method=exact&e.WetGrass=true&e.Sprinkler=false', viewport);
    await settled(user, 'Exact');
    const boxOf = async (selector) => (await user.page.$(selector)).boundingBox();
    const boxes = () => Promise.all([state(2, 1), '#network-states'].map(boxOf));
    await user.page.evaluate(() => scrollTo(0, 0));
    const before = await boxes();
    const [x, y] = [before[0].x + 20, before[0].y + before[0].height / 2];
    await user.page.mouse.click(x, y);
    await settled(user, 'No answer');
    expect(await user.messages()).toContain('The evidence is impossible');
    const banner = await boxOf('#network-messages');
    expect(banner.y + banner.height).toBeLessThanOrEqual(user.page.viewport().height + 1);
    expect((await boxes()).map((box) => box.y)).toEqual(before.map((box) => box.y));
    await user.page.mouse.click(x, y);
    await settled(user, 'Exact');
    expect(await user.text('#network-evidence')).toBe('WetGrass = trueSprinkler = false');
    expect(await user.messages()).toBe('');
  });

  test('a file that fails, or is for another view, leaves the model and its evidence, and Back undoes a change', async () => {
    const user = await visit('network?model=burglary&method=exact&e.JohnCalls=true&variable=Alarm');
    const expectUnchanged = async () => {
      await settled(user, 'Exact');
      expect(await user.text('#network-evidence')).toBe('JohnCalls = true');
      expect([await user.value('model'), await user.value('variable')]).toEqual(['burglary', 'Alarm']);
    };
    await user.open('cut.bif', 'network cut {}\nvariable A { type discrete [ 2 ] { a,');
    await user.until(user.notices).toMatch(/^cut\.bif:2/);
    await expectUnchanged();
    await user.open('edges.txt', '1 2\n2 3\n');
    await user.until(user.notices).toMatch(/^edges\.txt: not a known format[^-]*$/);
    await user.open('bearing.json', readFileSync('examples/bearing.json'));
    await user.shows('series');
    await user.goTo('network');
    await expectUnchanged();
    await user.choose('model', 'fever');
    await settled(user, 'Exact');
    expect(await user.text('#network-evidence')).toBe('');
    await user.back();
    await expectUnchanged();

    // The same name with other content, as after an edit that broke the file.
    await user.open('coin.json', modelFile({ Coin: { table: 0.25 }, Other: { table: 0.5 } }));
    await user.hasChosen('model', 'coin.json');
    await user.open('coin.json', '{');
    await user.until(user.notices).toMatch(/^coin\.json:/);
    await user.back();
    await expectUnchanged();
    await user.choose('model', 'file:coin.json');
    await settled(user, 'Exact');
    expect((await user.table('#network-states'))[0][1]).toBe('0.25');
  });

  test('each mistake in an address is named', async () => {
    const user = await visit('network?model=sprinklr&method=exact&e.Rain=true');
    expect(await user.notices()).toMatch(/model “sprinklr”.*sprinkler/);
    expect(await user.text('#network-evidence')).toBe('');
    for (const [address, words] of [
      ['network?model=fever&metod=exact', '“metod”'],
      ['network?model=fever&method=exact&variable=Fevr', '“Fevr”'],
      ['network?model=file:absent.bif&method=exact', 'open absent.bif again'],
      ['series?model=umbrella&seed=-1', 'seed “-1”'],
      ['netwrok', '“netwrok”'],
    ]) {
      await user.go(address);
      await user.until(user.notices).toContain(words);
    }
  });

  test('close numbers and long names can be told apart, and advice names a control', async () => {
    const states = ['the pressure is falling slowly', 'the pressure is falling quickly'];
    const user = await visit('network?model=fever&method=exact');
    const variables = {
      Pressure: { gaussian: { mean: 101325, deviation: 12 } },
      Trend: { states, table: [0.5, 0.5] },
    };
    await user.open('air.json', modelFile(variables));
    await user.hasChosen('model', 'air.json');
    await settled(user, 'Exact');
    const cells = (await user.table('#network-states')).map(([, cell]) => cell);
    expect(cells).toEqual(['101325', '12', '101301.5', '101325', '101348.5']);
    expect(await user.text('#network-stage .caption')).toContain('101325');
    await user.choose('variable', 'Trend');
    const labels = await user.page.$$eval('#network-stage .label', (all) => all.map((label) => label.textContent));
    expect(new Set(labels).size).toBe(2);
    const isCut = (all) => all.map((button) => button.scrollWidth > button.clientWidth);
    expect(await user.page.$$eval('#network-states button', isCut)).toEqual([false, false]);

    await user.go('network?model=harvest-logit&method=exact&e.Buys=true');
    await user.reaches('No answer');
    expect(await user.messages()).toMatch(/choose “Likelihood weighting” or “Gibbs sampling” under “Method”\.$/);
  });

  test('a state that no sample had is shown as a bound', async () => {
    const user = await visit('network?model=fever&method=likelihood-weighting&tolerance=0.01');
    await user.open('rare.json', modelFile({ Fault: { table: 1e-12 }, Other: { table: 0.5 } }));
    await user.hasChosen('model', 'rare.json');
    await user
      .until(async () => (await user.table('#network-states'))[0]?.slice(1))
      .toEqual([expect.stringMatching(/^< \d/), '1e-12']);
    expect(await user.page.$eval('#network-bound', ({ hidden }) => hidden)).toBe(false);
  });
});
