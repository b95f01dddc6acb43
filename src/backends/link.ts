import type { Dispatch, Program } from './backend.ts';

export interface Binding {
  readonly name: string;
  readonly writable: boolean;
}

/** A program as one WGSL text, with the layout that the text itself declares. */
export interface Linked {
  readonly source: string;
  /** Binding i + 1; `params` is binding 0. */
  readonly bindings: readonly Binding[];
  readonly params: readonly { readonly name: string; readonly type: string }[];
  /** "file:line" for a line of `source`. */
  locate(line: number): string;
}

/** Joins a program's shaders. `Params` gains the member `groups`, which the entry point needs. */
export function link({ shaders, lanes, constants }: Program): Linked {
  const literal = (value: number): string => (value >>> 0 === value ? `${value}u` : value.toExponential());
  const declarations = Object.entries({ ...constants, LANES: lanes }).map(
    ([name, value]) => `const ${name} = ${literal(value)}; `,
  );
  const bindings: Binding[] = [];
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
    let rest = line - 1;
    for (const shader of shaders) {
      const lines = shader.source.split('\n').length;
      if (rest <= lines) return `${shader.name}:${rest}`;
      rest -= lines;
    }
    return 'the entry point';
  };
  return { source, bindings, params, locate };
}

/** The words of a dispatch's `Params`. */
export function packParams({ params }: Linked, dispatch: Dispatch): Uint32Array {
  const words = new Uint32Array(params.length);
  const floats = new Float32Array(words.buffer);
  params.forEach(({ name, type }, i) => {
    const value = i === 0 ? dispatch.groups : dispatch.params[name];
    if (value === undefined) throw new Error(`a dispatch lacks the parameter ${name}`);
    (type === 'f32' ? floats : words)[i] = value;
  });
  return words;
}

const KEPT_KERNELS = 64;

/** Remembers the most recently used kernels by their source. */
export function kernelCache<K>(
  compile: (linked: Linked, program: Program) => Promise<K>,
): (program: Program) => Promise<K> {
  const kernels = new Map<string, Promise<K>>();
  return (program) => {
    const linked = link(program);
    const kernel = kernels.get(linked.source) ?? compile(linked, program);
    kernels.delete(linked.source);
    kernels.set(linked.source, kernel);
    if (kernels.size > KEPT_KERNELS) kernels.delete(kernels.keys().next().value as string);
    return kernel;
  };
}
