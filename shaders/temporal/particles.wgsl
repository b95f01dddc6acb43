// What the kernels that run steps on particles share. Particles form independent groups, here called islands, of
// `blocks` workgroups each. A workgroup takes its particles 32 at a time, in `rounds`. One time step's particles are a
// generation: columns `stride` words apart, by block, round and lane. After the `kept` columns of variables come
//
//   ancestors: each particle's place in the generation before
//   weights:   the running sum of each lane's whole-number weights
//   marks:     for the next generation, 1 + the place of its ancestor, or 0 for the same as in the round before

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  time: u32,
  variables: u32,
  slots: u32,
  stride: u32,
  blocks: u32,
  rounds: u32,
  kept: u32,
  firstSum: u32,
  // Whether this is the first generation that the pass visits.
  opening: u32,
}

var<storage, read> before: array<u32>;

var<private> ancestor: u32;
// The particle in hand is firstParticle + invocationLane.
var<private> firstParticle: u32;

fn beginBlock(group: u32, lane: u32) {
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, group, params.time, params.stream));
  useChains(group);
}

fn place(column: u32) -> u32 {
  return column * params.stride + firstParticle + invocationLane;
}

fn loadFromAncestor(variable: u32, column: u32) {
  setState(variable, before[column * params.stride + ancestor]);
}
