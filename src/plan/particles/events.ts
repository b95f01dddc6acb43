/**
 * Labels for rare events that pass, such as a jump. The discrete state soon forgets one, while the continuous state
 * keeps its effect, which the readings may take many steps to show. So a particle carries a label for each variable,
 * which says what its latest rare state was and how long ago, and resampling keeps every label alive.
 */

import { stridesOf } from '../../factors/loops.ts';
import { type DynamicNetwork, stateCounts } from '../../model/types.ts';
import { type Step, step } from '../steps/program.ts';
import { AGES, RARE } from './layouts.ts';
import type { SliceWindow } from './window.ts';

/** A variable with more rare states has several in one kind. */
const MAX_KINDS = 4;
/** A state that stays with at least this probability needs no label, since it is a stratum itself. */
const LASTING = 0.999;

export interface EventLabel {
  /** The variable that holds it. */
  readonly label: number;
  readonly kinds: number;
  /** To follow the draw of the variable that it is about. */
  readonly note: Step;
}

const isRare = (p: number): boolean => p > 0 && p < RARE;

/** Whether a variable of the window may enter some state rarely, at the start or at a later step. */
export function hasRareStates(window: SliceWindow, variable: number): boolean {
  const { transition, prior, priorOf } = window.problem.model;
  const v = window.numberOf(variable) as number;
  const nodes = [transition[v], ...prior.nodes.filter((_, u) => priorOf[u] % transition.length === v)];
  return nodes.some((node) => (node.type === 'table' ? node.probabilities.some(isRare) : node.type !== 'gaussian'));
}

/** Whether a variable of a slice, once in each of its states, stays there. */
function lastingStates(model: DynamicNetwork, v: number): boolean[] {
  const { variables, transition } = model;
  const [node, n, states] = [transition[v], variables.length, variables[v].states.length];
  const lasts = Array<boolean>(states).fill(node.type === 'table' && node.parents.includes(n + v));
  if (node.type !== 'table' || !lasts[0]) return lasts;
  const sizes = Array.from({ length: model.lags + 1 }, () => stateCounts(model)).flat();
  const [stride] = stridesOf([n + v, ...node.parents], node.parents, sizes);
  for (let row = 0; row < node.probabilities.length / states; row++) {
    const before = Math.floor(row / stride) % states;
    if (node.probabilities[row * states + before] < LASTING) lasts[before] = false;
  }
  return lasts;
}

/**
 * The label of a discrete variable of the window, unless it has no rare state that passes.
 * @param wasRare for a node without a table, the variable that is 1 after a rare draw
 */
export function eventLabel(window: SliceWindow, variable: number, wasRare: number): EventLabel | undefined {
  const { builder, network, problem } = window;
  const node = network.nodes[variable];
  const states = builder.sizes[variable];
  const v = window.numberOf(variable);
  const lasts = v === undefined ? [] : lastingStates(problem.model, v);
  const scope = [...(node.type === 'table' ? node.parents : [wasRare]), variable];
  const isEvent =
    node.type === 'table'
      ? Array.from(node.probabilities, (p, at) => isRare(p) && !lasts[at % states])
      : Array.from({ length: 2 * states }, (_, at) => at >= states);
  const rareStates = new Set(isEvent.flatMap((event, at) => (event ? [at % states] : [])));
  if (rareStates.size === 0) return undefined;
  const kindOf = new Map([...rareStates].map((state, i) => [state, i % MAX_KINDS]));
  const kinds = Math.min(MAX_KINDS, rareStates.size);
  const labels = Uint32Array.from(isEvent, (event, at) => (event ? 1 + (kindOf.get(at % states) as number) : 0));
  const label = builder.addVariable(1 + AGES * kinds);
  return {
    label,
    kinds,
    note: step('noteEvent', { row: builder.rowIndex(builder.addTable(labels), scope, 1), label }),
  };
}
