import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const textsIn = (root) =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name, parentPath }) => [`${parentPath}/${name}`, readFileSync(`${parentPath}/${name}`, 'utf8')]);

const [sources, shaders] = ['src', 'shaders'].map(textsIn);
const matches = (pattern) => sources.flatMap(([, text]) => [...text.matchAll(pattern)].map((match) => match[1]));

test('the source is TypeScript and WGSL, and each file opens with a comment', () => {
  const wrong = [...sources, ...shaders].filter(([path, text]) => !/\.(ts|wgsl)$/.test(path) || !/^\/[/*]/.test(text));
  expect(wrong.map(([path]) => path)).toEqual([]);
});

test('no two types have the same name', () => {
  const names = matches(/^(?:export )?(?:interface|type|class) (\w+)/gm);
  expect(names.length).toBeGreaterThan(100);
  expect(names.filter((name, i) => names.indexOf(name) < i)).toEqual([]);
});

test('the shaders that the source names are those that exist', () => {
  const named = new Set(matches(/'([\w/-]+\.wgsl)'/g).map((path) => `shaders/${path}`));
  expect([...named].sort()).toEqual(shaders.map(([path]) => path.replaceAll('\\', '/')).sort());
});

test('the paths on the architecture page exist', () => {
  const paths = readFileSync('docs/architecture.md', 'utf8').match(/(?<=`)[\w-]+\/[\w/-]+\.(ts|wgsl)(?=`)/g);
  expect(paths.filter((path) => !existsSync(path) && !existsSync(`src/${path}`))).toEqual([]);
});

test('the source imports every package that users install', () => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const imported = new Set(matches(/(?:from |import\()'((?:@[\w-]+\/)?\w[\w-]*)(?:\/[^']*)?'/g));
  expect([...imported].sort()).toEqual(Object.keys(dependencies).sort());
});
