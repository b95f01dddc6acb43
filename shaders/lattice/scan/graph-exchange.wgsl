// What exchange.wgsl needs of chains on a graph. The 32 chains of a word share a temperature, so a chain stays in its
// slot, and graph-swap.wgsl then swaps the spins.

// The energy of each of `params.records` chains, and then the sum of its spins.
var<storage, read> measures: array<f32>;
// Whether each slot is to swap with the next hotter one.
var<storage, read_write> swapping: array<u32>;

fn takeMeasures(sample: u32, slot: u32) -> vec2f {
  return vec2f(measures[slot], measures[params.records + slot]);
}

fn settlePair(slots: vec2u, rungs: vec2u, isSwapped: bool) {
  swapping[slots.x] = select(0u, 1u, isSwapped);
}
