/** One path drawn from a dynamic network, with its readings. A single path is serial, so this runs on the host. */

import { type Random, randomIndex, randomNormal, seededRandom } from '../math/random.ts';
import { checkInteger } from '../model/checks.ts';
import { conditional, configurationOf, linearAt } from '../model/density.ts';
import type { DynamicNetwork, Model, Node, Schema, Variable } from '../model/types.ts';
import { checkOptions, type OptionChecks, SEEDED_OPTIONS, type SeededOptions } from '../runtime/options.ts';
import { chooseSeed } from '../runtime/seed.ts';
import { dynamicOf, MAX_STEPS } from './options.ts';
import { type Path, pathOf } from './results.ts';

export interface Simulation<S extends Schema = Schema> extends Path<S> {
  readonly seed: number;
}

type SimulateOptions = Pick<SeededOptions, 'seed'>;

const SIMULATE_OPTIONS: OptionChecks<SimulateOptions> = { seed: SEEDED_OPTIONS.seed };

function drawNode(variables: readonly Variable[], node: Node, values: Float64Array, random: Random): number {
  if (node.type !== 'gaussian') return randomIndex(random, conditional(variables, node, values));
  const row = node.rows[configurationOf(variables, node.parents, values)];
  const weights = row.map(({ weight }) => weight);
  const component = row[randomIndex(random, weights)];
  return linearAt(component, node.inputs, values) + component.deviation * randomNormal(random);
}

/** The variables of a slice and of the past that it sees, by the numbers that the transition uses. */
export function windowOf({ variables, lags }: DynamicNetwork): Variable[] {
  return Array.from({ length: lags + 1 }, () => variables).flat();
}

/**
 * Values for the window of t = 1, with the past drawn from the prior.
 * @param states a slice whose discrete states the past takes instead of drawing its own
 */
export function drawPast(model: DynamicNetwork, random: Random, states?: Float64Array): Float64Array {
  const { variables, lags, prior, priorOf } = model;
  const drawn = new Float64Array(priorOf.length);
  const values = new Float64Array((lags + 1) * variables.length);
  for (const v of prior.order) {
    const given = prior.nodes[v].type === 'gaussian' ? undefined : states?.[priorOf[v] % variables.length];
    values[priorOf[v]] = drawn[v] = given ?? drawNode(prior.variables, prior.nodes[v], drawn, random);
  }
  return values;
}

/** Draws every variable at t = 1 to `steps`. The same seed gives the same path. */
export function simulate<S extends Schema>(
  given: Model<S>,
  steps: number,
  options: SimulateOptions = {},
): Simulation<S> {
  checkOptions('simulate', options, SIMULATE_OPTIONS);
  const model = dynamicOf(given);
  checkInteger('steps', steps ?? Number.NaN, 1, MAX_STEPS);
  const seed = chooseSeed(options.seed);
  const random = seededRandom(seed);
  const variables = windowOf(model);
  const values = drawPast(model, random);
  const columns = model.variables.map(() => new Float64Array(steps));
  for (let row = 0; row < steps; row++) {
    for (const v of model.order) columns[v][row] = values[v] = drawNode(variables, model.transition[v], values, random);
    values.copyWithin(columns.length, 0);
  }
  return pathOf({ seed }, model.variables, columns, steps);
}
