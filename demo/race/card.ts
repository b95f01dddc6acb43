import { make } from '../shell/dom.ts';
import { compact, significant } from '../shell/numbers.ts';
import { type Line, Plot } from '../shell/plot.ts';
import type { Heat, Runner } from './job.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

const VERDICTS = { agree: 'agree', differ: 'differ', unsure: 'too short to tell' };

function answers({ agreement, failure }: Partial<Heat>): HTMLElement {
  if (failure) return make('td', { className: 'differ' }, 'failed');
  if (!agreement) return make('td', {}, '–');
  const { verdict, gap } = agreement;
  const title = `The largest difference is ${gap.toFixed(1)} standard errors`;
  return make(
    'td',
    { className: verdict, title },
    VERDICTS[verdict],
    verdict === 'unsure' ? '' : ` (${gap.toFixed(1)} σ)`,
  );
}

/** One workload's chart and table. */
export class Card {
  readonly element: HTMLElement;
  private readonly host = make('div', { className: 'plot' });
  private readonly rows = make('tbody');
  private readonly plot = new Plot(this.host);
  private readonly heats = new Map<number, Heat>();

  /** @param names of the backends that take part */
  constructor(
    private readonly workload: Workload,
    private readonly names: ReadonlyMap<Runner, string>,
    onRun: () => void,
  ) {
    const { title, about, sizeName, unit } = WORKLOADS[workload];
    const columns = [sizeName, ...names.values(), ...(names.size > 1 ? ['ratio', 'answers'] : [])];
    const head = make('thead', {}, make('tr', {}, ...columns.map((words) => make('th', { scope: 'col' }, words))));
    this.element = make(
      'article',
      { className: 'card', id: `race-${workload}` },
      make('header', {}, make('h2', {}, title), make('button', { ariaLabel: `Run ${title}`, onclick: onRun }, 'Run')),
      make('p', { className: 'hint' }, about),
      make('h3', {}, unit),
      this.host,
      make('table', {}, head, this.rows),
    );
  }

  clear(): void {
    this.heats.clear();
    this.show();
  }

  record(heat: Heat): void {
    this.heats.set(heat.size, heat);
    this.show();
  }

  /** Takes the mark off a heat that was cut short. */
  halt(): void {
    for (const heat of this.heats.values()) if (heat.running) this.record({ ...heat, running: undefined });
  }

  private show(): void {
    const { sizes, sizeName } = WORKLOADS[this.workload];
    const runners = [...this.names.keys()];
    const row = (size: number): HTMLElement => {
      const heat: Partial<Heat> = this.heats.get(size) ?? {};
      const { rates = {}, running, retired = [] } = heat;
      const blank = (runner: Runner): string =>
        running === runner ? '…' : retired.includes(runner) ? 'too slow' : '–';
      const cells = runners.map((runner) => make('td', {}, rates[runner] ? compact(rates[runner]) : blank(runner)));
      const ratio = make('td', {}, rates.gpu && rates.cpu ? `${significant(rates.gpu / rates.cpu, 2)}×` : '–');
      const comparison = runners.length > 1 ? [ratio, answers(heat)] : [];
      return make('tr', {}, make('th', { scope: 'row' }, `${size}`), ...cells, ...comparison);
    };
    this.rows.replaceChildren(...sizes.map(row));
    const lines = [...this.names].map(
      ([runner, label]): Line => ({ label, colour: runner === 'gpu' ? 'accent' : 'warm', style: 'marked' }),
    );
    const rates = runners.map((runner) => sizes.map((size) => this.heats.get(size)?.rates[runner] ?? null));
    this.plot.show({ x: sizeName, lines, logX: true, logY: true, xTicks: sizes }, [sizes, ...rates]);
    this.host.dataset.empty = this.heats.size > 0 ? '' : 'Not run yet';
  }
}
