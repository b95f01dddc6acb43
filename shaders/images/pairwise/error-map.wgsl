// For paint.wgsl: how far `restored` is likely to be from the clean picture. The spread of samples does not tell that,
// since cold ones hardly move. So the squared error is predicted as in Stein's unbiased risk estimate, over a window.
// A pixel that was averaged with n like neighbours keeps 1 / n of the noise's variance. Where more than the rest of
// that variance was taken away, the excess is lost detail.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, black: f32, gain: f32, white: f32,
  deviation: f32, mapGain: f32,
  // How many pixels of the noise are worth one independent pixel.
  grain: f32,
}

const SIDE = 7u;

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let own = restoredAt(y * params.width + x);
  let unit = params.gain / params.deviation;
  var alike = vec3f(0.0);
  var residuals = vec3f(0.0);
  for (var i = 0u; i < SIDE * SIDE; i++) {
    let pixel = mirroredPixel(i32(x + i % SIDE) - i32(SIDE / 2u), i32(y + i / SIDE) - i32(SIDE / 2u));
    let estimate = restoredAt(pixel);
    // The field makes the pixels that it averages equal, or within a level.
    alike += max(1.0 - abs(estimate - own) * params.gain, vec3f(0.0));
    let residual = (pictureAt(pixel) - estimate) * unit;
    residuals += select(residual * residual, vec3f(1.0), holesOf(pixel) > vec3f(0.0));
  }
  // In opponent colours, most edges are only in the brightness, and keep only part of the noise.
  let kept = min(params.grain / alike, vec3f(1.0)) * select(1.0, 0.5, OPPONENT == 1u);
  let excess = max(residuals / f32(SIDE * SIDE) - (1.0 - kept), vec3f(0.0));
  // The window's mean square has a standard error of √2 / SIDE, so an excess of that size is half chance.
  let lost = excess * excess * excess / (excess * excess + 2.0 / f32(SIDE * SIDE));
  let levels = (own - params.black) * params.gain;
  let bias = clippingBias(levels, params.deviation) + clippingBias(params.white - levels, params.deviation);
  let variances = params.deviation * params.deviation * (kept + lost) + bias * bias + 1.0 / 12.0;
  return f32(SHADES_PER_LEVEL) * sqrt(variances) / params.mapGain;
}
