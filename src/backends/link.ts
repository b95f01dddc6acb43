/** What both backends do before compiling: join a program's shaders, and find its buffers and parameters. */

import type { Backend, Dispatch, Kernel, LinkedProgram, Program, Shader, ShaderText } from './backend.ts';

const FILES = import.meta.glob<string>('../../shaders/**/*.wgsl', { query: '?raw', import: 'default', eager: true });

export function shaderText(shader: Shader): ShaderText {
  return typeof shader === 'string' ? { name: shader, source: FILES[`../../shaders/${shader}`] } : shader;
}

/** Joins a program's shaders. `Params` gains the member `groups`, which the entry point needs. */
function link({ lanes, constants }: Program, shaders: readonly ShaderText[]): LinkedProgram {
  const literal = (value: number): string => (value >>> 0 === value ? `${value}u` : value.toExponential());
  const declarations = Object.entries({ ...constants, LANES: lanes }).map(
    ([name, value]) => `const ${name} = ${literal(value)}; `,
  );
  const bindings: { name: string; writable: boolean }[] = [];
  const source = `${declarations.join('')}\n${shaders.map((shader) => shader.source).join('\n')}`
    .replace(/\/\/.*/g, '')
    .replace(/var<storage, (read|read_write)> (\w+)/g, (declaration, access, name) => {
      bindings.push({ name, writable: access === 'read_write' });
      return `@group(0) @binding(${bindings.length}) ${declaration}`;
    })
    .replace('struct Params {', '$& groups: u32,')
    .concat('\n@group(0) @binding(0) var<uniform> params: Params;');
  const members = /struct Params \{([^}]*)\}/.exec(source)?.[1] ?? '';
  const params = [...members.matchAll(/(\w+): *(\w+)/g)].map(([, name, type]) => ({ name, type }));
  const locate = (line: number): string => {
    // The first line holds the constants.
    let rest = line - 1;
    for (const shader of shaders) {
      const lines = shader.source.split('\n').length;
      if (rest <= lines) return `${shader.name}:${rest}`;
      rest -= lines;
    }
    return 'the entry point';
  };
  return { source, lanes, bindings, params, locate };
}

/** The words of a dispatch's `Params`. */
export function packParams(dispatch: Dispatch): Uint32Array {
  const { params } = dispatch.kernel.linked;
  const words = new Uint32Array(params.length);
  const floats = new Float32Array(words.buffer);
  params.forEach(({ name, type }, i) => {
    const value = i === 0 ? dispatch.groups : dispatch.params[name];
    if (value === undefined) throw new Error(`a dispatch lacks the parameter ${name}`);
    (type === 'f32' ? floats : words)[i] = value;
  });
  return words;
}

const MAX_CACHED_KERNELS = 64;

/** A backend's `compile`: links a program with the backend's own shader, and keeps the most recently used kernels. */
export function cachingCompiler(own: Shader, compile: (linked: LinkedProgram) => Promise<Kernel>): Backend['compile'] {
  const kernels = new Map<string, Promise<Kernel>>();
  return (program) => {
    const linked = link(program, [...program.shaders, own].map(shaderText));
    const kernel = kernels.get(linked.source) ?? compile(linked);
    kernels.delete(linked.source);
    kernels.set(linked.source, kernel);
    if (kernels.size > MAX_CACHED_KERNELS) kernels.delete(kernels.keys().next().value as string);
    return kernel;
  };
}
