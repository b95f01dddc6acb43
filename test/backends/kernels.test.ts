import { describe, expect, test } from 'vitest';
import { openBackend } from '../../src/backends/open.ts';
import { backends } from '../backends.ts';

const COUNT = 96;
const inputs = Uint32Array.from({ length: COUNT }, (_, i) => Math.imul(i + 1, 0x9e3779b1) >>> 0);

/** Runs `fn f(i: u32, x: u32) -> u32` on each input. */
async function apply(options, source, { lanes = 16, data = inputs } = {}) {
  const backend = await openBackend(options);
  const main = `struct Params { seven: u32, half: f32 }
    var<storage, read> input: array<u32>;
    var<storage, read_write> output: array<u32>;
    fn invoke(group: u32, lane: u32) { let i = group * LANES + lane; output[i] = f(i, input[i]); }`;
  try {
    const shaders = ['math/random.wgsl', { name: 'case.wgsl', source }, { name: 'main', source: main }];
    const kernel = await backend.compile({ shaders, lanes });
    const buffers = { input: backend.buffer(data), output: backend.buffer(data.length) };
    await backend.run([{ kernel, buffers, params: { seven: 7, half: 0.5 }, groups: data.length / lanes }]);
    return new Uint32Array(await backend.read(buffers.output));
  } finally {
    backend.close();
  }
}

const body = (text) => `fn f(i: u32, x: u32) -> u32 { ${text} }`;

function collatz(start) {
  let steps = 0;
  for (let n = start; n !== 1; n = n % 2 ? 3 * n + 1 : n / 2) steps++;
  return steps;
}

const cases = {
  'wrapping arithmetic': [body('return x * 3u + (x >> 5u) - params.seven;'), (_, x) => x * 3 + (x >>> 5) - 7],
  'division, by zero too': [
    body('return x / (i % 5u) + x % 8u + u32(i32(x) / 4);'),
    (i, x) => Math.floor(x / (i % 5 || 1)) + (x % 8) + Math.trunc((x | 0) / 4),
  ],
  'varying shifts': [body('return (x << (i & 31u)) ^ u32(i32(x) >> (i & 7u));'), (i, x) => (x << i) ^ (x >> (i & 7))],
  'signed and unsigned order': [
    body('return u32(x > 0x80000000u) + 2u * u32(i32(x) < 5 && !(i == 3u)) + 4u * min(x, 9u);'),
    (i, x) => (x > 2 ** 31) + 2 * ((x | 0) < 5 && i !== 3) + 4 * Math.min(x, 9),
  ],
  'bit counts': [
    body('return countOneBits(x) + 100u * countLeadingZeros(x) + 10000u * firstTrailingBit(x);'),
    (_, x) => x.toString(2).replaceAll('0', '').length + 100 * Math.clz32(x) + 10000 * (31 - Math.clz32(x & -x)),
  ],
  conversions: [
    body('return u32(floor(f32(i) * params.half) + abs(-f32(i))) + u32(clamp(i32(i) - 9, 0, 20));'),
    (i) => Math.floor(i / 2) + i + Math.min(20, Math.max(0, i - 9)),
  ],
  'a divergent loop': [
    body(
      'var n = i + 1u; var s = 0u; while n != 1u { if (n & 1u) == 1u { n = 3u * n + 1u; } else { n /= 2u; } s++; } return s;',
    ),
    (i) => collatz(i + 1),
  ],
  'divergent break, continue and return': [
    body(`var s = 0u;
      for (var a = 0u; a < 9u; a++) {
        if ((x >> a) & 3u) == 0u { continue; }
        for (var b = 0u; b < params.seven; b++) {
          if b > (i & 7u) { break; } else if s > 150u + i { return s + 1000u * a; }
          s += a + b;
        }
        if a * 11u > i { break; }
      }
      return s;`),
    (i, x) => {
      let s = 0;
      for (let a = 0; a < 9; a++) {
        if (((x >>> a) & 3) === 0) continue;
        for (let b = 0; b < 7 && b <= (i & 7); b++) {
          if (s > 150 + i) return s + 1000 * a;
          s += a + b;
        }
        if (a * 11 > i) break;
      }
      return s;
    },
  ],
  'a guarded gather': [
    body('if i % 3u == 0u { return input[i / 3u]; } return 1u;'),
    (i) => (i % 3 ? 1 : inputs[i / 3]),
  ],
  'private arrays': [
    body(
      'var a: array<u32, 4>; a[i & 3u] = 5u; if i > 40u { a[1] += i; a[x & 3u] += 1u; } return a[1] + 2u * a[(i >> 2u) & 3u];',
    ),
    (i, x) => {
      const a = [0, 0, 0, 0];
      a[i & 3] = 5;
      if (i > 40) {
        a[1] += i;
        a[x & 3] += 1;
      }
      return a[1] + 2 * a[(i >> 2) & 3];
    },
  ],
  'vectors and structs': [
    `struct Pair { a: u32, v: vec2u }
    fn swap(p: Pair) -> Pair { var q = p; q.v = q.v.yx; q.a += 1u; return q; }
    ${body('let p = swap(Pair(i, vec2u(x, 2u) * 3u)); return p.a + p.v.x * 5u + p.v.y;')}`,
    (i, x) => i + 1 + 30 + 3 * x,
  ],
  'the order of side effects': [
    `var<private> n: u32; fn next() -> u32 { n += 1u; return n; }
    ${body('if i > 4u { _ = next(); } return n * 100u + next() * 10u + next();')}`,
    (i) => (i > 4 ? 123 : 12),
  ],
};

