// Turns the log weights of one population into running sums of whole numbers, since a float sum is not monotone.
//
// sums: by level and population, a SUMMARY record of the weights

var<storage, read> chainLogWeights: array<f32>;
var<storage, read_write> cumulative: array<u32>;

fn invoke(population: u32, lane: u32) {
  var largest = LOG_ZERO;
  for (var row = 0u; row < params.rows; row++) {
    largest = max(largest, chainLogWeights[firstOfRow(population, row) + lane]);
  }
  let logUnit = groupMax(largest);

  // The population's total stays within 2^30. Where no chain is possible all weigh the same, in a unit of LOG_ZERO.
  let scale = f32(0x40000000u / (params.rows * LANES));
  var running = 0u;
  var sum = 0.0;
  var squares = 0.0;
  for (var row = 0u; row < params.rows; row++) {
    let chain = firstOfRow(population, row) + lane;
    let weight = exp(max(chainLogWeights[chain] - logUnit, -40.0));
    sum += weight;
    squares += weight * weight;
    running += u32(i32(scale * weight + 0.5));
    cumulative[chain] = running;
  }
  beginTally((params.firstSummary + population) * SUMMARY_WORDS, 0.0);
  tally(SUMMARY_LOG_UNIT, select(0.0, logUnit, lane == 0u));
  tally(SUMMARY_SUM, sum);
  tally(SUMMARY_SQUARES, squares);
  endTally(SUMMARY_WORDS);
}
