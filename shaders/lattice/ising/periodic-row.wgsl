// The neighbours within a row of a periodic lattice whose side is `params.size`. One colour of a row takes
// `params.columns` words.

fn previousOf(index: u32, count: u32) -> u32 {
  return select(index, count, index == 0u) - 1u;
}

fn nextOf(index: u32, count: u32) -> u32 {
  return select(index + 1u, 0u, index + 1u == count);
}

// The bit of the row's last site.
fn lastBit() -> u32 {
  return (params.size / 2u - 1u) & 31u;
}

// The bits of a word that are not padding.
fn sitesOf(column: u32) -> u32 {
  return select(0xffffffffu, 0xffffffffu >> (31u - lastBit()), column + 1u == params.columns);
}

// Whether the neighbours that are not at the same index of the other colour are at the index before, or the one after.
fn looksLeft(row: u32, colour: u32) -> bool {
  return ((row + colour) & 1u) == 0u;
}

// Those neighbours, from the other colour's word in the same column and its word in the adjacent column on that side.
fn besideOf(sameIndex: u32, adjacent: u32, column: u32, isLeft: bool) -> u32 {
  if (isLeft) {
    return (sameIndex << 1u) | select(adjacent >> 31u, adjacent >> lastBit(), column == 0u);
  }
  return (sameIndex >> 1u) | select(adjacent << 31u, adjacent << lastBit(), column + 1u == params.columns);
}
