/** What the Denoise view and its worker say to each other. */
import type { GridMethod, View, Viewport } from '../../src/index.ts';
import type { BackendChoice, Link } from '../engine/protocol.ts';
import type { UserFile } from '../engine/sources.ts';

export type Kind = 'binary' | 'grey' | 'colour';

export interface PictureRequest {
  /** A generated picture of some kind and side, or a file and what to take it as. The default is what it is. */
  readonly picture: { readonly kind: Kind; readonly size: number } | (UserFile & { readonly kind?: Kind });
  /** The percentage of binary pixels to flip, or else the deviation of Gaussian noise in levels. */
  readonly noise: number;
  readonly backend: BackendChoice;
}

export interface LatticeRequest {
  readonly size: number;
  readonly start: 'random' | 'up';
  readonly backend: BackendChoice;
}

/** What decides the result. None of it depends on the picture, so it suits whichever picture is opened. */
export interface Settings {
  readonly method: GridMethod | 'patches';
  /** How many times as hard to smooth as the noise that was found calls for. */
  readonly strength: number;
  readonly temperature: number;
  readonly field: number;
}

/** The whole state of the page's controls. The worker acts on what has changed. */
export interface Controls {
  readonly settings: Settings;
  readonly view: View;
  readonly viewport: Required<Viewport>;
  readonly paused: boolean;
  readonly fullSpeed: boolean;
  /** Presses of those buttons so far. */
  readonly restarts: number;
  readonly downloads: number;
}

/** Those of a picture are of its estimate. */
export interface Measures {
  /** For each site. */
  readonly energy?: number;
  readonly accuracy?: number;
  readonly psnr?: number;
  readonly magnetisation?: number;
  /** The values of the infinite lattice, where there is no field. */
  readonly onsager?: { readonly energy: number; readonly magnetisation: number };
}

/** What the library found of the noise. */
export interface FoundNoise {
  readonly noise?: number;
  readonly flipRate?: number;
  readonly pixelCorrelation?: number;
  readonly channelCorrelation?: number;
  readonly varianceSlope?: number;
  readonly impulses?: number;
}

export interface Frame {
  readonly viewport: Required<Viewport>;
  readonly after: ImageBitmap;
  /** The noisy picture, when the viewport is new. */
  readonly before?: ImageBitmap;
}

export interface Opened {
  readonly type: 'opened';
  readonly kind: Kind | 'ising';
  readonly width: number;
  readonly height: number;
  /** Why accuracy cannot be measured, if it cannot. */
  readonly unmeasured?: string;
}

/** A report on the picture of the last frame. */
export interface Report {
  readonly type: 'report';
  readonly settings: Settings;
  readonly backend: 'gpu' | 'cpu';
  readonly done: boolean;
  readonly found: FoundNoise;
  readonly measures?: Measures;
  /** Of the methods that sweep. */
  readonly sweeps?: number;
  readonly updatesPerSecond?: number;
  /** Of the patch prior. */
  readonly seconds?: number;
}

export type GridMessage =
  | Opened
  | Report
  | ({ readonly type: 'frame' } & Frame)
  | { readonly type: 'restoring'; readonly fraction: number }
  | { readonly type: 'warning'; readonly message: string }
  | { readonly type: 'file'; readonly png: Blob };

export type GridLink = Link<GridMessage, Controls>;

export const differ = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
