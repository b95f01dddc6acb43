/** Image files, and the commands `denoise` and `ising`. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import sharp from 'sharp';
import { afterAll, expect, it, vi } from 'vitest';
import { addDenoise } from '../../src/cli/commands/denoise.ts';
import { addIsing } from '../../src/cli/commands/ising.ts';
import { readImage, writeImage } from '../../src/cli/files/image.ts';
import { grainy } from '../images/noise.ts';
import { stillLife } from '../images/scenes.ts';
import { blobs, flipped, pictureOf } from '../lattice/truth.ts';

const folder = mkdtempSync(join(tmpdir(), 'ergodic-images-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const ramp = (channels) => ({
  ...pictureOf(5, 3, (x, y, channel) => 50 * x + 9 * y + 7 * channel, channels),
  channels,
});
const source = ({ width, height, data }, channels = 1) => sharp(data, { raw: { width, height, channels } });
const plain = (raster) => ({ ...raster, data: new Uint8Array(raster.data) });

async function command(...args) {
  const program = new Command().exitOverride();
  for (const add of [addDenoise, addIsing]) add(program);
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await program.parseAsync([...args, '--backend', 'cpu', '--seed', '1'], { from: 'user' });
    return write.mock.calls.map(([text]) => text).join('');
  } finally {
    write.mockRestore();
  }
}

it.each([
  ['pgm', 1],
  ['png', 1],
  ['png', 2],
  ['png', 3],
  ['PNG', 4],
  ['tiff', 1],
  ['tif', 4],
  ['webp', 3],
  ['webp', 4],
])('writes and reads .%s with %d channels without loss', async (extension, channels) => {
  const path = join(folder, `round-${channels}.${extension}`);
  await writeImage(path, ramp(channels));
  expect(plain(await readImage(path))).toMatchObject(ramp(channels));
});

it('reads palette and 1-bit files as their levels', async () => {
  const bits = blobs(33, 9);
  const files = [
    [bits, source(bits).png({ palette: true, colours: 2 })],
    [bits, source(bits).toColourspace('b-w').tiff({ bitdepth: 1, compression: 'ccittfax4', miniswhite: true })],
  ];
  for (const [expected, encoder] of files) {
    const { data, channels } = await readImage(saved('deep', await encoder.toBuffer()));
    const step = channels / (expected.channels ?? 1);
    expect([...data.filter((_, i) => i % step === 0)]).toEqual([...expected.data]);
  }
});

const deep = (type, channels, from, step) => ({
  ...ramp(channels),
  data: type.from(ramp(channels).data, (level) => from + step * level),
});

/** The warnings of a call. */
async function warningsOf(call) {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    await call();
    return write.mock.calls.join('');
  } finally {
    write.mockRestore();
  }
}

it.each([
  ['png', Uint16Array, 1000, 3],
  ['tif', Uint16Array, 1000, 3],
  ['tif', Int8Array, -120, 1],
  ['tif', Int16Array, -30_000, 211],
  ['tif', Int32Array, -2e9, 12_345_677],
  ['tif', Float32Array, -0.37, 0.0101],
])('keeps the samples of a .%s of %o', async (extension, type, from, step) => {
  for (const channels of type === Uint16Array ? [1, 2, 3, 4] : [1, 3]) {
    const [path, picture] = [join(folder, `deep.${extension}`), deep(type, channels, from, step)];
    expect(await warningsOf(() => writeImage(path, picture))).toBe('');
    expect(await readImage(path)).toMatchObject(picture);
  }
});

it.each([
  ['pgm', deep(Uint16Array, 1, 0, 257), 'black stands for 0 and white for 65535', ramp(1).data],
  [
    'pgm',
    deep(Uint16Array, 1, 1000, 1),
    'black stands for 1000 and white for 1218',
    ramp(1).data.map((x) => Math.round((255 * x) / 218)),
  ],
  ['png', deep(Float32Array, 3, 0, 1 / 255), 'cannot hold 32-bit float samples', deep(Uint16Array, 3, 0, 257).data],
])('converts the depth for .%s, and says how', async (extension, picture, warning, expected) => {
  const path = join(folder, `shallow.${extension}`);
  expect(await warningsOf(() => writeImage(path, picture))).toContain(warning);
  expect([...(await readImage(path)).data]).toEqual([...expected]);
});

/** The colours as a viewer that follows profiles shows them. */
const shown = (path) => sharp(path).toColourspace('srgb').raw().toBuffer();
const largestGap = (a, b) => Math.max(...a.map((level, i) => Math.abs(level - b[i])));
const flat = { width: 16, height: 16, data: pictureOf(16, 16, (_x, _y, channel) => [200, 90, 60][channel], 3).data };

