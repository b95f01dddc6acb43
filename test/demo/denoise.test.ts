/** The demo's Denoise view, in a browser. */
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { patch, roughness } from './readers.ts';
import { inBrowser } from './visitor.ts';

const SIDE = 96;

function levels(side, levelAt) {
  return Uint8Array.from({ length: side ** 2 }, (_, i) => levelAt(i % side, Math.floor(i / side), i));
}

function png(data) {
  const side = Math.sqrt(data.length);
  return sharp(data, { raw: { width: side, height: side, channels: 1 } })
    .png()
    .toBuffer();
}

const isInDisc = (x, y) => Math.hypot(x - SIDE / 2, y - SIDE / 2) < SIDE / 3;
/** A black disc on white. */
const disc = levels(SIDE, (x, y) => (isInDisc(x, y) ? 0 : 255));
/** A number from 0 to 1 that seems random. */
const scatter = (i) => (((Math.sin(i) * 43758.5453) % 1) + 1) % 1;

const downloaded = async (user, name) =>
  sharp(await user.download(name))
    .extractChannel(0)
    .raw()
    .toBuffer();
const percentRight = (restored, truth = disc) =>
  (100 * truth.filter((level, i) => level === restored[i]).length) / truth.length;

async function open(user, name, data) {
  await user.drop({ [name]: await png(data) });
  await user.hasChosen('picture', name);
}

