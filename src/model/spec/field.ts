import { assembleField, checkScope } from '../assemble.ts';
import { entryBudget } from '../limits.ts';
import { configurationCount } from '../rows.ts';
import type { Factor, Field } from '../types.ts';
import { discreteVariable, lookupIn, variableEntries } from './declare.ts';
import { byConfiguration, fail, finite, header, list, nonNegative, oneOf, record, texts, within } from './shape.ts';
import type { CheckFactors, FactorSpec, FieldSpec, SchemaOf, StateLists } from './types.ts';

/** exp(−700) is still a normal float64. */
const WIDEST_GAP = 700;
const MAX_PARTS = 16;

function energyAt(value: unknown, path: string): number {
  return value === Infinity ? value : finite(value, path);
}

/** exp(−energies) as exp(−lowest) times `parts` equal factors of at most 1, none of which underflows. */
function fromEnergies(
  energies: readonly number[],
  path: string,
): { values: Float64Array; lowest: number; parts: number } {
  const lowest = energies.reduce((a, b) => Math.min(a, b));
  if (lowest === Infinity) fail(path, 'every energy is infinite');
  const needed = energies.map((energy) => Math.ceil((energy - lowest) / WIDEST_GAP));
  const parts = needed.reduce((most, each) => (each <= MAX_PARTS ? Math.max(most, each) : most), 1);
  return { values: Float64Array.from(energies, (energy) => Math.exp((lowest - energy) / parts)), lowest, parts };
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
      return [
        { scope, values: Float64Array.from(byConfiguration(factor.values, `${path}.values`, clique, nonNegative)) },
      ];
    }
    const { values, lowest, parts } = fromEnergies(
      byConfiguration(factor.energies, `${path}.energies`, clique, energyAt),
      path,
    );
    logScale = finite(logScale - lowest, `${path}.energies (summed)`);
    return Array.from({ length: parts }, () => ({ scope, values }));
  });
  return assembleField(fields.name, variables, factors, logScale) as Field<SchemaOf<V>>;
}
