// Packs one colour of a band into spins, an invocation a word of 32 sites. A set bit is black.

var<storage, read_write> spins: array<u32>;

fn work(first: u32, lane: u32) {
  let y = params.top + first / params.stride;
  let start = 64u * (first % params.stride + lane) + ((y + params.colour) & 1u);
  var bits = 0u;
  for (var site = 0u; site < 32u; site++) {
    let x = start + 2u * site;
    bits |= select(0u, 1u << site, x < params.width && isBlack(min(x, params.width - 1u), y));
  }
  spins[params.stride + first + lane] = bits;
}
