/**
 * Collects the text of one WebAssembly function, and allocates its locals like a stack.
 *
 * A statement on varying values is one line for each vector. Consecutive such statements are deferred, and then all are
 * written for the first vector, all for the second, and so on: the values of all vectors would not fit in registers.
 */
import { concrete, lanesOf, type Scalar, type ScalarType } from './values.ts';

type LocalType = 'i32' | 'f32' | 'v128';

/** Bounds the search of the deferred statements in `set`. */
const MAX_DEFERRED = 48;

export class Emitter {
  /** The bytes of a thread's scratch space that are taken. The first are where the stores of inactive lanes go. */
  scratchBytes = 64;
  private readonly lines: string[] = [];
  private readonly deferred: string[][] = [];
  private readonly used: Record<LocalType, number> = { i32: 0, f32: 0, v128: 0 };
  private readonly declared: Record<LocalType, number> = { i32: 0, f32: 0, v128: 0 };
  private labels = 0;

  /** @param vectors how many v128 values hold one varying scalar */
  constructor(readonly vectors: number) {}

  /** Writes the deferred statements, and then this line. */
  emit(line: string): void {
    for (let v = 0; v < this.vectors; v++) for (const statement of this.deferred) this.lines.push(statement[v]);
    this.deferred.length = 0;
    this.lines.push(line);
  }

  /** Adds a statement whose line for each vector touches only that vector's lanes. */
  emitEach(line: (v: number) => string): void {
    if (this.deferred.push(Array.from({ length: this.vectors }, (_, v) => line(v))) > MAX_DEFERRED) this.emit('');
  }

  /** The function's locals and body. */
  text(): string {
    const locals = Object.entries(this.declared).flatMap(([type, count]) =>
      Array.from({ length: count }, (_, i) => `(local $${type}_${i} ${type})`),
    );
    this.emit('');
    return `${locals.join(' ')}\n${this.lines.join('\n')}`;
  }

  /** The offset of new room in the scratch space for that many varying values. */
  reserve(values: number): number {
    this.scratchBytes += 16 * this.vectors * values;
    return this.scratchBytes - 16 * this.vectors * values;
  }

  label(): string {
    return `$l${this.labels++}`;
  }

  /** Locals taken inside `body` are free again after it. */
  scoped(body: () => void): void {
    const before = { ...this.used };
    body();
    Object.assign(this.used, before);
  }

  private local(type: LocalType): string {
    const index = this.used[type]++;
    this.declared[type] = Math.max(this.declared[type], index + 1);
    return `$${type}_${index}`;
  }

  varying(type: ScalarType, code: (v: number) => string): Scalar {
    return { type, varying: true, form: 'computed', code: Array.from({ length: this.vectors }, (_, v) => code(v)) };
  }

  /** `base` plus the lane's number. */
  fromLane(base: Scalar): Scalar {
    const lanes = (v: number): string => `(v128.const i32x4 ${[0, 1, 2, 3].map((i) => 4 * v + i).join(' ')})`;
    return { ...this.varying(base.type, (v) => `(i32x4.add ${lanesOf(base, v)} ${lanes(v)})`), laneBase: base };
  }

  /** Fresh locals, not yet set. */
  variable(type: ScalarType, varying: boolean): Scalar {
    const read = (local: LocalType): string => `(local.get ${this.local(local)})`;
    if (varying) return { ...this.varying(type, () => read('v128')), form: 'mutable' };
    return { type, varying, form: 'mutable', code: [read(type === 'f32' ? 'f32' : 'i32')] };
  }

  /** A varying variable that lives in the scratch space, not yet set. */
  inMemory(type: ScalarType): Scalar {
    const offset = this.reserve(1);
    return {
      ...this.varying(type, (v) => `(v128.load offset=${offset + 16 * v} (local.get $scratch))`),
      form: 'mutable',
    };
  }

  /** Assigns in all lanes, by rewriting the code that reads the variable into code that writes it. */
  set(variable: Scalar, value: Scalar): void {
    const write = (v: number, code: string): string =>
      `${variable.code[v]
        .replace(/^\(local.get/, '(local.set')
        .replace('v128.load', 'v128.store')
        .slice(0, -1)} ${code})`;
    if (variable.varying) {
      const shared = value.varying ? value : this.reusable(value);
      this.emitEach((v) => write(v, lanesOf(shared, v)));
      return;
    }
    // A scalar may be set ahead of the statements that are deferred, unless it needs them or they need its old value.
    const [code] = value.code;
    if (code.includes('v128') || this.deferred.some(([line]) => line.includes(variable.code[0])))
      this.emit(write(0, code));
    else this.lines.push(write(0, code));
  }

  copy(value: Scalar, varying = value.varying): Scalar {
    const variable = this.variable(concrete(value).type, varying);
    this.set(variable, value);
    return variable;
  }

  /** The value as it is now, whatever later statements do. */
  snapshot(value: Scalar): Scalar {
    if (value.form === 'immutable') return value;
    return { ...(value.laneBase ? this.fromLane(this.snapshot(value.laneBase)) : this.copy(value)), form: 'immutable' };
  }

  /** The value in a form that is cheap to use several times in one expression. */
  reusable(value: Scalar): Scalar {
    return value.form === 'computed' ? this.snapshot(value) : value;
  }

  /** Joins the vectors of a varying value into one with a binary instruction. */
  fold(instruction: string, codes: readonly string[]): string {
    if (codes.length === 1) return codes[0];
    const half = codes.length / 2;
    return `(${instruction} ${this.fold(instruction, codes.slice(0, half))} ${this.fold(instruction, codes.slice(half))})`;
  }

  /** Whether any lane of a mask is set, as an i32 expression. */
  any(mask: Scalar): string {
    return `(v128.any_true ${this.fold('v128.or', mask.code)})`;
  }
}
