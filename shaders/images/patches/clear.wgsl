// Sets `totals` to 0, an invocation a word.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32 }

var<storage, read_write> totals: array<f32>;

fn work(first: u32, lane: u32) {
  totals[first + lane] = 0.0;
}
