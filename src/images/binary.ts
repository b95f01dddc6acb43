import type { Backend } from '../backends/backend.ts';
import { newBoard } from '../lattice/lattice.ts';
import { given } from '../lattice/run.ts';
import { readBits, writeBits } from '../lattice/spin-bits.ts';
import type { Couplings } from '../lattice/spin-tables.ts';
import { Spins } from '../lattice/spins.ts';
import { affordable, cooling, DESCENT, type Schedule, sampling } from '../lattice/stepper.ts';
import { estimateCouplings, rounded } from './estimate.ts';
import { painted, type Raster, type TwoTone, thresholded, twoToneOf } from './picture.ts';
import { checkSettings, type DenoiseModel, type DenoiseSettings, type DenoiseSetup } from './settings.ts';

export interface BinarySubject {
  readonly raster: Raster;
  readonly twoTone: TwoTone;
  /** The level at which the picture was parted, if it had more than two values. */
  readonly threshold?: number;
  readonly clean?: Raster;
}

function scheduleOf({ method, sweeps, temperature }: DenoiseSettings, { beta }: Couplings, sites: number): Schedule {
  if (method === 'icm') return DESCENT;
  if (method !== 'anneal') return sampling(sweeps ?? affordable(5e7, sites, 50, 1000), temperature ?? 1);
  // Only the coupling raises barriers, so it sets the scale. A longer schedule can start nearer the critical point.
  const planned = sweeps ?? affordable(2e8, sites, 32, 2000);
  const hot = temperature ?? rounded(beta * Math.min(2.3, 0.9 * (planned / 32) ** 0.2));
  return hot === 0 ? DESCENT : cooling(planned, hot, Math.min(hot, 0.3 * beta) || hot / 3);
}

/** A black-and-white picture under E = h Σ x − β Σ x x′ − η Σ x y. */
export function binaryModel(backend: Backend, subject: BinarySubject, setup: DenoiseSetup, seed: number): DenoiseModel {
  const { raster, twoTone, threshold, clean } = subject;
  const { width, height } = raster;
  const { h, beta, eta } = setup;
  const complete = h !== undefined && beta !== undefined && eta !== undefined;
  const estimated = complete ? { h, beta, eta, flipRate: undefined } : estimateCouplings(width, height, twoTone);
  let settings = { ...estimated, ...given(setup) };
  const schedule = (): Schedule => scheduleOf(settings, settings, width * height);
  const counterBits = Math.max(10, 32 - Math.clz32(schedule().sweeps));
  const spins = new Spins(backend, { width, height, periodic: false, counterBits }, seed);
  const { lattice, state, observed } = spins;
  const truth = clean && newBoard(backend, lattice);
  if (truth) writeBits(backend, lattice, [truth], twoToneOf(clean) ?? thresholded(clean, threshold ?? 128));
  return {
    lattice,
    boards: [state],
    capacity: 2 ** counterBits - 1,
    sweep: async (sweeps, lastChange) => void (await spins.sweep(sweeps, settings, lastChange)),
    parameters() {
      const { method = 'gibbs', h, beta, eta, flipRate } = settings;
      const temperature = method === 'icm' ? undefined : schedule().move(0).temperature;
      return given({ kind: 'binary', method, h, beta, eta, temperature, flipRate, threshold });
    },
    change(changes) {
      checkSettings(changes, true);
      settings = { ...settings, ...given(changes) };
    },
    schedule,
    start: async () => writeBits(backend, lattice, [state, observed], twoTone),
    async measure(averaged) {
      const estimate = await spins.shown('estimate', averaged);
      const energy = spins.energy(await spins.count(estimate), settings);
      if (!truth) return { energy };
      return { energy, accuracy: 1 - (await spins.count(estimate, truth)).differing / (width * height) };
    },
    scene: async (view, averaged) => ({ ...(await spins.scene(view, averaged)), palette: twoTone.palette }),
    async picture(view, averaged) {
      const board = await spins.shown(view, averaged);
      if (raster.channels > 1) return painted(raster, await readBits(backend, lattice, board), twoTone.palette);
      const [dark, light] = twoTone.palette.map((colour) => colour & 255);
      return { ...raster, data: await readBits(backend, lattice, board, dark, light) };
    },
  };
}
