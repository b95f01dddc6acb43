/** A program as a kernel runs it: as words in a buffer. The only WGSL that is generated is calls of the operations. */

import type { Shader } from '../../backends/backend.ts';
import { shaderText } from '../../backends/link.ts';
import { STEP, TERM } from './layouts.ts';
import { OPERATIONS, type OperationName } from './operations.ts';
import type { Step, StepProgram } from './program.ts';

const OPERATION_NAMES = Object.keys(OPERATIONS) as OperationName[];
const CODES = new Map(OPERATION_NAMES.map((name, code) => [name, code]));
/** The members of `STEP` that hold an operation's constants. */
const CONSTANT_NAMES = ['a', 'b', 'c'] as const;

/** The files that define the operations which all kernels share. */
export const STEP_SHADERS: Shader[] = [
  'math/random.wgsl',
  'math/normal.wgsl',
  'plan/states.wgsl',
  'plan/discrete.wgsl',
  'plan/compact.wgsl',
  'plan/continuous.wgsl',
  'plan/reshaped.wgsl',
  'plan/tallies.wgsl',
  'plan/cases.wgsl',
];

function appendStep(words: number[], { operation, row, constants, guard = 0 }: Step): void {
  const start = words.length;
  const terms = row?.terms ?? [];
  for (let i = 0; i < STEP.words + terms.length * TERM.words; i++) words.push(0);
  words[start + STEP.offsets.operation] = CODES.get(operation) as number;
  words[start + STEP.offsets.terms] = terms.length;
  words[start + STEP.offsets.guard] = guard;
  words[start + STEP.offsets.base] = row?.base ?? 0;
  for (const [i, constant] of constants.entries()) words[start + STEP.offsets[CONSTANT_NAMES[i]]] = constant;
  for (const [i, [variable, stride]] of terms.entries()) {
    const term = start + STEP.words + i * TERM.words;
    words[term + TERM.offsets.variable] = variable;
    words[term + TERM.offsets.stride] = stride;
  }
}

/** The buffer `steps`, as `interpret.wgsl` reads it. */
export function encodeSteps({ phases }: StepProgram): Uint32Array {
  const words = Object.keys(phases).map(() => 0);
  for (const [phase, parts] of Object.values(phases).entries()) {
    const bounds = words.length;
    words[phase] = bounds;
    words.length += parts.length + 1;
    for (const [i, part] of parts.entries()) {
      words[bounds + i] = words.length;
      for (const each of part) appendStep(words, each);
    }
    words[bounds + parts.length] = words.length;
  }
  return Uint32Array.from(words);
}

/** A function that calls an operation by its code. It knows only the operations of these steps. */
function dispatcher(name: string, steps: readonly Step[]): string {
  const used = new Set(steps.map(({ operation }) => operation));
  const branches = OPERATION_NAMES.filter((operation) => used.has(operation)).map((operation) => {
    const constants = [...CONSTANT_NAMES];
    const args = OPERATIONS[operation].parameters.map((parameter) =>
      parameter === 'row' ? 'rows' : constants.shift(),
    );
    return `if code == ${CODES.get(operation)}u { ${operation}(${args.join(', ')}); }`;
  });
  return `fn ${name}(code: u32, rows: SampleWords, a: u32, b: u32, c: u32) {\n  ${branches.join('\n  else ')}\n}`;
}

/** The shaders that read the steps from a buffer. They depend only on which operations occur, so models share them. */
export function interpreterShaders({ phases }: StepProgram): Shader[] {
  const interpreter = shaderText('plan/interpret.wgsl');
  const varies = ({ row }: Step): boolean => row !== undefined && row.terms.length > 0;
  const shaders = Object.entries(phases).map(([phase, parts], index) => {
    const steps = parts.flat();
    // A GPU's compiler takes a guard for divergent control flow, which it forbids in a phase that tallies.
    const test = steps.some(({ guard }) => guard) ? 'passes(guard)' : 'true';
    const source = [
      interpreter.source.replaceAll('PHASE', phase),
      `const ${phase}Number = ${index}u;`,
      `fn ${phase}Guard(guard: u32) -> bool { return ${test}; }`,
      dispatcher(
        `${phase}Uniform`,
        steps.filter((each) => !varies(each)),
      ),
      dispatcher(`${phase}Varying`, steps.filter(varies)),
    ];
    return { ...interpreter, source: source.join('\n') };
  });
  return [{ name: 'the steps', source: 'var<storage, read> steps: array<u32>;' }, ...shaders];
}
