/** What becomes of a dynamic network's prior, the distribution of the time before each series. */
import { quoteSome } from '../../model/errors.ts';
import { allParents } from '../../model/types.ts';
import type { Family, FamilyData } from './families.ts';

/** A series gives only one case of the prior, and a hidden one, so fewer series leave it as it is. */
const MIN_SERIES = 20;
/** In deviations of the prior and of the column together. */
const MAX_DISTANCE_FROM_READINGS = 5;

export function fitsThePast({ seriesStarts }: FamilyData): boolean {
  return seriesStarts.length >= MIN_SERIES;
}

/** The family with its Gaussian moved to the first readings, if it is far from them all. */
function movedToReadings(family: Family, { columns, seriesStarts }: FamilyData): Family {
  const { node, child, slice } = family;
  if (slice === 0 || child.hidden || node.type !== 'gaussian') return family;
  if (allParents(node).length > 0 || node.rows[0].length > 1) return family;
  const [[given]] = node.rows;
  const firsts = seriesStarts.flatMap(
    (start, i) =>
      columns[child.column].subarray(start, seriesStarts[i + 1]).find((value) => !Number.isNaN(value)) ?? [],
  );
  const reach = MAX_DISTANCE_FROM_READINGS * Math.hypot(given.deviation, child.deviation);
  if (firsts.some((value) => Math.abs(value - given.intercept) <= reach)) return family;
  const intercept = firsts.reduce((sum, value) => sum + value, 0) / firsts.length;
  return { ...family, node: { ...node, rows: [[{ ...given, intercept, deviation: child.deviation }]] } };
}

/**
 * Moves a prior that the readings rule out, such as a placeholder of 0 ± 1 before readings near 1,000. The step from
 * there to the first reading would be an outlier that decides the whole transition.
 */
export function withPlausiblePast(data: FamilyData): FamilyData {
  const families = data.families.map((family) => movedToReadings(family, data));
  if (fitsThePast(data)) return { ...data, families };
  const warnings = [...data.warnings];
  const moved = families.filter((family, f) => family !== data.families[f]).map(({ child }) => child.name);
  if (moved.length > 0)
    warnings.push(`a prior that is far from the first readings is moved to them: ${quoteSome(moved)}`);
  const series = data.seriesStarts.length;
  if (series > 1 && families.some(({ slice }) => slice > 0)) {
    warnings.push(
      `the prior before t = 1 is not fitted, since that takes ${MIN_SERIES} series and there are ${series}`,
    );
  }
  return { ...data, families, warnings };
}
