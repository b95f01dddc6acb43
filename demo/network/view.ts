/** A network with live posteriors. Three workers serve it: one draws, one estimates, and one seeks the exact answer. */
import type { Method, QueryResult, Variable } from '../../src/index.ts';
import { Engine } from '../engine/engine.ts';
import type { ModelFile, ModelSource } from '../engine/model-source.ts';
import { byId, choose, chooseFile, listOptions, make, showFigures, showMessages, showPhase } from '../shell/dom.ts';
import { keyed } from '../shell/files.ts';
import type { Shell, View } from '../shell/view.ts';
import { addressOf, describeFinding, evidenceOf, type Findings, findingsIn } from './evidence.ts';
import { Graph } from './graph.ts';
import { Inspector } from './inspector.ts';
import type { Drawn } from './jobs.ts';
import { figuresOf, warningsOf } from './verdict.ts';

/** Past this many estimates, every other one is forgotten. */
const LONGEST_HISTORY = 120;

class NetworkView implements View {
  private readonly models = byId<HTMLSelectElement>('network-model');
  private readonly method = byId<HTMLSelectElement>('network-method');
  private readonly tolerance = byId<HTMLSelectElement>('network-tolerance');
  private readonly selected = byId<HTMLSelectElement>('network-variable');
  private readonly messages = byId('network-messages');
  private readonly phase = byId('network-phase');
  private readonly stage = byId('network-stage');
  private readonly painter = new Engine('drawModel');
  private readonly sampler = new Engine('estimate');
  private readonly solver = new Engine('solveIfCheap');
  private readonly graph = new Graph(this.stage, (variable, state) => this.pick(variable, state));
  private readonly inspector = new Inspector((text) => this.observe(this.variable.name, text));
  private file?: ModelFile;
  private model?: Extract<Drawn, { type: 'model' }>;
  private findings: Findings = new Map([
    ['WontStart', 'true'],
    ['Lights', 'true'],
  ]);
  private history: QueryResult[] = [];
  private exact?: QueryResult;
  /** Whether the painter is at work, and whether the page has learnt more since it began. */
  private drawing: 'idle' | 'busy' | 'behind' = 'idle';

  constructor(private readonly shell: Shell) {
    this.models.onchange = () => this.load(new Map());
    this.method.onchange = this.tolerance.onchange = () => this.ask();
    this.selected.onchange = () => {
      this.inspect();
      this.graph.reveal();
    };
    byId('network-clear').onclick = () => {
      this.findings.clear();
      this.inspect();
      this.ask();
    };
  }

  show(address: URLSearchParams, file?: File): void {
    choose(this.method, address.get('method'));
    choose(this.models, address.get('model'));
    if (file) {
      this.file = keyed(file);
      chooseFile(this.models, file);
    }
    if (file || address.has('model')) this.load(findingsIn(address));
    else if (this.model) this.ask();
    else this.load(this.findings);
  }

  hide(): void {
    this.sampler.cancel();
    this.solver.cancel();
    if (!this.model) this.painter.cancel();
  }

  private get source(): ModelSource {
    return this.models.value === 'file' ? (this.file as ModelFile) : this.models.value;
  }

  private get variables(): readonly Variable[] {
    return this.model?.variables ?? [];
  }

  private get variable(): Variable {
    return this.variables[this.selected.selectedIndex];
  }

  private load(findings: Findings): void {
    this.findings = findings;
    this.model = undefined;
    this.drawing = 'busy';
    this.graph.clear();
    this.selected.replaceChildren();
    this.stage.dataset.empty = 'Reading the model…';
    this.inspect();
    this.reset('Reading');
    this.painter.run(this.source, {
      onOutput: (drawn) => this.take(drawn),
      onError: (message) => {
        const instead = `The graph cannot be shown (${message}). Choose variables from the list.`;
        this.stage.dataset.empty = this.model ? instead : 'No model';
        if (!this.model) this.fail(message);
      },
    });
  }

  private take(drawn: Drawn): void {
    if (drawn.type === 'model') this.adopt(drawn);
    else if (drawn.type === 'layout') {
      this.graph.layOut(drawn.width, drawn.height, drawn.boxes);
      this.drawing = 'idle';
      this.draw();
    } else {
      const started = performance.now();
      this.graph.draw(drawn.svg);
      this.stage.dataset.empty = '';
      // A large graph is redrawn less often, which leaves most of the page's time to the user.
      const { model } = this;
      setTimeout(() => model === this.model && this.drawn(), 4 * (performance.now() - started));
    }
  }

  private adopt(model: Extract<Drawn, { type: 'model' }>): void {
    if (model.kind === 'dynamic') {
      this.models.querySelector('[value=file]')?.remove();
      this.shell.handOver('series', (this.file as ModelFile).file);
      return;
    }
    this.model = model;
    this.stage.dataset.empty = `Laying out ${model.variables.length.toLocaleString('en')} variables…`;
    const names = model.variables.map(({ name }) => name);
    listOptions(this.selected, names);
    this.selected.selectedIndex = Math.max(
      0,
      names.findIndex((name) => !this.findings.has(name)),
    );
    this.inspect();
    this.ask();
  }

