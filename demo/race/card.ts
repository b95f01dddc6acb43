/** One workload's chart and table in the Race view. */
import { make } from '../shell/dom.ts';
import { compact, significant } from '../shell/numbers.ts';
import { type Line, Plot } from '../shell/plot.ts';
import type { BackendKind, Measurement } from './job.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

const VERDICTS = { agree: 'agree', differ: 'differ', unsure: 'too short to tell' };

function answers({ agreement, failure }: Partial<Measurement>): HTMLElement {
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

export class Card {
  readonly element: HTMLElement;
  private readonly host = make('div', { className: 'plot' });
  private readonly rows = make('tbody');
  private readonly plot = new Plot(this.host);
  private readonly measurements = new Map<number, Measurement>();

  /** @param names of the backends that take part */
  constructor(
    private readonly workload: Workload,
    private readonly names: ReadonlyMap<BackendKind, string>,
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
    this.measurements.clear();
    this.show();
  }

  record(measurement: Measurement): void {
    this.measurements.set(measurement.size, measurement);
    this.show();
  }

  /** For a race that was stopped in the middle of a measurement. */
  clearRunningMarks(): void {
    for (const measurement of this.measurements.values())
      if (measurement.running) this.record({ ...measurement, running: undefined });
  }

  private show(): void {
    const { sizes, sizeName } = WORKLOADS[this.workload];
    const backends = [...this.names.keys()];
    const row = (size: number): HTMLElement => {
      const measurement: Partial<Measurement> = this.measurements.get(size) ?? {};
      const { rates = {}, running, tooSlow = [] } = measurement;
      const blank = (backend: BackendKind): string =>
        running === backend ? '…' : tooSlow.includes(backend) ? 'too slow' : '–';
      const cells = backends.map((backend) =>
        make('td', {}, rates[backend] ? compact(rates[backend]) : blank(backend)),
      );
      const ratio = make('td', {}, rates.gpu && rates.cpu ? `${significant(rates.gpu / rates.cpu, 2)}×` : '–');
      const comparison = backends.length > 1 ? [ratio, answers(measurement)] : [];
      return make('tr', {}, make('th', { scope: 'row' }, `${size}`), ...cells, ...comparison);
    };
    this.rows.replaceChildren(...sizes.map(row));
    const lines = [...this.names].map(
      ([backend, label]): Line => ({ label, colour: backend === 'gpu' ? 'accent' : 'warm', style: 'marked' }),
    );
    const rates = backends.map((backend) => sizes.map((size) => this.measurements.get(size)?.rates[backend] ?? null));
    this.plot.show({ x: sizeName, lines, logX: true, logY: true, xTicks: sizes }, [sizes, ...rates]);
    this.host.dataset.empty = this.measurements.size > 0 ? '' : 'Not run yet';
  }
}
