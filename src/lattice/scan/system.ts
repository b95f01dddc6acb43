/**
 * What a scan needs of a model, whichever kernel sweeps it. A scan has several independent replicas, and a replica has
 * one chain at each temperature. A slot is one temperature of one replica: slot = rung × replicas + replica, where the
 * rungs number the temperatures from the coldest.
 */
import type { Backend, Dispatch, Shader } from '../../backends/backend.ts';
import type { JobShape } from '../../backends/choice.ts';
import type { IsingStart } from '../ising/ising-model.ts';
import type { Droplet } from '../ising/ising-theory.ts';

export interface ScanSetup {
  /** Coldest first. */
  readonly temperatures: readonly number[];
  /** If it is not given, it suits the model and the device. */
  readonly replicas?: number;
  readonly start: IsingStart;
  readonly seed: number;
}

/** Chains on a device, which have been started. */
export interface ScanChains {
  readonly replicas: number;
  /** What the system's `exchangeShader` reads, after the last call of `sweeps`. */
  readonly exchangeInputs: Pick<Dispatch, 'buffers' | 'params'>;
  /** Whether `sweeps` measures after each of its sweeps, and not only after the last. It then submits them itself. */
  readonly measuresEverySweep: boolean;
  /** The dispatches of the next sweeps, of which the first has the index `first`. */
  sweeps(first: number, count: number, isMeasured: boolean): Dispatch[] | Promise<Dispatch[]>;
  /** What is left to do after an exchange between the rungs from `firstRung` on, in pairs. */
  afterExchange?(firstRung: number): Dispatch[];
}

/** The size of a scan on the CPU. */
export interface ScanWork {
  readonly chains: number;
  /** About how many nanoseconds one sweep of one chain takes a CPU core. */
  readonly chainCost: number;
  /** How many sweeps are worth making between two measurements. */
  readonly interval: number;
  /** For one sweep. */
  readonly shape: JobShape;
}

/** What is known in advance about a ferromagnet. It checks a run, and is never reported. */
export interface FerromagnetTheory {
  readonly criticalTemperature: number;
  /** What the mean absolute magnetisation is at least in equilibrium. */
  minMagnetisation?(temperature: number): number;
  sweepsPerSample?(temperature: number): number;
  hasRareDomains?(temperature: number): boolean;
  rarestDroplet?(temperature: number, sweeps: number): Droplet;
}

export interface ScanSystem {
  readonly sites: number;
  /** The device's energies are in this unit, and lack the offset. */
  readonly energyUnit: number;
  readonly energyOffset: number;
  /** About the most by which one flip changes the energy. */
  readonly energyStep: number;
  /** Whether reversing all spins changes the energy. */
  readonly hasField: boolean;
  /** For a lattice, with its uniform field. */
  readonly ferromagnet?: FerromagnetTheory & { readonly field: number };
  /** The file that defines `takeMeasures` and `settlePair` for exchange.wgsl. */
  readonly exchangeShader: Shader;
  work(setup: ScanSetup): ScanWork;
  open(backend: Backend, setup: ScanSetup): Promise<ScanChains>;
}

/** The most slots. The host holds some sums for each. */
export const MAX_SLOTS = 2 ** 14;
const MAX_DEFAULT_REPLICAS = 256;

/**
 * More replicas than `least`, if they would otherwise leave much of a GPU idle. It stays well short of filling a large
 * card, since a small one reports the same width.
 */
export function replicasToFill(backend: Backend, least: number, rungs: number, chainInvocations: number): number {
  if (backend.kind === 'cpu') return least;
  const fitting = Math.min(MAX_DEFAULT_REPLICAS, MAX_SLOTS / rungs, backend.width / 4 / (rungs * chainInvocations));
  return Math.max(least, 2 ** Math.floor(Math.log2(fitting)));
}
