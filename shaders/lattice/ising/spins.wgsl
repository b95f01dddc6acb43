// What the kernels on spins share. A spin is one bit, and a word holds 32 sites, lowest bit first. A set bit is spin -1
// (black), and padding is clear. PERIODIC says whether the grid wraps around.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  // Where this sweep's part of `tables` starts.
  offset: u32,
  // The records of `counts` that this dispatch adds to. A sweep with none counts nothing.
  firstRecord: u32, records: u32,
  // The number of sweeps that the counters hold.
  averaged: u32,
}

// The four neighbours of each site of a word: up, down, at the same index of `other`, and at the index beside that.
// `missing` marks those beyond a free border, and `sites` the bits that are not padding.
struct SpinNeighbours { spins: vec4u, missing: vec4u, sites: u32 }

fn everyBit(condition: bool) -> u32 {
  return select(0u, 0xffffffffu, condition);
}

fn bitOfSite(site: u32, column: u32) -> u32 {
  return select(0u, 1u << (site & 31u), column == site >> 5u);
}

// Three masks for a word of a row: its sites, those whose neighbour at the same index is off the picture, and those
// whose neighbour at the index beside is.
fn rowMasks(row: u32, column: u32) -> vec3u {
  let indent = indentOf(row);
  let count = (params.width + 1u - indent) / 2u;
  let last = count >> 5u;
  let sites = select(0u, (1u << (count & 31u)) - 1u, column == last) | everyBit(last > column);
  let right = bitOfSite(count - 1u, column) & everyBit(((params.width - 1u) & 1u) == indent);
  return select(vec3u(sites, 0u, right), vec3u(sites, right, bitOfSite(0u, column)), indent == 0u);
}

// The masks alternate between rows, so an exclusive or with this gives those of the next row.
fn rowMasksToggle(column: u32) -> vec3u {
  return rowMasks(0u, column) ^ rowMasks(1u, column);
}

fn neighboursOf(row: u32, column: u32, masks: vec3u) -> SpinNeighbours {
  let at = address(row, column);
  let sameIndex = other[at];
  var beside = 0u;
  var farSite = 0u;
  if (indentOf(row) == 0u) {
    beside = (sameIndex << 1u) | (other[at - 1u] >> 31u);
    farSite = params.width / 2u - 1u;
  } else {
    beside = (sameIndex >> 1u) | (other[at + 1u] << 31u);
  }
  if (PERIODIC == 1u) {
    let far = (other[address(row, farSite >> 5u)] >> (farSite & 31u)) & 1u;
    beside ^= (beside ^ (0u - far)) & masks.z;
  }
  let vertical = wordsAboveAndBelow(row, column);
  let offPicture = vec4u(everyBit(atTop(row)), everyBit(atBottom(row)), masks.y, masks.z);
  let missing = select(offPicture, vec4u(0u), PERIODIC == 1u);
  return SpinNeighbours(vec4u(vertical.x, vertical.y, sameIndex, beside), missing, masks.x);
}
