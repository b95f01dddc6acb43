/**
 * Sweeps a scan's chains in rounds. A round is a few sweeps, a measurement and an exchange of temperatures. The
 * measurements stay on the device, and the host reads only their sums over chunks of samples.
 */
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import { STREAMS, seedParams } from '../../runtime/seed.ts';
import { COUNTS } from '../ising/spin-counts.ts';
import { CHUNK, type MomentBins } from './moment-bins.ts';
import type { ScanChains, ScanSetup, ScanSystem } from './system.ts';

/** The inverse temperature, in the device's units, and how much larger it is than the next. */
const RUNG = recordLayout('RUNG', ['beta', 'betaGap']);
/** Its products with energies stay within float32. */
const MAX_BETA = 1e20;
const LANES = { cpu: 8, gpu: 64 };
/** A float32 sum of so many samples loses few digits. */
const MAX_CHUNK = 128;
const MAX_SERIES_SAMPLES = 2 ** 16;
const MAX_SERIES_ENTRIES = MAX_CHUNK * 2 ** 14;
/** A batch is a list on the host. Only a GPU needs long ones. */
const MAX_BATCH_ROUNDS = { cpu: 256, gpu: 2 ** 16 };

function ladderOf({ temperatures }: ScanSetup, { energyUnit }: ScanSystem): Float32Array {
  const betas = temperatures.map((temperature) => Math.min(MAX_BETA, energyUnit / temperature));
  return Float32Array.from(betas.flatMap((beta, rung) => [beta, beta - (betas[rung + 1] ?? beta)]));
}

type RecorderKernels = Readonly<Record<'exchange' | 'moments', Kernel>>;

export async function compileRecorder(backend: Backend, { exchangeShader }: ScanSystem): Promise<RecorderKernels> {
  const lanes = LANES[backend.kind];
  const constants = { ...RUNG.constants, ...COUNTS.constants, ...CHUNK.constants, STREAM: STREAMS.latticeStarts };
  const [exchange, moments] = await Promise.all([
    backend.compile({ shaders: ['math/random.wgsl', exchangeShader, 'lattice/scan/exchange.wgsl'], lanes, constants }),
    backend.compile({ shaders: ['lattice/scan/moments.wgsl'], lanes, constants }),
  ]);
  return { exchange, moments };
}

export class ScanRecorder {
  /** The sweeps of each chain that have been submitted, and the samples among them. */
  sweeps = 0;
  samples = 0;
  private rounds = 0;
  /** The samples in `series` that have not been summed yet. */
  private waiting = 0;
  /** The bins take the sums in order, in whichever order the reads end. */
  private summed = Promise.resolve();
  private readonly rungs: number;
  private readonly slots: number;
  private readonly capacity: number;
  private readonly buffers: Readonly<Record<'ladder' | 'swaps' | 'series', DeviceBuffer>>;
  private kernels?: RecorderKernels;

  /** @param compiling is not needed until the first sweeps have compiled too */
  constructor(
    private readonly backend: Backend,
    private readonly system: ScanSystem,
    private readonly setup: ScanSetup,
    private readonly chains: ScanChains,
    private readonly compiling: Promise<RecorderKernels>,
  ) {
    this.rungs = setup.temperatures.length;
    this.slots = this.rungs * chains.replicas;
    this.capacity = Math.min(MAX_SERIES_SAMPLES, 2 ** Math.floor(Math.log2(MAX_SERIES_ENTRIES / this.slots)));
    this.buffers = {
      ladder: backend.buffer(ladderOf(setup, system)),
      swaps: backend.buffer(this.slots),
      series: backend.buffer(2 * this.capacity * this.slots),
    };
  }

  /** The most rounds that the next call of `submit` may have. */
  get room(): number {
    return Math.min(MAX_BATCH_ROUNDS[this.backend.kind], this.capacity - this.waiting);
  }

  get isFull(): boolean {
    return this.waiting === this.capacity;
  }

  /**
   * Submits sweeps in rounds of `interval`, of which the last may be shorter.
   * @param isKept whether their measurements are samples, or only serve the exchanges
   * @returns once they are submitted, a promise of their end
   */
  async submit(sweeps: number, interval: number, isKept: boolean): Promise<{ finished: Promise<unknown> }> {
    const { backend, chains } = this;
    const isMeasured = isKept || this.rungs > 1;
    const dispatches: Dispatch[] = [];
    for (const end = this.sweeps + sweeps; this.sweeps < end; ) {
      const count = chains.measuresEverySweep ? sweeps : Math.min(interval, end - this.sweeps);
      const samples = chains.measuresEverySweep ? count : 1;
      const swept = chains.sweeps(this.sweeps, count, isMeasured);
      dispatches.push(...(Array.isArray(swept) ? swept : await swept));
      this.kernels ??= await this.compiling;
      if (isMeasured) dispatches.push(...this.exchange(this.kernels.exchange, samples));
      this.sweeps += count;
      this.samples += isKept ? samples : 0;
      this.waiting += isKept ? samples : 0;
    }
    // With nothing to run here, a read waits for what the chains have submitted themselves.
    return { finished: dispatches.length > 0 ? backend.run(dispatches) : backend.read(this.buffers.swaps) };
  }

  /** Adds the waiting samples to the bins. They must begin at the start of a bin, or a whole number of chunks into it. */
  sumInto(bins: MomentBins): Promise<void> {
    const { backend, slots, system, kernels, waiting: samples } = this;
    if (!kernels || samples === 0) return this.summed;
    const first = this.samples - samples;
    const chunk = Math.min(MAX_CHUNK, bins.lengthAt(this.samples));
    const items = Math.ceil(samples / chunk) * slots;
    const chunks = backend.buffer(items * CHUNK.words);
    const field = (system.ferromagnet?.field ?? 0) / system.energyUnit;
    const params = { slots, replicas: this.chains.replicas, samples, chunk, field, scale: 1 / system.sites };
    const groups = Math.ceil(items / LANES[backend.kind]);
    this.waiting = 0;
    backend.run([{ kernel: kernels.moments, buffers: { ...this.buffers, chunks }, params, groups }]);
    this.summed = Promise.all([backend.read(chunks), this.summed]).then(([sums]) => {
      backend.free(chunks);
      bins.add(new Float32Array(sums), first, samples, chunk);
    });
    return this.summed;
  }

  /** For each temperature but the hottest, the share of its proposed swaps with the next that were accepted. */
  async exchangeRates(): Promise<number[]> {
    const { replicas } = this.chains;
    const swaps = new Uint32Array(await this.backend.read(this.buffers.swaps));
    return Array.from({ length: this.rungs - 1 }, (_, rung) => {
      const accepted = swaps.subarray(rung * replicas, (rung + 1) * replicas).reduce((sum, count) => sum + count, 0);
      return accepted / (replicas * Math.max(1, (this.rounds + (rung & 1)) >> 1));
    });
  }

  private exchange(kernel: Kernel, samples: number): Dispatch[] {
    const { chains, rungs } = this;
    const { replicas, exchangeInputs } = chains;
    const round = this.rounds++;
    const own = { temperatures: rungs, replicas, samples, position: this.waiting, round };
    const dispatch = {
      kernel,
      buffers: Object.assign({}, this.buffers, exchangeInputs.buffers),
      params: Object.assign(own, exchangeInputs.params, seedParams(this.setup.seed)),
      groups: Math.ceil((samples * ((rungs >> 1) + 1) * replicas) / LANES[this.backend.kind]),
    };
    return [dispatch, ...(chains.afterExchange?.(1 - (round & 1)) ?? [])];
  }
}