inBrowser('Chromium without WebGPU', (visit) => {
  test('the patch prior finds the noise and removes it, as strongly as is asked', async () => {
    const user = await visit('denoise?size=256');
    expect(await user.text('#device')).toMatch(/^CPU only.*in workers/);
    await user.reaches('Done');
    const figures = await user.figures();
    expect(Number(figures['Noise found'].replace('σ = ', ''))).toBeCloseTo(30, -0.7);
    // Noise of deviation 30 is 18.6 dB.
    expect(await user.figure('PSNR')).toBeGreaterThan(31);
    const noisy = await roughness(user, 'left');
    expect(noisy).toBeGreaterThan(15);
    expect(await roughness(user, 'right')).toBeLessThan(noisy / 5);

    await user.goTo('race');
    await user.goTo('denoise');
    expect([await user.phase(), await user.figures()]).toEqual(['Done', figures]);

    const { x, y, width, height } = await (await user.page.$('#denoise-stage')).boundingBox();
    await user.page.mouse.move(x + width / 2, y + height / 2);
    await user.page.mouse.down();
    await user.page.mouse.move(x + width - 5, y + height / 2);
    await user.page.mouse.up();
    await user.until(() => roughness(user, 'right')).toBeGreaterThan(15);
    await user.slide('divider', 50);
    await user.page.focus('#denoise-stage');
    for (const key of '++++') await user.page.keyboard.press(key);
    await user.until(() => roughness(user, 'left')).toBeLessThan(noisy / 2);
    await user.page.keyboard.press('0');

    await user.slide('strength', -12);
    await user.until(() => user.figure('PSNR')).toBeLessThan(25);
    expect((await user.figures())['Noise found']).toBe(figures['Noise found']);
  });

  test('the figures and the download are of one picture, whatever is pressed in between', async () => {
    const user = await visit('denoise?picture=grey&size=256&method=gibbs');
    await open(user, 'disc.png', disc);
    // The picture is still being prepared, and is of another kind than the last.
    await user.slide('strength', 1);
    await user.slide('noise', 10);
    await user.until(() => user.figure('Sweeps')).toBeGreaterThan(0);
    expect(await user.text('#denoise-noise-reading')).toBe('10% flipped');
    await user.press('pause');
    await user.reaches('Paused');
    await user.slide('strength', 0);
    await user.press('full-speed');
    await user.reaches('Done');
    expect(await user.isEnabled('pause')).toBe(false);
    const right = percentRight(await downloaded(user, 'disc-estimate.png'));
    expect(right).toBeGreaterThan(98.5);
    expect(await user.figure('Accuracy')).toBeCloseTo(right, 1);
    await user.choose('show', 'sample');
    await user.until(() => user.figure('Accuracy of the estimate')).toBeCloseTo(right, 1);

    await user.choose('method', 'icm');
    await user.slide('strength', -12);
    await user.press('restart');
    await user.until(() => user.figure('Accuracy')).toBeLessThan(92);
    await user.press('reset');
    await user.until(() => user.figure('Accuracy')).toBeGreaterThan(94);

    await user.reaches('Done');
    const figures = await user.figures();
    await user.open('notes.png', 'no picture');
    await user.until(user.notices).toContain('notes.png: this browser cannot read it as a picture');
    expect([await user.phase(), await user.figures()]).toEqual(['Done', figures]);
    expect(await user.isEnabled('download')).toBe(true);
  });

  test('a faint scan with a dark edge can be taken as black and white, and the next file is not', async () => {
    const user = await visit('denoise?picture=binary&size=256&method=icm');
    const isInk = (x, y) => x > 10 && y % 12 < 3;
    await open(
      user,
      'faint.png',
      levels(SIDE, (x, y, i) => (x < 2 ? 10 : (isInk(x, y) ? 170 : 225) + 8 * scatter(i))),
    );
    await user.choose('kind', 'binary');
    await user.reaches('Done');
    const truth = levels(SIDE, (x, y) => (x < 2 || isInk(x, y) ? 0 : 255));
    expect(percentRight(await downloaded(user, 'faint-estimate.png'), truth)).toBeGreaterThan(96);
    await open(
      user,
      'ramp.png',
      levels(SIDE, (x) => 2 * x),
    );
    expect(await user.value('kind')).toBe('auto');
  });

  test('a file that is noisy already is no measure of accuracy', async () => {
    const user = await visit('denoise?picture=binary&size=256&method=icm');
    await open(
      user,
      'speckled.png',
      disc.map((level, i) => (scatter(i) < 0.1 ? 255 - level : level)),
    );
    await user.slide('noise', 5);
    await user.reaches('Done');
    expect(await user.figures()).not.toHaveProperty('Accuracy');
    expect(await user.page.$eval('#denoise-quality', ({ dataset }) => dataset.empty)).toContain('noise of its own');
  });

  test('fine lines of a large page come out as an even grey at Fit', async () => {
    const user = await visit('denoise?picture=binary&size=256&method=icm&fullSpeed=yes');
    await open(
      user,
      'lines.png',
      levels(2048, (x) => (x % 4 < 2 ? 0 : 255)),
    );
    await user.until(() => user.figures()).toMatchObject({ Size: '2048 × 2048' });
    await user.reaches('Done');
    const shown = await patch(user, 'left');
    expect(Math.abs(shown.level - 128)).toBeLessThan(20);
    // Drawn from one site a pixel, neighbours would differ by about 128.
    expect(shown.roughness).toBeLessThan(64);
  });

  test("the lattice starts ordered, nears Onsager's values, and keeps its temperature at another size", async () => {
    const user = await visit('denoise?picture=ising&size=512&start=ordered');
    await user.slide('temperature', 2);
    await user.choose('size', '256');
    await user.until(() => user.figure('Sweeps')).toBeGreaterThan(60);
    await user.press('pause');
    await user.reaches('Paused');
    expect(await user.figures()).toMatchObject({ 'Onsager’s energy': '-1.746', 'Onsager’s magnetisation': '±0.911' });
    // One state of this size strays from each by about 0.007.
    expect(await user.figure('Energy a site')).toBeCloseTo(-1.746, 1);
    expect(await user.figure('Magnetisation')).toBeCloseTo(0.911, 1);
  });

  test('the uncertainty map is dark but for the edges', async () => {
    const user = await visit('denoise?picture=binary&size=256&fullSpeed=yes&show=uncertainty');
    await user.reaches('Done');
    const map = await downloaded(user, 'binary-uncertainty.png');
    const mean = (first, rows) =>
      map.subarray(256 * first, 256 * (first + rows)).reduce((a, b) => a + b) / (256 * rows);
    // The top of the picture is blank, and the star's rays meet 69% of the way down.
    expect(mean(170, 14)).toBeGreaterThan(1.5 * mean(4, 14));
    expect((await patch(user, 'right')).level).toBeLessThan(128);
  });
});
