/** Parses JSON so that a syntax error, or a key that is given twice, is reported with its line. */
import { fail } from '../model/spec/shape.ts';
import { placeOf } from './models/scanner.ts';

/** JSON.parse keeps the last of two equal keys, which would drop a variable or a row silently. */
function checkKeys(text: string, fileName: string): void {
  const open: Set<string>[] = [];
  for (const { 0: token, 1: key, 2: colon, index } of text.matchAll(/[{}]|("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (colon) {
      const keys = open[open.length - 1];
      if (keys.has(key)) fail(placeOf(text, fileName, index), `the key ${key} is given twice`);
      keys.add(key);
    }
  }
}

function parse(text: string, fileName: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as SyntaxError;
    // V8 gives either a position, or an excerpt that starts ten characters before the error.
    const excerpt = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON/s.exec(message)?.[1];
    const position = excerpt ? text.indexOf(excerpt) + 10 : Number(/position (\d+)/.exec(message)?.[1]);
    const at = /end of (JSON|data)/.test(message) ? text.length : position;
    const cause = message.replace(/( in JSON at position|, (\.\.\.)?").*/s, '');
    return fail(at >= 0 ? placeOf(text, fileName, at) : fileName, `not valid JSON: ${cause}`);
  }
}

export function jsonOf(text: string, fileName: string): unknown {
  const data = parse(text, fileName);
  checkKeys(text, fileName);
  return data;
}
