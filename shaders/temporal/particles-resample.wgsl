// Systematic resampling within each island, in two levels: the blocks share the island's offspring, and a block's
// particles share the block's. In this order a lane's rounds are neighbours, so no lane waits for another. A parent
// marks only its first child, and each child that opens a lane.

var<storage, read> sums: array<f32>;
var<storage, read_write> after: array<u32>;

fn logUnitOf(group: u32) -> f32 {
  return sums[weightedSumsAt(group) + params.slots + WEIGHTS_LOG_UNIT];
}

fn weightOf(group: u32, logUnit: f32) -> f32 {
  return sums[weightedSumsAt(group)] * exp(max(logUnitOf(group) - logUnit, -100.0));
}

// The random offset of a systematic resampling: of an island's blocks at level 0, and of a block's particles at level 1.
fn offsetOf(owner: u32, level: u32) -> u32 {
  return threefry(vec4u(params.seedLow, params.seedHigh, 0u, 0u), vec4u(level, owner, params.time, params.stream)).x;
}

// The block's first child and the one after its last. Every block of the island works out the same edges.
fn childrenOf(group: u32, firstBlock: u32) -> vec2u {
  let end = firstBlock + params.blocks;
  var logUnit = logUnitOf(firstBlock);
  for (var b = firstBlock; b < end; b++) {
    logUnit = max(logUnit, logUnitOf(b));
  }
  var total = 0.0;
  for (var b = firstBlock; b < end; b++) {
    total += weightOf(b, logUnit);
  }
  let size = params.blocks * params.rounds * LANES;
  let offset = f32(offsetOf(firstBlock, 0u) >> 16u) / 65536.0;
  var running = 0.0;
  var edges = vec2u(0u, 0u);
  for (var b = firstBlock; b <= group; b++) {
    running += weightOf(b, logUnit);
    let edge = min(u32(running / total * f32(size) + offset), size);
    edges = vec2u(edges.y, select(edge, size, running >= total || b + 1u == end));
  }
  return edges;
}

// How many of the children go to the weight up to `running`. The offset is added as a whole number of 256ths, so
// that neighbouring lanes agree on their common edge however the device rounds.
fn childrenUpTo(running: u32, total: u32, children: u32, offset: u32) -> u32 {
  let scale = 256.0 * f32(children) / f32(total);
  return select(min((u32(i32(f32(i32(running)) * scale)) + offset) >> 8u, children), children, running == total);
}

fn invoke(group: u32, lane: u32) {
  let firstBlock = group - group % params.blocks;
  let edges = childrenOf(group, firstBlock);
  let children = edges.y - edges.x;
  let offset = offsetOf(group, 1u) & 255u;
  let first = group * params.rounds * LANES;
  let weights = GENERATION_WEIGHT * params.stride + first;
  let marks = GENERATION_MARK * params.stride + firstBlock * params.rounds * LANES;
  // `rounds` is a power of two.
  let lastRound = params.rounds - 1u;
  let shift = countOneBits(lastRound);

  var earlier = 0u;
  var total = 0u;
  for (var other = 0u; other < LANES; other++) {
    earlier = select(earlier, total, other == lane);
    total += after[weights + lastRound * LANES + other];
  }
  var child = edges.x + childrenUpTo(earlier, total, children, offset);
  for (var turn = 0u; turn < params.rounds; turn++) {
    let end = edges.x + childrenUpTo(earlier + after[weights + turn * LANES + lane], total, children, offset);
    while child < end {
      // Children are numbered by block, lane and round, and a column is ordered by block, round and lane.
      let childLane = child >> shift;
      let at = ((childLane & ~31u) << shift) + ((child & lastRound) << 5u) + (childLane & 31u);
      after[marks + at] = first + turn * LANES + lane + 1u;
      child = min((child | lastRound) + 1u, end);
    }
  }
}
