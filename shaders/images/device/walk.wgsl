// Visits every pixel once. A workgroup takes consecutive runs of LANES pixels. Another shader defines
// `visit(x, y, item)`, and `finish(item)`, which leaves the invocation's results in `partials`.

var<storage, read_write> partials: array<f32>;

fn setPartial(word: u32, item: u32, value: f32) {
  partials[word * params.items + item] = value;
}

fn work(first: u32, lane: u32) {
  let across = (params.width + LANES - 1u) / LANES;
  let runs = across * params.height;
  let share = (runs - 1u) / (params.items / LANES) + 1u;
  for (var run = first / LANES * share; run < min(runs, (first / LANES + 1u) * share); run++) {
    let x = run % across * LANES + lane;
    if (x < params.width) {
      visit(x, run / across, first + lane);
    }
  }
  finish(first + lane);
}
