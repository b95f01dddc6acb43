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
  ['png', 3],
  ['PNG', 4],
  ['tiff', 1],
  ['tif', 4],
  ['webp', 3],
  ['webp', 4],
])('writes and reads .%s with %d channels without loss', async (extension, channels) => {
  const path = join(folder, `round-${channels}.${extension}`);
  await writeImage(path, ramp(channels));
  expect(plain(await readImage(path))).toEqual(ramp(channels));
});

it('keeps the alpha of a grey image', async () => {
  const path = join(folder, 'grey-alpha.png');
  await writeImage(path, ramp(2));
  const { data, channels } = await readImage(path);
  expect([...data.filter((_, i) => i % channels === 0 || i % channels === channels - 1)]).toEqual([...ramp(2).data]);
});

it('reads palette, 1-bit and 16-bit files as their levels', async () => {
  const bits = blobs(33, 9);
  const wide = (picture, channels) =>
    sharp(
      Uint16Array.from(picture.data, (level) => 257 * level),
      { raw: { ...picture, channels } },
    );
  const files = [
    [bits, source(bits).png({ palette: true, colours: 2 })],
    [bits, source(bits).toColourspace('b-w').tiff({ bitdepth: 1, compression: 'ccittfax4', miniswhite: true })],
    [ramp(1), wide(ramp(1), 1).toColourspace('grey16').png()],
    [ramp(1), wide(ramp(1), 1).toColourspace('grey16').tiff({ compression: 'none' })],
    [ramp(3), wide(ramp(3), 3).toColourspace('rgb16').png()],
  ];
  for (const [expected, encoder] of files) {
    const { data, channels } = await readImage(saved('deep', await encoder.toBuffer()));
    const step = channels / (expected.channels ?? 1);
    expect([...data.filter((_, i) => i % step === 0)]).toEqual([...expected.data]);
  }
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
