/** The size of what a browser downloads for the GPU path. */
import { gzipSync } from 'node:zlib';
import { build } from 'vite';
import { expect, test } from 'vitest';
import { compactShaders } from '../../scripts/compact-shaders.ts';

test('the GPU path is under 150 KB gzipped, without the CPU compiler and the file readers', async ({ annotate }) => {
  const { output } = await build({
    configFile: false,
    logLevel: 'warn',
    plugins: [compactShaders],
    build: { write: false, minify: true, rolldownOptions: { input: 'test/demo/gpu-app.ts' } },
  });
  const chunks = output.filter(({ type }) => type === 'chunk');
  const eager = new Set(chunks.filter(({ isEntry }) => isEntry));
  for (const { imports } of eager) {
    for (const chunk of chunks) if (imports.includes(chunk.fileName)) eager.add(chunk);
  }
  const bytes = [...eager].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
  await annotate(`${bytes} bytes gzipped`);
  expect(bytes).toBeLessThan(150_000);

  const holds = (some, path) => [...some].some(({ moduleIds }) => moduleIds.some((id) => id.includes(path)));
  for (const path of ['src/backends/webgpu/', 'shaders/']) expect(holds(eager, path), path).toBe(true);
  const readers = ['bif', 'hugin', 'xdsl', 'xmlbif', 'dsc', 'uai', 'json'].map((name) => `formats/models/${name}.ts`);
  for (const path of ['src/backends/cpu/', '/wgsl_reflect/', '/watr/', '/fast-xml-parser/', ...readers]) {
    expect([holds(chunks, path), holds(eager, path)], path).toEqual([true, false]);
  }
});
