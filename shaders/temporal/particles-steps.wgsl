// What the kernels that run a program of steps on each particle share.

var<storage, read> before: array<u32>;

var<private> ancestor: u32;
// The present particle is firstParticle + invocationLane.
var<private> firstParticle: u32;

fn beginBlock(group: u32, lane: u32) {
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, group, params.time, params.stream));
  useChains(group);
}

// An invocation carries one particle at a time, so SAMPLES is 1.
fn stateOf(variable: u32) -> u32 {
  return statesOf(variable)[0];
}

fn place(column: u32) -> u32 {
  return column * params.stride + firstParticle + invocationLane;
}

fn loadFromAncestor(variable: u32, column: u32) {
  assign(variable, before[column * params.stride + ancestor]);
}
