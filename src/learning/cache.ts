/** Memoisation, written `cache.get(key) ?? cache.store(key, value)`. */

/** A map that empties itself when the sizes of its values add up to more than its capacity. */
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
