/**
 * The plan of `particles-back.wgsl`. Its window has the slice that is being added to the paths, and then the later
 * slices that depend on it. A slice's flag is set if it lies within the series.
 */

import { childless } from '../../model/slices.ts';
import { allParents } from '../../model/types.ts';
import { guarded, type Step, step } from '../steps/program.ts';
import { GaussianPlanner } from './gaussians.ts';
import { SummaryPlanner } from './summary.ts';
import { type ParticlePlan, type ParticleProblem, SliceWindow } from './window.ts';

export function backwardPlan(problem: ParticleProblem): ParticlePlan {
  const { model, estimated } = problem;
  const window = new SliceWindow(problem, 1 + model.lags);
  const { slices, network, builder } = window;
  const gaussians = new GaussianPlanner(window);
  const n = model.variables.length;
  const isSensor = childless(model);
  const later = slices.slice(1).flat();
  const load = later.map((variable, i) => step('loadPath', { variable, column: 1 + i }));

  const inheriting = gaussians.inherit(window.stored);
  // Only the nodes with a parent in the particle tell one particle from another.
  const isStored = new Set(window.stored);
  const weights = slices.flatMap((slice, offset) =>
    slice.flatMap((u, v) =>
      offset > 0 && allParents(network.nodes[u]).some((parent) => isStored.has(parent))
        ? guarded(gaussians.weigh(u), offset * (n + 1) + (isSensor[v] ? v : n), true)
        : [],
    ),
  );

  const summary = new SummaryPlanner();
  const storeValues = (areLeaves: boolean): Step[] =>
    estimated
      .filter((v) => window.isLeaf(v) === areLeaves)
      .map((v) => {
        const states = model.variables[v].states.length;
        return gaussians.storeValue(
          slices[0][v],
          states > 0 ? summary.addDiscrete(states, 0, v) : summary.addContinuous(v),
        );
      });
  const leaves = slices[0].flatMap((u, v) => {
    if (!window.isLeaf(v)) return [];
    const drawing = estimated.includes(v) ? window.withNode(u, (nodes) => nodes.draw(u)) : [];
    return [...guarded(drawing, v, false), ...guarded([step('observe', { variable: u, column: v })], v, true)];
  });
  const draw = [
    ...storeValues(false),
    ...gaussians.draw(slices[0]),
    ...leaves,
    ...storeValues(true),
    ...slices
      .slice(0, -1)
      .flat()
      .map((variable, i) => step('storePath', { variable, column: 1 + i })),
    ...model.variables.map(({ states }, v) =>
      step('recordPath', { variable: slices[0][v], column: v, discrete: Number(states.length > 0) }),
    ),
  ];
  const layouts = { summary: summary.finish(builder), matrix: gaussians.finish(), columns: 1 + later.length };
  return { ...layouts, ...window.finish({ load: [load], weigh: [[...inheriting, ...weights]], draw: [draw] }) };
}
