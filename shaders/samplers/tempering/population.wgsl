// What the kernels that resample share. The workgroups of chains belong to the populations in turn. A population's
// chains are arranged in `rows` rows of LANES, and are resampled in the order of their lanes, and then of their rows.
//
// cumulative: by chain, the sum of its lane's weights up to its own row, as a whole number

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  populations: u32,
  rows: u32,
  // How many times the chains have been resampled, and the record of `summaries` at which this level's start.
  resamplings: u32,
  firstSummary: u32,
}

// The number of the chain in the first lane of a row.
fn firstOfRow(population: u32, row: u32) -> u32 {
  return ((row / SAMPLES * params.populations + population) * SAMPLES + row % SAMPLES) * LANES;
}
