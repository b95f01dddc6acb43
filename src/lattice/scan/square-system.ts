/** The periodic square lattice as the model of a scan. One chain has kernels of its own, which suit a large lattice. */
import type { Backend } from '../../backends/backend.ts';
import { IsingModel } from '../ising/ising-model.ts';
import {
  CRITICAL_TEMPERATURES,
  hasRareDomains,
  rarestDroplet,
  spontaneousMagnetisation,
  sweepsPerSample,
} from '../ising/ising-theory.ts';
import { columnsOf, dispatchesPerSweep } from '../ising/spin-tiles.ts';
import { gridThreads, sweepCost, WORD_COST } from '../stepper.ts';
import { MAX_WHOLE_SIZE, openSquareChains, type SquareLattice } from './square-chains.ts';
import { replicasToFill, type ScanChains, type ScanSetup, type ScanSystem, type ScanWork } from './system.ts';

/** Up to this size, measuring and exchanging after every sweep would take much of the time. */
const MAX_SMALL_SIZE = 256;
const SMALL_INTERVAL = 4;

/** Every replica must be swept for as long, so a large lattice cannot afford several. */
function usualReplicas(size: number): number {
  if (size > MAX_SMALL_SIZE) return 1;
  return size <= 64 ? 32 : size <= 128 ? 16 : 8;
}

function workOf(size: number, { temperatures, replicas = usualReplicas(size) }: ScanSetup): ScanWork {
  const chains = temperatures.length * replicas;
  const invocations = chains * columnsOf(size) * size;
  const threads = gridThreads(2 * invocations);
  if (chains === 1) {
    const chainCost = sweepCost({ width: size, height: size, sitesPerWord: 32 });
    return { chains, chainCost, interval: 1, shape: { invocations, threads, dispatches: dispatchesPerSweep(size) } };
  }
  const interval = size <= MAX_SMALL_SIZE ? SMALL_INTERVAL : 1;
  const dispatches = size <= MAX_WHOLE_SIZE ? 2 / interval : 3;
  const chainCost = WORD_COST * 2 * columnsOf(size) * size;
  return { chains, chainCost, interval, shape: { invocations, threads, dispatches, kernels: 3 } };
}

async function openOneChain(backend: Backend, lattice: SquareLattice, setup: ScanSetup): Promise<ScanChains> {
  const [temperature] = setup.temperatures;
  const model = new IsingModel(backend, { ...lattice, temperature, start: setup.start }, setup.seed);
  await model.start();
  const { counts } = model.spins;
  const [chainOf, rungOf] = [backend.buffer(1), backend.buffer(1)];
  return {
    replicas: 1,
    get exchangeInputs() {
      const params = { records: counts.slotRecords, sites: lattice.size ** 2, field: lattice.field };
      return { buffers: { counts: counts.buffer, chainOf, rungOf }, params };
    },
    measuresEverySweep: true,
    async sweeps(first, length, isMeasured) {
      const sweeps = Array.from({ length }, (_, i) => ({ temperature, index: first + i, averaged: 0 }));
      await model.sweep(sweeps, isMeasured ? first : Infinity);
      return [];
    },
  };
}

export function squareSystem(lattice: SquareLattice): ScanSystem {
  const { size, field } = lattice;
  return {
    sites: size ** 2,
    energyUnit: 1,
    energyOffset: 0,
    energyStep: 8 + 2 * Math.abs(field),
    hasField: field !== 0,
    ferromagnet: {
      field,
      criticalTemperature: CRITICAL_TEMPERATURES.square,
      // The narrowest stripe that can last takes 4 / size from the magnetisation.
      minMagnetisation: (temperature) => spontaneousMagnetisation(temperature) - 1 / size,
      sweepsPerSample: (temperature) => sweepsPerSample(size, { temperature, field }),
      hasRareDomains: (temperature) => hasRareDomains(size, { temperature, field }),
      rarestDroplet: (temperature, sweeps) => rarestDroplet(size, { temperature, field }, sweeps),
    },
    exchangeShader: 'lattice/scan/square-exchange.wgsl',
    work: (setup) => workOf(size, setup),
    open(backend, setup) {
      const rungs = setup.temperatures.length;
      const usual = usualReplicas(size);
      const replicas =
        setup.replicas ?? (usual === 1 ? 1 : replicasToFill(backend, usual, rungs, columnsOf(size) * size));
      if (rungs * replicas === 1) return openOneChain(backend, lattice, setup);
      return openSquareChains(backend, lattice, { ...setup, replicas });
    },
  };
}
