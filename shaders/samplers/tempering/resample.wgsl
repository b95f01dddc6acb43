// Systematic resampling. Each chain finds its ancestor in its own population, and copies that one's variables.
//
// oldChains: the chains before resampling, laid out like `chains`

var<storage, read> cumulative: array<u32>;
var<storage, read> oldChains: array<u32>;

// The chain whose weight covers a point between 0 and the population's total.
fn ancestorAt(population: u32, point: u32) -> u32 {
  let lastRow = firstOfRow(population, params.rows - 1u);
  var lane = 0u;
  var left = point;
  for (var i = 0u; i + 1u < LANES; i++) {
    let passes = lane == i && left >= cumulative[lastRow + i];
    left -= select(0u, cumulative[lastRow + i], passes);
    lane += u32(passes);
  }
  var row = 0u;
  for (var half = params.rows / 2u; half > 0u; half /= 2u) {
    row += select(0u, half, left >= cumulative[firstOfRow(population, row + half - 1u) + lane]);
  }
  return firstOfRow(population, row) + lane;
}

fn invoke(group: u32, lane: u32) {
  let population = group % params.populations;
  var total = 0u;
  for (var i = 0u; i < LANES; i++) {
    total += cumulative[firstOfRow(population, params.rows - 1u) + i];
  }
  // All the chains of a population share one random number.
  seedRandom(params.seedLow, params.seedHigh, vec4u(population, params.resamplings, ~1u, params.stream));
  let offset = randomUnit();
  let spacing = f32(total) / f32(params.rows * LANES);
  var ancestors = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    let point = (f32(sampleNumber(group / params.populations, s)) + offset) * spacing;
    ancestors[s] = ancestorAt(population, min(u32(i32(point)), total - 1u));
  }

  useChains(group);
  for (var variable = 0u; variable < params.variables; variable++) {
    var states = SampleWords();
    for (var s = 0u; s < SAMPLES; s++) {
      states[s] = stateInWord(oldChains[wordOfSample(ancestors[s], variable)], ancestors[s]);
    }
    setStates(variable, states);
  }
}
