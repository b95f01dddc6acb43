/**
 * Model files in another encoding than UTF-8. Old files have such bytes in their comments and labels, where they do no
 * harm. In a name they are refused, and they are named as the cause of whatever else they break.
 */
import { InputError } from '../model/errors.ts';
import { notesOf } from '../model/notes.ts';
import { fail } from '../model/spec/shape.ts';
import type { Model } from '../model/types.ts';
import { placeOf } from './models/scanner.ts';
import { NOT_DECODED } from './text.ts';

const REPAIR = 'save the file with that encoding';

/** Runs a reader on a text that was decoded with losses. */
export function readGarbled(text: string, fileName: string, read: () => Model): Model {
  const firstLine = placeOf(text, fileName, text.indexOf(NOT_DECODED));
  let model: Model;
  try {
    model = read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (error.message.includes(NOT_DECODED)) fail(firstLine, `the text is not UTF-8; ${REPAIR}`);
    // In GBK and Shift JIS, the second byte of a character may look like a bracket or a backslash.
    throw new InputError(`${error.message}\nThe cause may be that ${firstLine} is not UTF-8; ${REPAIR}`);
  }
  const names = model.variables.flatMap(({ name, states }) => [name, ...states]);
  const garbled = names.find((name) => name.includes(NOT_DECODED));
  if (garbled !== undefined)
    fail(placeOf(text, fileName, text.indexOf(garbled)), `the name ${garbled} is not UTF-8; ${REPAIR}`);
  if (!JSON.stringify([model, ...model.variables].map(notesOf)).includes(NOT_DECODED)) return model;
  return { ...model, omitted: [...(model.omitted ?? []), 'characters of labels and descriptions that are not UTF-8'] };
}
