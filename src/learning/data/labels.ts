/** Decides which spellings in a column with no model are states, and what the states are called. */
import { parseNumber } from '../../formats/tables/csv-cells.ts';
import { missingMarker } from '../../formats/tables/missing-cells.ts';

export function looksNumeric(text: string): boolean {
  return !Number.isNaN(parseNumber(text));
}

export function isTruthValue(text: string): boolean {
  return /^(?:true|false)$/i.test(text);
}

/** Whether the labels are codes of regions or countries, among which NA is North America or Namibia. */
function areCodes(labels: readonly string[], marker: string): boolean {
  const code = marker === 'NA' ? /^[A-Z]{2,5}$/ : /^[a-z]{2,5}$/;
  const isTwoLetterCode = (label: string): boolean => label.length === 2 && !/^(?:no|on|ok|up|hi|lo)$/i.test(label);
  if (labels.some((label) => /^(?:EU|EMEA|APAC|LATAM)$/i.test(label))) return true;
  return labels.every((label) => code.test(label)) && labels.some(isTwoLetterCode);
}

/**
 * Whether a word that may stand for a missing cell is a state of its column, and whether that is beyond doubt.
 * @param labels the column's spellings that never stand for a missing cell
 */
export function judgeMarker(word: string, labels: readonly string[]): { isState: boolean; certain: boolean } {
  const marker = missingMarker(word);
  if (marker === 'always' || labels.every(isTruthValue)) return { isState: false, certain: true };
  // Beside 1 and 2, "None" may be 0.
  if (labels.every(looksNumeric)) return { isState: false, certain: word !== 'None' };
  return { isState: marker === 'seldom' || (/^na$/i.test(word) && areCodes(labels, word)), certain: false };
}

/** Whether these are whole numbers of which some have a leading zero, as postal codes and product numbers do. */
export function haveLeadingZeros(texts: readonly string[]): boolean {
  return texts.some((text) => /^0\d/.test(text)) && texts.every((text) => /^\d+$/.test(text));
}

/**
 * Whether labels that look like numbers would lose something if they were named by their values. 01, 1e3, 3.10 beside
 * 3.9, and 1.10 beside 1.1 would. The fixed decimals of 0.50 and 1.25 would not, and nor would 1.0 beside 1.
 */
export function mustKeepSpelling(texts: readonly string[]): boolean {
  // A long identifier has more digits than a number keeps.
  if (texts.some((text) => /^[+-]?0\d|e|^\+/i.test(text) || text.length >= 16)) return true;
  const fractions = texts.map((text) => /[.,](\d+)$/.exec(text)?.[1] ?? '').filter((digits) => /[1-9]/.test(digits));
  return fractions.some((digits) => digits.endsWith('0') && fractions.some(({ length }) => length !== digits.length));
}
