/** `segment`: a Potts model on a grid, swept by heat-bath sampling, annealing or iterated conditional modes. */

import type { Dispatch, Shader } from '../../backends/backend.ts';
import { indexOfLargest } from '../../math/log-space.ts';
import { checkInteger, checkNumber } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { RunContext } from '../../runtime/context.ts';
import { checkOptions, JOB_OPTIONS, type JobOptions, type OptionChecks } from '../../runtime/options.ts';
import type { JobResult } from '../../runtime/result.ts';
import { Checkerboard, type LatticeBuffers } from '../lattice.ts';
import { checkPictureSize, MAX_PIXELS } from '../raster.ts';
import {
  cooling,
  DESCENT,
  defaultSweeps,
  GRID_METHOD_OPTIONS,
  type GridMethod,
  type GridMethodOptions,
  type SweepSchedule,
  sampling,
} from '../schedule.ts';
import { type LatticeContext, openForGrid, type ScheduledSweep, Stepper, type SweepProgress } from '../stepper.ts';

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

export interface SegmentOptions extends GridMethodOptions, JobOptions<SweepProgress> {}

export interface Segmentation extends JobResult<GridMethod> {
  /** Each pixel's label: from `gibbs` its most probable one, else that of the lowest energy found. */
  readonly labels: Uint8Array;
  /** From `gibbs`: the probability of each label at each pixel, in the order of the costs. */
  readonly marginals?: Float32Array;
  readonly energy: number;
  readonly sweeps: number;
}

const SEGMENT_OPTIONS: OptionChecks<SegmentOptions> = { ...GRID_METHOD_OPTIONS, ...JOB_OPTIONS };
const SHADERS: Shader[] = ['lattice/neighbours.wgsl', 'lattice/last-change.wgsl', 'lattice/potts/sweep.wgsl'];
/** Stands for an infinite cost, since WGSL does not promise infinities. */
const FORBIDDEN = 1e30;
/** What one label of one pixel adds to a sweep on a CPU core. */
const SECONDS_PER_COST = 2e-9;

