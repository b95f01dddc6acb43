/** The worker's side of the Race view. The backends take turns, so that neither slows the other. */
import type { Link } from '../engine/protocol.ts';
import { type Agreement, type Answer, compare } from './agreement.ts';
import { type BackendKind, TRIALS } from './trials.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

/** One workload at one size, on each backend. */
export interface Measurement {
  readonly workload: Workload;
  readonly size: number;
  readonly scores: Partial<Record<BackendKind, number>>;
  /** The backends that were too slow at a smaller size. */
  readonly tooSlow: readonly BackendKind[];
  /** The backend that is running now. */
  readonly running?: BackendKind;
  readonly agreement?: Agreement;
  readonly failure?: string;
}

interface RaceRequest {
  readonly workloads: readonly Workload[];
  readonly backends: readonly BackendKind[];
  /** For one size on one backend. */
  readonly seconds: number;
}

/** A backend whose shortest run overshoots by this much is left out of the larger sizes. */
const OVERRUN_SECONDS = 2;

export async function race({ workloads, backends, seconds }: RaceRequest, link: Link<Measurement>): Promise<void> {
  const { signal } = link;
  for (const workload of workloads) {
    const tooSlow = new Set<BackendKind>();
    for (const size of WORKLOADS[workload].sizes) {
      let measurement: Measurement = { workload, size, scores: {}, tooSlow: [...tooSlow] };
      const answers: Answer[] = [];
      for (const backend of backends.filter((each) => !tooSlow.has(each))) {
        link.send({ ...measurement, running: backend });
        try {
          const outcome = await TRIALS[workload]({ size, backend, seconds, signal });
          answers.push(outcome.answer);
          if (outcome.seconds > seconds + OVERRUN_SECONDS) tooSlow.add(backend);
          measurement = { ...measurement, scores: { ...measurement.scores, [backend]: outcome.score } };
        } catch (error) {
          measurement = { ...measurement, failure: (error as Error).message };
        }
        signal.throwIfAborted();
      }
      link.send({ ...measurement, agreement: answers.length === 2 ? compare(answers[0], answers[1]) : undefined });
    }
  }
}
