/** Exact figures of spin models: by enumeration, and by Kaufman's formula for the square torus. */

export const FIGURES = ['energy', 'magnetisation', 'signedMagnetisation', 'susceptibility', 'heatCapacity', 'binder'];

/** The edges [i, j, 1] of a periodic lattice. At size 2 each pair is joined twice. */
export function torusEdges(size, dimensions) {
  return Array.from({ length: size ** dimensions }, (_, site) =>
    Array.from({ length: dimensions }, (_, axis) => {
      const place = Math.floor(site / size ** axis) % size;
      return [site, site + (((place + 1) % size) - place) * size ** axis, 1];
    }),
  ).flat();
}

/** For E = −Σ J s s − Σ h s, a function from the temperature to every figure. */
export function enumeratedFigures(edges, fields) {
  const sites = fields.length;
  const states = Array.from({ length: 2 ** sites }, (_, code) => {
    const spin = (site) => 1 - 2 * ((code >> site) & 1);
    let [e, m] = [0, 0];
    for (const [i, j, coupling] of edges) e -= coupling * spin(i) * spin(j);
    for (const [site, field] of fields.entries()) [e, m] = [e - field * spin(site), m + spin(site)];
    return { e: e / sites, m: m / sites };
  });
  const lowest = states.reduce((min, { e }) => Math.min(min, e), Infinity);
  return (temperature) => {
    const weights = states.map(({ e }) => Math.exp((sites * (lowest - e)) / temperature));
    const sum = (f) => states.reduce((total, state, i) => total + weights[i] * f(state), 0);
    const total = sum(() => 1);
    const mean = (f) => sum(f) / total;
    const [energy, magnetisation] = [mean(({ e }) => e), mean(({ m }) => Math.abs(m))];
    return {
      energy,
      magnetisation,
      signedMagnetisation: mean(({ m }) => m),
      susceptibility: (sites * mean(({ m }) => (Math.abs(m) - magnetisation) ** 2)) / temperature,
      heatCapacity: (sites * mean(({ e }) => (e - energy) ** 2)) / temperature ** 2,
      binder: 1 - mean(({ m }) => m ** 4) / (3 * mean(({ m }) => m ** 2) ** 2),
    };
  };
}

/** Log Z of the square torus (Kaufman 1949). */
function kaufmanLogZ(size, beta) {
  const gamma = (l) =>
    l === 0
      ? 2 * beta + Math.log(Math.tanh(beta))
      : Math.acosh(Math.cosh(2 * beta) / Math.tanh(2 * beta) - Math.cos((Math.PI * l) / size));
  // Each product of 2 cosh and of 2 sinh, as the log of the first and the ratio of the second to it.
  const [even, odd] = [0, 1].map((first) => {
    const halves = Array.from({ length: size }, (_, r) => (size * gamma(2 * r + first)) / 2);
    const log = halves.reduce((sum, x) => sum + Math.abs(x) + Math.log1p(Math.exp(-2 * Math.abs(x))), 0);
    return { log, ratio: halves.reduce((product, x) => product * Math.tanh(x), 1) };
  });
  const terms = 1 + odd.ratio + Math.exp(even.log - odd.log) * (1 + even.ratio);
  return (size ** 2 / 2) * Math.log(2 * Math.sinh(2 * beta)) + odd.log + Math.log(terms / 2);
}

/** The energy and the heat capacity for each spin, by central differences. */
export function kaufmanFigures(size, temperature) {
  const [beta, step] = [1 / temperature, 5e-5];
  const [below, at, above] = [-step, 0, step].map((change) => kaufmanLogZ(size, beta + change) / size ** 2);
  return { energy: (below - above) / (2 * step), heatCapacity: (beta ** 2 * (below - 2 * at + above)) / step ** 2 };
}

/** `[estimate, truth, standardError]` for each point and each figure that `truthAt` gives. */
export function comparisonsOf(points, truthAt) {
  return points.flatMap((point) =>
    Object.entries(truthAt(point.temperature)).map(([name, truth]) => [point[name], truth, point.standardErrors[name]]),
  );
}
