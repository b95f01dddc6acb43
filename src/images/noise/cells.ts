/** A sample of small squares of a picture, with their power spectra on the device. */
import type { DeviceBuffer } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { Scene } from '../scene.ts';
import { BLOCK_PIXELS, cosineTable, type NoiseGrowth, onBlocks } from './model.ts';

/**
 * A cell's mean level, and its shares of clipped samples, of holes, and of rows that have one colour. `evenness` is the
 * squared mean size of the steps between neighbours over their mean square: 0.64 for Gaussian noise, and little at an
 * edge.
 */
const CELL = recordLayout('CELL', ['level', 'clipped', 'holes', 'constant', 'evenness']);
export type NoiseCell = typeof CELL.offsets & { readonly index: number };

const MAX_CELLS = 4096;

export class CellSpectra {
  private constructor(
    private readonly scene: Scene,
    private readonly powers: DeviceBuffer,
    readonly cells: readonly NoiseCell[],
  ) {}

  /** The cells cover a small picture about four times over. Their spectra are of the stabilised levels. */
  static async measure(scene: Scene, growth: NoiseGrowth): Promise<CellSpectra> {
    const { device, picture } = scene;
    const count = Math.min(MAX_CELLS, 64 * Math.ceil(device.pixels / 4096));
    const powers = device.backend.buffer(count * BLOCK_PIXELS * picture.colours);
    const facts = device.backend.buffer(count * CELL.words);
    const call = {
      shaders: ['images/noise/cells.wgsl'],
      buffers: { powers, facts },
      constants: CELL.constants,
    } as const;
    await device.run(onBlocks(scene, cosineTable(scene), growth, { ...call, cost: 2000 * picture.colours }), count);
    const values = await device.take(facts);
    const cells = Array.from({ length: count }, (_, index): NoiseCell => {
      const members = Object.entries(CELL.offsets).map(([name, word]) => [name, values[word * count + index]]);
      return { index, ...Object.fromEntries(members) };
    });
    return new CellSpectra(scene, powers, cells);
  }

  get coefficients(): number {
    return this.powers.words / this.cells.length;
  }

  /** For each list of weights of the coefficients: every cell's weighted sum of powers. */
  energies(weights: readonly (readonly number[])[]): Promise<Float32Array[]> {
    return this.weigh(weights, this.cells.length, 1, this.cells.length);
  }

  /** For each list of weights of the cells: every coefficient's weighted sum of powers. */
  spectra(weights: readonly ArrayLike<number>[]): Promise<Float32Array[]> {
    return this.weigh(weights, this.coefficients, this.cells.length, 1);
  }

  close(): void {
    this.scene.device.backend.free(this.powers);
  }

  private async weigh(
    rows: readonly ArrayLike<number>[],
    sums: number,
    sumStep: number,
    termStep: number,
  ): Promise<Float32Array[]> {
    const { device } = this.scene;
    const terms = rows[0].length;
    const table = new Float32Array(rows.length * terms);
    for (const [i, row] of rows.entries()) table.set(row, i * terms);
    const [weights, totals] = [table, rows.length * sums].map((contents) => device.backend.buffer(contents));
    const buffers = { powers: this.powers, weights, totals };
    const params = { sums, terms, sumStep, termStep };
    await device.run({ shaders: ['images/noise/weigh.wgsl'], buffers, params, cost: terms }, totals.words);
    const values = await device.take(totals);
    device.backend.free(weights);
    return rows.map((_, i) => values.subarray(i * sums, (i + 1) * sums));
  }
}
