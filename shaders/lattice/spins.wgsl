// Spins at one bit each, 32 sites to a word, lowest bit first. A set bit is spin -1 (black); padding is clear.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  // Where this dispatch's part of `tables` or `partials` starts.
  offset: u32,
  // The number of sweeps that the counters hold.
  averaged: u32,
}

// The four neighbours (up, down, across, side) of each site, and which of them a free border takes away.
struct Around { spins: vec4u, missing: vec4u, sites: u32 }

fn everyBit(condition: bool) -> u32 {
  return select(0u, 0xffffffffu, condition);
}

fn bitOfSite(site: u32, column: u32) -> u32 {
  return select(0u, 1u << (site & 31u), column == site >> 5u);
}

// Bits of a word in a row: its sites, and those whose neighbour at the same index, or at the next, is off the picture.
fn endsOf(row: u32, column: u32) -> vec3u {
  let indent = indentOf(row);
  let count = (params.width + 1u - indent) / 2u;
  let last = count >> 5u;
  let sites = select(0u, (1u << (count & 31u)) - 1u, column == last) | everyBit(last > column);
  let right = bitOfSite(count - 1u, column) & everyBit(((params.width - 1u) & 1u) == indent);
  return select(vec3u(sites, 0u, right), vec3u(sites, right, bitOfSite(0u, column)), indent == 0u);
}

// What turns the ends of one row into those of the next, by exclusive or.
fn endsToggle(column: u32) -> vec3u {
  return endsOf(0u, column) ^ endsOf(1u, column);
}

fn around(row: u32, column: u32, ends: vec3u) -> Around {
  let at = address(row, column);
  let across = other[at];
  var side = 0u;
  var farSite = 0u;
  if (indentOf(row) == 0u) {
    side = (across << 1u) | (other[at - 1u] >> 31u);
    farSite = params.width / 2u - 1u;
  } else {
    side = (across >> 1u) | (other[at + 1u] << 31u);
  }
  if (PERIODIC == 1u) {
    let far = (other[address(row, farSite >> 5u)] >> (farSite & 31u)) & 1u;
    side ^= (side ^ (0u - far)) & ends.z;
  }
  let vertical = wordsAboveAndBelow(row, column);
  let missing = select(vec4u(everyBit(atTop(row)), everyBit(atBottom(row)), ends.y, ends.z), vec4u(0u), PERIODIC == 1u);
  return Around(vec4u(vertical.x, vertical.y, across, side), missing, ends.x);
}

// A sorting network on bits: where at least one, two, three and four of the four words are set.
fn atLeast(words: vec4u) -> vec4u {
  let either = vec2u(words.x | words.y, words.z | words.w);
  let both = vec2u(words.x & words.y, words.z & words.w);
  let split = either.x & either.y;
  let paired = both.x | both.y;
  return vec4u(either.x | either.y, split | paired, split & paired, both.x & both.y);
}
