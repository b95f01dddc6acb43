/** A few Metropolis chains of a spin system on the CPU, for annealing. See `metropolis-cpu.wgsl`. */
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../backends/backend.ts';
import { randomBelow, seededRandom } from '../math/random.ts';
import { graphWords, type SpinGraph } from './graph.ts';

const SITES_AT_ONCE = 16;
const EXPONENTIALS = 2 ** 12;
/** The whole number that stands for the graph's unit, so that every local field fits in an i32. */
const WHOLE_UNIT = 2 ** 29;

/** Evenly spaced quantiles of the exponential distribution, shuffled. */
function exponentialTable(seed: number): Float32Array {
  const random = seededRandom(seed);
  const table = new Float32Array(EXPONENTIALS + SITES_AT_ONCE);
  for (let i = 0; i < table.length; i++) {
    const other = randomBelow(random, i + 1);
    table[i] = table[other];
    table[other] = -Math.log((i + 0.5) / table.length);
  }
  return table;
}

export class MetropolisChains {
  private readonly buffers: Readonly<Record<string, DeviceBuffer>>;
  /** The words from one chain to the next. */
  private readonly stride: number;
  private sweepCount = 0;

  /** @param random the members of `Params` that choose the random numbers */
  static async open(
    backend: Backend,
    graph: SpinGraph,
    chains: number,
    random: Readonly<Record<string, number>>,
  ): Promise<MetropolisChains> {
    const kernel = await backend.compile({
      shaders: ['math/random.wgsl', 'pairwise/graph.wgsl', 'pairwise/metropolis-cpu.wgsl'],
      lanes: SITES_AT_ONCE,
      constants: { EXPONENTIALS },
    });
    return new MetropolisChains(backend, graph, chains, kernel, random);
  }

  private constructor(
    readonly backend: Backend,
    private readonly graph: SpinGraph,
    readonly chains: number,
    private readonly kernel: Kernel,
    private readonly random: Readonly<Record<string, number>>,
  ) {
    // The gap keeps two threads from sharing a cache line.
    this.stride = SITES_AT_ONCE * (Math.ceil(graph.sites / SITES_AT_ONCE) + 2);
    this.buffers = {
      graph: backend.buffer(graphWords(graph, Int32Array, WHOLE_UNIT / graph.unit)),
      laneBits: backend.buffer(Float32Array.from({ length: SITES_AT_ONCE }, (_, lane) => 2 ** lane)),
      exponentials: backend.buffer(exponentialTable(random.seedLow)),
      spins: backend.buffer(chains * this.stride),
      fields: backend.buffer(chains * this.stride),
    };
  }

  /** Starts each chain in a random state. */
  start(): Dispatch[] {
    return this.sweeps(0, { temperature: 0 });
  }

  sweeps(count: number, { temperature }: { readonly temperature: number }): Dispatch[] {
    const { kernel, buffers, graph, stride } = this;
    const halfTemperature = (WHOLE_UNIT * temperature) / graph.unit / 2;
    const params = {
      ...this.random,
      sites: graph.sites,
      stride,
      sweep: this.sweepCount,
      sweeps: count,
      halfTemperature,
    };
    this.sweepCount += count;
    return [{ kernel, buffers, params, groups: this.chains }];
  }

  /** One chain's spin at each place of the graph. */
  async readSpins(chain: number): Promise<Int8Array> {
    const words = await this.backend.read(this.buffers.spins, chain * this.stride, this.graph.sites);
    return new Int8Array(new Int32Array(words));
  }
}
