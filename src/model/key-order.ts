/**
 * Records that remember the order of their keys. JavaScript lists the keys that are whole numbers first, so the states
 * -1, 0, 1 would be shown as 0, 1, -1. Where that would happen, the record gets a hidden `toJSON`, which
 * `JSON.stringify` calls. It stays a plain object, which can be compared, and sent to a worker.
 */

const WHOLE_NUMBER = /^(0|[1-9]\d*)$/;

/** Whether an object lists these keys in this order by itself. */
export function isObjectOrder(keys: readonly string[]): boolean {
  let previous = -1;
  for (const key of keys) {
    if (!(key[0] <= '9' && WHOLE_NUMBER.test(key))) previous = Infinity;
    else if (Number(key) < previous) return false;
    else previous = Number(key);
  }
  return true;
}

/** Makes `JSON.stringify` and `entriesInOrder` list a record in the order of `keys`. Keys that it lacks are skipped. */
export function withKeyOrder<T extends object>(record: T, keys: readonly string[]): T {
  if (isObjectOrder(keys) || Object.hasOwn(record, 'toJSON')) return record;
  const ownKeys = (): (string | symbol)[] => [...new Set([...keys, ...Reflect.ownKeys(record)])];
  return Object.defineProperty(record, 'toJSON', { value: () => new Proxy(record, { ownKeys }) });
}

/** Like `Object.fromEntries`, but the record remembers the order of the entries. */
export function recordInOrder<T>(entries: readonly (readonly [string, T])[]): Record<string, T> {
  const keys = entries.map(([key]) => key);
  return withKeyOrder(Object.fromEntries(entries), keys);
}

/** Like `Object.entries`, but the variables and states of a result come in the order in which the model has them. */
export function entriesInOrder<T>(record: Readonly<Record<string, T>>): [string, T][] {
  const { toJSON } = record as { toJSON?: unknown };
  return Object.entries(typeof toJSON === 'function' ? toJSON() : record);
}
