// Finds the ancestor of each chain of a spin system. A workgroup takes one word, which is one row of its population.
//
// ancestors: by chain

var<storage, read_write> ancestors: array<u32>;

fn invoke(word: u32, lane: u32) {
  let population = word % params.populations;
  ancestors[word * LANES + lane] = ancestorOf(population, pointsOf(population), word / params.populations * LANES + lane);
}
