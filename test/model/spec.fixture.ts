// Compiled by spec.test.ts, never run. Each line after an expectation must be a compile error, and no other.

import type { Evidence } from '../../src/model/evidence.ts';
import {
  dynamicNetwork,
  example,
  field,
  hiddenMarkov,
  type NetworkSpec,
  network,
  probability,
} from '../../src/model/index.ts';
import type { Model, Network, Schema } from '../../src/model/types.ts';

declare function ask<S extends Schema>(model: Model<S>, evidence: NoInfer<Evidence<S>>): void;
declare const loaded: NetworkSpec;

const A = { states: ['low', 'high'], table: [0.5, 0.5] } as const;
const X = { gaussian: { deviation: 1 } } as const;

const model = network({ variables: { A, X, B: { parents: ['A'], table: { low: 0.1, '*': { true: 1 } } } } });
export const general: Network = model;
ask(model, { A: 'low', B: true, X: 2 });
ask(network(loaded), { Anything: 'goes' });
probability(model, { A: 'low', B: 'false', X: 1 });
// @ts-expect-error
ask(model, { A: 'medium' });
// @ts-expect-error
ask(model, { C: 'low' });
// @ts-expect-error
ask(model, { X: 'low' });
// @ts-expect-error
probability(model, { A: 'low' });
// @ts-expect-error
ask(example('burglary'), { Burglery: true });

// @ts-expect-error
network({ variables: { A, B: { parents: ['Z'], table: { '*': 0.5 } } } });
// @ts-expect-error
network({ variables: { A, B: { parents: ['A'], table: { low: 0.1, hihg: 0.2 } } } });
// @ts-expect-error
network({ variables: { A, B: { parents: ['A'], table: { '*': { ture: 1 } } } } });
// @ts-expect-error
network({ variables: { B: { table: 0.5, parnets: [] } } });
// @ts-expect-error
network({ variables: { A, B: { noisyOr: { causes: { Z: 0.5 } } } } });
// @ts-expect-error
network({ variables: { A, B: { noisyOr: { causes: { A: { medium: 0.5 } } } } } });
// @ts-expect-error
network({ variables: { X, Y: { parents: ['X'], gaussian: { deviation: 1, coefficients: { Z: 1 } } } } });
// @ts-expect-error
network({ variables: { A, B: { parents: ['A'], deterministic: { operator: 'or', when: { A: 'medium' } } } } });
// @ts-expect-error
network({ variables: { B: { noisyMax: { ranking: ['false', 'ture'], causes: {} } } } });
network({ variables: { A, B: { parents: ['A'], deterministic: { operator: 'or', when: { A: ['high'] } } } } });
network({ variables: { A, B: { noisyMax: { ranking: ['false', 'true'], causes: { A: { high: 0.5 } } } } } });
network({ variables: { X, Y: { parents: ['X'], mixture: [{ weight: 1, deviation: 1, coefficients: { X: 1 } }] } } });

ask(field({ variables: { P: ['a', 'b'] }, factors: [{ scope: ['P'], values: { a: 1, b: 2 } }] }), { P: 'a' });
// @ts-expect-error
field({ variables: { P: ['a', 'b'] }, factors: [{ scope: ['Q'], values: [1, 2] }] });
// @ts-expect-error
field({ variables: { P: ['a', 'b'] }, factors: [{ scope: ['P'], values: { a: 1, c: 2 } }] });

// @ts-expect-error
dynamicNetwork({ variables: { S: { parents: ['T[t-1]'], table: { '*': 0.5 } } } });
// @ts-expect-error
dynamicNetwork({ variables: { S: { parents: ['S[t-1]'], table: { yes: 0.5 } } } });
const chain = hiddenMarkov({ states: ['a'], prior: [1], transition: [[1]], emission: [{ deviation: 1 }] });
ask(chain, { State: 'a', Observation: 1 });
// @ts-expect-error
ask(chain, { State: 'b' });
