import { InputError } from '../model/errors.ts';
import type { Model } from '../model/types.ts';
import { textOf } from './text.ts';

export async function readModel(
  content: string | Uint8Array,
  fileName: string,
  _options: { onWarning?: (message: string) => void } = {},
): Promise<Model> {
  const text = await textOf(content, fileName);
  if (/\.bif(\.gz)?$/i.test(fileName)) return (await import('./bif.ts')).parseBif(text, fileName);
  if (/\.uai(\.gz)?$/i.test(fileName)) return (await import('./uai.ts')).parseUai(text, fileName);
  throw new InputError(`${fileName}: unknown format`);
}
export { checkFileSize } from './text.ts';
