// Half a sweep of successive over-relaxation on real-valued levels, by reweighted least squares. The potential is
// smoothed: half its slope at a difference d is min(stiffness d, cap, (reach - d) fall), and never below 0.

fn finely(word: u32) -> f32 {
  return f32(i32(word)) * (1.0 / LEVEL);
}

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    let word = own[at];
    let around = near(row, strip.column);
    let site = siteOf(word, around);
    let level = finely(word);
    let words = around.words;
    let gaps = vec4f(finely(words.x), finely(words.y), finely(words.z), finely(words.w)) - vec4f(level);
    var springs = site.weights * params.lambda;
    if (POWER == 1u || TRUNCATED == 1u) {
      let lengths = abs(gaps) + vec4f(1e-6);
      var slopes = vec4f(params.cap);
      if (TRUNCATED == 1u) {
        slopes = clamp((vec4f(params.reach) - lengths) * params.fall, vec4f(0.0), slopes);
      }
      springs *= min(slopes / lengths, vec4f(params.stiffness));
    }
    let pull = site.trust * (site.seen - level) + total(springs * gaps);
    let next = clamp(level + params.omega * pull / (site.trust + total(springs) + 1e-9), 0.0, 255.0);
    own[at] = (bitcast<u32>(next * 16384.0 + LEVEL) << 9u) | (word & 511u);
    if (isLastRow(strip, row)) {
      break;
    }
  }
}
