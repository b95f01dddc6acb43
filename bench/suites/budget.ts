/**
 * What each job asks of the host and of a large GPU, counted without one, and the speed that this predicts. It assumes
 * that each kernel is as fast as the best of its kind. So it ranks what to improve, and measures no GPU.
 * ERGODIC_BUDGET, a regular expression, picks jobs by name.
 */
import { type Budget, type BudgetJob, budgetOf, estimatedSeconds } from '../budget/count.ts';
import { budgetJobs } from '../budget/jobs.ts';
import type { Suite } from '../suite.ts';

const rounded = (value: number): number => Number(value.toPrecision(2));

function summaryOf(job: BudgetJob, budget: Budget): { rate: number; row: object; lossShare: number } {
  const { kernels, ...losses } = estimatedSeconds(job, budget);
  const ranked = Object.entries(losses).sort(([, a], [, b]) => b - a);
  const seconds = ranked.reduce((sum, [, each]) => sum + each, kernels);
  const [[worst, worstSeconds]] = ranked;
  const rate = job.work / seconds;
  const row = {
    counted: `${rounded(100 * budget.fraction)}%`,
    'host s': rounded(budget.hostSeconds),
    kernels: budget.kernels,
    dispatches: Math.round(budget.dispatches),
    waits: Math.round(budget.waits),
    'MB up': rounded(budget.bytesUp / 2 ** 20),
    'MB down': rounded(budget.bytesDown / 2 ** 20),
    invocations: Math.round(budget.invocations),
    'estimated s': rounded(seconds),
    ...(job.goal && { 'estimate / goal': rounded(rate / job.goal) }),
    'largest loss': `${worst}, ${rounded(worstSeconds)} s`,
  };
  return { rate, row, lossShare: 1 - kernels / seconds };
}

export const suite: Suite = async function* () {
  const wanted = new RegExp(process.env.ERGODIC_BUDGET ?? '', 'i');
  const summaries: ({ name: string } & ReturnType<typeof summaryOf>)[] = [];
  for await (const job of budgetJobs()) {
    if (!wanted.test(job.name)) continue;
    const budget = await budgetOf(job);
    const summary = summaryOf(job, budget);
    summaries.push({ name: job.name, ...summary });
    if (budget.failure)
      console.log(`  ${job.name} ended on its made-up results, and may lack some work: ${budget.failure}`);
    const goal = job.goal === undefined ? undefined : { name: 'goal', value: job.goal / 1e9 };
    yield { name: `${job.name}, ESTIMATE`, value: summary.rate / 1e9, unit: `billion ${job.unit}/s`, peer: goal };
  }
  console.log('\nThe counts, with the jobs that would spend the least of their time in kernels first:');
  summaries.sort((a, b) => b.lossShare - a.lossShare);
  console.table(Object.fromEntries(summaries.map(({ name, row }) => [name, row])));
};