it.each(['png', 'jpg', 'tif', 'webp'])('keeps the profile and the resolution in .%s', async (extension) => {
  const input = saved(
    'wide.png',
    await source(flat, 3).withMetadata({ density: 300 }).withIccProfile('p3').png().toBuffer(),
  );
  const output = join(folder, `wide-out.${extension}`);
  expect(await warningsOf(() => command('denoise', input, '-o', output))).toBe('');
  const [before, after] = await Promise.all([input, output].map((path) => sharp(path).metadata()));
  expect(after.icc).toEqual(before.icc);
  // sharp does not read the resolution that a WebP has in its EXIF, as 300,000 / 1000.
  if (extension === 'webp') expect(after.exif.includes(Buffer.from(Uint32Array.of(300_000, 1000).buffer))).toBe(true);
  else expect(after.density).toBe(300);
  expect(largestGap(await shown(input), await shown(output))).toBeLessThanOrEqual(2);
});

it.each([
  ['tif', 'cmyk', ''],
  ['jpg', 'cmyk', ''],
  ['png', 'srgb', 'cannot hold CMYK, which is converted to sRGB'],
])('restores CMYK and writes it to .%s as %s', async (extension, space, warning) => {
  const input = saved('inks.tif', await source(flat, 3).toColourspace('cmyk').tiff({ compression: 'lzw' }).toBuffer());
  const output = join(folder, `inks-out.${extension}`);
  const warnings = await warningsOf(() => command('denoise', input, '-o', output));
  expect(warnings).toEqual(warning ? expect.stringContaining(warning) : '');
  expect((await sharp(output).metadata()).space).toBe(space);
  expect(largestGap(await shown(input), await shown(output))).toBeLessThanOrEqual(2);
});

it('says what noise it found', async () => {
  const input = join(folder, 'grain.png');
  await writeImage(input, { ...grainy(stillLife(96, 80), 12), channels: 1 });
  const report = await command('denoise', input, '-o', join(folder, 'grain-out.png'));
  expect(report).toMatch(/noise +deviation 1[12][.\d]*; correlation 0\.6\d between neighbours\n/);
});

it('turns an image upright', async () => {
  const { width, height, data, channels } = await readImage(
    saved('turned.png', await source(ramp(1)).withMetadata({ orientation: 6 }).png().toBuffer()),
  );
  expect([width, height, data[0], data[2 * channels]]).toEqual([3, 5, 18, 0]);
});

it('reads a PGM with comments, Windows line ends, and pixels that look like spaces', async () => {
  for (const header of ['P5 # made by hand\n2 1\n255\n', 'P5\r\n#\r\n2 1\r\n255\r\n']) {
    expect([...(await readImage(saved('odd.pgm', `${header}\n `))).data]).toEqual([10, 32]);
  }
});

it.each([
  ['', 'is empty'],
  ['hello', 'unsupported image format'],
  ['<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>', 'it is svg'],
  ['P2 1 1 255 0', 'only binary PGM'],
  ['P5 1 1 65535\nab', 'must be 255'],
  ['P5 4 4 255\nab', 'cut short'],
  ['P5 20000 20000 255\n', 'the limit is'],
])('refuses the file %j', async (text, message) => {
  await expect(readImage(saved('bad.png', text))).rejects.toThrow(message);
});

it('denoises from file to file, and leaves the output alone when it fails', async () => {
  const [input, clean, output, map] = ['in.pgm', 'clean.png', 'out.png', 'map.png'].map((name) => join(folder, name));
  await writeImage(input, { ...flipped(blobs(90, 70), 0.1), channels: 1 });
  await writeImage(clean, { ...blobs(90, 70), channels: 1 });
  const result = JSON.parse(
    await command('denoise', input, '-o', output, '--clean', clean, '--uncertainty', map, '--h', '-0.01', '--json'),
  );
  const { data } = blobs(90, 70);
  const wrong = (await readImage(output)).data.filter((level, i) => level !== data[i]);
  expect(result).toMatchObject({
    accuracy: 1 - wrong.length / 6300,
    parameters: { h: -0.01 },
    backend: 'cpu',
    seed: 1,
  });
  expect(await readImage(map)).toMatchObject({ width: 90, height: 70 });
  const before = readFileSync(output);
  const half = saved('half.png', before.subarray(0, before.length / 2));
  await expect(command('denoise', half, '-o', output)).rejects.toThrow('cannot read');
  await expect(command('denoise', input, '-o', output, '--beta', '-1')).rejects.toThrow('beta must be');
  await expect(command('denoise', input, '-o', join(folder, 'out.bmp'))).rejects.toThrow('end it in .png');
  expect(readFileSync(output)).toEqual(before);
});

it('prints the figures of an Ising run with their errors', async () => {
  expect(await command('ising', '--size', '64', '--temperature', '2')).toMatch(/energy +-1\.7\d+ ± 0\.00/);
});
