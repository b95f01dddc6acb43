// Adds up the parts that measure.wgsl left. A lane takes one sum of one chain.
//
// measures: the energy of each chain, and then the sum of spins of each

struct Params {
  words: u32,
  parts: u32,
}

var<storage, read> partSums: array<f32>;
var<storage, read_write> measures: array<f32>;

fn invoke(group: u32, lane: u32) {
  var total = 0.0;
  for (var part = 0u; part < params.parts; part++) {
    total += partSums[(2u * part * params.words + group) * LANES + lane];
  }
  measures[group * LANES + lane] = total;
}
