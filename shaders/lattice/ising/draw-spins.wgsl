// The shade of a spin, for draw.wgsl. `state` is the picture to show, and `sums` holds the counters of average.wgsl.
// Uncertainty is 0 where every sweep agreed, and 255 where half of them did.

fn shade(row: u32, site: u32) -> u32 {
  let at = (row + 1u) * params.stride + (site >> 5u);
  let bit = 1u << (site & 31u);
  if (params.view != VIEW_UNCERTAINTY) {
    return select(255u, 0u, (state[at] & bit) != 0u);
  }
  var black = 0u;
  for (var plane = 0u; (params.averaged >> plane) != 0u; plane++) {
    black |= select(0u, 1u << plane, (sums[plane * (params.rows + 2u) * params.stride + at] & bit) != 0u);
  }
  return u32(510.0 * f32(min(black, params.averaged - black)) / f32(max(params.averaged, 1u)) + 0.5);
}
