/** The workloads of the Race view, and their sizes. */
export type Workload = 'likelihood-weighting' | 'gibbs' | 'ising';

interface Description {
  readonly title: string;
  readonly about: string;
  readonly sizeName: string;
  readonly sizes: readonly number[];
  readonly unit: string;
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
};
