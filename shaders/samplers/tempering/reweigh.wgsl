// Weighs each chain by its density at the next level of tempering over its density at the present one. At the start
// there is no present level, and the `after` steps also draw the chains.
//
// chainLogWeights: by chain

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  // Tells apart the starts that share a stream.
  start: u32,
}

var<storage, read_write> chainLogWeights: array<f32>;

fn invoke(group: u32, lane: u32) {
  seedRandom(params.seedLow, params.seedHigh, vec4u(group * LANES + lane, params.start, ~0u, params.stream));
  useChains(group);
  beforeSteps(0u);
  let before = logWeights;
  clearLogWeight();
  afterSteps(0u);
  for (var s = 0u; s < SAMPLES; s++) {
    let isPossible = min(before[s], logWeights[s]) > IMPOSSIBLE_BELOW;
    chainLogWeights[sampleNumber(group, s)] = select(LOG_ZERO, logWeights[s] - before[s], isPossible);
  }
}
