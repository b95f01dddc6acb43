/** How the particles of a filter are divided into groups, workgroups and lanes. */

import type { Backend } from '../../backends/backend.ts';
import { nextPowerOfTwo } from '../../math/power-of-two.ts';
import type { FilterPlan } from '../../plan/particles/filter.ts';
import { GROUPS } from '../../plan/particles/layouts.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { DEFAULT_PARTICLES } from '../options.ts';

const MAX_HALVINGS = 3;
const MAX_BLOCKS = 128;
/** A lane takes so many particles where it can, to repay the seeding of its generator and the sums over the lanes. */
const ROUNDS = 32;
/** On a GPU it takes fewer, but at least so many, if that gives the device the invocations that it needs. */
const MIN_GPU_ROUNDS = 4;
/** Columns a power of two apart would all fall in the same cache sets. */
const PADDING = 5 * LANES;
/** The witness has so many groups, each of half the size. */
const WITNESS_GROUPS = 4;

export interface ParticleCounts {
  readonly particles: number;
  readonly groups: number;
  /** The words from one column of a generation to the next. */
  readonly stride: number;
  /** The workgroups of one group of particles. */
  readonly blocks: number;
  /** The particles of one lane; a power of two. */
  readonly rounds: number;
}

/**
 * A particle that holds a Gaussian costs more, and is worth many that hold a point, so a run starts with fewer of them.
 * Rare states have only a small share of the particles, so a model with those keeps more.
 */
export function defaultParticles({ held, hasRare }: FilterPlan): number {
  const halvings = Math.ceil(held / 2) - (hasRare ? 2 : 0);
  return DEFAULT_PARTICLES / 2 ** Math.max(0, Math.min(MAX_HALVINGS, halvings));
}

export function particleCounts(wanted: number, { kind, width }: Backend, groups = GROUPS): ParticleCounts {
  const rows = Math.ceil(wanted / groups / LANES);
  const maxRounds = kind === 'gpu' ? Math.min(ROUNDS, Math.max(MIN_GPU_ROUNDS, wanted / width)) : ROUNDS;
  const preferred = 2 ** Math.floor(Math.log2(Math.min(maxRounds, Math.max(1, rows / 2))));
  const rounds = Math.max(preferred, nextPowerOfTwo(rows / MAX_BLOCKS));
  const blocks = Math.ceil(rows / rounds);
  const particles = groups * blocks * rounds * LANES;
  return { particles, groups, stride: particles + PADDING, blocks, rounds };
}

export function witnessCounts({ particles, groups }: ParticleCounts, backend: Backend): ParticleCounts {
  return particleCounts((WITNESS_GROUPS * particles) / groups / 2, backend, WITNESS_GROUPS);
}
