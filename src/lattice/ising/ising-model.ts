/** One periodic lattice of the Ising model on a device: its start, its sweeps, and its energy and magnetisation. */
import type { Backend } from '../../backends/backend.ts';
import { checkNumber } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { checkOptions, type OptionChecks, option } from '../../runtime/options.ts';
import { STREAMS } from '../../runtime/seed.ts';
import type { Drawing, View } from '../draw.ts';
import type { Checkerboard, LatticeBuffers } from '../lattice.ts';
import type { Raster } from '../raster.ts';
import type { GridModel } from '../run.ts';
import { MAX_SWEEPS, type SweepSchedule } from '../schedule.ts';
import type { ScheduledSweep } from '../stepper.ts';
import { readBits } from './spin-bits.ts';
import type { Couplings } from './spin-tables.ts';
import { Spins } from './spins.ts';

export const STARTS = ['up', 'down', 'random'] as const;
export type IsingStart = (typeof STARTS)[number];

/** The ordered start that points with a field. */
export function startWith(field: number): IsingStart {
  return field < 0 ? 'down' : 'up';
}

export interface IsingParameters {
  readonly temperature: number;
  readonly field: number;
}

interface IsingLattice {
  readonly size: number;
  readonly temperature: number;
  readonly field?: number;
  readonly start?: IsingStart;
}

/** For each spin. */
export interface IsingMeasures {
  readonly energy: number;
  readonly magnetisation: number;
}

export const PARAMETER_OPTIONS: OptionChecks<IsingParameters> = {
  temperature(temperature: number) {
    checkNumber('the temperature', temperature, 0, 1e9);
    if (temperature === 0) throw new InputError('the temperature must be above 0');
  },
  field: option.number('the field', -1e6, 1e6),
};

export class IsingModel implements GridModel<IsingParameters, Partial<IsingParameters>, IsingMeasures> {
  readonly grid: Checkerboard;
  readonly states: readonly LatticeBuffers[];
  parameters: IsingParameters;
  readonly spins: Spins;
  private readonly givenStart?: IsingStart;
  private starts = 0;

  constructor(backend: Backend, { size, temperature, field = 0, start }: IsingLattice, seed: number) {
    this.spins = new Spins(backend, { width: size, height: size, periodic: true, counterBits: 1 }, seed);
    this.grid = this.spins.grid;
    this.states = [this.spins.state];
    this.parameters = { temperature, field };
    this.givenStart = start;
  }

  get schedule(): SweepSchedule {
    return { sweeps: MAX_SWEEPS, at: () => this.parameters };
  }

  change(changes: Partial<IsingParameters>): void {
    checkOptions('set', changes, PARAMETER_OPTIONS);
    const { temperature = this.parameters.temperature, field = this.parameters.field } = changes;
    this.parameters = { temperature, field };
  }

  async start(): Promise<void> {
    const index = STREAMS.latticeStarts - this.starts++;
    const start = this.givenStart ?? startWith(this.parameters.field);
    // A random start is one sweep at an infinite temperature. New buffers are already all zero, which is all up.
    if (start === 'random') await this.sweep([{ temperature: Infinity, index, averaged: 0 }]);
    else if (start === 'down' || this.starts > 1) await this.spins.fill(start === 'up' ? 'white' : 'black');
  }

  sweep(sweeps: readonly ScheduledSweep[], countedFrom?: number): Promise<void> {
    return this.spins.sweep(sweeps, this.couplings, countedFrom);
  }

  async measure(): Promise<IsingMeasures> {
    const counts = await this.spins.count(this.spins.state);
    const sites = this.grid.lattice.width ** 2;
    return { energy: this.spins.energy(counts, this.couplings) / sites, magnetisation: 1 - (2 * counts.black) / sites };
  }

  drawing(view: View): Promise<Drawing> {
    return this.spins.drawing(view, 0);
  }

  async picture(): Promise<Raster> {
    const { width, height } = this.grid.lattice;
    return { width, height, channels: 1, data: await readBits(this.grid, this.spins.state) };
  }

  private get couplings(): Couplings {
    return { h: -this.parameters.field, beta: 1, eta: 0 };
  }
}
