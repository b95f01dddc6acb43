// The shade of a site, for draw.wgsl, when `state` is a picture with a byte for each pixel and each of its CHANNELS.

fn shade(row: u32, site: u32) -> u32 {
  let y = params.top + row;
  let channel = min(u32(params.mask > 0xffu) + u32(params.mask > 0xffffu), CHANNELS - 1u);
  let index = (y * params.width + 2u * site + ((y + params.colour) & 1u)) * CHANNELS + channel;
  return (state[index / 4u] >> (8u * (index % 4u))) & 255u;
}
