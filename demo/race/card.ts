/** One workload's chart and table in the Race view. A row keeps its figures until newer ones take their place. */
import { make, tableHead, tableRow } from '../shell/dom.ts';
import { compact, formatNumber } from '../shell/numbers.ts';
import { type Line, Plot } from '../shell/plot.ts';
import type { Measurement } from './job.ts';
import type { BackendKind } from './trials.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

function answers({ agreement, failure }: Partial<Measurement>): HTMLElement {
  if (failure) return make('td', { className: 'differ' }, 'failed');
  if (!agreement) return make('td', {}, '–');
  const { verdict, gap, unit } = agreement;
  const words = verdict === 'unsure' ? 'too short to tell' : `${verdict} (${gap.toFixed(1)} ${unit})`;
  return make('td', { className: verdict, title: 'The number is the largest difference' }, words);
}

export class Card {
  readonly element: HTMLElement;
  private readonly host = make('div', { className: 'plot' });
  private readonly rows = make('tbody');
  private readonly plot = new Plot(this.host);
  private readonly measurements = new Map<number, Measurement>();

  /** @param names of the backends that this machine has */
  constructor(
    private readonly workload: Workload,
    private readonly names: ReadonlyMap<BackendKind, string>,
    onRun: () => void,
  ) {
    const { title, about, sizeName, unit } = WORKLOADS[workload];
    const columns = [sizeName, ...names.values(), ...(names.size > 1 ? ['ratio', 'answers'] : [])];
    this.element = make(
      'article',
      { className: 'card', id: `race-${workload}` },
      make('header', {}, make('h2', {}, title), make('button', { ariaLabel: `Run ${title}`, onclick: onRun }, 'Run')),
      make('p', { className: 'hint' }, about),
      make('h3', {}, unit),
      this.host,
      make('table', {}, make('thead', {}, tableHead(columns)), this.rows),
    );
  }

  record(measurement: Measurement): void {
    const { size, scores, running } = measurement;
    const earlier = this.measurements.get(size)?.scores;
    if (!running || Object.keys(scores).length > 0) {
      this.measurements.set(size, { ...measurement, scores: { ...earlier, ...scores } });
    }
    this.show(measurement);
  }

  /** @param latest may be one that is under way */
  show(latest?: Measurement): void {
    const { sizes, sizeName, isQuality } = WORKLOADS[this.workload];
    const backends = [...this.names.keys()];
    const row = (size: number): HTMLElement => {
      const measurement: Partial<Measurement> = this.measurements.get(size) ?? {};
      const { scores = {}, tooSlow = [] } = measurement;
      const cell = (backend: BackendKind): string => {
        if (latest?.size === size && latest.running === backend) return '…';
        const score = scores[backend];
        if (score === undefined) return tooSlow.includes(backend) ? 'too slow' : '–';
        return isQuality ? formatNumber(score) : compact(score);
      };
      const ratio = scores.gpu && scores.cpu ? `${formatNumber(scores.gpu / scores.cpu, isQuality ? 4 : 2)}×` : '–';
      return tableRow(`${size}`, [
        ...backends.map(cell),
        ...(backends.length > 1 ? [ratio, answers(measurement)] : []),
      ]);
    };
    this.rows.replaceChildren(...sizes.map(row));
    const lines = [...this.names].map(
      ([backend, label]): Line => ({ label, colour: backend === 'gpu' ? 'accent' : 'warm', style: 'marked' }),
    );
    const scores = backends.map((backend) => sizes.map((size) => this.measurements.get(size)?.scores[backend] ?? null));
    if (this.measurements.size === 0) this.plot.clear('Not run yet');
    else this.plot.show({ x: sizeName, lines, logX: true, logY: !isQuality, xTicks: sizes }, [sizes, ...scores]);
  }
}
