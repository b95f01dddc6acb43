// The shade of a site, for draw.wgsl, when `state` holds shades that the host has computed.

fn shade(row: u32, site: u32) -> u32 {
  return state[(row + 1u) * params.stride + site];
}
