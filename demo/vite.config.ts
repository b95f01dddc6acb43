/** Serves and builds the demo. */
import { defineConfig } from 'vite';
import { compactShaders } from '../scripts/compact-shaders.ts';

/** With these the CPU path may share memory between threads. The demo works without them, on one thread. */
const headers = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

export default defineConfig({
  base: './',
  worker: { format: 'es', plugins: () => [compactShaders] },
  server: { headers },
  // Packages that load on demand would otherwise be found late, which reloads the page and loses a dropped file.
  optimizeDeps: { entries: ['index.html', 'engine/worker.ts'] },
});
