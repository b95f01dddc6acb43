/**
 * Gibbs chains of a spin system on a device, 32 to a word, with a temperature for each word. The methods give dispatches,
 * which the caller runs together with its own. A sweep's random numbers depend only on its number, so the result does
 * not depend on how the sweeps are cut into dispatches.
 */
import type { Backend, DeviceBuffer, Dispatch, Kernel, Program, Shader } from '../backends/backend.ts';
import { graphWords, type SpinGraph } from './graph.ts';
import { WORD_CHAINS, type WordLayout, wordLayoutOf } from './layout.ts';

/** The sites that one workgroup starts, and the fewest that one measures. */
const PART_SITES = 1024;
const MIN_MEASURED_SITES = 64;
const MAX_MEASURED_PARTS = 128;

export interface SpinChainOptions {
  /** The fewest words of chains. They are rounded up to whole blocks. */
  readonly words: number;
  /** The members of `Params` that choose the random numbers: `seedLow`, `seedHigh` and `stream`. */
  readonly random: Readonly<Record<string, number>>;
  /** Whether sweeps can add each site's probability to the buffer `tallies`. */
  readonly tallies?: boolean;
}

export interface SweepOptions {
  /** Multiplies the temperature of every word. The default is 1. */
  readonly temperature?: number;
  /** The number of the first sweep that the tallies are to hold. By default nothing is tallied. */
  readonly talliedFrom?: number;
}

type SpinKernels = Readonly<Record<'start' | 'sweep' | 'tallyingSweep' | 'measure' | 'addParts', Kernel>>;
type SpinBuffers = Record<
  'graph' | 'classes' | 'coldness' | 'patterns' | 'laneBits' | 'spins' | 'tallies' | 'partSums' | 'measures',
  DeviceBuffer
>;

/** A program that includes `words.wgsl`. By default its workgroups have the shape of a block. */
export function wordProgram(
  { width, lanes }: Pick<WordLayout, 'width' | 'lanes'>,
  shaders: readonly Shader[],
  constants: Program['constants'] = {},
): Program {
  return { shaders: ['pairwise/words.wgsl', ...shaders], lanes, constants: { WIDTH: width, ...constants } };
}

export class SpinChains {
  readonly chains: number;
  /** `measures` has each chain's energy, less the offset and in the graph's unit, and then each one's sum of spins. */
  readonly buffers: SpinBuffers;
  /** How many sweeps have been given out. */
  sweepCount = 0;
  private startCount = 0;
  private readonly params: Readonly<Record<string, number>>;
  private readonly measuredParts: number;

  static async open(backend: Backend, graph: SpinGraph, options: SpinChainOptions): Promise<SpinChains> {
    const layout = wordLayoutOf(backend, graph, options.words);
    const sweepShaders = ['math/random.wgsl', 'pairwise/graph.wgsl', 'pairwise/sweep.wgsl'] as const;
    const PASS_CHAINS = backend.kind === 'cpu' ? 8 : WORD_CHAINS;
    const [start, sweep, tallyingSweep, measure, addParts] = await Promise.all(
      [
        wordProgram(layout, ['math/random.wgsl', 'pairwise/start.wgsl'], { PART_SITES }),
        wordProgram(layout, sweepShaders, { PASS_CHAINS, TALLIES: 0 }),
        wordProgram(layout, sweepShaders, { PASS_CHAINS, TALLIES: options.tallies ? 1 : 0 }),
        wordProgram({ ...layout, lanes: WORD_CHAINS }, ['pairwise/graph.wgsl', 'pairwise/measure.wgsl']),
        { shaders: ['pairwise/add-parts.wgsl'], lanes: WORD_CHAINS } as const,
      ].map((program) => backend.compile(program)),
    );
    return new SpinChains(backend, graph, layout, { start, sweep, tallyingSweep, measure, addParts }, options);
  }

  private constructor(
    readonly backend: Backend,
    readonly graph: SpinGraph,
    readonly layout: WordLayout,
    private readonly kernels: SpinKernels,
    { random, tallies }: SpinChainOptions,
  ) {
    const { sites } = graph;
    const { words } = layout;
    this.chains = words * WORD_CHAINS;
    this.params = { ...random, sites, words };
    this.measuredParts = Math.min(MAX_MEASURED_PARTS, Math.ceil(sites / MIN_MEASURED_SITES));
    this.buffers = {
      graph: backend.buffer(graphWords(graph, Float32Array, 1 / graph.unit)),
      classes: backend.buffer(graph.classes),
      coldness: backend.buffer(new Float32Array(words).fill(1)),
      patterns: backend.buffer(sites),
      laneBits: backend.buffer(Uint32Array.from({ length: WORD_CHAINS }, (_, lane) => 2 ** lane)),
      spins: backend.buffer(words * sites),
      tallies: backend.buffer(tallies ? words * sites : 1),
      partSums: backend.buffer(2 * this.chains * this.measuredParts),
      measures: backend.buffer(2 * this.chains),
    };
  }

