/** The records and the special values in the buffers of kernels that run steps. Their WGSL gets these as constants. */
import { recordLayout } from '../../backends/layout.ts';

/** The size of a workgroup. */
export const LANES = 32;

/** Stands for log 0, since WGSL has no reliable infinity. It can be added a million times without overflow. */
export const LOG_ZERO = -1e30;
/** A log weight below this has had `LOG_ZERO` added to it, so its sample is impossible. */
export const IMPOSSIBLE_BELOW = -1e29;

/** In the buffer `cases`, a column that the case does not observe. */
export const MISSING = 0xffffffff;

/** A step in the buffer `steps`. Each of its row's terms follows it as a `TERM`. */
export const STEP = recordLayout('STEP', ['operation', 'terms', 'guard', 'base', 'a', 'b', 'c']);
export const TERM = recordLayout('TERM', ['variable', 'stride']);

/**
 * A linear Gaussian's row in the buffer `tables`. The coefficients of its inputs follow. `ownCoefficient` is always −1,
 * so that the residual is a linear function of the variable itself as of any input.
 */
export const GAUSSIAN = recordLayout('GAUSSIAN', ['intercept', 'deviation', 'logPeak', 'ownCoefficient']);

/** What follows the slots of a weighted block in the buffer `sums`. All its sums are in units of exp(logUnit). */
export const WEIGHTS = recordLayout('WEIGHTS', ['sumOfSquares', 'logUnit']);

export const STEP_CONSTANTS = {
  LOG_ZERO,
  IMPOSSIBLE_BELOW,
  MISSING,
  ...STEP.constants,
  ...TERM.constants,
  ...GAUSSIAN.constants,
  ...WEIGHTS.constants,
};
