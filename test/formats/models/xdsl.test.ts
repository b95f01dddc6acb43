import { expect, test } from 'vitest';
import { readModel } from '../../../src/formats/index.ts';
import { query, smooth } from '../../../src/index.ts';
import { dynamicXdsl } from './samples.ts';

const cpt = (id, attributes, parents, rows, states = '<state id="on"/><state id="off"/>') =>
  `<cpt id="${id}" ${attributes}>${states}<parents>${parents}</parents>
   <probabilities>${rows.flatMap((p) => [p, 1 - p]).join(' ')}</probabilities></cpt>`;
const secondOrder = `<smile id="n"><nodes>
  ${cpt('Start', 'dynamic="anchor"', '', [0.3])} ${cpt('Site', '', '', [0.6])}
  ${cpt('X', 'dynamic="plate"', 'Start Site', [0.9, 0.6, 0.3, 0.2])} ${cpt('Y', 'dynamic="plate"', 'X', [0.8, 0.1])}
  </nodes><dynamic numslices="5">
  ${cpt('X', 'order="1"', 'X', [0.7, 0.2, 0.5, 0.1], '')}
  ${cpt('X', 'order="2"', 'X', [0.95, 0.6, 0.4, 0.1, 0.3, 0.8, 0.25, 0.5], '')}
  </dynamic></smile>`;

test('a temporal model gives the same posteriors as a dynamic network and unrolled', async () => {
  const dynamic = await readModel(secondOrder, 'n.xdsl', { dynamic: true });
  const { steps } = await smooth(dynamic, [{ Y: 'on' }, { Y: 'off' }, { Y: 'on' }]);
  const evidence = { 'Y[2]': 'on', 'Y[3]': 'off', 'Y[4]': 'on' };
  const { marginals } = await query(await readModel(secondOrder, 'n.xdsl'), { evidence });
  expect(steps).toHaveLength(3);
  for (const step of steps) {
    expect(step.marginals.X.on).toBeCloseTo(marginals[`X[${step.t + 1}]`].on, 10);
    for (const name of ['Start', 'Site']) expect(step.marginals[name].on).toBeCloseTo(marginals[name].on, 10);
  }
});

test('a node that depends on the last slice has no place in a series', () =>
  expect(readModel(dynamicXdsl, 'a.xdsl', { dynamic: true })).rejects.toThrow('End depends on the last slice'));
