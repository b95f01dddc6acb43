// Pools the blocks of each case, so that the host reads a few numbers for each statistic, however many blocks there
// were. `sums` and `records` are as block.wgsl left them. A case has a workgroup for each statistic, and then one for
// each of `rows` rows of lanes.
//
// With W a block's weight and S its sum of a statistic, errors need ΣS, ΣS² and ΣSW. In float32 those would cancel
// when the spread is worked out. So the kernel finds the ratio r = ΣS / ΣW first, and then sums the residuals
// D = S − r W, from which the host rebuilds the three in float64. For the weight itself, W is S and 1 stands for W.
//
// A block has BLOCK_LANES lanes, which may be more than this kernel's.
//
// statistics: a STATISTIC record for each
// pooled:     for each case, a WEIGHTS record, a RESIDUALS record for each statistic, and the rows. A row has each
//             lane's largest log weight, and then its record, from the blocks whose index is the row's modulo `rows`.

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  firstNumber: u32,
  slots: u32,
  columns: u32,
  statistics: u32,
  rows: u32,
  // The blocks of each case.
  blocks: u32,
}

var<storage, read> statistics: array<u32>;
var<storage, read> records: array<u32>;
var<storage, read_write> pooled: array<u32>;

var<private> firstPosition: u32;

fn sumsOf(index: u32) -> u32 {
  return (firstPosition + index) * (params.slots + WEIGHTS_WORDS + BLOCK_LANES);
}

fn logUnitOf(index: u32) -> f32 {
  return sums[sumsOf(index) + params.slots + WEIGHTS_LOG_UNIT];
}

// What takes a block's sums to the case's unit: 0 past the last block, and for a block that has no weight.
fn scaleOf(index: u32, logUnit: f32) -> f32 {
  let own = logUnitOf(min(index, params.blocks - 1u));
  return select(0.0, exp(max(own - logUnit, -100.0)), index < params.blocks && own > max(IMPOSSIBLE_BELOW, logUnit - 80.0));
}

// A block's S and W.
fn termsOf(statistic: u32, index: u32, logUnit: f32) -> vec2f {
  let first = sumsOf(min(index, params.blocks - 1u));
  let slot = first + statistics[statistic * STATISTIC_WORDS + STATISTIC_SLOT];
  let otherStates = statistics[statistic * STATISTIC_WORDS + STATISTIC_OTHER_STATES];
  let weight = sums[first];
  var sum = select(weight, sums[slot], otherStates == 0u);
  for (var k = 0u; k < otherStates; k++) {
    sum -= sums[slot + k];
  }
  let scale = scaleOf(index, logUnit);
  return vec2f(sum * scale, select(weight * scale, f32(index < params.blocks), statistic == 0u));
}

// Every lane has the same value, and the first stores it.
fn store(word: u32, value: f32) {
  if invocationLane == 0u {
    pooled[word + invocationLane] = bitcast<u32>(value);
  }
}

fn poolStatistic(statistic: u32, firstWord: u32) {
  var largest = LOG_ZERO;
  for (var first = 0u; first < params.blocks; first += LANES) {
    largest = max(largest, logUnitOf(min(first + invocationLane, params.blocks - 1u)));
  }
  let logUnit = groupMax(largest);

  var totals = vec2f();
  for (var first = 0u; first < params.blocks; first += LANES) {
    totals += termsOf(statistic, first + invocationLane, logUnit);
  }
  let ratio = groupSum(totals.x) / max(groupSum(totals.y), 1e-30);

  var residuals = vec3f();
  for (var first = 0u; first < params.blocks; first += LANES) {
    let terms = termsOf(statistic, first + invocationLane, logUnit);
    let residual = terms.x - ratio * terms.y;
    residuals += residual * vec3f(1.0, residual, terms.y);
  }
  let at = firstWord + WEIGHTS_WORDS + statistic * RESIDUALS_WORDS;
  store(at + RESIDUALS_RATIO, ratio);
  store(at + RESIDUALS_SUM, groupSum(residuals.x));
  store(at + RESIDUALS_SQUARE, groupSum(residuals.y));
  store(at + RESIDUALS_CROSS, groupSum(residuals.z));

  if statistic == 0u {
    var squares = 0.0;
    for (var first = 0u; first < params.blocks; first += LANES) {
      let index = first + invocationLane;
      let scale = scaleOf(index, logUnit);
      squares += scale * scale * sums[sumsOf(min(index, params.blocks - 1u)) + params.slots + WEIGHTS_SUM_OF_SQUARES];
    }
    store(firstWord + WEIGHTS_SUM_OF_SQUARES, groupSum(squares));
    store(firstWord + WEIGHTS_LOG_UNIT, logUnit);
  }
}

fn recordAt(index: u32, column: u32, lane: u32) -> u32 {
  return records[((firstPosition + index) * params.columns + column) * BLOCK_LANES + lane];
}

// Each lane keeps the record of one of the row's blocks, chosen in proportion to its weight.
fn poolRecords(row: u32, lane: u32, firstWord: u32) {
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, params.firstNumber, ~row, params.stream));
  let weightColumn = params.columns - 1u;
  var chosen = row;
  var logTotal = bitcast<f32>(recordAt(row, weightColumn, lane));
  for (var index = row + params.rows; index < params.blocks; index += params.rows) {
    let logWeight = bitcast<f32>(recordAt(index, weightColumn, lane));
    logTotal = max(logTotal, logWeight) + log(1.0 + exp(max(-abs(logTotal - logWeight), -100.0)));
    chosen = select(chosen, index, log(randomUnit()) < logWeight - logTotal);
  }
  for (var column = 0u; column < weightColumn; column++) {
    pooled[firstWord + column * BLOCK_LANES + lane] = recordAt(chosen, column, lane);
  }
  pooled[firstWord + weightColumn * BLOCK_LANES + lane] = bitcast<u32>(logTotal);
}

fn poolRow(row: u32, lane: u32, firstWord: u32) {
  var largest = LOG_ZERO;
  for (var index = row; index < params.blocks; index += params.rows) {
    largest = max(largest, sums[sumsOf(index) + params.slots + WEIGHTS_WORDS + lane]);
  }
  pooled[firstWord + lane] = bitcast<u32>(largest);
  if params.columns > 0u {
    poolRecords(row, lane, firstWord + BLOCK_LANES);
  }
}

fn invoke(group: u32, lane: u32) {
  let caseIndex = group / (params.statistics + params.rows);
  let task = group % (params.statistics + params.rows);
  let rowWords = (1u + params.columns) * BLOCK_LANES;
  let firstOfRows = WEIGHTS_WORDS + params.statistics * RESIDUALS_WORDS;
  let firstWord = caseIndex * (firstOfRows + params.rows * rowWords);
  firstPosition = caseIndex * params.blocks;
  if task < params.statistics {
    poolStatistic(task, firstWord);
  } else {
    let row = task - params.statistics;
    for (var first = 0u; first < BLOCK_LANES; first += LANES) {
      poolRow(row, first + lane, firstWord + firstOfRows + row * rowWords);
    }
  }
}
