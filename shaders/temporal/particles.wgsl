// What the particle kernels share. Particles form independent groups of `blocks` workgroups each, which the kernels
// call islands, as the island particle filter does, since `group` is a workgroup here. A workgroup takes its particles
// LANES at a time, in `rounds`. One time step's particles are a generation, whose columns (see GENERATION in
// plan/particles.ts) lie `stride` words apart. A column is ordered by block, round and lane.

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
  firstSum: u32,
  // Whether this is the first generation that the kernel visits.
  isFirst: u32,
}

// Where the sums of a block of the filter start: `slots` weighted sums (the first is of 1), and a WEIGHTS record.
fn weightedSumsAt(group: u32) -> u32 {
  return params.firstSum + group * (params.slots + WEIGHTS_WORDS);
}
