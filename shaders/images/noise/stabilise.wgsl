// Makes noise that grows with the signal the same everywhere, by the generalised Anscombe transform. The variance at a
// level is 1 + growth (level - reference) times that at the reference, and constant outside `lowest` to `highest`,
// which count from the reference too. GROWS is 0 if growth is.

fn relativeDeviation(offsets: vec3f) -> vec3f {
  return sqrt(1.0 + params.growth * clamp(offsets, vec3f(params.lowest), vec3f(params.highest)));
}

fn stabiliseOffsets(offsets: vec3f) -> vec3f {
  let inside = clamp(offsets, vec3f(params.lowest), vec3f(params.highest));
  let deviations = relativeDeviation(offsets);
  return 2.0 * inside / (deviations + 1.0) + (offsets - inside) / deviations;
}

fn stabilise(samples: vec3f) -> vec3f {
  var offsets = (samples - params.black) * params.gain - params.reference;
  if (GROWS == 1u) {
    offsets = stabiliseOffsets(offsets);
  }
  return offsets;
}

// The mean level of noisy pixels whose stabilised values have this mean, and the variance given.
fn meanLevels(values: vec3f, variance: f32) -> vec3f {
  let inside = clamp(values, stabiliseOffsets(vec3f(params.lowest)), stabiliseOffsets(vec3f(params.highest)));
  let quarter = 0.25 * params.growth;
  let beyond = (values - inside) * (1.0 + 2.0 * quarter * inside);
  return params.reference + inside + quarter * (inside * inside + variance) + beyond;
}
