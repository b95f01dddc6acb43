// For walk.wgsl: counts the tones of every `rowStep`-th row in BINS bins, in the cells where `counted` is 1.

var<storage, read> counted: array<f32>;

fn visit(x: u32, y: u32, item: u32) {
  if (y % params.rowStep == 0u) {
    let bin = u32(clamp(toneAt(x, y) * f32(BINS_PER_PAPER), 0.0, f32(BINS - 1u)));
    partials[bin * params.items + item] += counted[y / params.side * params.across + x / params.side];
  }
}

fn finish(item: u32) {}
