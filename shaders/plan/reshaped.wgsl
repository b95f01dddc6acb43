// Draws that are broader than their nodes, with the weights that make up for it. The tables hold, at `share`, the
// probability that a draw is flat or wide.

// So many times its usual deviation is that of a wide normal.
const WIDENING = 4.0;

// Like drawNormal. The weight is multiplied by the node's density over that of the draw, or with `overDensity` by 1 over
// the density of the draw, in units of the deviation.
fn drawWideNormal(rows: SampleWords, variable: u32, share: u32, overDensity: u32) {
  let wide = numberAt(share);
  var values = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    let z = randomNormal() * select(1.0, WIDENING, randomUnit() < wide);
    values[s] = takeMean(s, rows[s]) + numberAt(rows[s] + GAUSSIAN_DEVIATION) * z;
    // The wide density is taken out of the sum, since the narrow one may underflow.
    let narrowLog = -0.5 * z * z;
    let wideLog = narrowLog / (WIDENING * WIDENING);
    let drawnLog = wideLog + log((1.0 - wide) * exp(max(narrowLog - wideLog, -80.0)) + wide / WIDENING);
    logWeights[s] += select(narrowLog, 0.91893853, overDensity == 1u) - drawnLog;
  }
  setReals(variable, values);
}

// Like drawFromScores, but a flat draw gives the same probability to each state that is possible.
fn drawFlattened(variable: u32, states: u32, share: u32, weighted: bool) {
  let flat = numberAt(share);
  for (var s = 0u; s < SAMPLES; s++) {
    var possible = 0.0;
    for (var k = 0u; k < MAX_SCORES && k < states; k++) {
      candidates[k * SAMPLES + s] = scores[k * SAMPLES + s];
      possible += select(0.0, 1.0, scores[k * SAMPLES + s] > IMPOSSIBLE_BELOW);
    }
    let norm = exponentiate(s, states);
    let logNorm = select(norm.x + log(norm.y), 0.0, weighted);
    for (var k = 0u; k < MAX_SCORES && k < states; k++) {
      let at = k * SAMPLES + s;
      let drawnLog = log((1.0 - flat) * scores[at] / norm.y + flat / max(possible, 1.0));
      scores[at] = select(LOG_ZERO, drawnLog, candidates[at] > IMPOSSIBLE_BELOW);
      candidates[at] -= logNorm + drawnLog;
    }
  }
  drawFromScores(variable, states, 0u);
  let drawn = statesOf(variable);
  for (var s = 0u; s < SAMPLES; s++) {
    for (var k = 0u; k < MAX_SCORES && k < states; k++) {
      logWeights[s] += select(0.0, candidates[k * SAMPLES + s], drawn[s] == k);
    }
  }
}

fn drawFlat(variable: u32, states: u32, share: u32) {
  drawFlattened(variable, states, share, false);
}

fn drawFlatWeighted(variable: u32, states: u32, share: u32) {
  drawFlattened(variable, states, share, true);
}

// Raises the weight to the power that the tables hold at `power`, which evens out the weights of a pilot run.
fn raiseWeight(power: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    logWeights[s] = select(LOG_ZERO, logWeights[s] * numberAt(power), logWeights[s] > IMPOSSIBLE_BELOW);
  }
}
