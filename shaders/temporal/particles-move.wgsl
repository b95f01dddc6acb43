// One step of the filter. Each particle takes its past and its weight from its ancestor, draws the new slice, is
// weighed by the readings, and is stored in the generation `after`. Then the block is summarised.

var<storage, read_write> after: array<u32>;

fn storeParticle(variable: u32, column: u32) {
  after[place(column)] = stateOf(variable);
}

// Stores the variable that has this rank among the stored ones, as its mean and rank + 1 loadings, by the modified
// Gram-Schmidt method. The directions of the stored variables are kept in the lines after the last variable's.
fn storeLine(line: u32, column: u32, rank: u32) {
  let firstDirection = FIRST_LINE + params.lineWords - 1u;
  let own = firstDirection + rank;
  after[place(column)] = bitcast<u32>(cell(line, 0u));
  for (var k = 1u; k < params.lineWords; k++) {
    setCell(own, k, cell(line, k));
  }
  for (var earlier = 0u; earlier < rank; earlier++) {
    var loading = 0.0;
    for (var k = 1u; k < params.lineWords; k++) {
      loading += cell(own, k) * cell(firstDirection + earlier, k);
    }
    for (var k = 1u; k < params.lineWords; k++) {
      setCell(own, k, cell(own, k) - loading * cell(firstDirection + earlier, k));
    }
    after[place(column + 1u + earlier)] = bitcast<u32>(loading);
  }
  // What is left of a variable that the others determine shrinks at every step, and would become a slow subnormal.
  let variance = varianceOf(own);
  let rest = select(0.0, sqrt(variance), variance > 1e-28);
  after[place(column + 1u + rank)] = bitcast<u32>(rest);
  let inverse = select(0.0, 1.0 / max(rest, 1e-14), rest > 0.0);
  for (var k = 1u; k < params.lineWords; k++) {
    setCell(own, k, cell(own, k) * inverse);
  }
}

fn particleLogWeight() -> f32 {
  return bitcast<f32>(after[place(GENERATION_LOG_WEIGHT)]);
}

fn invoke(group: u32, lane: u32) {
  let blockId = params.firstBlock + group;
  beginBlock(blockId, lane);
  seedCohort(blockId, lane);
  var largest = LOG_ZERO;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    logWeights[0] = 0.0;
    if params.isFirst == 0u {
      let mark = before[place(GENERATION_MARK)];
      ancestor = select(mark - 1u, ancestor, mark == 0u);
      logWeights[0] = bitcast<f32>(before[GENERATION_CHILD_LOG_WEIGHT * params.stride + ancestor]);
    }
    weighSteps(0u);
    let logWeight = select(LOG_ZERO, logWeights[0], logWeights[0] > IMPOSSIBLE_BELOW);
    after[place(GENERATION_ANCESTOR)] = ancestor;
    after[place(GENERATION_LOG_WEIGHT)] = bitcast<u32>(logWeight);
    after[place(GENERATION_MARK)] = 0u;
    largest = max(largest, logWeight);
  }
  summarise(blockId, groupMax(largest));
}
