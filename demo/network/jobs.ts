/** The workers' side of the Network view. */
import {
  type Annotations,
  drawSvg,
  type Evidence,
  estimates,
  InputError,
  layoutModel,
  type Method,
  type Model,
  type QueryResult,
  query,
  type Variable,
} from '../../src/index.ts';
import type { BackendChoice, Link } from '../engine/protocol.ts';
import { loadModel, type Source } from '../engine/sources.ts';
import type { Rectangle } from '../shell/camera.ts';

export type Drawn =
  | {
      readonly type: 'model';
      readonly kind: Model['kind'];
      readonly variables: readonly Variable[];
      readonly warnings: readonly string[];
    }
  | { readonly type: 'layout'; readonly width: number; readonly height: number; readonly boxes: readonly Rectangle[] }
  | { readonly type: 'svg'; readonly svg: string };

/** Reads a model and lays it out, and then draws it with each command's posteriors. */
export async function drawModel(source: Source, link: Link<Drawn, Annotations>): Promise<void> {
  const { model, warnings } = await loadModel(source);
  link.send({ type: 'model', kind: model.kind, variables: model.variables, warnings });
  const { width, height, boxes } = await layoutModel(model, { bars: true });
  link.send({ type: 'layout', width, height, boxes });
  for (let annotations: Annotations | undefined; ; ) {
    annotations = await link.commandAfter(annotations);
    const svg = await drawSvg(model, annotations).catch((error) => {
      // The query reports evidence that the model cannot have; the graph is still worth seeing.
      if (error instanceof InputError) return drawSvg(model, { marginals: {} });
      throw error;
    });
    link.send({ type: 'svg', svg });
  }
}

interface Question {
  readonly source: Source;
  readonly evidence: Evidence;
}

interface Settings {
  readonly method: Method;
  readonly tolerance: number;
  readonly backend: BackendChoice;
}

export async function estimate({ source, ...options }: Question & Settings, link: Link<QueryResult>): Promise<void> {
  const { model } = await loadModel(source);
  for await (const result of estimates(model, { ...options, signal: link.signal })) link.send(result);
}

/** `auto` answers exactly when that fits its time limit. Anything else that it says is of no use here. */
export async function solveIfCheap({ source, evidence }: Question, link: Link<QueryResult>): Promise<void> {
  const { model } = await loadModel(source);
  const result = await query(model, { evidence, timeLimit: 1, samples: 1, backend: 'cpu', signal: link.signal });
  if (result.samples === 0) link.send(result);
}
