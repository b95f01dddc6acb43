/** Parses JSON so that a syntax error, or a key that is given twice, is reported with its line, and keys keep their order. */
import { isObjectOrder, withKeyOrder } from '../model/key-order.ts';
import { fail, isRecord } from '../model/spec/shape.ts';
import { placeOf } from './models/scanner.ts';

/**
 * Reports the keys of each object, in the order of the text. A key that is given twice is refused, since
 * JSON.parse keeps the last, which would drop a variable or a row silently.
 */
function scanKeys(text: string, fileName: string, onObject: (ordinal: number, keys: string[]) => void): void {
  const open: { ordinal: number; keys: Set<string> }[] = [];
  let count = 0;
  for (const { 0: token, 1: key, 2: colon, index } of text.matchAll(/[{}]|("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g)) {
    if (token === '{') open.push({ ordinal: count++, keys: new Set() });
    else if (token === '}') {
      const [{ ordinal, keys }] = open.splice(-1);
      onObject(ordinal, [...keys]);
    } else if (colon) {
      const { keys } = open[open.length - 1];
      const name: string = key.includes('\\') ? JSON.parse(key) : key.slice(1, -1);
      if (keys.has(name)) fail(placeOf(text, fileName, index), `the key ${key} is given twice`);
      keys.add(name);
    }
  }
}

/** Gives objects the order of their keys in the text. They are numbered in the order in which they open. */
function restoreKeyOrder(data: unknown, orders: ReadonlyMap<number, readonly string[]>): void {
  const pending = [data];
  for (let ordinal = 0; pending.length > 0; ) {
    const value = pending.pop();
    const keys = isRecord(value) ? (orders.get(ordinal++) ?? Object.keys(value)) : [];
    const items = isRecord(value) ? keys.map((key) => value[key]) : Array.isArray(value) ? value : [];
    if (isRecord(value)) withKeyOrder(value, keys);
    for (const item of items.toReversed()) if (typeof item === 'object') pending.push(item);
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
  const orders = new Map<number, readonly string[]>();
  scanKeys(text, fileName, (ordinal, keys) => isObjectOrder(keys) || orders.set(ordinal, keys));
  if (orders.size > 0) restoreKeyOrder(data, orders);
  return data;
}
