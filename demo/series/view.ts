/** The Series view: a hidden state that is tracked through noisy readings. */
import type { Sheet, Variable } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import { byId, download } from '../shell/dom.ts';
import { duration, formatNumber } from '../shell/numbers.ts';
import { Plot } from '../shell/plot.ts';
import type { ViewState } from '../shell/state.ts';
import { Status } from '../shell/status.ts';
import type { Shell, View, ViewDefinition } from '../shell/view.ts';
import { beliefsOf, type Pass } from './beliefs.ts';
import { beliefChart, sensorChart } from './charts.ts';
import type { SeriesEstimates, SeriesMessage, SeriesRequest } from './job.ts';
import type { Column } from './readings.ts';
import { clearTable, showTable } from './table.ts';

type Problem = Extract<SeriesMessage, { type: 'readings' }>;

const ACTIVITIES = { filtered: 'Filtering', smoothed: 'Smoothing' };

class SeriesView implements View {
  private readonly status = new Status('series');
  private readonly beliefPlot = new Plot(byId('series-plot'));
  private readonly sensorPlot = new Plot(byId('series-sensor-plot'));
  private readonly downloadButton = byId<HTMLButtonElement>('series-download');
  private readonly engine = new Engine('track');
  private readonly writer = new Engine('writeEstimates');
  private problem?: Problem;
  private readonly results = new Map<Pass, SeriesEstimates>();

  constructor(
    private readonly state: ViewState,
    private readonly shell: Shell,
  ) {
    byId('series-again').onclick = () => state.change({ seed: `${(state.number('seed') + 1) % 1e9}` });
    this.downloadButton.onclick = async () => download(await this.writer.ask(this.sheets), 'estimates.csv');
  }

  render(): void {
    const { state } = this;
    const readings = state.source('readings');
    const seed = state.number('seed');
    const simulation = { steps: state.number('steps'), seed, gap: state.get('gap') === 'yes' };
    byId('series-simulation').hidden = typeof readings !== 'string';
    const request: SeriesRequest = {
      source: state.source('model'),
      data: typeof readings === 'string' ? simulation : readings,
      method: state.get('method') as SeriesRequest['method'],
      samples: state.get('particles') === 'auto' ? undefined : state.number('particles'),
      backend: this.shell.backend(),
      // The same address then gives the same estimates.
      seed,
    };
    if (!this.engine.hasRun(request)) this.start(request);
    this.showEstimates();
  }

  hide(): void {
    this.engine.interrupt();
  }

  private get sheets(): [Pass, Sheet][] {
    return [...this.results].map(([pass, { sheet }]) => [pass, sheet]);
  }

  private start(request: SeriesRequest): void {
    this.problem = undefined;
    this.results.clear();
    this.beliefPlot.clear();
    this.sensorPlot.clear();
    clearTable();
    this.status.begin('Reading');
    this.engine.run(request, {
      onOutput: (message) => this.take(message),
      onError: (message) => this.status.fail(message),
    });
  }

  private take(message: SeriesMessage): void {
    if (message.type === 'progress') {
      this.status.showPhase('running', `${this.activity} ${Math.floor(10 * Math.min(1, message.fraction)) * 10}%`);
      return;
    }
    if (message.type === 'readings') this.problem = message;
    else this.results.set(message.type, message.result);
    this.showEstimates();
    this.report(this.problem as Problem);
  }

  private get activity(): string {
    return this.results.has('filtered') ? ACTIVITIES.smoothed : ACTIVITIES.filtered;
  }

  private report({ readings, warnings }: Problem): void {
    const { status } = this;
    const results = [...this.results];
    const ofPasses = results.flatMap(([pass, result]) =>
      result.warnings.map((words) => `${ACTIVITIES[pass]}: ${words}`),
    );
    status.warn([...warnings, ...readings.warnings, ...ofPasses]);
    if (!this.results.has('smoothed')) status.showPhase('running', this.activity);
    else if (results.some(([, { diagnostics }]) => !diagnostics.converged))
      status.showPhase('doubtful', 'Not converged');
    else if (readings.warnings.length > 0) status.showPhase('doubtful', 'Check the file');
    else status.showPhase('done', 'Done');
    const latest = results.at(-1)?.[1];
    if (!latest) return;
    status.showFigures({
      Method: latest.method,
      'Ran on': this.shell.placeOf(latest.backend),
      Steps: readings.steps.toLocaleString('en'),
      Particles: latest.samples > 0 ? latest.samples.toLocaleString('en') : undefined,
      'Log likelihood': latest.logEvidence === null ? undefined : formatNumber(latest.logEvidence, 6),
      ...Object.fromEntries(results.map(([pass, { seconds }]) => [ACTIVITIES[pass], duration(seconds)])),
    });
  }

  /** Lists some of the variables, the continuous ones first. Returns the index of the chosen one, or -1. */
  private offerVariables(name: string, indexes: readonly number[], variables: readonly Variable[]): number {
    const listed = indexes
      .map((v) => variables[v])
      .sort((a, b) => Math.sign(a.states.length) - Math.sign(b.states.length));
    const chosen = this.state.offer(
      name,
      listed.map((variable) => variable.name),
    );
    return variables.findIndex((variable) => variable.name === chosen);
  }

  private showEstimates(): void {
    this.downloadButton.disabled = this.results.size === 0;
    if (!this.problem) return;
    const { variables, readings } = this.problem;
    const hidden = this.offerVariables('hidden', readings.hidden, variables);
    const variable = variables[hidden];
    const isContinuous = variable.states.length === 0;
    const state = Math.max(0, variable.states.indexOf(this.state.offer('state', variable.states)));
    (byId('series-state').parentElement as HTMLElement).hidden = isContinuous;
    byId('series-bands').textContent = isContinuous
      ? 'The mean, ± 1.96 posterior deviations.'
      : 'The probability, ± 1.96 standard errors.';
    const beliefs = new Map(this.sheets.map(([pass, sheet]) => [pass, beliefsOf(sheet, variable, state)]));
    const track = { variable, state, beliefs, truth: readings.truth?.[hidden] };
    this.beliefPlot.show(...beliefChart(readings.steps, track));
    showTable(readings.steps, this.state.number('from'), track);

    const sensor = this.offerVariables('sensor', [...readings.sensors.keys()], variables);
    if (sensor < 0) this.sensorPlot.clear('Nothing is observed.');
    else this.sensorPlot.show(...sensorChart(variables[sensor], readings.sensors.get(sensor) as Column));
  }
}

export const seriesView: ViewDefinition = {
  rules: { resets: { model: /^(readings|hidden|state|sensor|from)$/, readings: /^from$/ } },
  create: (state, shell) => new SeriesView(state, shell),
};
