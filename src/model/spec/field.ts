/** Builds a Markov random field from its spec. */

import { assembleField, checkScope } from '../assemble.ts';
import { entryBudget } from '../limits.ts';
import { factorOfLogs } from '../log-factors.ts';
import { configurationCount } from '../rows.ts';
import type { Factor, Field } from '../types.ts';
import { discreteVariable, lookupIn, variableEntries } from './declare.ts';
import { modelNotes } from './read-notes.ts';
import { byConfiguration, fail, finite, header, list, nonNegative, oneOf, record, texts, within } from './shape.ts';
import type { CheckFactors, FactorSpec, FieldSpec, SchemaOf, StateLists } from './types.ts';

/** JSON has no infinity, so the largest finite number stands for it. */
function energyAt(value: unknown, path: string): number {
  return value === Infinity || value === Number.MAX_VALUE ? Infinity : finite(value, path);
}

/** Builds a Markov random field from factors or energies over cliques. */
export function field<const V extends StateLists, const F extends readonly FactorSpec[]>(
  spec: FieldSpec<V, F & NoInfer<CheckFactors<F, V>>>,
): Field<SchemaOf<V>> {
  const fields = header(spec, 'field', ['variables', 'factors', 'logScale']);
  const variables = variableEntries(fields.variables, 'variables').map(([name, states]) =>
    discreteVariable(name, states, `variables.${name}`),
  );
  const lookup = lookupIn(variables);
  const reserve = entryBudget();
  let logScale = finite(fields.logScale ?? 0, 'logScale');
  const factors = list(fields.factors, 'factors').map((given, i): Factor => {
    const path = `factors[${i}]`;
    const factor = record(given, path, ['scope', 'values', 'energies']);
    const clique = texts(factor.scope, `${path}.scope`).map((name) => lookup(name, `${path}.scope`));
    const scope = clique.map(({ index }) => index);
    within(`${path}.scope`, () => checkScope(variables, scope, 'its variables'));
    reserve(configurationCount(clique), path);
    if (oneOf(factor, path, ['values', 'energies']) === 'values') {
      const values = byConfiguration(factor.values, `${path}.values`, clique, nonNegative);
      return { scope, values: Float64Array.from(values) };
    }
    const energies = byConfiguration(factor.energies, `${path}.energies`, clique, energyAt);
    const min = energies.reduce((a, b) => Math.min(a, b));
    if (min === Infinity) fail(path, 'every energy is infinite');
    logScale = finite(logScale - min, `${path}.energies (summed)`);
    const logs = Float64Array.from(energies, (energy) => min - energy);
    return factorOfLogs(scope, logs);
  });
  return { ...(assembleField(fields.name, variables, factors, logScale) as Field<SchemaOf<V>>), ...modelNotes(fields) };
}
