/** What the Denoise view and its worker say to each other. */
import type { GridMethod, View, Viewport } from '../../src/index.ts';
import type { BackendChoice } from '../engine/protocol.ts';
import type { Kind } from './pictures.ts';

/** What to open. */
export interface GridRequest {
  readonly picture: Kind | 'ising' | File;
  /** The side of a generated picture or a lattice. */
  readonly size: number;
  /** What to take a file as. The default is what it is. */
  readonly kind?: Kind;
  readonly noise: number;
  readonly backend: BackendChoice;
}

export type ParameterName = 'h' | 'beta' | 'eta' | 'lambda' | 'chroma' | 'temperature' | 'field';
export type ParameterValues = Partial<Record<ParameterName, number>>;

/** The whole state of the page's controls. The worker acts on what has changed. */
export interface Controls {
  /** The sliders that the user has moved, and the method. */
  readonly settings: ParameterValues & { readonly method?: GridMethod };
  readonly view: View;
  readonly viewport: Required<Viewport>;
  readonly paused: boolean;
  readonly fullSpeed: boolean;
  /** Presses of those buttons so far. */
  readonly restarts: number;
  readonly downloads: number;
}

export interface Measures {
  /** For each site. */
  readonly energy: number;
  readonly accuracy?: number;
  readonly psnr?: number;
  readonly magnetisation?: number;
}

export interface Frame {
  readonly viewport: Required<Viewport>;
  readonly after: ImageBitmap;
  /** The noisy picture, when the viewport is new. */
  readonly before?: ImageBitmap;
}

export type GridMessage =
  | {
      readonly type: 'opened';
      readonly kind: Kind | 'ising';
      readonly width: number;
      readonly height: number;
      readonly backend: 'gpu' | 'cpu';
      /** The parameters that were estimated from the picture. */
      readonly parameters: ParameterValues;
    }
  | ({ readonly type: 'frame' } & Frame)
  | {
      readonly type: 'progress';
      readonly sweeps: number;
      readonly done: boolean;
      readonly updatesPerSecond?: number;
      readonly measures?: Measures;
    }
  | { readonly type: 'lost'; readonly message: string }
  | { readonly type: 'file'; readonly png: Blob };
