// Adds up the sums that sweep.wgsl left for each workgroup of chains into sums for each superchain. A lane takes one
// slot of one superchain.
//
// superchainSums: by superchain and slot

struct Params {
  slots: u32,
  superchains: u32,
  chainGroups: u32,
  round: u32,
}

var<storage, read> sums: array<f32>;
var<storage, read_write> superchainSums: array<f32>;

fn invoke(group: u32, lane: u32) {
  let superchain = group % params.superchains;
  let slot = group / params.superchains * LANES + lane;
  if slot < params.slots {
    var total = 0.0;
    for (var chainGroup = superchain; chainGroup < params.chainGroups; chainGroup += params.superchains) {
      total += sums[chainGroup * params.slots + slot] / dither(params.round * params.chainGroups + chainGroup);
    }
    superchainSums[superchain * params.slots + slot] = total;
  }
}
