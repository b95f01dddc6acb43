import { concrete, lanesOf, type Scalar, type ScalarType } from './values.ts';

type LocalType = 'i32' | 'f32' | 'v128';

/** Collects the text of one WebAssembly function, and hands out its locals like a stack. */
export class Emitter {
  readonly lines: string[] = [];
  private readonly used: Record<LocalType, number> = { i32: 0, f32: 0, v128: 0 };
  private readonly declared: Record<LocalType, number> = { i32: 0, f32: 0, v128: 0 };
  private labels = 0;

  /** @param vectors how many v128 values hold one varying scalar */
  constructor(readonly vectors: number) {}

  emit(line: string): void {
    this.lines.push(line);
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

  local(type: LocalType): string {
    const index = this.used[type]++;
    this.declared[type] = Math.max(this.declared[type], index + 1);
    return `$${type}_${index}`;
  }

  declarations(): string {
    return Object.entries(this.declared)
      .flatMap(([type, count]) => Array.from({ length: count }, (_, i) => `(local $${type}_${i} ${type})`))
      .join(' ');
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
    if (varying) return { ...this.varying(type, () => read('v128')), form: 'variable' };
    return { type, varying, form: 'variable', code: [read(type === 'f32' ? 'f32' : 'i32')] };
  }

  set(variable: Scalar, value: Scalar): void {
    variable.code.forEach((read, v) => {
      this.emit(
        `(local.set${read.slice('(local.get'.length, -1)} ${variable.varying ? lanesOf(value, v) : value.code[0]})`,
      );
    });
  }

  copy(value: Scalar, varying = value.varying): Scalar {
    const variable = this.variable(concrete(value).type, varying);
    this.set(variable, value);
    return variable;
  }

  /** The value as it is now, whatever later statements do. */
  fix(value: Scalar): Scalar {
    if (value.form === 'fixed') return value;
    return { ...(value.laneBase ? this.fromLane(this.fix(value.laneBase)) : this.copy(value)), form: 'fixed' };
  }

  /** The value in a form that is cheap to use several times in one expression. */
  share(value: Scalar): Scalar {
    return value.form === 'computed' ? this.fix(value) : value;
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
