// Shades that the host has worked out, a word a site.

fn shade(row: u32, site: u32) -> u32 {
  return state[(row + 1u) * params.stride + site];
}
