import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path/posix';
import { expect, test } from 'vitest';

/** For each folder of src, the others that it may import from. */
const ALLOWED = {
  math: [],
  model: ['math'],
  backends: ['model'],
  runtime: ['model', 'backends'],
  formats: ['math', 'model', 'runtime'],
  drawing: ['math', 'model', 'runtime'],
  factors: ['math', 'model'],
  exact: ['math', 'model', 'runtime', 'factors'],
  plan: ['math', 'model', 'factors', 'backends'],
  statistics: ['math', 'model', 'plan'],
  pairwise: ['math', 'model', 'backends'],
  samplers: ['math', 'model', 'runtime', 'factors', 'plan', 'backends', 'statistics', 'pairwise'],
  cases: ['math', 'model', 'runtime', 'factors', 'backends'],
  query: [
    'cases',
    'math',
    'model',
    'runtime',
    'formats',
    'factors',
    'exact',
    'plan',
    'backends',
    'statistics',
    'samplers',
    'pairwise',
  ],
  lattice: ['math', 'model', 'runtime', 'backends', 'statistics', 'pairwise', 'drawing'],
  images: ['math', 'model', 'runtime', 'backends', 'lattice'],
  temporal: [
    'math',
    'model',
    'runtime',
    'formats',
    'factors',
    'exact',
    'plan',
    'backends',
    'statistics',
    'samplers',
    'query',
  ],
  learning: ['math', 'model', 'runtime', 'formats', 'factors', 'exact', 'cases', 'query'],
  cli: ['index.ts'],
};

/** The benchmarks read image files as the command does, and the budget paces the run loop. */
const SHARED = { 'src/cli/files/image.ts': 'bench/', 'src/runtime/context.ts': 'bench/budget/' };

const files = ['src', 'demo', 'bench'].flatMap((root) =>
  readdirSync(root, { recursive: true })
    .map((name) => join(root, name.replaceAll('\\', '/')))
    .filter((path) => path.endsWith('.ts') && !/\/(dist|node_modules)\//.test(path)),
);

/** [importer, imported, whether only types are imported] */
const imports = files.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:^(?:import|export)( type)?\b[^;']*?from |import\()'([^']+)'/gm)].map(
    ([, type, name]) => [file, name.startsWith('.') ? join(dirname(file), name) : name, type !== undefined],
  ),
);

test('imports point from the ends of the pipeline towards the model', () => {
  expect(imports.length).toBeGreaterThan(files.length);
  const wrong = imports.filter(([from, to]) => {
    if (!to.startsWith('src/') || from === 'src/index.ts') return false;
    if (to in SHARED && from.startsWith(SHARED[to])) return false;
    if (!from.startsWith('src/')) return to !== 'src/index.ts';
    const [own, other] = [from, to].map((path) => path.split('/')[1]);
    return own !== other && !ALLOWED[own].includes(other);
  });
  expect(wrong).toEqual([]);
});

test("only the command and the backends' Node half use Node's modules", () => {
  const users = imports.filter(([from, to]) => from.startsWith('src/') && to.startsWith('node:')).map(([from]) => from);
  expect(users.filter((file) => !file.startsWith('src/cli/') && !file.endsWith('platform-node.ts'))).toEqual([]);
});

test('no module imports itself through others', () => {
  let left = imports.filter(([, , typesOnly]) => !typesOnly);
  for (let before = Infinity; left.length < before; ) {
    before = left.length;
    const [importers, imported] = [0, 1].map((end) => new Set(left.map((edge) => edge[end])));
    left = left.filter(([from, to]) => importers.has(to) && imported.has(from));
  }
  expect(left).toEqual([]);
});
