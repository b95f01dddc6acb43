/** Keeps results that are costly to work out again. */

/**
 * A map that empties itself when the sizes of its values add up to more than its capacity. It is used as
 * `cache.get(key) ?? cache.store(key, value)`.
 */
export class Cache<Key, Value> extends Map<Key, Value> {
  private used = 0;

  constructor(private readonly capacity = Infinity) {
    super();
  }

  store(key: Key, value: Value, size = 1): Value {
    this.used += size;
    if (this.used > this.capacity) {
      this.clear();
      this.used = size;
    }
    this.set(key, value);
    return value;
  }
}

/** A key for a set of variables, whatever their order. */
export function setKey(variables: readonly number[]): string {
  return String.fromCharCode(...variables.toSorted((a, b) => a - b));
}

/** The key of the same set without one of its variables. */
export function keyWithout(key: string, variable: number): string {
  return key.replace(String.fromCharCode(variable), '');
}

/** The same function, which runs once for each object and keeps the result for as long as that object lives. */
export function memoised<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const results = new WeakMap<Key, Value>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Value;
  };
}
