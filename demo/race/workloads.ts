/** The workloads of the Race view, and their sizes. */
export type Workload = 'likelihood-weighting' | 'gibbs' | 'ising' | 'denoise' | 'maxcut';

interface Description {
  readonly title: string;
  readonly about: string;
  readonly sizeName: string;
  readonly sizes: readonly number[];
  /** Of the score, which is a rate unless `isQuality`. */
  readonly unit: string;
  readonly isQuality?: boolean;
}

export const WORKLOADS: Readonly<Record<Workload, Description>> = {
  'likelihood-weighting': {
    title: 'Likelihood weighting',
    about: 'Every marginal of a generated network, with three variables observed.',
    sizeName: 'variables',
    sizes: [16, 64, 256, 1024],
    unit: 'nodes sampled a second',
  },
  gibbs: {
    title: 'Gibbs sampling',
    about: 'The same networks and evidence. The warm-up takes time but is not counted as work.',
    sizeName: 'variables',
    sizes: [16, 64, 256, 1024],
    unit: 'node updates a second',
  },
  ising: {
    title: 'Ising model',
    about: 'Heat-bath sweeps of a square lattice at temperature 4, each of them measured.',
    sizeName: 'side',
    sizes: [64, 256, 1024, 4096],
    unit: 'spin updates a second',
  },
  denoise: {
    title: 'Denoising',
    about: 'One whole restoration of a grey landscape under the patch prior. The answers agree if their PSNR does.',
    sizeName: 'side',
    sizes: [64, 256, 1024, 2048],
    unit: 'pixels restored a second',
  },
  maxcut: {
    title: 'Max-cut',
    about:
      'Annealing on a random graph with three edges for each vertex. Each backend has the same time to find a cut.',
    sizeName: 'vertices',
    sizes: [256, 1024, 4096, 16384],
    unit: 'per cent of the edges cut',
    isQuality: true,
  },
};
