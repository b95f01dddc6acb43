/** Builds noisy-OR and noisy-max nodes. A noisy-OR is stored as a noisy-max of two states. */
import type { NoisyMaxNode } from '../types.ts';
import { byParent, type NodeContext, parentIndexes, probabilityRow, trueIndexOf } from './declare.ts';
import { byState, fail, isRecord, probabilityAt, record, statesAt } from './shape.ts';

/** Each parent's entry of `causes`, with its path. */
function causesOf(causes: unknown, path: string, context: NodeContext): [unknown, string][] {
  const { child, parents, reserve } = context;
  return byParent(causes, `${path}.causes`, context).map((cause, i) => {
    const { name, states } = parents[i];
    reserve(states.length * child.states.length, child.name);
    return [cause ?? fail(`${path}.causes`, `no entry for the parent ${name}`), `${path}.causes.${name}`];
  });
}

export function noisyOrNode(spec: unknown, path: string, context: NodeContext): NoisyMaxNode {
  const { causes, leak = 0 } = record(spec, path, ['causes', 'leak']);
  const trueIndex = trueIndexOf(context.child, path, 'use noisyMax');
  const row = (p: number): number[] => (trueIndex === 0 ? [p, 1 - p] : [1 - p, p]);
  const effects = causesOf(causes, path, context).map(([cause, place], i) => {
    const parent = context.parents[i];
    if (isRecord(cause)) {
      const given = byState(cause, place, parent);
      return given.flatMap((p, s) => row(probabilityAt(p ?? 0, `${place}.${parent.states[s]}`)));
    }
    const active = trueIndexOf(parent, place, 'give a probability for each state that is a cause');
    return parent.states.flatMap((_, state) => row(state === active ? probabilityAt(cause, place) : 0));
  });
  return {
    type: 'noisy-max',
    ...parentIndexes(context),
    ranking: [1 - trueIndex, trueIndex],
    effects: effects.map((effect) => Float64Array.from(effect)),
    leak: Float64Array.from(row(probabilityAt(leak, `${path}.leak`))),
  };
}

export function noisyMaxNode(spec: unknown, path: string, context: NodeContext): NoisyMaxNode {
  const { child, parents } = context;
  const fields = record(spec, path, ['ranking', 'causes', 'leak']);
  const size = child.states.length;
  const ranking = statesAt(fields.ranking ?? [], `${path}.ranking`, child);
  if (ranking.length !== size || new Set(ranking).size !== size) {
    fail(`${path}.ranking`, `list each state of ${child.name} once, from absent to strongest`);
  }
  const absent = Float64Array.from(child.states, (_, state) => Number(state === ranking[0]));
  const row = (value: unknown, place: string): Float64Array =>
    value === undefined ? absent : probabilityRow(value, place, child);
  const effects = causesOf(fields.causes, path, context).map(([cause, place], i) => {
    const { states } = parents[i];
    const effect = new Float64Array(states.length * size);
    for (const [s, value] of byState(cause, place, parents[i]).entries())
      effect.set(row(value, `${place}.${states[s]}`), s * size);
    return effect;
  });
  return { type: 'noisy-max', ...parentIndexes(context), ranking, effects, leak: row(fields.leak, `${path}.leak`) };
}
