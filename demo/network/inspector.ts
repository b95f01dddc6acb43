/** One variable in full: its numbers, its evidence, and how its estimate converges. All of it works by keyboard. */
import type { QueryResult, Variable } from '../../src/index.ts';
import { byId, listOptions, make } from '../shell/dom.ts';
import { significant, withError, Z95 } from '../shell/numbers.ts';
import { Plot } from '../shell/plot.ts';

export interface Knowledge {
  /** The estimates of the present run, oldest first. */
  readonly history: readonly QueryResult[];
  readonly exact?: QueryResult;
  /** The evidence on this variable. */
  readonly finding?: string;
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
  private readonly plotted = byId<HTMLSelectElement>('network-plotted');
  private readonly plot = new Plot(byId('network-plot'));
  private variable?: Variable;
  private knowledge: Knowledge = { history: [] };

  /** @param observe sets the variable's evidence, or clears it when given nothing */
  constructor(private readonly observe: (text?: string) => void) {
    this.plotted.onchange = () => this.update(this.knowledge);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      observe(this.field.value.trim() || undefined);
    };
  }

  inspect(variable: Variable | undefined, finding?: string): void {
    this.variable = variable;
    const { name = '', states = [] } = variable ?? {};
    const continuous = variable !== undefined && states.length === 0;
    this.form.hidden = !continuous;
    this.field.value = finding ?? '';
    listOptions(this.plotted, continuous ? [`mean of ${name}`] : states.map((state) => `P(${name} = ${state})`));
    const button = (state: string): HTMLElement =>
      make('button', { onclick: () => this.observe(this.knowledge.finding === state ? undefined : state) }, state);
    const heads = continuous ? ['mean', 'deviation', '2.5%', 'median', '97.5%'] : states.map(button);
    const row = (head: Node | string): HTMLElement => make('tr', {}, make('th', {}, head), make('td'), make('td'));
    this.rows.replaceChildren(...heads.map(row));
  }

  update(knowledge: Knowledge): void {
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
    this.showConvergence(knowledge);
  }

  private column(result: QueryResult | undefined): string[] {
    const { variable } = this;
    if (!variable || !result || !reading(result, variable, 0)) return [];
    const cell = (state: number): string => withError(...(reading(result, variable, state) as [number, number]));
    if (variable.states.length > 0) return variable.states.map((_, state) => cell(state));
    const { variance, quantiles } = result.moments[variable.name];
    const shape = [Math.sqrt(variance), quantiles['0.025'], quantiles['0.5'], quantiles['0.975']];
    return [cell(0), ...shape.map((value) => significant(value))];
  }

  private showConvergence({ history, exact, finding }: Knowledge): void {
    const read = (result?: QueryResult): number[] | undefined =>
      this.variable && reading(result, this.variable, this.plotted.selectedIndex);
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
    this.plot.show({ x: 'samples', logX: true, lines }, columns);
    const why = finding === undefined ? 'An exact answer has nothing to converge.' : 'This variable is observed.';
    byId('network-plot').dataset.empty = sampled.length > 0 ? '' : history.length > 0 ? why : 'No estimate yet.';
  }
}
