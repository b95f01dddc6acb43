// Weighs each chain of a spin system for the next level of tempering, by the energy that was just measured.

struct Params {
  // Minus the step in one over the temperature, in the unit of `measures`.
  scale: f32,
}

var<storage, read> measures: array<f32>;
var<storage, read_write> chainLogWeights: array<f32>;

fn invoke(word: u32, lane: u32) {
  chainLogWeights[word * LANES + lane] = params.scale * measures[word * LANES + lane];
}
