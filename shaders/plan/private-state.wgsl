// A chain's variables in a private array. In a per-model shader every index is a constant, so they become registers.

var<private> state: array<u32, VARIABLES>;

fn useChains(group: u32) {}

fn stateOf(variable: u32) -> u32 {
  return state[variable];
}

fn setState(variable: u32, value: u32) {
  state[variable] = value;
}