  /** They are all 1 at first. */
  setTemperatures(temperatureOf: (word: number) => number): void {
    const coldness = Float32Array.from({ length: this.layout.words }, (_, word) => 1 / temperatureOf(word));
    this.backend.write(this.buffers.coldness, coldness);
  }

  /**
   * Starts each chain in a random state of its own. Run this before the next call.
   * @param states if given, the words take so many states in turn, and all the chains of a word share its state
   * @param given up to 32 of those states, as the spin at each place of the graph. The others are random.
   */
  start(states = 0, given: readonly Int8Array[] = []): Dispatch[] {
    const { sites } = this.graph;
    const { words, width } = this.layout;
    if (given.length > 0) {
      const patterns = new Uint32Array(sites);
      for (const [bit, spins] of given.entries()) {
        for (let site = 0; site < sites; site++) if (spins[site] > 0) patterns[site] |= 1 << bit;
      }
      this.backend.write(this.buffers.patterns, patterns);
    }
    const parts = Math.ceil(sites / PART_SITES);
    const params = { parts, states, patternCount: given.length, start: this.startCount++ };
    return [this.dispatch(this.kernels.start, params, (words / width) * parts)];
  }

  /** The next sweeps of every chain. */
  sweeps(count: number, { temperature = 1, talliedFrom }: SweepOptions = {}): Dispatch[] {
    const { words, width, partsByClass } = this.layout;
    const { classes, unit } = this.graph;
    const kernel = talliedFrom === undefined ? this.kernels.sweep : this.kernels.tallyingSweep;
    const first = this.sweepCount;
    this.sweepCount += count;
    const common = { round: talliedFrom ?? 0, scale: Math.max(-1e30, (-2 * Math.LOG2E * unit) / temperature) };
    const blocks = words / width;
    if (!partsByClass) {
      const params = { ...common, sweep: first, sweeps: count, parts: 1, firstClass: 0, endClass: classes.length - 1 };
      return [this.dispatch(kernel, params, blocks)];
    }
    return Array.from({ length: count }, (_, i) =>
      partsByClass.map((parts, firstClass) => {
        const params = { ...common, sweep: first + i, sweeps: 1, parts, firstClass, endClass: firstClass + 1 };
        return this.dispatch(kernel, params, blocks * parts);
      }),
    ).flat();
  }

  /** Fills the buffer `measures`. */
  measure(): Dispatch[] {
    const { words } = this.layout;
    const parts = this.measuredParts;
    const params = { parts, partSites: Math.ceil(this.graph.sites / parts) };
    return [
      this.dispatch(this.kernels.measure, params, words * parts),
      this.dispatch(this.kernels.addParts, params, 2 * words),
    ];
  }

  /** Measures the chains as they are after all that has been run. */
  async readMeasures(): Promise<{ energies: Float64Array; spinSums: Float32Array }> {
    const { backend, chains, graph } = this;
    backend.run(this.measure());
    const measures = new Float32Array(await backend.read(this.buffers.measures));
    const energies = Float64Array.from(measures.subarray(0, chains), (energy) => graph.offset + graph.unit * energy);
    return { energies, spinSums: measures.subarray(chains) };
  }

  /** One chain's spin at each place of the graph. */
  async readSpins(chain: number): Promise<Int8Array> {
    const { sites } = this.graph;
    const { width } = this.layout;
    const word = Math.floor(chain / WORD_CHAINS);
    const column = word % width;
    const block = new Uint32Array(await this.backend.read(this.buffers.spins, (word - column) * sites, width * sites));
    return new Int8Array(sites).map((_, site) =>
      (block[site * width + column] >>> (chain % WORD_CHAINS)) & 1 ? 1 : -1,
    );
  }

  /** A dispatch of a kernel that uses the chains' buffers and parameters, and perhaps more. */
  dispatch(kernel: Kernel, params: Dispatch['params'], groups: number, buffers: Dispatch['buffers'] = {}): Dispatch {
    return { kernel, buffers: { ...this.buffers, ...buffers }, params: { ...this.params, ...params }, groups };
  }
}
