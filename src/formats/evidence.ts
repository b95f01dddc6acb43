/** Files that hold the evidence of one case. */
import { type Evidence, resolveEvidence } from '../model/evidence.ts';
import { fail, isRecord, within } from '../model/spec/shape.ts';
import type { Model } from '../model/types.ts';
import { jsonOf } from './json-text.ts';
import { textOf } from './text.ts';
import { readUaiEvidence } from './uai-results.ts';

/** Reads a JSON object, in which null means unobserved, or a UAI `.evid` file. Either may be gzipped. */
export async function readEvidence(
  content: string | Uint8Array,
  fileName: string,
  model: Pick<Model, 'variables'>,
): Promise<Evidence> {
  const text = await textOf(content, fileName);
  if (!/\.json(\.gz)?$/i.test(fileName) && !/^\s*[{[]/.test(text)) {
    const cases = readUaiEvidence(text, fileName, model);
    if (cases.length > 1) fail(fileName, `it holds ${cases.length} cases; give one, or put them in a CSV`);
    return cases[0] ?? {};
  }
  const given = jsonOf(text, fileName);
  if (!isRecord(given))
    fail(fileName, 'it must hold one object, such as {"Alarm": "true"}; put several cases in a CSV');
  const evidence = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  within(fileName, () => resolveEvidence(model, evidence));
  return evidence as Evidence;
}
