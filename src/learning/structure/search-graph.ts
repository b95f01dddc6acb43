/** The acyclic graph that a search changes. It keeps the gain in score of every change of one arc. */
import { Cache, setKey } from '../../model/cache.ts';

/** The score of one family. Calls that differ only in the last parent share most of their work. */
export type FamilyScore = (child: number, parents: readonly number[]) => number;

/** A list of parents for each variable. */
export type ParentSets = readonly (readonly number[])[];

export interface SearchSpace {
  readonly score: FamilyScore;
  /** The parents that each variable may gain or lose. */
  readonly candidates: ParentSets;
}

export interface ScoredGraph {
  readonly parentSets: ParentSets;
  readonly score: number;
}

interface ScoredFamily {
  readonly parents: readonly number[];
  readonly score: number;
  /** For each candidate, the gain from adding it, or from removing it if it is a parent. */
  readonly gains: ReadonlyMap<number, number>;
  /** The candidates whose addition gains, best first. */
  readonly promising: readonly number[];
}

export interface ArcMove {
  readonly kind: 'add' | 'remove' | 'reverse';
  readonly parent: number;
  readonly child: number;
  readonly gain: number;
}

/** Scores that are closer than this differ only by rounding, and count as equal. */
export const SCORE_TOLERANCE = 1e-6;
const MAX_CACHED_GAINS = 2 ** 22;

function toggled(parents: readonly number[], parent: number): number[] {
  return parents.includes(parent) ? parents.filter((each) => each !== parent) : [...parents, parent];
}

function scoreFamily({ score, candidates }: SearchSpace, child: number, parents: readonly number[]): ScoredFamily {
  const own = score(child, parents);
  const gains = new Map(candidates[child].map((other) => [other, score(child, toggled(parents, other)) - own]));
  const gain = (other: number): number => gains.get(other) as number;
  const promising = candidates[child].filter((other) => gain(other) > SCORE_TOLERANCE && !parents.includes(other));
  return { parents, score: own, gains, promising: promising.sort((a, b) => gain(b) - gain(a)) };
}

/** It has no families until `setParents` has been called for each variable. */
export class SearchGraph {
  readonly families: ScoredFamily[] = [];
  private readonly cache = new Cache<string, ScoredFamily>(MAX_CACHED_GAINS);
  /** For each variable, the number of the last walk that reached it, so that a walk has no marks to clear. */
  private readonly lastWalk: Float64Array;
  private walks = 0;

  constructor(readonly space: SearchSpace) {
    this.lastWalk = new Float64Array(space.candidates.length);
  }

  get score(): number {
    return this.families.reduce((sum, family) => sum + family.score, 0);
  }

  snapshot(): ScoredGraph {
    return { parentSets: this.families.map((family) => family.parents), score: this.score };
  }

  setParents(child: number, parents: readonly number[]): void {
    const { cache, space } = this;
    const key = String.fromCharCode(child) + setKey(parents);
    const size = space.candidates[child].length;
    this.families[child] = cache.get(key) ?? cache.store(key, scoreFamily(space, child, parents), size);
  }

  apply({ kind, parent, child }: ArcMove): void {
    this.setParents(child, toggled(this.families[child].parents, parent));
    if (kind === 'reverse') this.setParents(parent, toggled(this.families[parent].parents, child));
  }

  /** Whether the constraints let this arc be turned round, and that would close no cycle. */
  canReverse(parent: number, child: number): boolean {
    if (!(this.reversalGain(parent, child) > -Infinity)) return false;
    return !this.isAncestor(parent, toggled(this.families[child].parents, parent));
  }

  /** The allowed move that gains most or loses least, and the first of equals. An arc is added only if it gains. */
  bestMove(isAllowed: (move: ArcMove) => boolean): ArcMove | undefined {
    let best: ArcMove | undefined;
    let gainToBeat = -Infinity;
    const consider = (move: ArcMove): void => {
      if (!isAllowed(move) || !this.staysAcyclic(move)) return;
      best = move;
      gainToBeat = move.gain + SCORE_TOLERANCE;
    };
    for (let child = 0; child < this.families.length; child++) {
      const { parents, gains, promising } = this.families[child];
      for (const parent of promising) {
        const gain = gains.get(parent) as number;
        if (gain <= gainToBeat) break;
        consider({ kind: 'add', parent, child, gain });
      }
      for (const parent of parents) {
        const [removal, reversal] = [gains.get(parent) ?? -Infinity, this.reversalGain(parent, child)];
        if (removal > gainToBeat) consider({ kind: 'remove', parent, child, gain: removal });
        if (reversal > gainToBeat) consider({ kind: 'reverse', parent, child, gain: reversal });
      }
    }
    return best;
  }

  private reversalGain(parent: number, child: number): number {
    const { families } = this;
    return (families[child].gains.get(parent) ?? -Infinity) + (families[parent].gains.get(child) ?? -Infinity);
  }

  private staysAcyclic({ kind, parent, child }: ArcMove): boolean {
    if (kind === 'add') return !this.isAncestor(child, [parent]);
    return kind === 'remove' || this.canReverse(parent, child);
  }

  /** Whether `variable` is in `pending`, or is an ancestor of one that is. It uses the list as its stack. */
  isAncestor(variable: number, pending: number[]): boolean {
    const walk = ++this.walks;
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (next === variable) return true;
      if (this.lastWalk[next] === walk) continue;
      this.lastWalk[next] = walk;
      for (const parent of this.families[next].parents) pending.push(parent);
    }
    return false;
  }
}
