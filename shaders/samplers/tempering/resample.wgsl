// Each chain finds its ancestor in its own population, and copies that one's variables.
//
// oldChains: the chains before resampling, laid out like `chains`

var<storage, read> oldChains: array<u32>;

fn invoke(group: u32, lane: u32) {
  let population = group % params.populations;
  let points = pointsOf(population);
  var ancestors = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    ancestors[s] = ancestorOf(population, points, sampleNumber(group / params.populations, s));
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
