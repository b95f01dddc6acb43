/** The same work on this machine's GPU and on its CPU path. */
import { Engine } from '../engine/engine.ts';
import { byId } from '../shell/dom.ts';
import type { ViewState } from '../shell/state.ts';
import { type Phase, Status } from '../shell/status.ts';
import type { Shell, View, ViewDefinition } from '../shell/view.ts';
import { Card } from './card.ts';
import type { BackendKind } from './trials.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

const ALL = Object.keys(WORKLOADS) as Workload[];

class RaceView implements View {
  private readonly status = new Status('race');
  private readonly engine = new Engine('race');
  private readonly cards: ReadonlyMap<Workload, Card>;
  /** The backends that this machine has. */
  private readonly available: readonly BackendKind[];
  /** Those of the race that is under way. */
  private racing?: readonly BackendKind[];

  constructor(
    private readonly state: ViewState,
    private readonly shell: Shell,
  ) {
    const { adapters, cpu } = shell.devices;
    const [adapter] = adapters;
    this.available = adapter ? ['gpu', 'cpu'] : ['cpu'];
    const names = new Map(this.available.map((backend) => [backend, shell.placeOf(backend)]));
    this.cards = new Map(ALL.map((workload) => [workload, new Card(workload, names, () => this.start([workload]))]));
    byId('race-cards').append(...[...this.cards.values()].map(({ element }) => element));
    byId('race-start').onclick = () => this.start(ALL);
    byId('race-stop').onclick = () => this.hide();
    if (!adapter) byId('race-caveat').textContent = 'There is no WebGPU adapter here, so the CPU path runs alone.';
    else if (adapter.software) {
      byId('race-caveat').textContent =
        'This adapter is software that runs on the processor. Its figures say nothing about a GPU.';
    }
    this.status.showFigures({
      Adapter: adapter?.name ?? 'none',
      'CPU path': `WebAssembly SIMD, ${cpu.threads} thread${cpu.threads > 1 ? 's' : ''}`,
    });
    this.enter('paused', 'Ready');
  }

  render(): void {
    if (`${this.racing}` !== `${this.backends}`) this.hide();
  }

  hide(): void {
    this.engine.cancel();
    if (this.racing) this.enter('paused', 'Stopped');
  }

  /** Under "Automatic" all take part. */
  private get backends(): BackendKind[] {
    return this.available.filter((backend) => ['auto', backend].includes(this.shell.backend()));
  }

  private enter(phase: Phase, words: string): void {
    this.racing = phase === 'running' ? this.backends : undefined;
    // A second click on a button that starts a race must not start another.
    for (const button of byId('race').querySelectorAll('button')) {
      button.disabled = (button.id === 'race-stop') !== (phase === 'running');
    }
    this.status.showPhase(phase, words);
    for (const card of this.cards.values()) card.show();
  }

  private start(workloads: readonly Workload[]): void {
    const failures = new Set<string>();
    this.status.warn([]);
    this.enter('running', 'Running');
    this.engine.run(
      { workloads, backends: this.backends, seconds: this.state.number('seconds') },
      {
        onOutput: (measurement) => {
          const { workload, size, failure } = measurement;
          this.cards.get(workload)?.record(measurement);
          if (failure) failures.add(`${WORKLOADS[workload].title} at ${size}: ${failure}`);
          this.status.warn([...failures]);
        },
        onDone: () => this.enter('done', 'Done'),
        onError: (message) => {
          this.enter('failed', 'No answer');
          this.status.fail(message);
        },
      },
    );
  }
}

export const raceView: ViewDefinition = { rules: {}, create: (state, shell) => new RaceView(state, shell) };
