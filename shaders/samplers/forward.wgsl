// Direct sampling, rejection, likelihood weighting and importance sampling. A workgroup draws one block of samples,
// 32 at a time. The `weigh` steps draw whatever the weight depends on; the `tally` steps draw the rest and count.
//
// blocks:  for each workgroup, its block's number, how many samples it holds, its case's number and first word
// sums:    for each workgroup, `slots` weighted sums (the first is of 1), the sum of squared weights, the log of the
//          unit that these are in, and each lane's largest log weight
// records: by workgroup, column and lane, one kept sample of each lane; column 0 is the weight that it stands for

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
var<private> kept: bool;

// Keeps one of a lane's samples, in proportion to their weights.
fn keepByWeight(row: u32) {
  kept = randomUnit() * laneWeight < weight;
}

fn keepAll(row: u32) {
  kept = true;
}

fn record(row: u32, variable: u32, column: u32) {
  if kept {
    records[firstRecord + column * LANES + invocationLane] = stateOf(variable);
  }
}

fn invoke(group: u32, lane: u32) {
  let samples = blocks[4u * group + 1u];
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, blocks[4u * group], blocks[4u * group + 2u], params.stream));
  useChains(group);
  useCase(blocks[4u * group + 3u]);
  firstRecord = group * params.columns * LANES;
  let first = group * (params.slots + 2u + LANES);

  var unit = LOG_ZERO;
  var largest = LOG_ZERO;
  var squares = 0.0;
  for (var drawn = 0u; drawn < samples; drawn += LANES) {
    logWeight = select(LOG_ZERO, 0.0, drawn + lane < samples);
    weighSteps(0u);
    largest = max(largest, logWeight);
    let top = groupMax(logWeight);
    // Weights this far below the largest would not change a float32 sum.
    if top > max(DEAD, unit - 30.0) {
      // Sums are in units of the largest weight so far, so they neither overflow nor vanish.
      let raised = max(unit, top);
      let carry = select(exp(max(unit - raised, -100.0)), 0.0, unit < DEAD);
      unit = raised;
      weight = select(0.0, exp(max(logWeight - unit, -100.0)), logWeight > unit - 40.0);
      laneWeight = laneWeight * carry + weight;
      squares = squares * carry * carry + weight * weight;
      beginTally(first, carry);
      tally(0u, weight);
      tallySteps(0u);
      endTally(params.slots);
    }
  }

  closeBlock(first + params.slots, squares, unit);
  sums[first + params.slots + 2u + lane] = largest;
  if params.columns > 0u {
    records[firstRecord + lane] = bitcast<u32>(laneWeight);
  }
}
