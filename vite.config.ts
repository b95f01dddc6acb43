/** The builds for Node, for browsers and of the benchmarks, chosen by `--mode`, and the settings of the tests. */
import { defineConfig, type ViteUserConfig } from 'vitest/config';
import { compactShaders } from './scripts/compact-shaders.ts';

/** Packages stay imports; only the project's own files (relative, absolute or `#platform`) are bundled. */
const external = /^[^./#\0](?!:)/;

function forNode(input: Record<string, string>, outDir: string): ViteUserConfig['build'] {
  const banner = ({ name }: { name: string }): string => (name === 'cli' ? '#!/usr/bin/env node' : '');
  return { ssr: true, target: 'node20', outDir, rolldownOptions: { input, external, output: { banner } } };
}

const builds: Record<string, ViteUserConfig['build']> = {
  production: forNode({ index: './src/index.ts', cli: './src/cli/main.ts' }, 'dist'),
  bench: forNode({ run: './bench/run.ts' }, 'bench/dist'),
  browser: {
    outDir: 'dist/browser',
    minify: false,
    lib: { entry: { index: './src/index.ts' }, formats: ['es'] },
    rolldownOptions: { external },
  },
};

export default defineConfig(({ mode }) => ({
  logLevel: 'warn',
  plugins: mode === 'browser' ? [compactShaders] : [],
  build: builds[mode],
  test: {
    pool: 'forks',
    maxWorkers: '100%',
    include: ['test/**/*.test.ts'],
    // These only end a test that hangs. A busy machine may be many times as slow as a quiet one.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
}));
