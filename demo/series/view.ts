/** The Series view: a hidden state that is tracked through noisy readings. */
import type { Variable } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import type { ModelFile } from '../engine/model-source.ts';
import { byId, choose, chooseFile, listOptions, showFigures, showMessages, showPhase } from '../shell/dom.ts';
import { isTable, keyed } from '../shell/files.ts';
import { duration, significant } from '../shell/numbers.ts';
import { Plot } from '../shell/plot.ts';
import type { Shell, View } from '../shell/view.ts';
import { beliefChart, sensorChart } from './charts.ts';
import type { SeriesEstimates, SeriesMessage, SeriesRequest } from './job.ts';
import type { Column, Readings } from './readings.ts';

/** Lists variables by name, keeping the one chosen. Otherwise a continuous one is chosen, for its bands. */
function listVariables(select: HTMLSelectElement, indexes: readonly number[], variables: readonly Variable[]): void {
  const before = select.selectedOptions[0]?.label;
  select.replaceChildren(...indexes.map((v) => new Option(variables[v].name, `${v}`)));
  const kept = indexes.find((v) => variables[v].name === before);
  choose(select, `${kept ?? indexes.find((v) => variables[v].states.length === 0)}`);
}

class SeriesView implements View {
  private readonly models = byId<HTMLSelectElement>('series-model');
  private readonly tables = byId<HTMLSelectElement>('series-readings');
  private readonly steps = byId<HTMLSelectElement>('series-steps');
  private readonly gap = byId<HTMLInputElement>('series-gap');
  private readonly method = byId<HTMLSelectElement>('series-method');
  private readonly particles = byId<HTMLSelectElement>('series-particles');
  private readonly hidden = byId<HTMLSelectElement>('series-hidden');
  private readonly state = byId<HTMLSelectElement>('series-state');
  private readonly sensor = byId<HTMLSelectElement>('series-sensor');
  private readonly messages = byId('series-messages');
  private readonly phase = byId('series-phase');
  private readonly hosts = [byId('series-plot'), byId('series-sensor-plot')];
  private readonly plots = this.hosts.map((host) => new Plot(host));
  private readonly engine = new Engine('track');
  private modelFile?: ModelFile;
  private table?: File;
  private seed = 2;
  private variables: readonly Variable[] = [];
  private readings?: Readings;
  private results: { filtered?: SeriesEstimates; smoothed?: SeriesEstimates } = {};

  constructor(private readonly shell: Shell) {
    for (const input of [this.models, this.tables, this.steps, this.gap, this.method, this.particles])
      input.onchange = () => this.start();
    this.hidden.onchange = () => this.listStates();
    this.state.onchange = this.sensor.onchange = () => this.plot();
    byId('series-again').onclick = () => {
      this.seed++;
      this.start();
    };
  }

  show(address: URLSearchParams, file?: File): void {
    choose(this.models, address.get('model'));
    choose(this.steps, address.get('steps'));
    choose(this.particles, address.get('particles'));
    if (/^\d{1,9}$/.test(address.get('seed') ?? '')) this.seed = Number(address.get('seed'));
    if (file && isTable(file)) {
      this.table = file;
      chooseFile(this.tables, file);
    } else if (file) {
      this.modelFile = keyed(file);
      chooseFile(this.models, file);
    }
    this.start();
  }

  hide(): void {
    this.engine.cancel();
  }

  private start(): void {
    const { seed } = this;
    const source = this.models.value === 'file' ? (this.modelFile as ModelFile) : this.models.value;
    const table = this.tables.value === 'file' ? this.table : undefined;
    const shareable = typeof source === 'string' && !table;
    this.shell.remember(
      new URLSearchParams(
        shareable ? { model: source, steps: this.steps.value, particles: this.particles.value, seed: `${seed}` } : {},
      ),
    );
    byId('series-simulation').hidden = table !== undefined;
    this.readings = undefined;
    this.results = {};
    for (const host of this.hosts) host.dataset.empty = ' ';
    showMessages(this.messages, 'warning', []);
    showPhase(this.phase, 'running', 'Reading');
    showFigures(byId('series-figures'), {});
    const data = table ?? { steps: Number(this.steps.value), seed, gap: this.gap.checked };
    this.engine.run(
      {
        source,
        data,
        method: this.method.value as SeriesRequest['method'],
        samples: Number(this.particles.value),
        backend: this.shell.backend(),
      },
      {
        onOutput: (message) => this.take(message),
        onError: (message) => {
          showMessages(this.messages, 'error', [message]);
          showPhase(this.phase, 'failed', 'No answer');
        },
      },
    );
  }

