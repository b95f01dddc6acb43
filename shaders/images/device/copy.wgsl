// Copies a buffer, an invocation a word.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32 }

var<storage, read> original: array<u32>;
var<storage, read_write> copy: array<u32>;

fn work(first: u32, lane: u32) {
  copy[first + lane] = original[first + lane];
}
