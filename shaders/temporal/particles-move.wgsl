// One step of a bootstrap filter. Each particle takes the past from its ancestor, draws the new slice and is weighed
// by the readings. The block's weights then become whole numbers, whose running sums resample it.

var<storage, read_write> after: array<u32>;

fn storeParticle(variable: u32, column: u32) {
  after[place(column)] = stateOf(variable);
}

// Where every particle is impossible, all weigh the same in a unit of LOG_ZERO, and so the island carries on.
fn relativeWeight(logRatio: f32) -> f32 {
  return select(0.0, exp(max(logRatio, -100.0)), logRatio > -40.0);
}

fn invoke(group: u32, lane: u32) {
  beginBlock(group, lane);
  let first = weightedSumsAt(group);
  var logUnit = LOG_ZERO;
  var squares = 0.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    firstParticle = (group * params.rounds + turn) * LANES;
    if params.isFirst == 0u {
      let mark = before[place(GENERATION_MARK)];
      ancestor = select(mark - 1u, ancestor, mark == 0u);
    }
    logWeights[0] = 0.0;
    weighSteps(0u);
    logWeights[0] = select(LOG_ZERO, logWeights[0], logWeights[0] > IMPOSSIBLE_BELOW);
    after[place(GENERATION_ANCESTOR)] = ancestor;
    after[place(GENERATION_WEIGHT)] = bitcast<u32>(logWeights[0]);
    after[place(GENERATION_MARK)] = 0u;

    let raisedUnit = max(logUnit, groupMax(logWeights[0]));
    let carry = select(relativeWeight(logUnit - raisedUnit), 0.0, turn == 0u);
    logUnit = raisedUnit;
    weights[0] = relativeWeight(logWeights[0] - logUnit);
    squares = squares * carry * carry + weights[0] * weights[0];
    beginTally(first, carry);
    tally(0u, weights[0]);
    tallySteps(0u);
    endTally(params.slots);
  }
  storeWeights(first + params.slots, squares, logUnit);

  // The block's total stays within 2^30.
  let scale = f32(33554432u / params.rounds);
  var running = 0u;
  for (var turn = 0u; turn < params.rounds; turn++) {
    firstParticle = (group * params.rounds + turn) * LANES;
    running += u32(i32(scale * relativeWeight(bitcast<f32>(after[place(GENERATION_WEIGHT)]) - logUnit) + 0.5));
    after[place(GENERATION_WEIGHT)] = running;
  }
}