describe.each(backends)('kernels on the %s', (backend) => {
  test.each(Object.keys(cases))('%s', async (name) => {
    const [source, truth] = cases[name];
    for (const lanes of [4, 32]) {
      expect(await apply({ backend }, source, { lanes })).toEqual(inputs.map((x, i) => truth(i, x)));
    }
  });

  test('Threefry4x32-20 gives the known answers of Random123', async () => {
    const pick = 'return select(select(r.x, r.y, i == 1u), select(r.z, r.w, i == 3u), i > 1u);';
    const zeros = await apply({ backend }, body(`let r = threefry(vec4u(0u), vec4u(0u)); ${pick}`));
    expect([...zeros.slice(0, 4)]).toEqual([0x9c6ca96a, 0xe17eae66, 0xfc10ecd4, 0x5256a7d8]);
    const ones = await apply({ backend }, body(`let r = threefry(vec4u(0xffffffffu), vec4u(0xffffffffu)); ${pick}`));
    expect([...ones.slice(0, 4)]).toEqual([0x2a881696, 0x57012287, 0xf6c7446e, 0xa16a6732]);
  });

  test('sfc32 agrees with its definition', async () => {
    const source = body(
      'generator = vec4u(x, i, 3u, 1u); for (var n = 0; n < 9; n++) { _ = randomBits(); } return randomBits();',
    );
    const truth = (x, i) => {
      let [a, b, c, bits] = [x, i, 3, 0];
      for (let counter = 1; counter <= 10; counter++) {
        bits = (a + b + counter) | 0;
        [a, b, c] = [b ^ (b >>> 9), (c * 9) | 0, (((c << 21) | (c >>> 11)) + bits) | 0];
      }
      return bits;
    };
    expect(await apply({ backend }, source)).toEqual(inputs.map(truth));
  });
});

describe('the CPU compiler', () => {
  test.each([
    ['exp', Math.exp, -20, 20],
    ['log', Math.log, 1e-9, 50],
    ['cos', Math.cos, -7, 7],
  ])('%s is accurate', async (name, truth, low, high) => {
    const data = Float32Array.from({ length: 4096 }, (_, i) => low + ((high - low) * i) / 4095);
    const source = body(`return bitcast<u32>(${name}(bitcast<f32>(x)));`);
    const values = new Float32Array((await apply({ backend: 'cpu', threads: 2 }, source, { data })).buffer);
    const scale = (x) => (name === 'exp' ? truth(x) : Math.max(1, Math.abs(truth(x))));
    expect(Math.max(...data.map((x, i) => Math.abs(values[i] - truth(x)) / scale(x)))).toBeLessThan(2e-6);
  });

  test('refuses what is outside the subset, with file and line', async () => {
    await expect(apply({ backend: 'cpu' }, body('\n\nreturn reverseBits(x);'))).rejects.toThrow(
      /case.wgsl:3: .*reverseBits/,
    );
  });

  test('threads share a large dispatch', async () => {
    const data = Uint32Array.from({ length: 2 ** 20 }, (_, i) => i);
    const output = await apply({ backend: 'cpu', threads: 3 }, body('return x * x;'), { data });
    expect(output.every((value, i) => value === Math.imul(i, i) >>> 0)).toBe(true);
  });
});
