// Uncertainty is the standard deviation over the sweeps, in eighths of a level.

var<storage, read> squares: array<f32>;

fn shade(row: u32, site: u32) -> u32 {
  let at = (row + 1u) * params.stride + site;
  let word = state[at];
  var value = f32(word >> 9u) / 16384.0;
  if (params.view == INPUT) {
    let black = select(0.0, 128.0, params.opponent == 1u && params.mask > 255u);
    value = select(black, f32(word & 255u), (word & 256u) == 0u);
  }
  if (params.view >= ESTIMATE && params.averaged > 0u) {
    value = f32(sums[at]) / f32(params.averaged);
  }
  if (params.view == UNCERTAINTY) {
    var variance = 0.0;
    if (params.averaged > 0u) {
      let shift = value - f32(word & 255u);
      variance = squares[at] / f32(params.averaged) - shift * shift;
    }
    value = 8.0 * sqrt(max(variance, 0.0));
  }
  return u32(min(value + 0.5, 255.0));
}
