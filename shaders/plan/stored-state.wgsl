// A chain's variables in a buffer, by group, variable and lane: for models too large for a private array, and for chains
// that several workgroups update together.

var<storage, read_write> chains: array<u32>;
var<private> firstState: u32;

fn useChains(group: u32) {
  firstState = group * params.variables * LANES;
}

fn stateOf(variable: u32) -> u32 {
  return chains[firstState + variable * LANES + invocationLane];
}

fn setState(variable: u32, value: u32) {
  chains[firstState + variable * LANES + invocationLane] = value;
}
