// Systematic resampling by priority within each island, in two levels: the blocks share the island's offspring, and a
// block's particles share the block's. In this order a lane's rounds are neighbours, so no lane waits for another. A
// parent marks only its first child, and each child that opens a lane.

var<storage, read> sums: array<f32>;
var<storage, read> values: array<u32>;
var<storage, read_write> after: array<u32>;

fn priorityOf(blockId: u32) -> f32 {
  return sums[blockSummary(blockId) + massAt(MASSES_TOTAL) + MASS_WEIGHT];
}

// The random offset of a systematic resampling: of an island's blocks at level 0, and of a block's particles at level 1.
fn offsetOf(owner: u32, level: u32) -> u32 {
  return threefry(vec4u(params.seedLow, params.seedHigh, 0u, 0u), vec4u(level, owner, params.time, params.stream)).x;
}

// The block's first child and the one after its last. Every block of the island works out the same edges.
fn childrenOf(blockId: u32, firstBlock: u32, total: f32) -> vec2u {
  let size = params.blocks * params.rounds * LANES;
  let offset = f32(offsetOf(firstBlock, 0u) >> 16u) / 65536.0;
  var running = 0.0;
  var edges = vec2u(0u, 0u);
  for (var b = firstBlock; b <= blockId; b++) {
    running += priorityOf(b);
    let edge = min(u32(running / total * f32(size) + offset), size);
    edges = vec2u(edges.y, select(edge, size, running >= total || b + 1u == firstBlock + params.blocks));
  }
  return edges;
}

// How many of the children go to the priority up to `running`. The offset is added as a whole number of 256ths, so
// that neighbouring lanes agree on their common edge however the device rounds.
fn childrenUpTo(running: u32, total: u32, children: u32, offset: u32) -> u32 {
  let scale = 256.0 * f32(children) / f32(max(total, 1u));
  return select(min((u32(i32(f32(i32(running)) * scale)) + offset) >> 8u, children), children, running == total);
}

fn invoke(group: u32, lane: u32) {
  let blockId = params.firstBlock + group;
  let firstBlock = blockId - blockId % params.blocks;
  var islandPriority = 0.0;
  for (var b = firstBlock; b < firstBlock + params.blocks; b++) {
    islandPriority += priorityOf(b);
  }
  let edges = childrenOf(blockId, firstBlock, islandPriority);
  let children = edges.y - edges.x;
  let offset = offsetOf(blockId, 1u) & 255u;
  let first = blockId * params.rounds * LANES;
  let priorities = VALUES_WEIGHT * params.stride + first;
  let marks = GENERATION_MARK * params.stride + firstBlock * params.rounds * LANES;
  // `rounds` is a power of two.
  let lastRound = params.rounds - 1u;
  let shift = countOneBits(lastRound);

  var earlier = 0u;
  var total = 0u;
  for (var other = 0u; other < LANES; other++) {
    earlier = select(earlier, total, other == lane);
    total += values[priorities + lastRound * LANES + other];
  }
  // With this factor, the children's weights are expected to average 1.
  let logFactor = log(islandPriority);
  var child = edges.x + childrenUpTo(earlier, total, children, offset);
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    let childLogWeight = place(GENERATION_CHILD_LOG_WEIGHT);
    after[childLogWeight] = bitcast<u32>(bitcast<f32>(after[childLogWeight]) + logFactor);
    let end = edges.x + childrenUpTo(earlier + values[place(VALUES_WEIGHT)], total, children, offset);
    while child < end {
      // Children are numbered by block, lane and round, and a column is ordered by block, round and lane.
      let childLane = child >> shift;
      let at = ((childLane & ~31u) << shift) + ((child & lastRound) << 5u) + (childLane & 31u);
      after[marks + at] = first + turn * LANES + lane + 1u;
      child = min((child | lastRound) + 1u, end);
    }
  }
}