  private draw(): void {
    const { marginals = {}, standardErrors, moments } = this.history.at(-1) ?? {};
    const evidence = evidenceOf(this.findings, this.variables);
    if (this.drawing === 'idle') this.painter.command({ marginals, standardErrors, moments, evidence });
    this.drawing = this.drawing === 'idle' ? 'busy' : 'behind';
    this.stage.ariaBusy = 'true';
  }

  private drawn(): void {
    const behind = this.drawing === 'behind';
    this.drawing = 'idle';
    this.stage.ariaBusy = 'false';
    if (behind) this.draw();
  }

  /** A click on a node selects it, and one on a state observes that state or takes the observation back. */
  private pick(variable: number, state?: number): void {
    const { name, states } = this.variables[variable];
    if (state !== undefined) {
      // The selected variable stays in view, since the point of evidence is to see what it does to another.
      this.observe(name, this.findings.get(name) === states[state] ? undefined : states[state]);
      return;
    }
    this.selected.selectedIndex = variable;
    this.inspect();
    if (states.length === 0) byId('network-value').focus({ preventScroll: true });
  }

  private observe(name: string, text?: string): void {
    if (text === undefined) this.findings.delete(name);
    else this.findings.set(name, text);
    if (name === this.variable?.name) byId<HTMLInputElement>('network-value').value = text ?? '';
    this.ask();
  }

  private inspect(): void {
    this.graph.select(this.selected.selectedIndex);
    this.inspector.inspect(this.variable, this.findings.get(this.variable?.name));
    this.report();
  }

  private report(): void {
    const { history, exact } = this;
    this.inspector.update({ history, exact, finding: this.findings.get(this.variable?.name) });
  }

  /** Forgets the answers to the last question, and shows the new one. */
  private reset(activity: string): void {
    this.sampler.cancel();
    this.solver.cancel();
    this.history = [];
    this.exact = undefined;
    const chips = [...this.findings].map(([name, text]) => {
      const words = describeFinding(
        name,
        text,
        this.variables.find((variable) => variable.name === name),
      );
      return make('button', { ariaLabel: `Remove ${words}`, onclick: () => this.observe(name) }, words);
    });
    byId('network-evidence').replaceChildren(...chips);
    byId('network-clear').hidden = chips.length === 0;
    showMessages(this.messages, 'warning', this.model?.warnings ?? []);
    showPhase(this.phase, 'running', activity);
    showFigures(byId('network-figures'), {});
    this.report();
    const { source } = this;
    const method = ['method', this.method.value];
    const address = typeof source === 'string' ? [['model', source], method, ...addressOf(this.findings)] : [];
    this.shell.remember(new URLSearchParams(address));
  }

  private ask(): void {
    if (!this.model) return;
    this.reset('Running');
    this.draw();
    const question = { source: this.source, evidence: evidenceOf(this.findings, this.variables) };
    const settings = { method: this.method.value as Method, tolerance: Number(this.tolerance.value) };
    this.sampler.run(
      { ...question, ...settings, backend: this.shell.backend() },
      {
        onOutput: (result) => this.refine(result),
        onDone: () => this.finish(),
        onError: (message) => this.fail(message),
      },
    );
    this.solver.run(question, {
      onOutput: (exact) => {
        this.exact = exact;
        this.report();
      },
    });
  }

  private refine(result: QueryResult): void {
    const earlier = this.history.filter(({ samples }) => samples < result.samples);
    this.history = [...earlier.filter((_, i) => earlier.length < LONGEST_HISTORY || i % 2 === 0), result];
    const measured = this.variables.some(
      ({ name, states }) => states.length === 0 && this.findings.get(name)?.includes('..') === false,
    );
    const ofEvidence = measured ? 'Evidence density' : 'P(evidence)';
    const normaliser = this.model?.kind === 'field' ? 'Z' : this.findings.size > 0 ? ofEvidence : undefined;
    showFigures(byId('network-figures'), figuresOf(result, this.shell.placeOf(result.backend), normaliser));
    this.report();
    this.draw();
  }

  private finish(): void {
    const result = this.history.at(-1) as QueryResult;
    showMessages(this.messages, 'warning', [...(this.model?.warnings ?? []), ...warningsOf(result)]);
    if (result.diagnostics.converged) showPhase(this.phase, 'done', result.samples > 0 ? 'Converged' : 'Exact');
    else showPhase(this.phase, 'doubtful', 'Not converged');
  }

  private fail(message: string): void {
    showMessages(this.messages, 'error', [message]);
    showPhase(this.phase, 'failed', 'No answer');
  }
}

export const networkView = (shell: Shell): View => new NetworkView(shell);
