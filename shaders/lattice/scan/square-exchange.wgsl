// What exchange.wgsl needs of square lattices. Their sweeps count them, and two chains swap their temperatures.

// `params.records` records for each sample and chain.
var<storage, read_write> counts: array<u32>;
// The chain in each slot, and the number of each chain's temperature.
var<storage, read_write> chainOf: array<u32>;
var<storage, read_write> rungOf: array<u32>;

// A sum of up to 64 bits, low word first.
fn addWide(sum: vec2u, term: u32) -> vec2u {
  return vec2u(sum.x + term, sum.y + select(0u, 1u, sum.x + term < term));
}

fn wideToFloat(sum: vec2u) -> f32 {
  return f32(sum.x) + 4294967296.0 * f32(sum.y);
}

// It clears the records for the next count.
fn takeMeasures(sample: u32, slot: u32) -> vec2f {
  let measurement = sample * params.temperatures * params.replicas + chainOf[slot];
  var unlike = vec2u(0u);
  var black = vec2u(0u);
  for (var record = 0u; record < params.records; record++) {
    let at = (measurement * params.records + record) * COUNTS_WORDS;
    unlike = addWide(unlike, counts[at + COUNTS_UNLIKE_PAIRS]);
    black = addWide(black, counts[at + COUNTS_BLACK]);
    counts[at + COUNTS_UNLIKE_PAIRS] = 0u;
    counts[at + COUNTS_BLACK] = 0u;
  }
  let magnetisation = params.sites - 2.0 * wideToFloat(black);
  return vec2f(2.0 * (wideToFloat(unlike) - params.sites) - params.field * magnetisation, magnetisation);
}

fn settlePair(slots: vec2u, rungs: vec2u, isSwapped: bool) {
  let chains = vec2u(chainOf[slots.y], chainOf[slots.x]);
  if (isSwapped) {
    chainOf[slots.x] = chains.x;
    chainOf[slots.y] = chains.y;
    rungOf[chains.x] = rungs.x;
    rungOf[chains.y] = rungs.y;
  }
}
