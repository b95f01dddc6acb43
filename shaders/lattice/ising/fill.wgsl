// Makes every site of a strip black if BLACK is set, and else white.

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  for (var row = strip.first; row < strip.end; row++) {
    own[address(row, strip.column)] = rowMasks(row, strip.column).x & everyBit(BLACK == 1u);
  }
}
