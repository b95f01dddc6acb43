import changes from '../../../shaders/lattice/changes.wgsl?raw';
import pottsSource from '../../../shaders/lattice/potts.wgsl?raw';
import words from '../../../shaders/lattice/words.wgsl?raw';
import type { Backend, BackendOptions } from '../../backends/backend.ts';
import { checkPictureSize, MAX_PIXELS } from '../../images/picture.ts';
import { checkMethod, type MethodOptions } from '../../images/settings.ts';
import { checkInteger, checkNumber } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { chooseSeed, seedParams } from '../../runtime/seed.ts';
import {
  type Board,
  bufferAt,
  compileWalk,
  eachRow,
  type Lattice,
  layOut,
  newBoard,
  placesOf,
  planeWords,
  runForGrid,
  walk,
} from '../lattice.ts';
import { type Origin, originOf } from '../run.ts';
import {
  affordable,
  cooling,
  DESCENT,
  type GridMethod,
  type Progress,
  type Schedule,
  Stepper,
  type Sweeper,
  sampling,
} from '../stepper.ts';

/** E = Σ cost(pixel, label) + β Σ [label ≠ label′], with each pair of 4-neighbours once. */
export interface PottsGrid {
  readonly width: number;
  readonly height: number;
  /** How many labels there are, up to 256. */
  readonly labels: number;
  /** By row, column and label, the label fastest. `Infinity` forbids a label at a pixel. */
  readonly costs: ArrayLike<number>;
  readonly beta: number;
}

export interface SegmentOptions extends MethodOptions, BackendOptions, Progress {
  readonly seed?: number;
}

export interface Segmentation extends Origin {
  /** Each pixel's label: from `gibbs` its most probable one, else that of the lowest energy found. */
  readonly labels: Uint8Array;
  /** From `gibbs`: the probability of each label at each pixel, in the order of the costs. */
  readonly marginals?: Float32Array;
  readonly energy: number;
  readonly method: GridMethod;
  readonly sweeps: number;
  readonly warnings: readonly string[];
  readonly seconds: number;
}

/** Stands for an infinite cost, which a GPU cannot be trusted with. */
const FORBIDDEN = 1e30;

/** Checks a grid, and returns each pixel's cheapest label. */
function cheapestLabels({ width, height, labels, costs, beta }: PottsGrid): Uint8Array {
  checkPictureSize('the grid', width, height);
  checkInteger('labels', labels ?? null, 1, 256);
  checkNumber('beta', beta ?? null, 0, 1e9);
  const size = width * height * labels;
  if (size > MAX_PIXELS) throw new InputError(`the grid has ${size} costs; the limit is ${MAX_PIXELS}`);
  if (costs?.length !== size)
    throw new InputError(`${width} × ${height} pixels and ${labels} labels need ${size} costs, not ${costs?.length}`);
  const place = (pixel: number): string => `(${pixel % width}, ${Math.floor(pixel / width)})`;
  return new Uint8Array(width * height).map((_, pixel) => {
    let best = 0;
    for (let label = 0; label < labels; label++) {
      const cost = costs[pixel * labels + label];
      if (typeof cost !== 'number' || !(cost > -Infinity)) {
        throw new InputError(`the cost of label ${label} at ${place(pixel)} must be a number or Infinity, not ${cost}`);
      }
      if (cost < costs[pixel * labels + best]) best = label;
    }
    if (costs[pixel * labels + best] === Infinity) throw new InputError(`every label is forbidden at ${place(pixel)}`);
    return best;
  });
}

function energyOf({ width, labels, costs, beta }: PottsGrid, chosen: Uint8Array): number {
  let energy = 0;
  for (let pixel = 0; pixel < chosen.length; pixel++) {
    energy += costs[pixel * labels + chosen[pixel]];
    if (pixel % width > 0 && chosen[pixel] !== chosen[pixel - 1]) energy += beta;
    if (pixel >= width && chosen[pixel] !== chosen[pixel - width]) energy += beta;
  }
  return energy;
}

function scheduleOf({ method, sweeps, temperature }: MethodOptions, { costs, beta }: PottsGrid): Schedule {
  if (method === 'icm') return DESCENT;
  const planned = sweeps ?? affordable(1e8, costs.length, 60, 1000);
  if (method !== 'anneal') return sampling(planned, temperature ?? 1);
  const hot = temperature ?? 1.2 * beta;
  return hot === 0 ? DESCENT : cooling(planned, hot, hot / 10);
}

