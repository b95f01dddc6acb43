// What the kernels that draw blocks of weighted samples share. Each case of the buffer `cases` gets the same range of
// `blocks` blocks, and a query is a single case. The blocks of all the cases are numbered from 0 by their `position`.
//
// sums:    by position, `slots` weighted sums (the first is of 1), a WEIGHTS record, and each lane's largest log weight
// records: by position, column and lane, the variables of one selected sample of each lane. The last column is the log
//          of the sum of the lane's weights, which is what that sample stands for.

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  slots: u32,
  columns: u32,
  // The words of one case, the first of which is its number.
  caseWords: u32,
  // The range of blocks, as in block-schedule.ts.
  blocks: u32,
  firstNumber: u32,
  highNumber: u32,
  numberStep: u32,
  firstSize: u32,
  doublings: u32,
  lastSize: u32,
  // 1 to dither the unit of the weights. Without evidence the sums are counts, which are exact as they are.
  dithers: u32,
  // The dispatch draws so many blocks from this position on.
  firstPosition: u32,
  positions: u32,
  // For a program that is cut into stages.
  task: u32,
  firstPart: u32,
  weighParts: u32,
}

var<storage, read_write> records: array<u32>;

var<private> firstRecord: u32;
// The sums are in units of exp(logUnit), which is the largest weight so far times exp(unitOffset). So they neither
// overflow nor vanish.
var<private> logUnit: f32;
var<private> unitOffset: f32;
// Over this lane's samples: the sum of the weights, the sum of their squares, and the largest log weight.
var<private> laneWeight: f32;
var<private> laneSquares: f32;
var<private> laneLargest: f32;
// The sample of this round that is recorded, or SAMPLES for none.
var<private> selected: u32;

// Returns the block's number of samples. `part` keeps apart the random numbers of workgroups that work on the same block.
fn beginBlock(position: u32, part: u32) -> u32 {
  let firstOfThisCase = position / params.blocks * params.caseWords;
  let index = position % params.blocks;
  let ahead = index * params.numberStep;
  let number = params.firstNumber + ahead;
  let high = params.highNumber + u32(number < ahead) + cases[firstOfThisCase];
  seedRandom(params.seedLow, params.seedHigh, vec4u(part * LANES + invocationLane, number, high, params.stream));
  useCase(firstOfThisCase + 1u);
  useChains(position - params.firstPosition);
  firstOfSums = position * (params.slots + WEIGHTS_WORDS + LANES);
  firstRecord = position * params.columns * LANES;
  logUnit = LOG_ZERO;
  laneLargest = LOG_ZERO;
  unitOffset = select(0.0, dither(number + high) - 1.0, params.dithers == 1u);
  let doublings = min(params.doublings, (params.firstNumber % BLOCKS_PER_SIZE + ahead) / BLOCKS_PER_SIZE);
  return select(params.firstSize << doublings, params.lastSize, index + 1u == params.blocks);
}

// The largest log weight of this round in the whole workgroup.
fn largestOfRound() -> f32 {
  var largest = logWeights[0];
  for (var s = 1u; s < SAMPLES; s++) {
    largest = max(largest, logWeights[s]);
  }
  laneLargest = max(laneLargest, largest);
  return groupMax(largest);
}

// Turns the round's log weights into weights, in a unit that is raised to cover the largest of them.
fn takeWeights(largest: f32) {
  let raised = max(logUnit, largest + unitOffset);
  carriedShare = select(exp(max(logUnit - raised, -100.0)), 0.0, logUnit < IMPOSSIBLE_BELOW);
  logUnit = raised;
  laneSquares *= carriedShare * carriedShare;
  for (var s = 0u; s < SAMPLES; s++) {
    weights[s] = select(0.0, exp(max(logWeights[s] - logUnit, -100.0)), logWeights[s] > logUnit - 40.0);
    laneSquares += weights[s] * weights[s];
  }
  laneWeight = laneWeight * carriedShare + sumOfSamples(weights);
}

fn endBlock() {
  storeWeights(firstOfSums + params.slots, laneSquares, logUnit);
  sums[firstOfSums + params.slots + WEIGHTS_WORDS + invocationLane] = laneLargest;
  if params.columns > 0u {
    let logLaneWeight = select(LOG_ZERO, logUnit + log(max(laneWeight, 1e-37)), laneWeight > 0.0);
    records[firstRecord + (params.columns - 1u) * LANES + invocationLane] = bitcast<u32>(logLaneWeight);
  }
}

// Reservoir sampling: the sample that a lane records last has been selected in proportion to its weight.
fn selectByWeight() {
  var left = randomUnit() * laneWeight;
  selected = 0u;
  for (var s = 0u; s < SAMPLES; s++) {
    left -= weights[s];
    selected += u32(left >= 0.0);
  }
}

fn record(variable: u32, column: u32) {
  let states = statesOf(variable);
  var state = states[0];
  for (var s = 1u; s < SAMPLES; s++) {
    state = select(state, states[s], s == selected);
  }
  if selected < SAMPLES {
    records[firstRecord + column * LANES + invocationLane] = state;
  }
}
