// Lists the samples that draw.wgsl found possible. A lane takes one block, and writes its samples after those of all
// the blocks before it.
//
// sums:   for each block, how many of its samples are possible
// kept:   the numbers of those samples
// output: how many samples are left out, and then the log weights of the others

struct Params {
  blocks: u32,
  samples: u32,
}

var<storage, read> sampleLogWeights: array<f32>;
var<storage, read_write> kept: array<u32>;
var<storage, read_write> output: array<f32>;

fn invoke(group: u32, lane: u32) {
  let first = group * LANES;
  var earlier = 0.0;
  for (var other = 0u; other < first; other += LANES) {
    earlier += sums[other + lane];
  }
  var before = groupSum(earlier);
  for (var i = 0u; i < min(LANES, params.blocks - first); i++) {
    before += select(0.0, sums[first + i], i < lane);
  }

  let index = first + lane;
  if index < params.blocks {
    var place = u32(before);
    for (var i = 0u; i < BLOCK_SAMPLES; i++) {
      let sample = index * BLOCK_SAMPLES + i;
      let logWeight = sampleLogWeights[sample];
      if logWeight > IMPOSSIBLE_BELOW {
        kept[place] = sample;
        output[1u + place] = logWeight;
        place++;
      }
    }
    if index + 1u == params.blocks {
      output[index + 1u - params.blocks] = f32(params.samples - place);
    }
  }
}
