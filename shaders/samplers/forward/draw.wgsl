// Draws samples that are to be kept, and not only counted. A workgroup draws one block of SAMPLES samples for each
// lane, and leaves their variables in `chains`.
//
// sampleLogWeights: by sample
// sums:             for each block, how many of its samples are possible

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  // The number of the first block, and the samples of all the blocks together. The numbers go up by one for every LANES
  // samples.
  firstNumber: u32,
  highNumber: u32,
  samples: u32,
}

var<storage, read_write> sampleLogWeights: array<f32>;

fn invoke(group: u32, lane: u32) {
  let ahead = group * SAMPLES;
  let number = params.firstNumber + ahead;
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, number, params.highNumber + u32(number < ahead), params.stream));
  useChains(group);
  beginRound(params.samples - group * SAMPLES * LANES);
  weighSteps(0u);
  var possible = 0.0;
  for (var s = 0u; s < SAMPLES; s++) {
    sampleLogWeights[sampleNumber(group, s)] = logWeights[s];
    possible += f32(logWeights[s] > IMPOSSIBLE_BELOW);
  }
  beginTally(group, 0.0);
  tally(0u, possible);
  endTally(1u);
}
