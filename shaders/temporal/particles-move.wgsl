// One step of a bootstrap filter. Each particle takes the past from its ancestor, draws the new slice and is weighed
// by the readings. The block's weights then become whole numbers, whose running sums resample it.
//
// sums: for each block, `slots` weighted sums (the first is of 1), the sum of squared weights, and the log of their unit

var<storage, read_write> after: array<u32>;

fn storeParticle(variable: u32, column: u32) {
  after[place(column)] = stateOf(variable);
}

// Where every particle is impossible, all weigh the same in a unit of LOG_ZERO, and so the island carries on.
fn share(logShare: f32) -> f32 {
  return select(0.0, exp(max(logShare, -100.0)), logShare > -40.0);
}

fn invoke(group: u32, lane: u32) {
  beginBlock(group, lane);
  let first = params.firstSum + group * (params.slots + 2u);
  var unit = LOG_ZERO;
  var squares = 0.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    firstParticle = (group * params.rounds + turn) * LANES;
    if params.opening == 0u {
      let mark = before[place(params.kept + 2u)];
      ancestor = select(mark - 1u, ancestor, mark == 0u);
    }
    logWeight = 0.0;
    weighSteps(0u);
    logWeight = select(LOG_ZERO, logWeight, logWeight > IMPOSSIBLE_BELOW);
    after[place(params.kept)] = ancestor;
    after[place(params.kept + 1u)] = bitcast<u32>(logWeight);
    after[place(params.kept + 2u)] = 0u;

    let raised = max(unit, groupMax(logWeight));
    let carry = select(share(unit - raised), 0.0, turn == 0u);
    unit = raised;
    weight = share(logWeight - unit);
    squares = squares * carry * carry + weight * weight;
    beginTally(first, carry);
    tally(0u, weight);
    tallySteps(0u);
    endTally(params.slots);
  }
  storeWeights(first + params.slots, squares, unit);

  // The block's total stays within 2^30.
  let whole = f32(33554432u / params.rounds);
  var running = 0u;
  for (var turn = 0u; turn < params.rounds; turn++) {
    firstParticle = (group * params.rounds + turn) * LANES;
    running += u32(i32(whole * share(bitcast<f32>(after[place(params.kept + 1u)]) - unit) + 0.5));
    after[place(params.kept + 1u)] = running;
  }
}
