// The shade of a site with 256 levels, for draw.wgsl. The estimate is the mean over the averaged sweeps, and the
// uncertainty is their standard deviation.

var<storage, read> squares: array<f32>;

fn shade(row: u32, site: u32) -> u32 {
  let at = (row + 1u) * params.stride + site;
  let word = state[at];
  var value = f32(word >> FRACTION_SHIFT) / f32(1u << (LEVEL_SHIFT - FRACTION_SHIFT));
  if (params.view == VIEW_INPUT) {
    // A missing pixel is black, whose colour differences are 128.
    let black = select(0.0, 128.0, params.opponent == 1u && params.mask > 255u);
    value = select(black, f32(word & 255u), (word & MISSING) == 0u);
  }
  if (params.view != VIEW_STATE && params.view != VIEW_INPUT && params.averaged > 0u) {
    value = f32(sums[at]) / f32(params.averaged);
  }
  if (params.view == VIEW_UNCERTAINTY) {
    var variance = 0.0;
    if (params.averaged > 0u) {
      let shift = value - f32(word & 255u);
      variance = squares[at] / f32(params.averaged) - shift * shift;
    }
    value = f32(SHADES_PER_LEVEL) * sqrt(max(variance, 0.0));
  }
  return u32(min(value + 0.5, 255.0));
}
