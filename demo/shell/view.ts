/** What the page and a view expect of each other. */
import type { Devices } from '../../src/index.ts';
import type { BackendChoice } from '../engine/protocol.ts';
import type { StateRules, ViewState } from './state.ts';

export type ViewName = 'denoise' | 'network' | 'series' | 'race';

export interface View {
  /** Brings the view in line with its state and the backend. Work that is under way or done for them is kept. */
  render(): void;
  /** Stops all work. What is finished stays. */
  hide(): void;
}

export interface ViewDefinition {
  readonly rules: StateRules;
  create(state: ViewState, shell: Shell): View;
}

/** What the page does for a view. */
export interface Shell {
  readonly devices: Devices;
  backend(): BackendChoice;
  /** Words for where a job ran, which never pass a software adapter off as a GPU. */
  placeOf(backend: 'gpu' | 'cpu'): string;
}