  private take(message: SeriesMessage): void {
    if (message.type === 'static') {
      this.models.querySelector('[value=file]')?.remove();
      this.shell.handOver('network', (this.modelFile as ModelFile).file);
    } else if (message.type === 'readings') {
      const { variables, readings } = message;
      this.variables = variables;
      this.readings = readings;
      listVariables(
        this.hidden,
        [...variables.keys()].filter((v) => !readings.sensors.has(v)),
        variables,
      );
      listVariables(this.sensor, [...readings.sensors.keys()], variables);
      this.listStates();
      showPhase(this.phase, 'running', 'Filtering');
    } else if (message.type === 'progress') {
      const activity = this.results.filtered ? 'Smoothing' : 'Filtering';
      showPhase(this.phase, 'running', `${activity} ${Math.floor(10 * Math.min(1, message.fraction)) * 10}%`);
    } else {
      this.results[message.type] = message.result;
      this.plot();
      this.report(message.result);
    }
  }

  private report({ method, backend, logEvidence }: SeriesEstimates): void {
    const { filtered, smoothed } = this.results;
    const results = Object.entries({ Filtering: filtered, Smoothing: smoothed });
    const warnings = results.flatMap(([name, result]) => result?.warnings.map((words) => `${name}: ${words}.`) ?? []);
    showMessages(this.messages, 'warning', warnings);
    if (!smoothed) showPhase(this.phase, 'running', 'Smoothing');
    else if (filtered?.diagnostics.converged && smoothed.diagnostics.converged) showPhase(this.phase, 'done', 'Done');
    else showPhase(this.phase, 'doubtful', 'Not converged');
    showFigures(byId('series-figures'), {
      Method: method,
      'Ran on': this.shell.placeOf(backend),
      Steps: this.readings?.steps.toLocaleString('en'),
      'Log likelihood': logEvidence === null ? undefined : significant(logEvidence, 6),
      Filtering: filtered && duration(filtered.seconds),
      Smoothing: smoothed && duration(smoothed.seconds),
    });
  }

  private listStates(): void {
    const states = this.variables[Number(this.hidden.value)]?.states ?? [];
    listOptions(this.state, states);
    (this.state.parentElement as HTMLElement).hidden = states.length === 0;
    byId('series-bands').textContent =
      states.length === 0 ? 'The mean, ± 1.96 posterior deviations.' : 'The probability, ± 1.96 standard errors.';
    this.plot();
  }

  private plot(): void {
    const { readings, variables, results } = this;
    if (!readings) return;
    const [hidden, sensor] = [Number(this.hidden.value), Number(this.sensor.value)];
    this.hosts[0].dataset.empty = this.hidden.length > 0 ? '' : 'Every variable is observed.';
    this.hosts[1].dataset.empty = this.sensor.length > 0 ? '' : 'Nothing is observed.';
    const beliefs = {
      filtered: results.filtered?.sheet,
      smoothed: results.smoothed?.sheet,
      truth: readings.truth?.[hidden],
    };
    if (this.hidden.length > 0)
      this.plots[0].show(...beliefChart(readings.steps, variables[hidden], this.state.selectedIndex, beliefs));
    if (this.sensor.length > 0)
      this.plots[1].show(...sensorChart(variables[sensor], readings.sensors.get(sensor) as Column));
  }
}

export const seriesView = (shell: Shell): View => new SeriesView(shell);
