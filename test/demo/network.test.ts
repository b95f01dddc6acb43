import { existsSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { example, writeModel } from '../../src/index.ts';
import { corpusPath } from '../corpus.ts';
import { errorBound } from '../error-bound.ts';
import { BLUE, inBothBrowsers, inBrowser, ORANGE } from './visitor.ts';

const state = (variable, index) => `#network-stage [data-variable="${variable}"] [data-state="${index}"]`;

async function settled(user, phase = 'Converged') {
  await user.reaches(phase);
  await user.page.waitForSelector('#network-stage[aria-busy=false] svg');
}

/** Checks the first row of the inspector against the truth, within the error that it shows. */
async function expectEstimate(user, truth) {
  const [[, cell]] = await user.table('#network-states');
  const [value, error] = cell.split(' ± ').map(Number);
  expect(error).toBeLessThan(0.02);
  expect(Math.abs(value - truth)).toBeLessThan(errorBound() * error);
}

inBothBrowsers((visit, { webgpu, place }) => {
  test('clicks on states set evidence, which the address then holds', async () => {
    const user = await visit('network?model=burglary');
    await user.choose('tolerance', '0.002');
    await settled(user);
    await user.page.click(state(3, 0));
    await settled(user);
    await user.page.click(state(4, 0));
    await settled(user);
    await expectEstimate(user, 0.28417184);
    await user.until(async () => (await user.table('#network-states'))[0][2]).toBe('0.284172');
    expect((await user.figures())['Ran on']).toBe(place);
    expect(await user.figure('P(evidence)')).toBeCloseTo(0.0020841, 4);

    const width = (part) => user.page.$eval(`${state(0, 0)} .${part}`, (bar) => bar.getBoundingClientRect().width);
    expect((await width('bar')) / (await width('track'))).toBeCloseTo(0.284, 1);
    expect(await width('whisker')).toBeGreaterThan(0);
    expect(await user.count(state(4, 0), [0xe0, 0x8a, 0x1e])).toBeGreaterThan(300);
    expect(await user.count('#network-plot canvas', ORANGE)).toBeGreaterThan(5);
    expect(await user.count('#network-plot canvas', BLUE)).toBeGreaterThan(20);

    expect(user.page.url()).toContain('#network?model=burglary&method=importance&e.JohnCalls=true&e.MaryCalls=true');
    await user.page.reload();
    await user.until(() => user.text('#network-evidence')).toBe('JohnCalls = trueMaryCalls = true');
    await settled(user);
    await expectEstimate(user, 0.28417184);
  });

  test.runIf(webgpu)('a lost device is reported, and the estimate is finished on the CPU', async () => {
    const user = await visit('network?model=sprinkler&e.Sprinkler=true&e.WetGrass=true&method=likelihood-weighting');
    await user.choose('tolerance', '0.0001');
    await user.until(async () => (await user.figures())['Ran on']).toBe(place);
    await user.loseDevice();
    await user.choose('variable', '2');
    await user.reaches('Converged');
    expect(await user.messages()).toMatch(/lost.*went on with the CPU/);
    expect((await user.figures())['Ran on']).toBe('CPU');
    await expectEstimate(user, 0.32038835);
  });
  if (webgpu) return;

  test('every method answers, and evidence can be set by keyboard', async () => {
    const user = await visit('network?model=sprinkler&e.WetGrass=true');
    await settled(user);
    await user.choose('variable', '1');
    await user.page.focus('#network-states button');
    await user.page.keyboard.press('Enter');
    await user.choose('variable', '2');
    for (const method of ['rejection', 'likelihood-weighting', 'gibbs']) {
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
    const user = await visit('network?model=harvest&e.Buys=true');
    await user.choose('tolerance', '0.002');
    await settled(user);
    await user.page.click('#network-stage [data-variable="2"] .name');
    await expectEstimate(user, 5.12790528);
    expect((await user.page.$$('#network-stage [data-variable="2"] .histogram .bar')).length).toBe(32);
    const observe = async (text) => {
      await user.page.click('#network-value', { count: 3 });
      await user.page.keyboard.type(`${text}\n`);
    };
    await user.press('clear');
    await user.choose('variable', '1');
    await observe('5..');
    await user.reaches('Converged');
    expect(await user.text('#network-evidence')).toBe('Harvest > 5');
    await expectEstimate(user, 5 + Math.sqrt(2 / Math.PI));
    await observe('plenty');
    await user.reaches('No answer');
    expect(await user.messages()).toContain('Harvest is continuous: give a number or an interval');
    await observe('4');
    await user.choose('variable', '2');
    await user.reaches('Converged');
    await expectEstimate(user, 0.3 * 6 + 0.7 * 8);
  });

  test('impossible evidence is said to be so, and can be taken back', async () => {
    const user = await visit('network?model=sprinkler&e.Sprinkler=false&e.Rain=false&e.WetGrass=true');
    await user.reaches('No answer');
    expect(await user.messages()).toContain('the evidence is impossible');
    await user.page.click('#network-evidence button');
    await user.reaches('Converged');
    expect(await user.messages()).toBe('');
  });

  test('a worker that is stuck is replaced when the question changes', async () => {
    const user = await visit('network?model=harvest&method=likelihood-weighting&e.Cost=-3');
    await user.until(() => user.figure('Samples')).toBeGreaterThan(0);
    const workers = user.page.workers();
    const names = await Promise.all(workers.map((worker) => worker.evaluate('name')));
    const stuck = workers[names.indexOf('estimate')];
    await stuck.evaluate('setTimeout(() => { for (;;); })');
    await user.press('clear');
    await user.reaches('Converged');
    await expectEstimate(user, 0.3);
    await user.until(() => user.page.workers().includes(stuck)).toBe(false);
  });

  test('a failed diagnostic is shown in words', async () => {
    const user = await visit('network?model=harvest&method=likelihood-weighting&e.Cost=-3');
    // The page gives a run a minute. This worker's clock runs a hundred times as fast.
    await user.until(() => user.figure('Samples')).toBeGreaterThan(0);
    for (const worker of user.page.workers()) {
      await worker.evaluate(() => {
        const [now, from] = [performance.now.bind(performance), performance.now()];
        performance.now = () => from + 100 * (now() - from);
      });
    }
    await user.reaches('Not converged');
    expect(await user.messages()).toMatch(/did not pass its checks.*standard error/);
  });

  test('files of each format are read, gzipped too, and a bad one gets the message of its reader', async () => {
    const user = await visit('network?model=fever&method=exact');
    for (const format of ['bif', 'xmlbif', 'net', 'xdsl', 'uai', 'json']) {
      await user.open('cut.bif', 'network cut {}\nvariable A { type discrete [ 2 ] { a,');
      await user.reaches('No answer');
      expect(await user.messages()).toMatch(/^cut\.bif:2/);
      await user.drop(`grass.${format}.gz`, gzipSync(await writeModel(example('sprinkler'), format)));
      await settled(user, 'Exact');
      await user.choose('variable', '3');
      expect((await user.table('#network-states'))[0][1]).toBe('0.6471');
    }
  });

  test('names from a file are shown as text', async () => {
    const [name, first] = ['<img src=x onerror=go()>', '<b>&amp;</b>'];
    const variables = `{"${name}": {"states": ["${first}", "b"], "table": [0.25, 0.75]}, "__proto__": {"table": 0.5}}`;
    const user = await visit('network?model=fever');
    await user.open('<i>.json', `{"version": 1, "variables": ${variables}}`);
    await user.until(() => user.text('#network-stage')).toContain(name);
    await settled(user);
    await user.page.click(state(0, 0));
    await user.choose('variable', '1');
    await settled(user);
    expect(await user.text('#network-evidence')).toBe(`${name} = ${first}`);
    await expectEstimate(user, 0.5);
    expect(await user.page.$$('main :is(img, b, i)')).toEqual([]);
  });

  test.runIf(existsSync(corpusPath('networks/link.bif')))('the 724 nodes of link can be used', async () => {
    const user = await visit('network?model=fever');
    await user.choose('tolerance', '0.01');
    await user.open('link.bif', readFileSync(corpusPath('networks/link.bif')));
    await user.until(async () => (await user.page.$$('#network-variable option')).length).toBe(724);
    await user.choose('method', 'exact');
    await user.choose('method', 'likelihood-weighting');
    await settled(user);
    await user.choose('variable', '400');
    await user.page.click(state(400, 0));
    await settled(user);
    expect(
      await user.page.$$eval('#network-stage .observed', (nodes) => nodes.map((node) => node.dataset.variable)),
    ).toEqual(['400']);
    expect((await user.page.$$('#network-stage .node:not(.away)')).length).toBeLessThan(100);
  });
});

const isolation = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

inBrowser({ webgpu: false, headers: isolation }, (visit) => {
  test('the CPU path starts threads of its own', async () => {
    const user = await visit('race');
    const cores = await user.page.evaluate(() => navigator.hardwareConcurrency);
    expect(await user.text('#device')).toContain(cores > 1 ? `${cores} threads` : 'one thread');
    user.view = 'network';
    await user.page.evaluate(() => {
      document.getElementById('network-tolerance').value = '0.0001';
      location.hash = 'network?model=toothache&e.Toothache=true&e.Catch=true';
    });
    await user.reaches('Converged');
    await user.choose('variable', '1');
    await expectEstimate(user, 0.87096774);
    const threads = user.page.workers().filter((worker) => worker.url().startsWith('blob:'));
    expect(threads.length > 0).toBe(cores > 1);
  });
});
