/** The time to a right answer at the default tolerance, on every case of the corpus. */
import { type Method, query } from '../../src/index.ts';
import { gaussianCases, largestGap, networkCases, note, type Solved, uaiCases } from '../problems.ts';
import type { Figure, Suite } from '../suite.ts';

async function* sweep(
  title: string,
  cases: AsyncIterable<Solved>,
  pick: RegExp,
  method: Method,
  backend: 'cpu' | 'gpu',
): AsyncGenerator<Figure> {
  const runs: { name: string; seconds: number; gap: number; right: boolean }[] = [];
  for await (const solved of cases) {
    if (!pick.test(solved.name)) continue;
    const result = await query(solved.model, { evidence: solved.evidence, method, backend, seed: 1 });
    const gap = largestGap(result, solved);
    const logGap = Math.abs((result.logEvidence ?? solved.logEvidence) - solved.logEvidence);
    const momentsRight = Object.entries(solved.moments ?? {}).every(([name, { mean, variance }]) => {
      const found = result.moments[name];
      return (
        Math.abs(found.mean - mean) <= 0.02 * Math.sqrt(variance) &&
        Math.abs(found.variance - variance) <= 0.03 * variance
      );
    });
    const right = result.diagnostics.converged && gap <= 0.01 && logGap <= 0.05 && momentsRight;
    if (!right || result.seconds > 1)
      note(solved.name, result, `error ${gap.toPrecision(2)}, ${logGap.toPrecision(2)} in the log evidence`);
    runs.push({ name: solved.name, seconds: result.seconds, gap, right });
  }
  const slowest = runs.reduce((a, b) => (a.seconds > b.seconds ? a : b));
  yield {
    name: `${title}: converged and within 0.01`,
    value: runs.filter(({ right }) => right).length,
    unit: `of ${runs.length} cases`,
  };
  yield { name: `${title}: the slowest (${slowest.name})`, value: slowest.seconds, unit: 's' };
}

export const suite: Suite = async function* (backend) {
  yield* sweep('default options, networks', networkCases(), /./, 'auto', backend);
  yield* sweep('default options, UAI problems', uaiCases(), /./, 'auto', backend);
  yield* sweep('default options, Gaussian networks', gaussianCases(), /./, 'auto', backend);
  yield* sweep('importance, hard and unlikely cases', networkCases(), /hard|unlikely/, 'importance', backend);
  yield* sweep('Gibbs, four networks', networkCases(), /^(asia|alarm|insurance|hepar2) (mild|hard)/, 'gibbs', backend);
};
