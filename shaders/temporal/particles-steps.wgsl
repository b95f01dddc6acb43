// What the two kernels that run a program of steps on each particle share. Both have one sample to an invocation.

// The generation from which a particle takes its past, and the place in it.
var<storage, read> before: array<u32>;
var<private> ancestor: u32;

var<storage, read_write> values: array<u32>;

fn beginBlock(blockId: u32, lane: u32) {
  seedRandom(params.seedLow, params.seedHigh, vec4u(lane, blockId, params.time, params.stream));
  useChains(blockId);
  useCase(params.firstOfCase);
}

fn stateOf(variable: u32) -> u32 {
  let states = statesOf(variable);
  return states[0];
}

fn realOf(variable: u32) -> f32 {
  return bitcast<f32>(stateOf(variable));
}

fn setState(variable: u32, state: u32) {
  setStates(variable, sameWords(state));
}

fn setReal(variable: u32, value: f32) {
  setState(variable, bitcast<u32>(value));
}

fn loadFromAncestor(variable: u32, column: u32) {
  setState(variable, before[column * params.stride + ancestor]);
}

fn storeValue(variable: u32, column: u32) {
  values[place(column)] = stateOf(variable);
}
