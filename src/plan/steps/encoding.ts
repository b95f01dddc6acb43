/** A program as WGSL. All that is generated is lists of calls to the functions in `shaders/`. */
import random from '../../../shaders/math/random.wgsl?raw';
import cases from '../../../shaders/plan/cases.wgsl?raw';
import compact from '../../../shaders/plan/compact.wgsl?raw';
import continuous from '../../../shaders/plan/continuous.wgsl?raw';
import discrete from '../../../shaders/plan/discrete.wgsl?raw';
import interpret from '../../../shaders/plan/interpret.wgsl?raw';
import privateState from '../../../shaders/plan/private-state.wgsl?raw';
import storedState from '../../../shaders/plan/stored-state.wgsl?raw';
import type { Shader } from '../../backends/backend.ts';
import type { Step, StepProgram } from './program.ts';

/** What every kernel that runs steps includes. */
export function stepLibrary(stateIsStored: boolean): Shader[] {
  const state = stateIsStored ? { 'steps/stored-state': storedState } : { 'steps/private-state': privateState };
  const steps = {
    'steps/discrete': discrete,
    'steps/compact': compact,
    'steps/continuous': continuous,
    'steps/cases': cases,
  };
  return Object.entries({ random, ...state, ...steps }).map(([name, source]) => ({ name: `${name}.wgsl`, source }));
}

/** The operations of some steps, with the number of constants that each takes. Its place here is its code. */
function operationsOf(steps: readonly Step[]): [string, number][] {
  const arities = new Map<string, number>();
  for (const { op, args } of steps) arities.set(op, args.length);
  return [...arities].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Steps whose rows have no terms, and those whose rows have some, each have their own codes. */
function kindsOf(parts: readonly (readonly Step[])[]): [string, number][][] {
  const steps = parts.flat();
  return [false, true].map((varying) => operationsOf(steps.filter(({ row }) => row.terms.length > 0 === varying)));
}

/** The buffer `steps`, laid out as `interpret.wgsl` says. */
export function encodeSteps({ phases }: StepProgram): Uint32Array {
  const all = Object.values(phases);
  const words: number[] = all.map(() => 0);
  all.forEach((parts, phase) => {
    const codes = kindsOf(parts).map((operations) => new Map(operations.map(([op], code) => [op, code])));
    const bounds = words.length;
    words[phase] = bounds;
    words.length += parts.length + 1;
    parts.forEach((part, i) => {
      words[bounds + i] = words.length;
      for (const { op, row, args, guard = 0 } of part) {
        words.push(
          codes[Math.sign(row.terms.length)].get(op) as number,
          row.terms.length,
          guard,
          row.base,
          args[0] ?? 0,
          args[1] ?? 0,
          args[2] ?? 0,
        );
        for (const [variable, stride] of row.terms) words.push(variable, stride);
      }
    });
    words[bounds + parts.length] = words.length;
  });
  return Uint32Array.from(words);
}

/** Reads the steps from a buffer. It depends only on which operations occur, so many models share one. */
export function tableDriven({ phases }: StepProgram): Shader[] {
  const shaders = Object.entries(phases).map(([phase, parts], index) => {
    const [uniform, varying] = kindsOf(parts).map((operations) => {
      const calls = operations.map(
        ([op, arity], code) => `if op == ${code}u { ${op}(${['row', 'a', 'b', 'c'].slice(0, arity + 1).join(', ')}); }`,
      );
      return `(op: u32, row: u32, a: u32, b: u32, c: u32) {\n  ${calls.join('\n  else ')}\n}`;
    });
    // A guard makes control flow look divergent to a GPU's compiler, which a phase that tallies cannot have.
    const guarded = parts.some((part) => part.some(({ guard }) => guard));
    const source = `${interpret.replaceAll('PHASE', phase)}
const ${phase}Index = ${index}u;
fn ${phase}Guard(guard: u32) -> bool { return ${guarded ? 'passes(guard)' : 'true'}; }
fn ${phase}Uniform${uniform}
fn ${phase}Varying${varying}`;
    return { name: 'steps/interpret.wgsl', source };
  });
  return [{ name: 'the steps', source: 'var<storage, read> steps: array<u32>;' }, ...shaders];
}

function callOf({ op, row, args, guard }: Step): string {
  const terms = row.terms.map(([variable, stride]) => `term(${variable}u, ${stride}u)`);
  const call = `${op}(${[[...terms, `${row.base}u`].join(' + '), ...args.map((arg) => `${arg}u`)].join(', ')});`;
  return guard ? `if passes(${guard}u) { ${call} }` : call;
}

/** The steps of a program whose phases have one part each, unrolled with their constants. */
export function perModel({ phases }: StepProgram): Shader {
  const functions = Object.entries(phases).map(
    ([phase, [steps]]) => `fn ${phase}Steps(part: u32) {\n${steps.map((each) => `  ${callOf(each)}\n`).join('')}}`,
  );
  return { name: 'the model', source: functions.join('\n') };
}
