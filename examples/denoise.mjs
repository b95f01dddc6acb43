// Draws a picture, spoils it with noise, restores it with no parameter given, and saves the three side by side.
import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { denoise, psnr } from 'ergodic';
import sharp from 'sharp';

const [width, height] = [400, 300];

/** Hills under a setting sun. */
function colourAt(x, y) {
  if (y > 235 + 22 * Math.sin(x / 70 + 2)) return [30, 70 + x / 12, 55];
  if (y > 180 + 30 * Math.sin(x / 45) + 6 * Math.sin(x / 11)) return [85, 65, 120];
  if (Math.hypot(x - 250, y - 120) < 48) return [240, 215, 110];
  return [70 + 0.8 * y, 110 + 0.2 * y, 200 - 0.5 * y];
}

const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());

const clean = { width, height, data: new Uint8ClampedArray(3 * width * height) };
for (let pixel = 0; pixel < width * height; pixel++) {
  clean.data.set(colourAt(pixel % width, Math.floor(pixel / width)), 3 * pixel);
}
const noisy = { width, height, data: clean.data.map((level) => level + 30 * normal()) };

const result = await denoise(noisy, { clean });

const path = resolve('out', 'denoised.png');
await mkdir('out', { recursive: true });
const raw = { width, height, channels: 3 };
const panels = await Promise.all(
  [clean, noisy, result.picture].map(({ data }) => sharp(data, { raw }).png().toBuffer()),
);
await sharp(panels, { join: { across: 3, shim: 8, background: 'white' } }).toFile(path);

console.log(
  `Denoising a ${width} × ${height} picture, whose noise was estimated at ${result.parameters.noise} levels:`,
);
console.log(`PSNR rose from ${psnr(noisy, clean).toFixed(1)} to ${result.psnr.toFixed(1)} dB.`);
console.log(`The clean, noisy and restored pictures are in ${path}`);
