// Gibbs sampling. A lane is a chain, and the 32 chains of a workgroup, which start from one state, are a superchain.
// A sweep is one part of the `sweep` steps; or, for a large model with few chains, many parts that do not touch each
// other are run by as many workgroups at once, one colour class a dispatch.
//
// saved: by superchain, variable and lane, the chains between dispatches (when they do not live in a buffer anyway)
// sums:  for each superchain, `slots` sums over its chains and this leg's sweeps

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  slots: u32,
  superchains: u32,
  firstPart: u32,
  // The number of the first sweep, how many to make, and whether the sums go on from the last dispatch.
  sweep: u32,
  sweeps: u32,
  continues: u32,
  // In the last sweep of a run of a given length, only this many chains count.
  counted: u32,
}

var<storage, read_write> saved: array<u32>;

var<private> firstSaved: u32;
var<private> firstOfSuperchain: u32;
var<private> carried: f32;

fn restore(row: u32, variable: u32) {
  setState(variable, saved[firstSaved + variable * LANES + invocationLane]);
}

fn save(row: u32, variable: u32) {
  saved[firstSaved + variable * LANES + invocationLane] = stateOf(variable);
}

// A part numbers its slots from 0, between these two steps.
fn beginPart(row: u32, firstSlot: u32) {
  beginTally(firstOfSuperchain + firstSlot, carried);
}

fn endPart(row: u32, slots: u32) {
  endTally(slots);
}

fn invoke(group: u32, lane: u32) {
  let superchain = group % params.superchains;
  let part = params.firstPart + group / params.superchains;
  seedRandom(params.seedLow, params.seedHigh, vec4u(superchain * LANES + lane, params.sweep, part, params.stream));
  useChains(superchain);
  firstSaved = superchain * params.variables * LANES;
  firstOfSuperchain = superchain * params.slots;
  weight = f32(lane * params.superchains + superchain < params.counted);

  restoreSteps(0u);
  for (var sweep = 0u; sweep < params.sweeps; sweep++) {
    carried = f32(sweep > 0u || params.continues == 1u);
    sweepSteps(part);
  }
  saveSteps(0u);
}
