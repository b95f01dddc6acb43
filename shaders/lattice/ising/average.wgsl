// Adds the state to counters of how often each site was black. Plane k of `counters` holds bit k of every counter.
// Only the planes that `averaged` sweeps can have reached are read, so the counters need no clearing.

var<storage, read_write> counters: array<u32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  let planes = 32u - countLeadingZeros(params.averaged);
  let needsNewPlane = (params.averaged & (params.averaged + 1u)) == 0u;
  for (var row = strip.first; row < strip.end; row++) {
    let at = address(row, strip.column);
    var carry = own[at];
    for (var plane = 0u; plane < planes; plane++) {
      let bits = counters[plane * planeWords() + at];
      counters[plane * planeWords() + at] = bits ^ carry;
      carry &= bits;
    }
    if (needsNewPlane) {
      counters[planes * planeWords() + at] = carry;
    }
  }
}
