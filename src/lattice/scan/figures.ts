/**
 * The figures of one temperature and their errors. Each figure is a function of several means, so its error comes from
 * the jackknife: from how much it changes when one replica, or one bin of samples, is left out.
 */
import { RunningMoments } from '../../math/moments.ts';
import { CorrelatedSeries } from '../../statistics/autocorrelation.ts';
import { addMoments, MOMENTS, type MomentBins } from './moment-bins.ts';
import type { ScanSystem } from './system.ts';

/** With N spins, and e and m the energy and the magnetisation for each spin. */
export interface IsingFigures {
  /** ⟨e⟩ */
  readonly energy: number;
  /** ⟨|m|⟩ */
  readonly magnetisation: number;
  /** ⟨m⟩ */
  readonly signedMagnetisation: number;
  /** N (⟨m²⟩ − ⟨|m|⟩²) / T */
  readonly susceptibility: number;
  /** N (⟨e²⟩ − ⟨e⟩²) / T² */
  readonly heatCapacity: number;
  /** 1 − ⟨m⁴⟩ / 3⟨m²⟩². It is NaN if m was 0 in every sample. */
  readonly binder: number;
}

const ISING_FIGURES = [
  'energy',
  'magnetisation',
  'signedMagnetisation',
  'susceptibility',
  'heatCapacity',
  'binder',
] as const satisfies readonly (keyof IsingFigures)[];

/** The spread of so many replicas gives an error that needs no help from the autocorrelation. */
export const AMPLE_REPLICAS = 16;
/** The relative rounding of the device's energies. */
const ENERGY_ROUNDING = 2 ** -23;

export interface FigureEstimate {
  readonly figures: IsingFigures;
  readonly errors: IsingFigures;
  /** What one flip that was missed in one sample would have changed. No error is smaller. */
  readonly resolution: IsingFigures;
  /** The samples that count, and the replicas that have any. */
  readonly used: number;
  readonly usedReplicas: number;
  /** How many independent samples would give the same errors of the means, for the worst of them. */
  readonly effectiveSampleSize: number;
}

export function eachFigure(figureOf: (name: keyof IsingFigures) => number): IsingFigures {
  return Object.fromEntries(ISING_FIGURES.map((name) => [name, figureOf(name)])) as Record<keyof IsingFigures, number>;
}

function totalOf(groups: readonly Float64Array[]): Float64Array {
  return groups.reduce((sum, group) => addMoments(sum, group), new Float64Array(MOMENTS.words));
}

export function figuresOf(sums: Float64Array, system: ScanSystem, temperature: number): IsingFigures {
  const { sites, energyUnit, energyOffset } = system;
  const mean = (name: keyof typeof MOMENTS.offsets): number =>
    sums[MOMENTS.offsets[name]] / sums[MOMENTS.offsets.weight];
  const [energy, absolute, squared] = [mean('energy'), mean('absolute'), mean('absolute2')];
  const beta = energyUnit / temperature;
  return {
    energy: energyUnit * energy + energyOffset / sites,
    magnetisation: absolute,
    signedMagnetisation: mean('signed'),
    susceptibility: (sites * Math.max(0, squared - absolute ** 2)) / temperature,
    heatCapacity: sites * Math.max(0, mean('energy2') - energy ** 2) * beta * beta,
    binder: 1 - mean('absolute4') / (3 * squared ** 2),
  };
}

/** Even a chain that never changed may have missed a flip or two. */
function resolutionOf(figures: IsingFigures, system: ScanSystem, temperature: number, samples: number): IsingFigures {
  const { sites, energyStep, energyOffset } = system;
  const rounding = ENERGY_ROUNDING * Math.abs(figures.energy - energyOffset / sites);
  const [energy, magnetisation] = [energyStep / sites, 2 / sites];
  return {
    energy: Math.max(energy / samples, rounding),
    magnetisation: magnetisation / samples,
    signedMagnetisation: magnetisation / samples,
    susceptibility: (sites * magnetisation ** 2) / temperature / samples,
    heatCapacity: (sites * (energy / temperature) ** 2) / samples,
    binder: magnetisation ** 2 / samples,
  };
}

/** The figures with each group left out in turn. A group that holds nearly all the weight cannot be left out. */
function leftOut(groups: readonly Float64Array[], system: ScanSystem, temperature: number): IsingFigures[] {
  const total = totalOf(groups);
  const { weight } = MOMENTS.offsets;
  return groups.map((group) => {
    const rest = total.map((sum, i) => sum - group[i]);
    return figuresOf(rest[weight] > 1e-9 * total[weight] ? rest : total, system, temperature);
  });
}

function errorOfIndependent(values: readonly number[]): number {
  const moments = new RunningMoments();
  for (const value of values) moments.add(value);
  return Math.sqrt((values.length - 1) * moments.variance);
}

function errorOfCorrelated(values: readonly number[]): number {
  const series = new CorrelatedSeries(values.length);
  for (const value of values) series.add(value - values[0]);
  return (values.length - 1) * series.estimate().standardError;
}

/** The estimate of one temperature from the bins from `firstBin` on. */
export function estimateFigures(
  bins: MomentBins,
  firstBin: number,
  rung: number,
  system: ScanSystem,
  temperature: number,
): FigureEstimate {
  const replicas = bins.byReplica(rung, firstBin);
  const total = totalOf(replicas);
  const used = total[MOMENTS.offsets.used];
  const samples = used || bins.replicas * (bins.samples - firstBin * bins.lengthAt(bins.samples));
  const counted = replicas.filter((sums) => sums[MOMENTS.offsets.used] > 0 || used === 0);
  const figures = figuresOf(total, system, temperature);
  const resolution = resolutionOf(figures, system, temperature, samples);
  const withoutReplica = leftOut(counted, system, temperature);
  const withoutBin = counted.length < AMPLE_REPLICAS ? leftOut(bins.byBin(rung, firstBin), system, temperature) : [];
  const errors = eachFigure((name) => {
    const overTime = withoutBin.length > 1 ? errorOfCorrelated(withoutBin.map((each) => each[name])) : 0;
    return Math.max(resolution[name], overTime, errorOfIndependent(withoutReplica.map((each) => each[name])));
  });

  const squared = total[MOMENTS.offsets.absolute2] / total[MOMENTS.offsets.weight];
  const worth = (name: keyof IsingFigures, variance: number): number =>
    errors[name] > resolution[name] ? Math.max(0, variance) / errors[name] ** 2 : samples;
  // A ferromagnet's sign is not left to the chains, and without a field the sign does not matter.
  const needsSign = system.hasField && !system.ferromagnet;
  const effectiveSampleSize = Math.min(
    samples,
    worth('energy', (figures.heatCapacity * temperature ** 2) / system.sites),
    worth('magnetisation', squared - figures.magnetisation ** 2),
    needsSign ? worth('signedMagnetisation', squared - figures.signedMagnetisation ** 2) : samples,
  );
  return { figures, errors, resolution, used, usedReplicas: counted.length, effectiveSampleSize };
}
