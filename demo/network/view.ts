/** A network with live posteriors. Three workers serve it: one draws, one estimates, and one seeks the exact answer. */
import type { Method, QueryResult, Variable } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import { byId, make } from '../shell/dom.ts';
import type { ViewState } from '../shell/state.ts';
import { Status } from '../shell/status.ts';
import type { Shell, View, ViewDefinition } from '../shell/view.ts';
import { describeFinding, evidenceOf, FINDING, type Findings } from './evidence.ts';
import { Inspector } from './inspector.ts';
import { Painter } from './painter.ts';
import { VariableSearch } from './search.ts';
import { figuresOf, warningsOf } from './verdict.ts';

/** Past this many estimates, every other one is forgotten. */
const LONGEST_HISTORY = 120;

class NetworkView implements View {
  private readonly status = new Status('network');
  private readonly sampler = new Engine('estimate');
  private readonly solver = new Engine('solveIfCheap');
  private readonly search = new VariableSearch((variable) => this.state.change({ variable }));
  private readonly inspector = new Inspector((text) => this.observe(this.state.get('variable'), text));
  private readonly painter = new Painter({
    onModel: () => this.render(),
    onError: (message) => this.status.fail(message),
    onPick: (variable, state) => this.pick(variable, state),
  });
  private history: QueryResult[] = [];
  private exact?: QueryResult;

  constructor(
    private readonly state: ViewState,
    private readonly shell: Shell,
  ) {
    byId('network-clear').onclick = () =>
      state.change(Object.fromEntries([...this.findings.keys()].map((name) => [FINDING + name, undefined])));
  }

  render(): void {
    this.painter.load(this.state.source('model'));
    if (this.painter.model) {
      this.offerVariables();
      this.ask();
    } else this.forgetAnswers('Reading');
    this.showFindings();
    this.inspect();
  }

  hide(): void {
    this.sampler.interrupt();
    this.painter.stopReading();
  }

  private get variables(): readonly Variable[] {
    return this.painter.model?.variables ?? [];
  }

  private get findings(): Findings {
    return this.state.withPrefix(FINDING);
  }

  private variableNamed(wanted: string): Variable | undefined {
    return this.variables.find(({ name }) => name === wanted);
  }

  private offerVariables(): void {
    const { state, findings } = this;
    const names = this.variables.map(({ name }) => name);
    const name = state.offer('variable', names, { preferred: names.find((each) => !findings.has(each)) });
    const states = this.variableNamed(name)?.states ?? [];
    if (states.length > 0) state.offer('plotted', states, { labelOf: (each) => `P(${name} = ${each})` });
    else state.offer('plotted', ['mean'], { labelOf: () => `mean of ${name}` });
    this.search.list(names);
    this.painter.graph.select(names.indexOf(name));
  }

  private showFindings(): void {
    const chips = [...this.findings].map(([name, text]) => {
      const words = describeFinding(name, text, this.variableNamed(name));
      return make('button', { ariaLabel: `Remove ${words}`, onclick: () => this.observe(name) }, words);
    });
    byId('network-evidence').replaceChildren(...chips);
    byId('network-clear').hidden = chips.length === 0;
  }

  /** A click on a node selects it, and one on a state observes that state or takes the observation back. */
  private pick(variable: number, state?: number): void {
    const { name, states } = this.variables[variable];
    if (state !== undefined) {
      // The selected variable stays in view, since the point of evidence is to see what it does to another.
      this.observe(name, this.findings.get(name) === states[state] ? undefined : states[state]);
      return;
    }
    this.state.change({ variable: name });
    if (states.length === 0) byId('network-value').focus({ preventScroll: true });
  }

  private observe(name: string, text?: string): void {
    this.state.change({ [FINDING + name]: text });
  }

  private inspect(): void {
    const { history, exact, state } = this;
    const variable = this.variableNamed(state.get('variable'));
    const plotted = variable?.states.indexOf(state.get('plotted')) ?? 0;
    this.inspector.show(variable, { history, exact, plotted, finding: this.findings.get(state.get('variable')) });
  }

  private draw(): void {
    const { marginals = {}, standardErrors, moments } = this.history.at(-1) ?? {};
    this.painter.draw({ marginals, standardErrors, moments, evidence: evidenceOf(this.findings, this.variables) });
  }

  private forgetAnswers(activity: string): void {
    this.sampler.cancel();
    this.solver.cancel();
    this.history = [];
    this.exact = undefined;
    this.status.begin(activity, this.painter.model?.warnings);
  }

  /** Asks the question that the state holds, unless it has been asked. */
  private ask(): void {
    const { state } = this;
    const question = { source: state.source('model'), evidence: evidenceOf(this.findings, this.variables) };
    const settings = { method: state.get('method') as Method, tolerance: state.number('tolerance') };
    const request = { ...question, ...settings, backend: this.shell.backend() };
    if (this.sampler.hasRun(request)) return;
    this.forgetAnswers('Running');
    this.draw();
    this.sampler.run(request, {
      onOutput: (result) => this.refine(result),
      onDone: () => this.finish(),
      onError: (message) => this.status.fail(message),
    });
    this.solver.run(question, {
      onOutput: (exact) => {
        this.exact = exact;
        this.inspect();
      },
    });
  }

  private refine(result: QueryResult): void {
    const { findings } = this;
    const earlier = this.history.filter(({ samples }) => samples < result.samples);
    this.history = [...earlier.filter((_, i) => earlier.length < LONGEST_HISTORY || i % 2 === 0), result];
    const measured = this.variables.some(
      ({ name, states }) => states.length === 0 && findings.get(name)?.includes('..') === false,
    );
    const ofEvidence = measured ? 'Evidence density' : 'P(evidence)';
    const normaliser = this.painter.model?.kind === 'field' ? 'Z' : findings.size > 0 ? ofEvidence : undefined;
    this.status.showFigures(figuresOf(result, this.shell.placeOf(result.backend), normaliser));
    this.inspect();
    this.draw();
  }

  private finish(): void {
    const result = this.history.at(-1) as QueryResult;
    this.status.warn([...(this.painter.model?.warnings ?? []), ...warningsOf(result)]);
    if (result.diagnostics.converged) this.status.showPhase('done', result.samples > 0 ? 'Converged' : 'Exact');
    else this.status.showPhase('doubtful', 'Not converged');
  }
}

export const networkView: ViewDefinition = {
  rules: {
    opening: 'model=car&e.WontStart=true&e.Lights=true',
    otherNames: /^e\./,
    resets: { model: /^(e\.|variable$|plotted$)/, variable: /^plotted$/ },
  },
  create: (state, shell) => new NetworkView(state, shell),
};
