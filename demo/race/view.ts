/** The same work on this machine's GPU and on its CPU path. */
import { Engine } from '../engine/engine.ts';
import { byId, type Phase, showFigures, showMessages, showPhase } from '../shell/dom.ts';
import type { Shell, View } from '../shell/view.ts';
import { Card } from './card.ts';
import type { BackendKind } from './job.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

export function raceView({ devices, placeOf }: Shell): View {
  const [adapter] = devices.adapters;
  const backends: BackendKind[] = adapter ? ['gpu', 'cpu'] : ['cpu'];
  const names = new Map(backends.map((backend) => [backend, placeOf(backend)]));
  const all = Object.keys(WORKLOADS) as Workload[];
  const cards = new Map(all.map((workload) => [workload, new Card(workload, names, () => start([workload]))]));
  const engine = new Engine('race');
  const button = byId('race-start');
  const caveat = adapter
    ? 'This adapter is software that runs on the processor. Its figures say nothing about a GPU.'
    : 'There is no WebGPU adapter here, so the CPU path runs alone.';
  const caveats = adapter && !adapter.software ? [] : [caveat];
  let racing = false;

  function enter(phase: Phase, words: string): void {
    racing = phase === 'running';
    button.textContent = racing ? 'Stop' : 'Start the race';
    showPhase(byId('race-phase'), phase, words);
    for (const card of cards.values()) card.clearRunningMarks();
  }

  function stop(): void {
    engine.cancel();
    if (racing) enter('paused', 'Stopped');
  }

  function start(workloads: readonly Workload[]): void {
    const failures = new Set<string>();
    const report = (): void => showMessages(byId('race-messages'), 'warning', [...caveats, ...failures]);
    report();
    enter('running', 'Running');
    for (const workload of workloads) cards.get(workload)?.clear();
    const seconds = Number(byId<HTMLSelectElement>('race-seconds').value);
    engine.run(
      { workloads, backends, seconds },
      {
        onOutput(measurement) {
          cards.get(measurement.workload)?.record(measurement);
          if (measurement.failure)
            failures.add(`${WORKLOADS[measurement.workload].title} at ${measurement.size}: ${measurement.failure}`);
          report();
        },
        onDone: () => enter('done', 'Done'),
        onError(message) {
          showMessages(byId('race-messages'), 'error', [message]);
          enter('failed', 'Failed');
        },
      },
    );
  }

  button.onclick = () => (racing ? stop() : start(all));
  byId('race-cards').append(...[...cards.values()].map(({ element }) => element));
  for (const card of cards.values()) card.clear();
  const { threads } = devices.cpu;
  showFigures(byId('race-figures'), {
    Adapter: adapter?.name ?? 'none',
    'CPU path': `WebAssembly SIMD, ${threads} thread${threads > 1 ? 's' : ''}`,
  });
  showMessages(byId('race-messages'), 'warning', caveats);
  enter('paused', 'Ready');
  return { show() {}, hide: stop };
}
