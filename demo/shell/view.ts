import type { Devices } from '../../src/index.ts';
import type { BackendChoice } from '../engine/protocol.ts';

export type ViewName = 'denoise' | 'network' | 'series' | 'race';

export interface View {
  /** Starts from what the address says, or from the user's file. What is not given stays as it was. */
  show(address: URLSearchParams, file?: File): void;
  /** Stops all work. */
  hide(): void;
}

/** What the page does for a view. */
export interface Shell {
  readonly devices: Devices;
  backend(): BackendChoice;
  /** Words for where a job ran, which never pass a software adapter off as a GPU. */
  placeOf(backend: 'gpu' | 'cpu'): string;
  /** Writes the view's state into the address. */
  remember(address: URLSearchParams): void;
  /** Goes to another view with a file that is more its kind. */
  handOver(view: ViewName, file: File): void;
}
