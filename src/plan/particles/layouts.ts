/** The columns and the records in the buffers of the particle kernels. Their WGSL gets these as constants. */
import { recordLayout } from '../../backends/layout.ts';

/** The independent groups. Fewer would make the errors noisy, and more would make each group small and biased. */
export const GROUPS = 32;

/**
 * The columns of a generation, which is one time step's particles:
 * - ancestor: each particle's place in the generation before
 * - mark: for the next generation, 1 + the place of its ancestor, or 0 for the same as in the round before
 * - childLogWeight: what each of its children starts with
 *
 * The columns of the stored variables follow.
 */
export const GENERATION = recordLayout('GENERATION', ['ancestor', 'logWeight', 'mark', 'childLogWeight']);

/** The columns of the buffer `values`. Those that are summarised follow. */
export const VALUES = recordLayout('VALUES', ['weight']);

/** The sum of some particles' weights, in units of exp(logUnit). */
export const MASS = recordLayout('MASS', ['logUnit', 'weight']);
/** The first MASS records of a summary: of all weights, and of their squares. One for each stratum follows. */
export const MASSES = recordLayout('MASSES', ['total', 'squares']);
/** A continuous variable's mean, the variance between the particles' means, and the mean of their own variances. */
export const MOMENTS = recordLayout('MOMENTS', ['mean', 'between', 'within']);

/**
 * A discrete column of `values`, each state of which is a stratum. `budget` is a float: the share of the weight that
 * its rare strata are boosted to, all together.
 */
export const DISCRETE = recordLayout('DISCRETE', ['column', 'states', 'firstMass', 'budget']);
/** A column of means in `values`, which one of variances follows. `regionColumn` is in the generation, or MISSING. */
export const CONTINUOUS = recordLayout('CONTINUOUS', ['column', 'regionColumn']);

/** The lines of a particle's matrix before those of its variables. See `gaussians.wgsl`. */
export const FIRST_LINE = 2;
/** An event that is less likely than this is too rare for a group's particles to follow by chance. */
export const RARE = 2e-3;
/** The strata into which rare events are sorted by how long ago they were. */
export const AGES = 6;
/** The strata of the joint state. The powers of 2, 6 or 10 differ modulo this prime, so 60 faults stay apart. */
export const JOINT_STRATA = 61;
/** The strata of a continuous variable: one around its mean, and as many above as below. */
export const REGIONS = 17;

export const PARTICLE_CONSTANTS = {
  GROUPS,
  FIRST_LINE,
  LOG_RARE: Math.log(RARE),
  AGES,
  JOINT_STRATA,
  REGIONS,
  ...GENERATION.constants,
  ...VALUES.constants,
  ...MASS.constants,
  ...MASSES.constants,
  ...MOMENTS.constants,
  ...DISCRETE.constants,
  ...CONTINUOUS.constants,
};
