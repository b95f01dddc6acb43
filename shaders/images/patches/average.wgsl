// For paint.wgsl: the mean of the overlapping patches' estimates or, if MAPS is 1, the deviation of its error. With
// HAS_HOLES, only the holes are painted.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32,
  black: f32, gain: f32, white: f32, growth: f32, reference: f32, lowest: f32, highest: f32,
  // Of the noise at the reference level, and the variance that rounding adds to a sample.
  deviation: f32, rounding: f32,
}

var<storage, read> totals: array<f32>;

fn deviationAt(level: f32) -> f32 {
  return max(params.deviation * relativeDeviation(vec3f(level - params.reference)).x, 1e-20);
}

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let weight = max(totals[totalsIndex(0u, x, y)], 1e-30);
  let means = meanLevels(fromAxes(totalsAt(1u, x, y) / weight), params.deviation * params.deviation);
  let bias = clippingBias(means, deviationAt(0.0)) - clippingBias(params.white - means, deviationAt(params.white));
  var colour = params.black + clamp(means - bias, vec3f(0.0), vec3f(params.white)) / params.gain;
  if (MAPS == 1u) {
    let axes = totalsAt(1u + AXES, x, y) / weight;
    let mixed = axes.x / 3.0 + axes.y * vec3f(0.5, 0.0, 0.5) + axes.z * vec3f(1.0, 4.0, 1.0) / 6.0;
    let slopes = relativeDeviation(means - params.reference);
    let variances = select(axes, mixed, AXES == 3u) * slopes * slopes + bias * bias;
    colour = f32(SHADES_PER_LEVEL) * sqrt(variances + params.rounding) / params.gain;
  }
  return select(colour, old, vec3f(f32(HAS_HOLES)) > holesOf(y * params.width + x));
}
