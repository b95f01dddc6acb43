/**
 * Control flow when lanes disagree. A stack of masks says which lanes are active: a varying condition pushes one, an
 * assignment changes only the active lanes, and `return`, `break` and `continue` clear their lanes from the masks.
 *
 * Every variable and region is first taken to be uniform, which needs no mask. One that proves not to be has its key
 * added to `divergent`, and the program is lowered again.
 */
import type { Emitter } from './emitter.ts';
import { binary, select } from './operators.ts';
import { concrete, constant, type Scalar } from './values.ts';

/** A `var`'s scalar. It stays uniform until it is given a varying value, or is assigned by only some of its lanes. */
export interface MutableScalar {
  value: Scalar;
  readonly key: string;
  /** How many masks were in force where it was declared. */
  readonly depth: number;
}

/** The code that a `return`, `break` or `continue` jumps out of: a function, a loop, or one iteration. */
export interface Region {
  readonly key: string;
  readonly label: string;
  readonly depth: number;
}

interface MaskFrame {
  readonly mask: Scalar;
  /** Where to go when no lane is left. */
  readonly label: string;
  /** Whether lanes may have left since the mask was last tested. */
  mayBeEmpty: boolean;
}

export class Flow {
  private readonly frames: MaskFrame[] = [];

  constructor(
    private readonly out: Emitter,
    private readonly divergent: Set<string>,
  ) {}

  /** The active lanes, when those may be fewer than all. Never empty at run time. */
  get mask(): Scalar | undefined {
    return this.frames.at(-1)?.mask;
  }

  /** @param inMemory whether to keep it out of the registers, if it is varying */
  declare(key: string, initial: Scalar, inMemory: boolean): MutableScalar {
    const varying = initial.varying || this.divergent.has(key);
    const { type } = concrete(initial);
    const value = varying && inMemory ? this.out.inMemory(type) : this.out.variable(type, varying);
    this.out.set(value, initial);
    return { value, key, depth: this.frames.length };
  }

  assign(variable: MutableScalar, given: Scalar): void {
    const mask = this.frames.length > variable.depth ? this.mask : undefined;
    const value = concrete(given, variable.value.type);
    if (!variable.value.varying && (mask || value.varying)) {
      this.divergent.add(variable.key);
      variable.value = this.out.variable(variable.value.type, true);
    }
    this.out.set(variable.value, mask ? select(this.out, variable.value, value, mask) : value);
  }

  /** Runs `body` for the lanes where a varying condition holds, and skips it when there are none. */
  masked(condition: Scalar, body: () => void): void {
    const mask = this.out.copy(this.mask ? binary(this.out, '&', condition, this.mask) : condition);
    const label = this.out.label();
    this.out.emit(`(block ${label} (br_if ${label} (i32.eqz ${this.out.any(mask)}))`);
    this.frames.push({ mask, label, mayBeEmpty: false });
    body();
    this.frames.pop();
    this.out.emit(')');
    this.skipIfEmpty();
  }

  /** A divergent region has a mask of its own, of the lanes that have not left it yet. */
  region(key: string, body: (region: Region) => void): void {
    const label = this.out.label();
    const masked = this.divergent.has(key);
    if (masked)
      this.frames.push({ mask: this.out.copy(this.mask ?? constant('bool', 1), true), label, mayBeEmpty: false });
    this.out.emit(`(block ${label}`);
    body({ key, label, depth: this.frames.length });
    this.out.emit(')');
    if (!masked) return;
    this.frames.pop();
    this.skipIfEmpty();
  }

  /** The active lanes leave the region: by a plain branch if they are all that entered it, else through the masks. */
  leave(region: Region): void {
    if (this.frames.length === region.depth) {
      this.out.emit(`(br ${region.label})`);
      return;
    }
    this.divergent.add(region.key);
    const top = this.frames[this.frames.length - 1];
    for (const frame of this.frames.slice(Math.max(0, region.depth - 1), -1)) {
      this.out.set(frame.mask, select(this.out, frame.mask, constant('bool', 0), top.mask));
      frame.mayBeEmpty = true;
    }
    this.out.emit(`(br ${top.label})`);
  }

  private skipIfEmpty(): void {
    const top = this.frames.at(-1);
    if (!top?.mayBeEmpty) return;
    top.mayBeEmpty = false;
    this.out.emit(`(br_if ${top.label} (i32.eqz ${this.out.any(top.mask)}))`);
  }
}
