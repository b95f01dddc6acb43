import type { Emitter } from './emitter.ts';
import { binary, select } from './operators.ts';
import { concrete, constant, type Scalar } from './values.ts';

/** A `var`'s scalar. It stays uniform until it is given a varying value, or is assigned by only some of its lanes. */
export interface Cell {
  value: Scalar;
  readonly key: string;
  /** How many masks were in force where it was declared. */
  readonly depth: number;
}

/** What `return`, `break` or `continue` leaves. */
export interface Region {
  readonly key: string;
  readonly label: string;
  readonly depth: number;
}

interface Frame {
  readonly mask: Scalar;
  /** Where to go when no lane is left. */
  readonly label: string;
  /** Whether lanes may have left since the mask was last tested. */
  thinned: boolean;
}

/**
 * Control flow over a gang of lanes. Every variable and region is first taken to be uniform. One that proves not to
 * be is added to `divergent`, and the program is lowered again until that set stops growing.
 */
export class Flow {
  private readonly frames: Frame[] = [];

  constructor(
    private readonly out: Emitter,
    private readonly divergent: Set<string>,
  ) {}

  /** The lanes that are running, when that may be fewer than all. Never empty at run time. */
  get mask(): Scalar | undefined {
    return this.frames.at(-1)?.mask;
  }

  /** @param inMemory whether to keep it out of the registers, if it is varying */
  declare(key: string, initial: Scalar, inMemory: boolean): Cell {
    const varying = initial.varying || this.divergent.has(key);
    const { type } = concrete(initial);
    const value = varying && inMemory ? this.out.inMemory(type) : this.out.variable(type, varying);
    this.out.set(value, initial);
    return { value, key, depth: this.frames.length };
  }

  assign(cell: Cell, given: Scalar): void {
    const mask = this.frames.length > cell.depth ? this.mask : undefined;
    const value = concrete(given, cell.value.type);
    if (!cell.value.varying && (mask || value.varying)) {
      this.divergent.add(cell.key);
      cell.value = this.out.variable(cell.value.type, true);
    }
    this.out.set(cell.value, mask ? select(this.out, cell.value, value, mask) : value);
  }

  /** Runs `body` for the lanes where a varying condition holds, and skips it when there are none. */
  where(condition: Scalar, body: () => void): void {
    const mask = this.out.copy(this.mask ? binary(this.out, '&', condition, this.mask) : condition);
    const label = this.out.label();
    this.out.emit(`(block ${label} (br_if ${label} (i32.eqz ${this.out.any(mask)}))`);
    this.frames.push({ mask, label, thinned: false });
    body();
    this.frames.pop();
    this.out.emit(')');
    this.skipIfEmpty();
  }

  region(key: string, body: (region: Region) => void): void {
    const label = this.out.label();
    const masked = this.divergent.has(key);
    if (masked)
      this.frames.push({ mask: this.out.copy(this.mask ?? constant('bool', 1), true), label, thinned: false });
    this.out.emit(`(block ${label}`);
    body({ key, label, depth: this.frames.length });
    this.out.emit(')');
    if (!masked) return;
    this.frames.pop();
    this.skipIfEmpty();
  }

  /** The running lanes leave the region. */
  leave(region: Region): void {
    if (this.frames.length === region.depth) {
      this.out.emit(`(br ${region.label})`);
      return;
    }
    this.divergent.add(region.key);
    const top = this.frames[this.frames.length - 1];
    for (const frame of this.frames.slice(Math.max(0, region.depth - 1), -1)) {
      this.out.set(frame.mask, select(this.out, frame.mask, constant('bool', 0), top.mask));
      frame.thinned = true;
    }
    this.out.emit(`(br ${top.label})`);
  }

  private skipIfEmpty(): void {
    const top = this.frames.at(-1);
    if (!top?.thinned) return;
    top.thinned = false;
    this.out.emit(`(br_if ${top.label} (i32.eqz ${this.out.any(top.mask)}))`);
  }
}
