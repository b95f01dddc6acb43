// Half a sweep of successive over-relaxation on real-valued levels, by reweighted least squares. The potential is
// smoothed: half its slope at a difference d is min(stiffness d, maxSlope, (cutoff - d) concavity), and never below 0.

fn realLevel(word: u32) -> f32 {
  return f32(i32(word)) * (1.0 / f32(LEVEL_UNIT));
}

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    let word = own[at];
    let neighbours = neighboursOf(row, strip.column);
    let site = siteOf(word, neighbours);
    let level = realLevel(word);
    let words = neighbours.words;
    let levels = vec4f(realLevel(words.x), realLevel(words.y), realLevel(words.z), realLevel(words.w));
    let differences = levels - vec4f(level);
    var weights = site.weights * params.lambda;
    if (POWER == 1u || TRUNCATED == 1u) {
      let distances = abs(differences) + vec4f(1e-6);
      var slopes = vec4f(params.maxSlope);
      if (TRUNCATED == 1u) {
        slopes = clamp((vec4f(params.cutoff) - distances) * params.concavity, vec4f(0.0), slopes);
      }
      weights *= min(slopes / distances, vec4f(params.stiffness));
    }
    let residual = site.known * (site.observed - level) + total(weights * differences);
    let next = clamp(level + params.omega * residual / (site.known + total(weights) + 1e-9), 0.0, 255.0);
    let fixedPoint = next * f32(LEVEL_UNIT >> FRACTION_SHIFT);
    own[at] = (bitcast<u32>(fixedPoint + ROUNDER) << FRACTION_SHIFT) | (word & OBSERVED_BITS);
    if (isLastRow(strip, row)) {
      break;
    }
  }
}
