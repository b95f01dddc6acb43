/** The demo on a software adapter, in two browsers, whose shader compilers and timing differ. */
import { expect, test } from 'vitest';
import { expectEstimate, patch, roughness, settled, trackingError } from './readers.ts';
import { inBrowser } from './visitor.ts';

const PLACE = 'Software adapter';

function testPicture(visit) {
  test('a picture is given noise, swept and drawn', async () => {
    const user = await visit('denoise?picture=grey&size=256&method=gibbs');
    // Noise of deviation 30 is 18.6 dB.
    await user.until(() => user.figure('PSNR')).toBeGreaterThan(27);
    await user.press('pause');
    await user.reaches('Paused');
    expect((await user.figures())['Ran on']).toBe(PLACE);
    const noisy = await roughness(user, 'left');
    expect(noisy).toBeGreaterThan(15);
    expect(await roughness(user, 'right')).toBeLessThan(noisy / 3);
  });
}

inBrowser('Firefox with WebGPU', (visit) => {
  testPicture(visit);

  test('a network is sampled', async () => {
    const user = await visit('network?model=burglary&tolerance=0.002&e.JohnCalls=true&e.MaryCalls=true');
    expect(await user.text('#device')).toMatch(/^Software adapter.*not a GPU/);
    await settled(user);
    await expectEstimate(user, 0.28417184);
    expect((await user.figures())['Ran on']).toBe(PLACE);
  });

  test('particles track a vehicle', async () => {
    const user = await visit('series?model=highway&steps=30&particles=4096&gap=no');
    expect(await trackingError(user)).toBeLessThan(1);
    expect(await user.figures()).toMatchObject({ Method: 'particles', 'Ran on': PLACE });
  });

  test('a lattice that is larger than the window is swept and drawn', async () => {
    const user = await visit('denoise?picture=ising&size=512&temperature=1.5&field=0.5');
    await user.until(() => user.figure('Magnetisation')).toBeGreaterThan(0.95);
    expect((await user.figures())['Ran on']).toBe(PLACE);
    await user.slide('field', -0.5);
    await user.slide('temperature', 2.5);
    await user.until(() => user.figure('Magnetisation')).toBeLessThan(-0.8);
    await user.until(async () => (await patch(user, 'right')).level).toBeLessThan(50);
  });
});

inBrowser('Chromium with WebGPU', (visit) => {
  testPicture(visit);

  test('the race follows "Run on", and the adapter does not differ from the CPU', async () => {
    const user = await visit('race?seconds=0.25');
    expect((await user.figures()).Adapter).toMatch(/swiftshader/i);
    expect(await user.text('#race-caveat')).toContain('say nothing about a GPU');
    const rows = () => user.table('#race-likelihood-weighting > table tbody');
    const rate = expect.stringMatching(/^[\d.]+[KMBT]?$/);
    await user.page.select('#backend', 'cpu');
    await user.click('#race-likelihood-weighting button');
    await user.until(async () => (await rows())[0][2]).toEqual(rate);
    expect((await rows())[0][1]).toBe('–');
    await user.page.select('#backend', 'auto');
    await user.reaches('Stopped');
    await user.click('#race-likelihood-weighting button');
    // How much a quarter of a second gets done depends on the machine, so the runs may be too short to compare.
    await user.until(async () => (await rows())[0][4]).toMatch(/^(agree|too short to tell)/);
    expect((await rows())[0].slice(1, 4)).toEqual([rate, rate, expect.stringMatching(/×$/)]);
  });

  test('a lost device is reported, and the estimate is finished on the CPU', async () => {
    const question = 'model=sprinkler&variable=Rain&e.Sprinkler=true&e.WetGrass=true';
    const user = await visit(`network?${question}&method=likelihood-weighting&tolerance=0.0001`);
    await user.until(async () => (await user.figures())['Ran on']).toBe(PLACE);
    await user.loseDevice();
    await user.reaches('Converged');
    expect(await user.messages()).toMatch(/lost.*went on with the CPU/);
    expect((await user.figures())['Ran on']).toBe('CPU');
    await expectEstimate(user, 0.32038835);
  });

  test('a lattice whose device is lost goes on with the CPU', async () => {
    const user = await visit('denoise?picture=ising&size=256');
    await user.until(() => user.figure('Sweeps')).toBeGreaterThan(0);
    await user.loseDevice();
    await user.until(async () => (await user.figures())['Ran on']).toBe('CPU');
    expect(await user.messages()).toMatch(/lost.*went on with the CPU/);
    await user.slide('field', 0.5);
    await user.until(() => user.figure('Magnetisation')).toBeGreaterThan(0.8);
  });
});
