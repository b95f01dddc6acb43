/** One variable in full: its numbers, its evidence, and how its estimate converges. All of it works by keyboard. */
import type { QueryResult, Variable } from '../../src/index.ts';
import { byId, make, tableRow } from '../shell/dom.ts';
import { formatNumber, formatProbability, withError, Z95 } from '../shell/numbers.ts';
import { Plot } from '../shell/plot.ts';

export interface Knowledge {
  /** The estimates of the present run, oldest first. */
  readonly history: readonly QueryResult[];
  readonly exact?: QueryResult;
  /** The evidence on this variable. */
  readonly finding?: string;
  /** The index of the state whose probability is plotted. */
  readonly plotted: number;
}

/** A state's probability, or a continuous variable's mean, and its standard error. */
function reading(result: QueryResult | undefined, { name, states }: Variable, state: number): number[] | undefined {
  if (!result || !Object.hasOwn(states.length > 0 ? result.marginals : result.moments, name)) return undefined;
  if (states.length === 0) return [result.moments[name].mean, result.moments[name].standardError];
  return [result.marginals[name][states[state]], result.standardErrors[name][states[state]]];
}

export class Inspector {
  private readonly rows = byId('network-states');
  private readonly form = byId<HTMLFormElement>('network-measure');
  private readonly field = byId<HTMLInputElement>('network-value');
  private readonly plot = new Plot(byId('network-plot'));
  private variable?: Variable;
  private knowledge: Knowledge = { history: [], plotted: 0 };

  /** @param observe sets the variable's evidence, or clears it when given nothing */
  constructor(private readonly observe: (text?: string) => void) {
    this.form.onsubmit = (event) => {
      event.preventDefault();
      observe(this.field.value.trim() || undefined);
    };
  }

  show(variable: Variable | undefined, knowledge: Knowledge): void {
    const isNew = variable !== this.variable;
    if (isNew) this.listRows(variable);
    if (isNew || knowledge.finding !== this.knowledge.finding) this.field.value = knowledge.finding ?? '';
    this.update(knowledge);
  }

  private listRows(variable: Variable | undefined): void {
    this.variable = variable;
    const { states = [] } = variable ?? {};
    const continuous = variable !== undefined && states.length === 0;
    this.form.hidden = !continuous;
    const button = (state: string): HTMLElement =>
      make('button', { onclick: () => this.observe(this.knowledge.finding === state ? undefined : state) }, state);
    const heads = continuous ? ['mean', 'deviation', '2.5%', 'median', '97.5%'] : states.map(button);
    this.rows.replaceChildren(...heads.map((head) => tableRow(head, ['', ''])));
  }

  private update(knowledge: Knowledge): void {
    this.knowledge = knowledge;
    const { history, exact, finding } = knowledge;
    const [estimates, truths] = [this.column(history.at(-1)), this.column(exact)];
    for (const [i, row] of [...this.rows.children].entries()) {
      const [head, estimate, truth] = row.children;
      const observed = finding !== undefined && finding === this.variable?.states[i];
      head.querySelector('button')?.setAttribute('aria-pressed', `${observed}`);
      estimate.textContent = observed ? 'observed' : (estimates[i] ?? '');
      truth.textContent = truths[i] ?? (estimates[i] ? '–' : '');
    }
    byId('network-bound').hidden = !estimates.some((cell) => cell.startsWith('<'));
    this.showConvergence(knowledge);
  }

  private column(result: QueryResult | undefined): string[] {
    const { variable } = this;
    if (!variable || !result || !reading(result, variable, 0)) return [];
    const readingOf = (state: number): [number, number] => reading(result, variable, state) as [number, number];
    if (variable.states.length > 0) return variable.states.map((_, state) => formatProbability(...readingOf(state)));
    const { variance, quantiles } = result.moments[variable.name];
    const deviation = Math.sqrt(variance);
    const shape = [deviation, quantiles['0.025'], quantiles['0.5'], quantiles['0.975']];
    return [withError(...readingOf(0), deviation), ...shape.map((value) => formatNumber(value, 4, deviation))];
  }

  private showConvergence({ history, exact, finding, plotted }: Knowledge): void {
    const read = (result?: QueryResult): number[] | undefined =>
      this.variable && reading(result, this.variable, plotted);
    const sampled = history.filter((result) => result.samples > 0 && read(result));
    const readings = sampled.map(read) as number[][];
    const bounded = (value: number): number => (this.variable?.states.length ? Math.max(0, Math.min(1, value)) : value);
    const edge = (errors: number): number[] => readings.map(([value, error]) => bounded(value + errors * error));
    const truth = read(exact)?.[0];
    const lines = [
      { label: 'estimate, 95% band', colour: 'accent', band: true },
      ...(truth === undefined ? [] : ([{ label: 'exact', colour: 'warm', style: 'dashed' }] as const)),
    ];
    const columns = [sampled.map(({ samples }) => samples), edge(0), edge(-Z95), edge(Z95)];
    if (truth !== undefined) columns.push(sampled.map(() => truth));
    const why = finding === undefined ? 'An exact answer has nothing to converge.' : 'This variable is observed.';
    if (sampled.length > 0) this.plot.show({ x: 'samples', logX: true, lines }, columns);
    else this.plot.clear(history.length > 0 ? why : 'No estimate yet.');
  }
}