/** Checks a grid, and returns each pixel's cheapest label. */
function cheapestLabels({ width, height, labels, costs, beta }: PottsGrid): Uint8Array {
  checkPictureSize('the grid', width, height);
  checkInteger('labels', labels ?? null, 1, 256);
  checkNumber('beta', beta ?? null, 0, 1e9);
  const size = width * height * labels;
  if (size > MAX_PIXELS) throw new InputError(`the grid has ${size} costs; the limit is ${MAX_PIXELS}`);
  if (costs?.length !== size)
    throw new InputError(`${width} × ${height} pixels and ${labels} labels need ${size} costs, not ${costs?.length}`);
  const point = (pixel: number): string => `(${pixel % width}, ${Math.floor(pixel / width)})`;
  return new Uint8Array(width * height).map((_, pixel) => {
    let best = 0;
    for (let label = 0; label < labels; label++) {
      const cost = costs[pixel * labels + label];
      if (typeof cost !== 'number' || !(cost > -Infinity)) {
        throw new InputError(`the cost of label ${label} at ${point(pixel)} must be a number or Infinity, not ${cost}`);
      }
      if (cost < costs[pixel * labels + best]) best = label;
    }
    if (costs[pixel * labels + best] === Infinity) throw new InputError(`every label is forbidden at ${point(pixel)}`);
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

function scheduleOf({ method, sweeps, temperature }: GridMethodOptions, { costs, beta }: PottsGrid): SweepSchedule {
  if (method === 'icm') return DESCENT;
  const planned = sweeps ?? defaultSweeps(1e8, costs.length, 60, 1000);
  if (method !== 'anneal') return sampling(planned, temperature ?? 1);
  const hot = temperature ?? 1.2 * beta;
  return hot === 0 ? DESCENT : cooling(planned, hot, hot / 10);
}

/** Writes the costs as floats, in a plane for each label. */
function writeCosts(grid: Checkerboard, target: LatticeBuffers, potts: PottsGrid, cheapest: Uint8Array): void {
  grid.write([target], (words, start, firstPixel, sites) => {
    const { labels, costs } = potts;
    const planes = new Float32Array(words.buffer);
    const planeWords = words.length / labels;
    for (let site = 0, pixel = firstPixel; site < sites; site++, pixel += 2) {
      // Only differences matter, and taking them here keeps them from being lost in single precision.
      const minCost = costs[pixel * labels + cheapest[pixel]];
      for (let label = 0; label < labels; label++)
        planes[label * planeWords + start + site] = Math.min(FORBIDDEN, costs[pixel * labels + label] - minCost);
    }
  });
}

async function readMarginals(
  grid: Checkerboard,
  counts: LatticeBuffers,
  { labels, costs }: PottsGrid,
  averaged: number,
): Promise<Float32Array> {
  const marginals = new Float32Array(costs.length);
  await grid.read(counts, (words, start, firstPixel, sites) => {
    for (let label = 0; label < labels; label++) {
      const from = (label * words.length) / labels + start;
      for (let site = 0; site < sites; site++)
        marginals[(firstPixel + 2 * site) * labels + label] = words[from + site] / averaged;
    }
  });
  return marginals;
}

async function labelGrid(
  context: LatticeContext,
  potts: PottsGrid,
  cheapest: Uint8Array,
  options: SegmentOptions,
): Promise<Segmentation> {
  const { width, height, labels, beta } = potts;
  const schedule = scheduleOf(options, potts);
  const words = potts.costs.length;
  const expectedSweeps = schedule.sweeps + 5;
  const backend = await openForGrid(context, words, words * expectedSweeps * SECONDS_PER_COST, {
    invocations: (width * height) / 2,
    dispatches: 2 * expectedSweeps,
    // The costs go up, and as many counts may come back.
    bytes: 8 * words,
  });
  const grid = new Checkerboard(backend, { width, height, sitesPerWord: 1 }, labels, context.seed);
  const [state, costs] = [grid.allocate(), grid.allocate(labels)];
  const counts = schedule.at(schedule.sweeps).average ? grid.allocate(labels) : grid.placeholder();
  grid.writeSites(state, cheapest);
  writeCosts(grid, costs, potts, cheapest);

  const kernel = await grid.compile(SHADERS, { FORBIDDEN });
  const dispatchesOf = ({ index, temperature, average }: ScheduledSweep): Dispatch[] =>
    grid.dispatches(
      kernel,
      state,
      { costs, counts },
      { sweep: index, labels, beta, temperature, average: average ? 1 : 0 },
    );
  const sweep = (batch: readonly ScheduledSweep[]): void => grid.submit(batch.flatMap(dispatchesOf));
  const stepper = new Stepper(context, { grid, sweep }, schedule);
  await stepper.finish();

  const { averaged, sweeps } = stepper;
  const marginals = averaged > 0 ? await readMarginals(grid, counts, potts, averaged) : undefined;
  const chosen = new Uint8Array(width * height);
  if (marginals) {
    for (let pixel = 0, at = 0; pixel < chosen.length; pixel++, at += labels)
      chosen[pixel] = indexOfLargest(marginals, at, at + labels) - at;
  } else await grid.readSites(state, chosen);
  const energy = energyOf(potts, chosen);
  return { labels: chosen, marginals, energy, sweeps, ...context.result(options.method ?? 'gibbs') };
}

/** Labels a grid from the caller's own costs, smoothed by a Potts prior. */
export async function segment(grid: PottsGrid, options: SegmentOptions = {}): Promise<Segmentation> {
  checkOptions('segment', options, SEGMENT_OPTIONS);
  const context = new RunContext(options);
  const cheapest = cheapestLabels(grid);
  return context.closeAfter(() => context.withCpuFallback(() => labelGrid(context, grid, cheapest, options)));
}
