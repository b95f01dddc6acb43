// Gibbs sampling. A lane is a chain, and the 32 chains of a workgroup, which start from one state, are a superchain.
// Usually a sweep is one part, and a dispatch makes many sweeps. A large model has few chains, so its sweep is cut into
// parts. A dispatch then runs one colour class, with a workgroup for each of its parts and each superchain.
//
// saved: by superchain, variable and lane, the chains between dispatches (when they do not live in a buffer anyway)
// sums:  for each superchain, `slots` sums over its chains and the sweeps since they were last read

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
// 1 to add to the sums, and 0 to start them afresh.
var<private> carried: f32;

fn restoreState(variable: u32) {
  setState(variable, saved[firstSaved + variable * LANES + invocationLane]);
}

fn saveState(variable: u32) {
  saved[firstSaved + variable * LANES + invocationLane] = stateOf(variable);
}

// A part numbers its slots from 0, between these two steps.
fn beginPart(firstSlot: u32) {
  beginTally(firstOfSuperchain + firstSlot, carried);
}

fn endPart(slots: u32) {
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
