// Writes each site's more frequent value to `mode`, by comparing its counter with half of `averaged` from the lowest
// bit up. The present state breaks a tie.

var<storage, read> counters: array<u32>;
var<storage, read_write> mode: array<u32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  let planes = 32u - countLeadingZeros(params.averaged);
  for (var row = strip.first; row < strip.end; row++) {
    let at = address(row, strip.column);
    var greater = own[at] & everyBit((params.averaged & 1u) == 0u);
    for (var plane = 0u; plane < planes; plane++) {
      let bits = counters[plane * planeWords() + at];
      let half = everyBit(((params.averaged >> (plane + 1u)) & 1u) == 1u);
      greater = (bits & ~half) | (greater & ~(bits ^ half));
    }
    mode[at] = greater;
  }
}
