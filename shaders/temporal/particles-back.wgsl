// One step of backward simulation. Each lane holds a path that has reached a particle of the generation `now`. It
// tallies that particle, and then picks its place in the generation before by Metropolis moves that start from the
// particle's own ancestor and propose the ancestors of others. So paths do not merge as lineages do.
//
// paths: by column, each path's place; then the later slices that still depend on the past
// sums:  for each block, `slots` sums (the first is of 1); after those of all blocks, the slices of LANES paths

var<storage, read> now: array<u32>;
var<storage, read_write> paths: array<u32>;

const PROPOSALS = 3u;

var<private> reached: u32;

fn loadParticle(variable: u32, column: u32) {
  assign(variable, now[column * params.stride + reached]);
}

fn loadPath(variable: u32, column: u32) {
  assign(variable, paths[place(column)]);
}

fn storePath(variable: u32, column: u32) {
  paths[place(column)] = stateOf(variable);
}

fn recordPath(variable: u32, column: u32, discrete: u32) {
  if firstParticle == 0u {
    let value = select(realsOf(variable)[0], f32(i32(stateOf(variable))), discrete == 1u);
    sums[params.firstSum + params.groups * params.slots + column * LANES + invocationLane] = value;
  }
}

fn invoke(group: u32, lane: u32) {
  beginBlock(group, lane);
  let size = params.blocks * params.rounds * LANES;
  let ancestors = GENERATION_ANCESTOR * params.stride;
  let island = ancestors + group / params.blocks * size;
  weights[0] = 1.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    firstParticle = (group * params.rounds + turn) * LANES;
    if params.isFirst == 1u {
      let mark = now[place(GENERATION_MARK)];
      reached = select(mark - 1u, reached, mark == 0u);
    } else {
      reached = paths[place(0u)];
    }
    beginTally(params.firstSum + group * params.slots, select(1.0, 0.0, turn == 0u));
    tally(0u, weights[0]);
    tallySteps(0u);
    endTally(params.slots);

    var chosen = 0u;
    var chosenLogWeight = 0.0;
    for (var i = 0u; i <= PROPOSALS && params.time > 1u; i++) {
      let other = min(u32(i32(randomUnit() * f32(size))), size - 1u);
      ancestor = now[select(island + other, ancestors + reached, i == 0u)];
      logWeights[0] = 0.0;
      weighSteps(0u);
      let accepted = log(randomUnit()) < logWeights[0] - chosenLogWeight && logWeights[0] > IMPOSSIBLE_BELOW;
      chosen = select(chosen, ancestor, accepted || i == 0u);
      chosenLogWeight = select(chosenLogWeight, logWeights[0], accepted || i == 0u);
    }
    paths[place(0u)] = chosen;
  }
}
