import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

export const corpus = process.env.ERGODIC_CORPUS ?? '../shared/corpus';

/** Tests and benchmarks that read the corpus are skipped without it. */
export const hasCorpus = existsSync(corpus);

if (!hasCorpus && process.env.ERGODIC_REQUIRE_CORPUS) throw new Error(`the tests need the corpus at ${corpus}`);

/** The path of a corpus file, which may be stored gzipped. */
export function corpusPath(name: string): string {
  const path = join(corpus, name);
  return existsSync(path) ? path : `${path}.gz`;
}

export function corpusText(name: string): string {
  const path = corpusPath(name);
  const bytes = readFileSync(path);
  return (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
}
