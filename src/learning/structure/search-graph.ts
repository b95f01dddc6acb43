/** An acyclic graph under search, which knows what every change of one arc would gain. */
import { type FamilyScore, setKey } from './discrete-score.ts';

export interface SearchSpace {
  readonly score: FamilyScore;
  /** For each variable, the parents that it may gain or lose. */
  readonly candidates: readonly (readonly number[])[];
}

/** A family and its neighbours in the search. */
interface Family {
  readonly parents: readonly number[];
  readonly score: number;
  /** For each candidate, the gain from adding it, or from removing it if it is a parent. */
  readonly gains: ReadonlyMap<number, number>;
  /** The candidates whose addition gains, best first. */
  readonly promising: readonly number[];
}

export interface Move {
  readonly kind: 'add' | 'remove' | 'reverse';
  readonly parent: number;
  readonly child: number;
  readonly gain: number;
}

export interface SearchGraph {
  readonly families: readonly Family[];
  score(): number;
  setParents(child: number, parents: readonly number[]): void;
  apply(move: Move): void;
  /** The allowed move that gains most or loses least. An arc is added only if it gains. */
  bestMove(allowed: (move: Move) => boolean): Move | undefined;
  /** Whether the arc may be turned round. */
  canReverse(parent: number, child: number): boolean;
}

/** Scores closer than this are equal: they differ by rounding. */
export const SAME_SCORE = 1e-6;
const MAX_CACHED_GAINS = 2 ** 22;

function toggled(parents: readonly number[], parent: number): number[] {
  return parents.includes(parent) ? parents.filter((each) => each !== parent) : [...parents, parent];
}

function familyOf({ score, candidates }: SearchSpace, child: number, parents: readonly number[]): Family {
  const own = score(child, parents);
  const gains = new Map(candidates[child].map((other) => [other, score(child, toggled(parents, other)) - own]));
  const gain = (other: number): number => gains.get(other) as number;
  const promising = candidates[child].filter((other) => gain(other) > SAME_SCORE && !parents.includes(other));
  return { parents, score: own, gains, promising: promising.sort((a, b) => gain(b) - gain(a)) };
}

/** The graph is empty of families until `setParents` has been called for each variable. */
export function searchGraph(space: SearchSpace): SearchGraph {
  const families: Family[] = [];
  const cache = new Map<string, Family>();
  let cached = 0;
  const visited = new Float64Array(space.candidates.length);
  let visit = 0;

  const setParents = (child: number, parents: readonly number[]): void => {
    const key = String.fromCharCode(child) + setKey(parents);
    if (!cache.has(key)) {
      cached += space.candidates[child].length;
      if (cached > MAX_CACHED_GAINS) {
        cache.clear();
        cached = 0;
      }
      cache.set(key, familyOf(space, child, parents));
    }
    families[child] = cache.get(key) as Family;
  };

  /** Whether `ancestor` is one of `from` or above one. It uses up the list. */
  const reaches = (from: number[], ancestor: number): boolean => {
    visit++;
    for (let next = from.pop(); next !== undefined; next = from.pop()) {
      if (next === ancestor) return true;
      if (visited[next] === visit) continue;
      visited[next] = visit;
      for (const parent of families[next].parents) from.push(parent);
    }
    return false;
  };

  const reversalGain = (parent: number, child: number): number =>
    (families[child].gains.get(parent) ?? -Infinity) + (families[parent].gains.get(child) ?? -Infinity);
  const canReverse = (parent: number, child: number): boolean =>
    reversalGain(parent, child) > -Infinity && !reaches(toggled(families[child].parents, parent), parent);

  const bestMove = (allowed: (move: Move) => boolean): Move | undefined => {
    let best: Move | undefined;
    let bar = -Infinity;
    const offer = (move: Move): void => {
      const { kind, parent, child } = move;
      if (!allowed(move)) return;
      if (kind === 'add' ? reaches([parent], child) : kind === 'reverse' && !canReverse(parent, child)) return;
      best = move;
      bar = move.gain + SAME_SCORE;
    };
    for (let child = 0; child < families.length; child++) {
      const { parents, gains, promising } = families[child];
      for (const parent of promising) {
        const gain = gains.get(parent) as number;
        if (gain <= bar) break;
        offer({ kind: 'add', parent, child, gain });
      }
      for (const parent of parents) {
        const [removal, reversal] = [gains.get(parent) ?? -Infinity, reversalGain(parent, child)];
        if (removal > bar) offer({ kind: 'remove', parent, child, gain: removal });
        if (reversal > bar) offer({ kind: 'reverse', parent, child, gain: reversal });
      }
    }
    return best;
  };

  const apply = ({ kind, parent, child }: Move): void => {
    setParents(child, toggled(families[child].parents, parent));
    if (kind === 'reverse') setParents(parent, toggled(families[parent].parents, child));
  };
  const score = (): number => families.reduce((sum, family) => sum + family.score, 0);
  return { families, score, setParents, apply, bestMove, canReverse };
}
