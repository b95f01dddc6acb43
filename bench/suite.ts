import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { corpus } from '../test/corpus.ts';

/** One measured figure. */
export interface Figure {
  /** What was measured, on what input: "likelihood weighting, alarm mild, 1 thread". */
  readonly name: string;
  readonly value: number;
  readonly unit: string;
  /** The same figure for a peer, in the same run. */
  readonly peer?: { readonly name: string; readonly value: number };
}

/** Each file of `suites/` exports one of these as `suite`. It runs on the backend given. */
export type Suite = (backend: 'cpu' | 'gpu') => AsyncIterable<Figure>;

/** The path of one of the timing scripts that lie beside the corpus. */
export function peerScript(name: string): string {
  return join(corpus, '..', 'peers', name);
}

const interpreters = { python: 'peers/bin/python', pgmpy: 'peers-pgmpy/bin/python', r: 'peers-r/bin/Rscript' };

/** Runs a peer's script and parses its last line. Nothing, unless ERGODIC_PEERS names the peers' installation. */
export function runPeer(interpreter: keyof typeof interpreters, ...args: string[]): Record<string, number> | undefined {
  const folder = process.env.ERGODIC_PEERS;
  if (folder === undefined) return undefined;
  const env = { ...process.env, OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1' };
  const output = execFileSync(join(folder, interpreters[interpreter]), args, { encoding: 'utf8', env, stdio: 'pipe' });
  return JSON.parse(output.trim().split('\n').at(-1) ?? '');
}

/** The shortest of several runs, in seconds. */
export async function bestSeconds(runs: number, job: () => unknown): Promise<number> {
  let best = Infinity;
  for (let run = 0; run < runs; run++) {
    const started = performance.now();
    await job();
    best = Math.min(best, (performance.now() - started) / 1000);
  }
  return best;
}

/** Runs the built command as a whole process, and returns what it printed. */
export function runCommand(...args: string[]): string {
  return execFileSync(process.execPath, ['dist/cli.js', ...args], { encoding: 'utf8', maxBuffer: 2 ** 30 });
}

/** Runs the built command, and returns the most memory that its process held. Linux counts this process's size too. */
export function peakMegabytes(...args: string[]): number {
  const hook = `data:text/javascript,process.on('exit', () => console.log('\\n' + process.resourceUsage().maxRSS))`;
  const output = execFileSync(process.execPath, ['--import', hook, 'dist/cli.js', ...args], { encoding: 'utf8' });
  return Number(output.trim().split('\n').at(-1)) / 1024;
}