/** Calls `visit` with each word of a board of `planes` planes, its pixel and its plane, a buffer at a time. */
async function readBoard(
  backend: Backend,
  lattice: Lattice,
  board: Board,
  planes: number,
  visit: (word: number, pixel: number, plane: number) => void,
): Promise<void> {
  for (const place of placesOf(lattice)) {
    const data = new Uint32Array(await backend.read(bufferAt(board, place)));
    const size = planeWords(lattice, place);
    eachRow(lattice, place, (word, pixel, sites) => {
      for (let plane = 0; plane < planes; plane++) {
        for (let site = 0; site < sites; site++) visit(data[plane * size + word + site], pixel + 2 * site, plane);
      }
    });
  }
}

/** Puts the costs and the first labels on the device. */
function upload(
  backend: Backend,
  lattice: Lattice,
  { labels, costs }: PottsGrid,
  cheapest: Uint8Array,
): { state: Board; prices: Board } {
  const [state, prices] = [newBoard(backend, lattice), newBoard(backend, lattice, labels)];
  for (const place of placesOf(lattice)) {
    const size = planeWords(lattice, place);
    const [first, planes] = [new Uint32Array(size), new Float32Array(labels * size)];
    eachRow(lattice, place, (word, start, sites) => {
      for (let site = 0, pixel = start; site < sites; site++, pixel += 2) {
        first[word + site] = cheapest[pixel];
        // Only differences matter, and taking them here keeps them from being lost in single precision.
        const least = costs[pixel * labels + cheapest[pixel]];
        for (let label = 0; label < labels; label++)
          planes[label * size + word + site] = Math.min(FORBIDDEN, costs[pixel * labels + label] - least);
      }
    });
    backend.write(bufferAt(state, place), first);
    backend.write(bufferAt(prices, place), planes);
  }
  return { state, prices };
}

/** Labels a grid from the caller's own costs, smoothed by a Potts prior. */
export async function segment(grid: PottsGrid, options: SegmentOptions = {}): Promise<Segmentation> {
  const started = performance.now();
  checkMethod(options);
  const cheapest = cheapestLabels(grid);
  const { labels, beta } = grid;
  const seed = chooseSeed(options.seed);
  const schedule = scheduleOf(options, grid);
  const work = grid.costs.length * (schedule.sweeps + 5) * 2e-9;
  const result = await runForGrid(options, grid.costs.length, work, async (backend) => {
    const lattice = layOut(backend, grid.width, grid.height, 1, labels);
    const { state, prices } = upload(backend, lattice, grid, cheapest);
    const counts = newBoard(backend, lattice, schedule.move(schedule.sweeps).average ? labels : 0);
    const kernel = await compileWalk(backend, lattice, { words, changes, potts: pottsSource });
    const sweep: Sweeper = (sweeps, lastChange) => {
      const dispatches = sweeps.flatMap(({ index, temperature, average }) =>
        placesOf(lattice).map((place) => {
          const buffers = { costs: bufferAt(prices, place), counts: bufferAt(counts, place), lastChange };
          const params = {
            ...seedParams(seed),
            sweep: index,
            channel: 0,
            labels,
            beta,
            temperature,
            average: average ? 1 : 0,
          };
          return walk(lattice, state, place, { kernel, buffers, params });
        }),
      );
      return backend.run(dispatches);
    };
    const stepper = new Stepper(backend, sweep, schedule);
    await stepper.finish(options);
    const { averaged, sweeps } = stepper;
    const chosen = new Uint8Array(cheapest.length);
    await readBoard(backend, lattice, state, 1, (label, pixel) => {
      chosen[pixel] = label;
    });
    const marginals = averaged > 0 ? new Float32Array(grid.costs.length) : undefined;
    if (marginals) {
      await readBoard(backend, lattice, counts, labels, (count, pixel, label) => {
        marginals[pixel * labels + label] = count / averaged;
        if (label === 0 || marginals[pixel * labels + label] > marginals[pixel * labels + chosen[pixel]])
          chosen[pixel] = label;
      });
    }
    const { method = 'gibbs' } = options;
    const energy = energyOf(grid, chosen);
    return { labels: chosen, marginals, energy, method, sweeps, ...originOf(backend, seed) };
  });
  return { ...result, seconds: (performance.now() - started) / 1000 };
}
