/** The demo's Denoise view, in a browser. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { inBothBrowsers } from './visitor.ts';

const SIDE = 96;

/** A dark disc on white. */
const disc = Uint8Array.from({ length: SIDE ** 2 }, (_, i) =>
  Math.hypot((i % SIDE) - SIDE / 2, Math.floor(i / SIDE) - SIDE / 2) < SIDE / 3 ? 0 : 255,
);

/** The mean difference between neighbours, and the mean level, in a patch just left or right of the stage's middle. */
async function patch(user, side) {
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

const roughness = async (user, side) => (await patch(user, side)).roughness;
const pick = (user, value) => user.page.click(`#denoise label:has([value=${value}])`);

async function download(user, name) {
  const session = await user.page.createCDPSession();
  await session.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: user.folder });
  await user.press('download');
  await user.until(() => existsSync(join(user.folder, name))).toBe(true);
  return sharp(join(user.folder, name)).extractChannel(0).raw().toBuffer();
}

inBothBrowsers((visit, { webgpu, place }) => {
  test('opens running on a colour picture, which comes out smooth beyond the divider', async () => {
    const user = await visit('denoise?size=256');
    expect(await user.text('#device')).toMatch(webgpu ? /^Software adapter.*not a GPU/ : /^CPU only.*in workers/);
    // Noise of deviation 30 is 18.6 dB.
    await user.until(() => user.figure('PSNR')).toBeGreaterThan(28);
    await user.press('pause');
    await user.reaches('Paused');
    expect(await user.figures()).toMatchObject({ Size: '256 × 256', 'Ran on': place });
    expect(await user.figure('Updates a second')).toBeGreaterThan(0);
    const noisy = await roughness(user, 'left');
    expect(noisy).toBeGreaterThan(15);
    expect(await roughness(user, 'right')).toBeLessThan(noisy / 3);
    expect(await user.count('#denoise-quality canvas', [0x12, 0x80, 0x5a])).toBeGreaterThan(100);

    const { x, y, width, height } = await (await user.page.$('#denoise-stage')).boundingBox();
    await user.page.mouse.move(x + width / 2, y + height / 2);
    await user.page.mouse.down();
    await user.page.mouse.move(x + width - 5, y + height / 2);
    await user.page.mouse.up();
    await user.until(() => roughness(user, 'right')).toBeGreaterThan(15);

    await user.page.focus('#denoise-stage');
    for (const key of '++++') await user.page.keyboard.press(key);
    await user.until(() => roughness(user, 'left')).toBeLessThan(noisy / 2);
    await user.page.keyboard.press('0');
    await user.until(() => roughness(user, 'left')).toBeCloseTo(noisy, 0);
  });

  test('a dropped picture is given noise, restored and downloaded', async () => {
    const user = await visit('denoise?picture=binary&size=256');
    await user.press('full-speed');
    await pick(user, 'anneal');
    await user.drop(
      'disc.png',
      await sharp(disc, { raw: { width: SIDE, height: SIDE, channels: 1 } })
        .png()
        .toBuffer(),
    );
    await user.until(async () => (await user.figures()).Size).toBe('96 × 96');
    await user.slide('noise', 10);
    await user.reaches('Done');
    expect(await user.text('#denoise-noise-reading')).toBe('10% flipped');
    const restored = await download(user, 'disc-estimate.png');
    const right = (100 * disc.filter((level, i) => level === restored[i]).length) / disc.length;
    expect(right).toBeGreaterThan(98.5);
    expect(await user.figure('Accuracy')).toBeCloseTo(right, 1);

    // With no coupling, the best that any method can do is to keep the noise.
    await pick(user, 'icm');
    await user.slide('beta', 0);
    await user.until(() => user.figure('Accuracy')).toBeLessThan(92);
    await user.press('reset');
    await user.until(() => user.figure('Accuracy')).toBeGreaterThan(94);

    await user.open('notes.png', 'no picture');
    await user.reaches('Failed');
    expect(await user.messages()).toContain('notes.png: this browser cannot read it as a picture');
  });

  test('the Ising lattice follows its temperature slider', async () => {
    const user = await visit('denoise?picture=ising&size=256');
    await user.page.waitForSelector('#denoise-temperature');
    await user.slide('temperature', 3);
    await user.until(() => user.figure('Sweeps')).toBeGreaterThan(0);
    const since = await user.figure('Sweeps');
    await user.until(() => user.figure('Sweeps')).toBeGreaterThan(since + 20);
    await user.press('pause');
    await user.reaches('Paused');
    // Onsager's value. One state of this size strays from it by about 0.008.
    expect(Math.abs((await user.figure('Energy a site')) + 0.8173)).toBeLessThan(0.05);
    await user.press('pause');
    if (webgpu) {
      await user.loseDevice();
      await user.until(async () => (await user.figures())['Ran on']).toBe('CPU');
      expect(await user.messages()).toMatch(/lost.*went on with the CPU/);
    }
    await user.slide('temperature', 1.5);
    await user.slide('field', 0.5);
    await user.until(async () => (await patch(user, 'right')).level).toBeGreaterThan(245);
    await user.until(() => user.figure('Magnetisation')).toBeGreaterThan(0.95);
  });

  test.skipIf(webgpu)('the uncertainty map is dark but for the edges', async () => {
    const user = await visit('denoise?picture=binary&size=256');
    await user.press('full-speed');
    await pick(user, 'uncertainty');
    await user.reaches('Done');
    const map = await download(user, 'binary-uncertainty.png');
    const mean = (first, rows) =>
      map.subarray(256 * first, 256 * (first + rows)).reduce((a, b) => a + b) / (256 * rows);
    // The top of the picture is blank, and the star's rays meet 69% of the way down.
    expect(mean(170, 14)).toBeGreaterThan(1.5 * mean(4, 14));
    expect((await patch(user, 'right')).level).toBeLessThan(128);
  });
});
