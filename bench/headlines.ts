/** The figures that the README shows. They are picked from the recorded runs, so they agree with the performance page. */
import { cellsOf, HEADINGS, markdownTable, type Run } from './report.ts';

/** A suite, a pattern for the name of one of its figures, and what the README calls that figure. */
type Headline = readonly [suite: string, name: RegExp, label: string];

const HEADLINES: Record<Run['backend'], readonly Headline[]> = {
  gpu: [
    ['h100', /alarm.*a shader for the model/, 'likelihood weighting once under way, a network of 37 nodes'],
    ['h100', /link \(724 nodes\)/, 'likelihood weighting once under way, a network of 724 nodes'],
    ['h100', /^Ising sweeps, 32768²/, 'Ising sweeps on a 32,768² lattice'],
    ['h100', /^denoising, binary/, 'restoring an 8192² black-and-white image'],
  ],
  cpu: [
    ['sampling', /^likelihood weighting, alarm mild, 1 thread/, 'likelihood weighting on alarm, one thread'],
    ['sampling', /^the command: 1e9 samples of alarm$/, 'a billion samples of alarm, the whole command'],
    ['accuracy', /^default options, networks: converged/, 'benchmark networks, default options: right to 0.01'],
    ['fault-trees', /^the top event/, 'industrial fault trees: the top event right to 3%'],
    ['cases', /CSV to CSV$|every target, 1 thread$/, 'exact answers to a table of cases of alarm'],
    ['denoise', /^colour.*deviation 25, patches, PSNR/, 'colour photographs with noise of deviation 25, restored'],
    ['denoise', /^binary annealing, 4096², 1 thread/, 'annealing a 4096² black-and-white image, one thread'],
    ['ising', /^Ising sweeps, 2048²/, 'Ising sweeps on a 2048² lattice, one thread'],
  ],
};

/** The headlines of one backend, as a table and the machines' names. A figure that was not recorded is left out. */
function headlineTable(runs: readonly Run[], backend: Run['backend']): string {
  const found = HEADLINES[backend].flatMap(([suite, pattern, label]) => {
    const run = runs.find((each) => each.suite === suite && each.backend === backend);
    const figure = run?.figures.find(({ name }) => pattern.test(name));
    return run && figure ? [{ machine: run.machine, figure: { ...figure, name: label } }] : [];
  });
  const columns = found.some(({ figure }) => figure.peer) ? HEADINGS.length : 2;
  const rows = found.map(({ figure }) => cellsOf(figure).slice(0, columns));
  const machines = new Set(found.map(({ machine }) => machine));
  return `${markdownTable(HEADINGS.slice(0, columns), rows)}\nMeasured on ${[...machines].join(', and on ')}.\n`;
}

/** The README, with new tables between its comments `<!-- cpu figures -->` and `<!-- end -->`, and likewise for `gpu`. */
export function withHeadlines(readme: string, runs: readonly Run[]): string {
  return readme.replace(
    /(<!-- (cpu|gpu) figures -->).*?(<!-- end -->)/gs,
    (_, start, backend, end) => `${start}\n\n${headlineTable(runs, backend)}\n${end}`,
  );
}
