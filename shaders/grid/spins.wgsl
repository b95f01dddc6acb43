// Spins at one bit each, 32 sites to a word, lowest bit first. A set bit is spin -1 (black); padding is clear.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  // Where this dispatch's part of `tables` or `partials` starts.
  offset: u32,
  // The number of sweeps that the counters hold.
  averaged: u32,
}

// Bits of one word: its sites, and those whose neighbour at the same index, or at the next, is off the picture.
struct Ends { sites: u32, noAcross: u32, noSide: u32 }

// The four neighbours (up, down, across, side) of each site, and which of them a free border takes away.
struct Around { spins: vec4u, missing: vec4u, sites: u32 }

fn everyBit(condition: bool) -> u32 {
  return select(0u, 0xffffffffu, condition);
}

fn bitOfSite(site: u32, column: u32) -> u32 {
  return select(0u, 1u << (site & 31u), column == site >> 5u);
}

fn endsOf(indent: u32, column: u32) -> Ends {
  let count = (params.width + 1u - indent) / 2u;
  let sites = select(select(0u, (1u << (count & 31u)) - 1u, column == count >> 5u), 0xffffffffu, (count >> 5u) > column);
  let right = bitOfSite(count - 1u, column) & everyBit(((params.width - 1u) & 1u) == indent);
  if (indent == 0u) {
    return Ends(sites, right, bitOfSite(0u, column));
  }
  return Ends(sites, 0u, right);
}

fn around(row: u32, column: u32, flush: Ends, indented: Ends) -> Around {
  let at = address(row, column);
  let across = other[at];
  var ends = flush;
  var side = 0u;
  var farSite = 0u;
  if (indentOf(row) == 0u) {
    side = (across << 1u) | (other[at - 1u] >> 31u);
    farSite = max(params.width / 2u, 1u) - 1u;
  } else {
    side = (across >> 1u) | (other[at + 1u] << 31u);
    ends = indented;
  }
  var missing = vec4u(0u);
  if (PERIODIC == 1u) {
    let far = (other[address(row, farSite >> 5u)] >> (farSite & 31u)) & 1u;
    side ^= (side ^ (0u - far)) & ends.noSide;
  } else {
    missing = vec4u(everyBit(atTop(row)), everyBit(atBottom(row)), ends.noAcross, ends.noSide);
  }
  let vertical = wordsAboveAndBelow(row, column);
  return Around(vec4u(vertical.x, vertical.y, across, side), missing, ends.sites);
}

// A sorting network on bits: where at least one, two, three and four of the four words are set.
fn atLeast(words: vec4u) -> vec4u {
  let either = vec2u(words.x | words.y, words.z | words.w);
  let both = vec2u(words.x & words.y, words.z & words.w);
  let split = either.x & either.y;
  let paired = both.x | both.y;
  return vec4u(either.x | either.y, split | paired, split & paired, both.x & both.y);
}
