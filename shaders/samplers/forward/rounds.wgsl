// Direct sampling, rejection, likelihood weighting and importance sampling. A workgroup draws one block, in rounds of
// SAMPLES samples for each lane. The `weigh` steps draw whatever the weight depends on; the `tally` steps draw the rest
// and count.

fn invoke(group: u32, lane: u32) {
  let samples = beginBlock(params.firstPosition + group, 0u);
  var largestSoFar = LOG_ZERO;
  for (var drawn = 0u; drawn < samples; drawn += SAMPLES * LANES) {
    beginRound(samples - drawn);
    weighSteps(0u);
    let largest = largestOfRound();
    // Weights this far below the largest would not change a float32 sum.
    if largest > max(IMPOSSIBLE_BELOW, largestSoFar - 30.0) {
      largestSoFar = max(largestSoFar, largest);
      takeWeights(largest);
      beginPart(0u);
      tally(0u, sumOfSamples(weights));
      tallySteps(0u);
      endPart(params.slots);
    }
  }
  endBlock();
}
