import type { NoisyMaxNode } from '../types.ts';
import { byParent, type Family, familyIndexes, probabilityRow, truthOf } from './declare.ts';
import { byState, fail, isRecord, list, probabilityAt, record, stateAt } from './shape.ts';

/** Each parent's entry of `causes`, with its path. */
function causesOf(causes: unknown, path: string, { child, parents, reserve }: Family): [unknown, string][] {
  return byParent(causes, `${path}.causes`, parents, `parent of ${child.name}`).map((cause, i) => {
    reserve(parents[i].states.length * child.states.length, child.name);
    return [
      cause ?? fail(`${path}.causes`, `no entry for the parent ${parents[i].name}`),
      `${path}.causes.${parents[i].name}`,
    ];
  });
}

export function noisyOrNode(spec: unknown, path: string, family: Family): NoisyMaxNode {
  const { causes, leak = 0 } = record(spec, path, ['causes', 'leak']);
  const truth = truthOf(family.child, path, 'use noisyMax');
  const row = (p: number): number[] => (truth === 0 ? [p, 1 - p] : [1 - p, p]);
  const effects = causesOf(causes, path, family).map(([cause, place], i) => {
    const parent = family.parents[i];
    if (isRecord(cause)) {
      return byState(cause, place, parent).flatMap((p, s) =>
        row(probabilityAt(p ?? 0, `${place}.${parent.states[s]}`)),
      );
    }
    const active = truthOf(parent, place, 'give a probability for each state that is a cause');
    return parent.states.flatMap((_, state) => row(state === active ? probabilityAt(cause, place) : 0));
  });
  return {
    type: 'noisy-max',
    ...familyIndexes(family),
    ranking: [1 - truth, truth],
    effects: effects.map((effect) => Float64Array.from(effect)),
    leak: Float64Array.from(row(probabilityAt(leak, `${path}.leak`))),
  };
}

export function noisyMaxNode(spec: unknown, path: string, family: Family): NoisyMaxNode {
  const { child, parents } = family;
  const fields = record(spec, path, ['ranking', 'causes', 'leak']);
  const size = child.states.length;
  const ranking = list(fields.ranking ?? [], `${path}.ranking`).map((state) =>
    stateAt(state, `${path}.ranking`, child),
  );
  if (ranking.length !== size || new Set(ranking).size !== size) {
    fail(`${path}.ranking`, `list each state of ${child.name} once, from absent to strongest`);
  }
  const absent = Float64Array.from(child.states, (_, state) => Number(state === ranking[0]));
  const row = (value: unknown, place: string): Float64Array =>
    value === undefined ? absent : probabilityRow(value, place, child);
  const effects = causesOf(fields.causes, path, family).map(([cause, place], i) => {
    const { states } = parents[i];
    const effect = new Float64Array(states.length * size);
    for (const [s, value] of byState(cause, place, parents[i]).entries())
      effect.set(row(value, `${place}.${states[s]}`), s * size);
    return effect;
  });
  return { type: 'noisy-max', ...familyIndexes(family), ranking, effects, leak: row(fields.leak, `${path}.leak`) };
}
