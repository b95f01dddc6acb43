import { describe, expect, it } from 'vitest';
import { decode, hiddenMarkov, simulate } from '../../src/index.ts';
import { seededRandom } from '../../src/math/random.ts';

const SYMBOLS = ['a', 'b', 'c', 'd', 'never'];

/** A share of the transitions are 0, as are some emissions. No state emits the last symbol. */
function randomTables(size, zeros) {
  const random = seededRandom(size);
  const row = (length, share, kept) => {
    const weights = Array.from({ length }, (_, k) => (k !== kept && random() < share ? 0 : 0.01 + random() ** 3));
    const total = weights.reduce((a, b) => a + b);
    return weights.map((weight) => weight / total);
  };
  const states = Array.from({ length: size }, (_, k) => `s${k}`);
  const transition = states.map((_, k) => row(size, zeros, (k + 1) % size));
  const emission = states.map((_, k) => [...row(4, 0.3, k % 4), 0]);
  return { states, symbols: SYMBOLS, prior: row(size, 0), transition, emission };
}

/** The textbook recursion for the best score, and the score of a given path. */
function scores({ prior, transition, emission }, readings, path) {
  const emitted = (t, state) => (Number.isNaN(readings[t]) ? 0 : Math.log(emission[state][readings[t]]));
  let best = prior.map((_, j) => Math.log(prior.reduce((sum, p, k) => sum + p * transition[k][j], 0)) + emitted(0, j));
  let ofPath = best[path[0]];
  for (let t = 1; t < readings.length; t++) {
    const before = best;
    best = before.map((_, j) => Math.max(...before.map((s, k) => s + Math.log(transition[k][j]))) + emitted(t, j));
    ofPath += Math.log(transition[path[t - 1]][path[t]]) + emitted(t, path[t]);
  }
  return { best: Math.max(...best), ofPath };
}

describe.each([2, 3, 4, 5, 8, 13])('Viterbi on %i states', (size) => {
  it.each([0, 0.6])('finds the best path, and names an impossible row, with %d of the transitions 0', async (zeros) => {
    const tables = randomTables(size, zeros);
    const model = hiddenMarkov(tables);
    const drawn = simulate(model, 1500, { seed: 1 }).columns.Observation;
    const readings = drawn.map((symbol, t) => (t % 7 === 3 ? Number.NaN : symbol));
    const { columns } = await decode(model, { columns: { Observation: readings } });
    const { best, ofPath } = scores(tables, readings, columns.State);
    expect(ofPath).toBeCloseTo(best, 8);
    for (const row of [700, 1499]) {
      const impossible = decode(model, { columns: { Observation: readings.with(row, 4) } });
      await expect(impossible).rejects.toThrow(`row ${row + 1} has probability 0`);
    }
  });
});
