// Gives each particle its priority in resampling. That is its share of the island's weight, times a boost if it is in
// a rare stratum, so that every stratum keeps some offspring however little it weighs. A child's weight undoes the
// boost. The block's priorities become whole numbers, whose running sums `particles-resample.wgsl` reads.

var<storage, read> tables: array<u32>;
var<storage, read_write> values: array<u32>;
var<storage, read_write> after: array<u32>;

// No stratum is boosted beyond this share of the weight.
const MAX_SHARE = 0.0625;
// Float32 cannot tell apart the weights of particles that are further behind than this.
const MAX_LOG_BOOST = 1e6;

// Lowers the log weight of the children of particles that are in a rare stratum of one column.
fn boostColumn(blockId: u32, record: u32, summary: u32, logTotal: f32) {
  let first = summary + massAt(tables[record + DISCRETE_FIRST_MASS]) + MASS_LOG_UNIT;
  var rare = 0.0;
  for (var state = 0u; state < tables[record + DISCRETE_STATES]; state++) {
    let logShare = sums[first + massAt(state)] - logTotal;
    rare += select(0.0, 1.0, logShare < log(MAX_SHARE) && logShare > -MAX_LOG_BOOST);
  }
  let budget = bitcast<f32>(tables[record + DISCRETE_BUDGET]);
  if rare > 0.0 && budget > 0.0 {
    let logWanted = logTotal + log(min(MAX_SHARE, budget / rare));
    let column = tables[record + DISCRETE_COLUMN];
    for (var turn = 0u; turn < params.rounds; turn++) {
      useRound(blockId, turn);
      let shortfall = sums[first + massAt(values[place(column)])] - logWanted;
      let at = place(GENERATION_CHILD_LOG_WEIGHT);
      after[at] = bitcast<u32>(min(bitcast<f32>(after[at]), select(0.0, shortfall, shortfall > -MAX_LOG_BOOST)));
    }
  }
}

// Notes how far each particle lies from the island's mean of a continuous variable, as a stratum for its children.
// The regions on each side end at 1, 1.4, 2, 2.8 and so on deviations.
fn markRegions(blockId: u32, record: u32, moments: u32) {
  let region = tables[record + CONTINUOUS_REGION_COLUMN];
  let precisionOfAll = 1.0 / max(sums[moments + MOMENTS_BETWEEN] + sums[moments + MOMENTS_WITHIN], 1e-20);
  for (var turn = 0u; turn < params.rounds && region != MISSING; turn++) {
    useRound(blockId, turn);
    let distance = bitcast<f32>(values[place(tables[record + CONTINUOUS_COLUMN])]) - sums[moments + MOMENTS_MEAN];
    let exponent = (bitcast<u32>(distance * distance * precisionOfAll) >> 23u) & 255u;
    let rank = clamp(exponent, 126u, 126u + REGIONS / 2u) - 126u;
    after[place(region)] = select(REGIONS / 2u + rank, REGIONS / 2u - rank, distance < 0.0);
  }
}

fn invoke(group: u32, lane: u32) {
  let blockId = params.firstBlock + group;
  let summary = islandSummary(blockId / params.blocks);
  let logTotal = sums[summary + massAt(MASSES_TOTAL) + MASS_LOG_UNIT];
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    after[place(GENERATION_CHILD_LOG_WEIGHT)] = 0u;
  }
  for (var i = 0u; i < params.discreteColumns && params.favoursRare == 1u; i++) {
    boostColumn(blockId, params.discreteList + i * DISCRETE_WORDS, summary, logTotal);
  }
  for (var i = 0u; i < params.continuousColumns; i++) {
    markRegions(blockId, params.continuousList + i * CONTINUOUS_WORDS, summary + momentsAt(i));
  }

  var sum = 0.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    let logShare = bitcast<f32>(after[place(GENERATION_LOG_WEIGHT)]) - logTotal;
    let priority = relativeWeight(logShare - bitcast<f32>(after[place(GENERATION_CHILD_LOG_WEIGHT)]));
    values[place(VALUES_WEIGHT)] = bitcast<u32>(priority);
    sum += priority;
  }
  let total = groupSum(sum);
  if lane == 0u {
    sums[blockSummary(blockId) + massAt(MASSES_TOTAL) + MASS_WEIGHT] = total;
  }
  // The block's whole numbers add up to about 2^30.
  let scale = 1073741824.0 / max(total, 1e-20);
  var running = 0u;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    running += u32(i32(scale * bitcast<f32>(values[place(VALUES_WEIGHT)]) + 0.5));
    values[place(VALUES_WEIGHT)] = running;
  }
}
