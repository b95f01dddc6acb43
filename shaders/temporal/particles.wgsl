// What the particle kernels share. Particles form independent groups of `blocks` workgroups each, which the kernels
// call islands, as the island particle filter does, since `group` is a workgroup here. A workgroup takes its particles
// LANES at a time, in `rounds`. A column has a word for each particle, by block, round and lane, and columns lie
// `stride` words apart. plan/particles/layouts.ts describes the columns and the records.
//
// values: the columns that are needed only during one time step
// sums:   a summary of `summaryWords` for each block; then, from `firstIslandSum`, one for each island

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  time: u32,
  // Whether this is the first generation that the kernel visits.
  isFirst: u32,
  // Whether resampling gives rare strata more offspring than their weight calls for.
  favoursRare: u32,
  // Whether this is the pass backwards of a search for the likeliest path.
  seeksMode: u32,
  variables: u32,
  firstOfCase: u32,
  stride: u32,
  blocks: u32,
  rounds: u32,
  // A step that would take long is cut into several dispatches.
  firstBlock: u32,
  firstIslandSum: u32,
  summaryWords: u32,
  // A summary has so many MASS records, and then a MOMENTS record for each continuous column.
  masses: u32,
  // The places in `tables` of the lists of DISCRETE and CONTINUOUS records, and their lengths.
  discreteList: u32,
  discreteColumns: u32,
  continuousList: u32,
  continuousColumns: u32,
  // The first of the variables in which a lane sums the weight of each of many strata.
  firstStratum: u32,
  // The variable at which the matrix of gaussians.wgsl starts, and the length of its lines.
  firstCell: u32,
  lineWords: u32,
}

// The present particle is firstParticle + invocationLane.
var<private> firstParticle: u32;

fn useRound(blockId: u32, turn: u32) {
  firstParticle = (blockId * params.rounds + turn) * LANES;
}

fn place(column: u32) -> u32 {
  return column * params.stride + firstParticle + invocationLane;
}

fn blockSummary(blockId: u32) -> u32 {
  return blockId * params.summaryWords;
}

fn islandSummary(island: u32) -> u32 {
  return params.firstIslandSum + island * params.summaryWords;
}

// These two count from the start of a summary.
fn massAt(mass: u32) -> u32 {
  return mass * MASS_WORDS;
}

fn momentsAt(column: u32) -> u32 {
  return params.masses * MASS_WORDS + column * MOMENTS_WORDS;
}

// Where every particle is impossible, all weigh the same in a unit of LOG_ZERO, and so the island carries on.
fn relativeWeight(logRatio: f32) -> f32 {
  return select(0.0, exp(max(logRatio, -100.0)), logRatio > -40.0);
}
