/** Pictures to restore, and their errors. */
import { seededRandom } from '../../src/math/random.ts';
import { pictureOf } from '../lattice/truth.ts';

/** Discs of every size that hide one another, which have much the statistics of a photograph. */
export function leaves(side, channels = 1) {
  const random = seededRandom(7);
  const discs = Array.from({ length: 500 }, () => ({
    x: side * random(),
    y: side * random(),
    radius: 2.5 / Math.sqrt(random() + 0.005),
    levels: Array(3)
      .fill(50 + 120 * random())
      .map((level) => level + 30 * random()),
  }));
  const top = (x, y) => discs.find((disc) => (disc.x - x) ** 2 + (disc.y - y) ** 2 < disc.radius ** 2);
  return pictureOf(side, side, (x, y, channel) => top(x, y)?.levels[channel] ?? 128, channels);
}

/** A disc and a slanted bar on smooth shading, from about 40 to 215. */
export function stillLife(width, height, channels = 1) {
  const level = (x, y, channel) => {
    if (Math.hypot(x - 0.65 * width, y - 0.4 * height) < height / 4) return 200 - 40 * channel + y / 8;
    return Math.abs(y - 0.6 * x - 0.5 * height) < 9
      ? 40 + 25 * channel
      : 70 + (90 * x) / width + 15 * Math.sin(y / 19 + channel);
  };
  return pictureOf(width, height, level, channels);
}

/** The root mean square difference, over the samples that are chosen. */
export function rmsError(picture, clean, chosen = (_index) => true) {
  const squares = Array.from(clean.data, (truth, i) => (picture.data[i] - Number(truth)) ** 2).filter((_, i) =>
    chosen(i),
  );
  return Math.sqrt(squares.reduce((sum, square) => sum + square, 0) / squares.length);
}
