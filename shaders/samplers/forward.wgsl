// Direct sampling, rejection, likelihood weighting and importance sampling. A workgroup draws one block of samples,
// 32 at a time. The `weigh` steps draw whatever the weight depends on; the `tally` steps draw the rest and count.
//
// blocks:  for each workgroup, a BLOCK record
// sums:    for each workgroup, `slots` weighted sums (the first is of 1), a WEIGHTS record, and each lane's largest
//          log weight
// records: by workgroup, column and lane, the variables of one selected sample of each lane. The last column is the
//          sum of the lane's weights, which is what that sample stands for.

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  slots: u32,
  columns: u32,
}

var<storage, read> blocks: array<u32>;
var<storage, read_write> records: array<u32>;

var<private> firstRecord: u32;
var<private> laneWeight: f32;
var<private> selected: bool;

// Reservoir sampling: the sample that a lane records last has been selected in proportion to its weight.
fn selectByWeight() {
  selected = randomUnit() * laneWeight < weight;
}

fn selectAll() {
  selected = true;
}

fn record(variable: u32, column: u32) {
  if selected {
    records[firstRecord + column * LANES + invocationLane] = stateOf(variable);
  }
}

fn invoke(group: u32, lane: u32) {
  let firstOfBlock = group * BLOCK_WORDS;
  let samples = blocks[firstOfBlock + BLOCK_SAMPLES];
  let number = blocks[firstOfBlock + BLOCK_NUMBER];
  let caseNumber = blocks[firstOfBlock + BLOCK_CASE_NUMBER];
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, number, caseNumber, params.stream));
  useChains(group);
  useCase(blocks[firstOfBlock + BLOCK_CASE_WORD]);
  firstRecord = group * params.columns * LANES;
  let first = group * (params.slots + WEIGHTS_WORDS + LANES);

  var logUnit = LOG_ZERO;
  var largest = LOG_ZERO;
  var squares = 0.0;
  for (var drawn = 0u; drawn < samples; drawn += LANES) {
    logWeight = select(LOG_ZERO, 0.0, drawn + lane < samples);
    weighSteps(0u);
    largest = max(largest, logWeight);
    let top = groupMax(logWeight);
    // Weights this far below the largest would not change a float32 sum.
    if top > max(IMPOSSIBLE_BELOW, logUnit - 30.0) {
      // Sums are in units of the largest weight so far, so they neither overflow nor vanish.
      let raised = max(logUnit, top);
      let carry = select(exp(max(logUnit - raised, -100.0)), 0.0, logUnit < IMPOSSIBLE_BELOW);
      logUnit = raised;
      weight = select(0.0, exp(max(logWeight - logUnit, -100.0)), logWeight > logUnit - 40.0);
      laneWeight = laneWeight * carry + weight;
      squares = squares * carry * carry + weight * weight;
      beginTally(first, carry);
      tally(0u, weight);
      tallySteps(0u);
      endTally(params.slots);
    }
  }

  storeWeights(first + params.slots, squares, logUnit);
  sums[first + params.slots + WEIGHTS_WORDS + lane] = largest;
  if params.columns > 0u {
    records[firstRecord + (params.columns - 1u) * LANES + lane] = bitcast<u32>(laneWeight);
  }
}
