// One step of backward simulation. Each lane holds a path through the later steps, and extends it by a particle of
// the generation `before`. It picks that particle by Metropolis moves, which start from the ancestor of the particle
// that it picked last, so paths do not merge as lineages do. Then it draws the particle's continuous variables, given
// the path. The block is summarised with equal weights.
//
// paths: by column, where each path starts its moves; then the slices that still depend on the past
// sums:  after the islands' summaries, the slices of LANES paths

var<storage, read_write> paths: array<u32>;

const PROPOSALS = 3u;

fn loadPath(variable: u32, column: u32) {
  setState(variable, paths[place(column)]);
}

fn storePath(variable: u32, column: u32) {
  paths[place(column)] = stateOf(variable);
}

fn recordPath(variable: u32, column: u32, discrete: u32) {
  if firstParticle == 0u {
    let value = select(realOf(variable), f32(i32(stateOf(variable))), discrete == 1u);
    sums[islandSummary(GROUPS) + column * LANES + invocationLane] = value;
  }
}

fn particleLogWeight() -> f32 {
  return 0.0;
}

fn invoke(group: u32, lane: u32) {
  let blockId = params.firstBlock + group;
  beginBlock(blockId, lane);
  let size = params.blocks * params.rounds * LANES;
  let firstOfIsland = blockId / params.blocks * size;
  var start = 0u;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    if params.isFirst == 1u {
      let mark = before[place(GENERATION_MARK)];
      start = select(mark - 1u, start, mark == 0u);
    } else {
      start = paths[place(0u)];
    }
    loadSteps(0u);
    var chosen = start;
    var chosenLogWeight = 0.0;
    // The last pass leaves the chosen particle in the variables. At the end of the series it is the only one.
    for (var i = select(0u, PROPOSALS + 1u, params.isFirst == 1u); i <= PROPOSALS + 1u; i++) {
      let other = firstOfIsland + min(u32(i32(randomUnit() * f32(size))), size - 1u);
      ancestor = select(other, chosen, i == 0u || i > PROPOSALS);
      logWeights[0] = bitcast<f32>(before[GENERATION_LOG_WEIGHT * params.stride + ancestor]);
      weighSteps(0u);
      let logWeight = logWeights[0];
      let accepted = i == 0u || (log(randomUnit()) < logWeight - chosenLogWeight && logWeight > IMPOSSIBLE_BELOW);
      chosen = select(chosen, ancestor, accepted);
      chosenLogWeight = select(chosenLogWeight, logWeight, accepted);
    }
    drawSteps(0u);
    paths[place(0u)] = before[GENERATION_ANCESTOR * params.stride + chosen];
  }
  summarise(blockId, 0.0);
}
