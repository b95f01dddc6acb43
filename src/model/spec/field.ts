/** Builds a Markov random field from its spec. */
import { assembleField, checkScope } from '../assemble.ts';
import { entryBudget } from '../limits.ts';
import { configurationCount } from '../rows.ts';
import type { Factor, Field } from '../types.ts';
import { discreteVariable, lookupIn, variableEntries } from './declare.ts';
import { byConfiguration, fail, finite, header, list, nonNegative, oneOf, record, texts, within } from './shape.ts';
import type { CheckFactors, FactorSpec, FieldSpec, SchemaOf, StateLists } from './types.ts';

/** The range of energies that one factor can hold: exp(−700) is still a normal float64. */
const MAX_ENERGY_RANGE = 700;
const MAX_PARTS = 16;

function energyAt(value: unknown, path: string): number {
  return value === Infinity ? value : finite(value, path);
}

/** exp(−energies) as exp(−min) times `parts` equal factors of at most 1, none of which underflows. */
function fromEnergies(energies: readonly number[], path: string): { values: Float64Array; min: number; parts: number } {
  const min = energies.reduce((a, b) => Math.min(a, b));
  if (min === Infinity) fail(path, 'every energy is infinite');
  const needed = energies.map((energy) => Math.ceil((energy - min) / MAX_ENERGY_RANGE));
  const parts = needed.reduce((max, each) => (each <= MAX_PARTS ? Math.max(max, each) : max), 1);
  return { values: Float64Array.from(energies, (energy) => Math.exp((min - energy) / parts)), min, parts };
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
  const factors = list(fields.factors, 'factors').flatMap((given, i): Factor[] => {
    const path = `factors[${i}]`;
    const factor = record(given, path, ['scope', 'values', 'energies']);
    const clique = texts(factor.scope, `${path}.scope`).map((name) => lookup(name, `${path}.scope`));
    const scope = clique.map(({ index }) => index);
    within(`${path}.scope`, () => checkScope(variables, scope, 'its variables'));
    reserve(configurationCount(clique), path);
    if (oneOf(factor, path, ['values', 'energies']) === 'values') {
      const values = byConfiguration(factor.values, `${path}.values`, clique, nonNegative);
      return [{ scope, values: Float64Array.from(values) }];
    }
    const energies = byConfiguration(factor.energies, `${path}.energies`, clique, energyAt);
    const { values, min, parts } = fromEnergies(energies, path);
    logScale = finite(logScale - min, `${path}.energies (summed)`);
    return Array.from({ length: parts }, () => ({ scope, values }));
  });
  return assembleField(fields.name, variables, factors, logScale) as Field<SchemaOf<V>>;
}
