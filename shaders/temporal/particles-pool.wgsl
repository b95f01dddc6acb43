// Pools the summaries of an island's blocks into the island's. A workgroup takes one island, and a lane one record at a
// time. An island's masses are left as logs, with a weight of 1, or of 0 where no particle is possible.

var<storage, read_write> sums: array<f32>;

// The record at `offset` in each block's summary, pooled: the largest unit, and the sum of the weights in that unit.
fn pooledMass(island: u32, offset: u32) -> vec2f {
  let first = island * params.blocks;
  var logUnit = 2.0 * LOG_ZERO;
  for (var blockId = first; blockId < first + params.blocks; blockId++) {
    logUnit = max(logUnit, sums[blockSummary(blockId) + offset + MASS_LOG_UNIT]);
  }
  var weight = 0.0;
  for (var blockId = first; blockId < first + params.blocks; blockId++) {
    weight += weightIn(blockSummary(blockId) + offset, logUnit);
  }
  return vec2f(logUnit, weight);
}

fn weightIn(record: u32, logUnit: f32) -> f32 {
  return sums[record + MASS_WEIGHT] * relativeWeight(sums[record + MASS_LOG_UNIT] - logUnit);
}

fn poolMoments(island: u32, offset: u32, total: vec2f) {
  let first = island * params.blocks;
  var mean = 0.0;
  var between = 0.0;
  var within = 0.0;
  var soFar = 0.0;
  // Welford's method, with West's weights.
  for (var blockId = first; blockId < first + params.blocks; blockId++) {
    let share = weightIn(blockSummary(blockId) + massAt(MASSES_TOTAL), total.x) / total.y;
    if share > 0.0 {
      let record = blockSummary(blockId) + offset;
      let distance = sums[record + MOMENTS_MEAN] - mean;
      let portion = share / (soFar + share);
      between += share * sums[record + MOMENTS_BETWEEN] + soFar * portion * distance * distance;
      within += share * sums[record + MOMENTS_WITHIN];
      mean = select(mean + portion * distance, sums[record + MOMENTS_MEAN], portion > 0.9999999);
      soFar += share;
    }
  }
  let pooled = islandSummary(island) + offset;
  sums[pooled + MOMENTS_MEAN] = mean;
  sums[pooled + MOMENTS_BETWEEN] = between;
  sums[pooled + MOMENTS_WITHIN] = within;
}

fn invoke(island: u32, lane: u32) {
  for (var i = lane; i < params.masses; i += LANES) {
    let mass = pooledMass(island, massAt(i));
    let pooled = islandSummary(island) + massAt(i);
    sums[pooled + MASS_LOG_UNIT] = mass.x + log(max(mass.y, 1e-30));
    sums[pooled + MASS_WEIGHT] = select(0.0, 1.0, mass.x > IMPOSSIBLE_BELOW);
  }
  let total = pooledMass(island, massAt(MASSES_TOTAL));
  for (var i = lane; i < params.continuousColumns; i += LANES) {
    poolMoments(island, momentsAt(i), total);
  }
}
