/** Independent truth for the grid tests: energies written out plainly, enumeration, and seeded pictures. */

export { flipped, noisy } from '../images/noise.ts';

export function pictureOf(width, height, level, channels = 1) {
  const data = new Uint8Array(width * height * channels).map((_, i) => {
    const pixel = Math.floor(i / channels);
    return level(pixel % width, Math.floor(pixel / width), i % channels);
  });
  return { width, height, data };
}

export const blobs = (width, height) =>
  pictureOf(width, height, (x, y) => (Math.sin(x / 9) + Math.cos(y / 7 + x / 31) > 0.2 ? 255 : 0));

export const shapes = (width, height, channels = 1) =>
  pictureOf(
    width,
    height,
    (x, y, channel) =>
      50 + 20 * channel + (Math.hypot(x - width / 2, y - height / 2) < height / 3 ? 100 : 0) + (x >> 3),
    channels,
  );

/** Σ single(pixel, value) + Σ pair(value, value′) over 4-neighbours. */
export function gridEnergy(width, values, single, pair) {
  let energy = 0;
  for (let i = 0; i < values.length; i++) {
    energy += single(i, values[i]);
    if (i % width > 0) energy += pair(values[i], values[i - 1]);
    if (i >= width) energy += pair(values[i], values[i - width]);
  }
  return energy;
}

export function torusEnergy(spins, size, field) {
  let energy = 0;
  for (let i = 0; i < spins.length; i++) {
    const right = i - (i % size) + ((i + 1) % size);
    energy -= spins[i] * (spins[right] + spins[(i + size) % spins.length] + field);
  }
  return energy;
}

export function binaryEnergy(x, { width, data }, { h, beta, eta }) {
  const spin = (level) => (level > 127 ? 1 : -1);
  return gridEnergy(
    width,
    x,
    (i, v) => spin(v) * (h - eta * spin(data[i])),
    (a, b) => -beta * spin(a) * spin(b),
  );
}

export function greyEnergy(x, { width, data }, { lambda, power, truncate, mask }) {
  return gridEnergy(
    width,
    x,
    (i, v) => (mask?.data[i] === 0 ? 0 : (v - data[i]) ** 2),
    (a, b) => lambda * Math.min(Math.abs(a - b) ** power, truncate ?? Infinity),
  );
}

/** Every assignment of `values` to so many sites (the first site fastest), with its energy and probability. */
export function enumerate(sites, values, energyOf, temperature = 1) {
  const states = Array.from({ length: values.length ** sites }, (_, code) => {
    const state = Array.from(
      { length: sites },
      (_, i) => values[Math.floor(code / values.length ** i) % values.length],
    );
    return { state, energy: energyOf(state), probability: 0 };
  });
  const lowest = states.reduce((min, { energy }) => Math.min(min, energy), Infinity);
  const total = states.reduce((sum, { energy }) => sum + Math.exp((lowest - energy) / temperature), 0);
  for (const each of states) each.probability = Math.exp((lowest - each.energy) / temperature) / total;
  return {
    states,
    lowest,
    mean: (f) => states.reduce((sum, each) => sum + each.probability * f(each.state, each.energy), 0),
  };
}
