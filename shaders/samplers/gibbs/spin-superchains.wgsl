// Adds up the tallies that pairwise/sweep.wgsl left for each word into sums for each superchain. The words belong to the
// superchains in turn. A lane takes one site of one superchain.
//
// superchainSums: by superchain and site

struct Params {
  sites: u32,
  words: u32,
  superchains: u32,
  round: u32,
  // In the last sweep of a run of a given length, only this many chains count. A superchain's sums are scaled to its share.
  counted: u32,
}

var<storage, read> tallies: array<f32>;
var<storage, read_write> superchainSums: array<f32>;

fn invoke(group: u32, lane: u32) {
  let superchain = group % params.superchains;
  let site = group / params.superchains * LANES + lane;
  let counted = (params.counted + params.superchains - 1u - superchain) / params.superchains;
  if site < params.sites {
    var total = 0.0;
    for (var word = superchain; word < params.words; word += params.superchains) {
      total += tallies[wordAt(word, site)] / dither(params.round * params.words + word);
    }
    superchainSums[superchain * params.sites + site] = total * (f32(counted) / f32(32u * params.words / params.superchains));
  }
}
