/** What spreadsheets, pandas, R, databases and statistics packages write for a missing cell. */

/** How often text stands for a missing cell when the rest of its column is labels. Among numbers it always does. */
export type MissingMarker = 'always' | 'usually' | 'seldom';

const SPELLINGS: Record<MissingMarker, readonly string[]> = {
  always: [
    ...['', '?', 'NaN', 'nan', 'NAN', '-NaN', '-nan', 'NaT', '<NA>', 'NA_character_', 'NA_integer_', 'NA_real_', '\\N'],
    ...['#N/A', '#n/a', '#N/A N/A', '#NA', '#NV', '#N/D', '#N/B', '#NULL!', '1.#IND', '-1.#IND', '1.#QNAN', '-1.#QNAN'],
  ],
  usually: ['NA', 'na', 'N/A', 'N/a', 'n/a', 'N.A.', 'n.a.', 'NULL', 'Null', 'null', '(null)', 'undefined', '.'],
  seldom: ['None', 'missing', 'Missing'],
};

const MARKERS = new Map(
  Object.entries(SPELLINGS).flatMap(([marker, texts]) => texts.map((text) => [text, marker as MissingMarker] as const)),
);

/** Letter case counts, since "Na", "Nan" and "none" are labels that no program writes for a missing cell. */
export function missingMarker(text: string): MissingMarker | undefined {
  return MARKERS.get(text);
}

export function isMissing(text: string): boolean {
  return MARKERS.has(text);
}
