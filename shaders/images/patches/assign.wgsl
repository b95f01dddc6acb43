// The E-step of stochastic EM, an invocation a patch: draws each patch's component from its posterior.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  start: u32, round: u32, seedLow: u32, seedHigh: u32,
}

var<storage, read> vectors: array<f32>;
var<storage, read_write> labels: array<u32>;
var<private> vector: array<f32, DIMENSIONS>;

fn work(first: u32, lane: u32) {
  let item = params.start + first + lane;
  for (var i = 0u; i < DIMENSIONS; i++) {
    vector[i] = vectors[item * DIMENSIONS + i];
  }
  _ = scorePatch(1.0);
  seedRandom(params.seedLow, params.seedHigh, vec4u(item, params.round, 0u, 0u));
  var left = randomUnit();
  var label = 0u;
  for (var component = 0u; component + 1u < COMPONENTS; component++) {
    left -= posterior[component];
    label += u32(left > 0.0);
  }
  labels[item] = label;
}
