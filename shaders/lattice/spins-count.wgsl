// Counts a strip's unlike pairs, black sites, and sites that differ from a second picture. Every pair has one site of
// colour 0, so only that colour is visited. `partials` gets the three counts of each invocation, a plane each.

var<storage, read> ownSeen: array<u32>;
var<storage, read> otherSeen: array<u32>;
var<storage, read_write> partials: array<u32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  let toggle = endsToggle(strip.column);
  var ends = endsOf(strip.first - 1u, strip.column);
  var counts = vec3u(0u);
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    ends ^= toggle;
    let near = around(row, strip.column, ends);
    let spins = own[at];
    let unlike = countOneBits((near.spins ^ vec4u(spins)) & vec4u(near.sites) & ~near.missing);
    counts.x += unlike.x + unlike.y + unlike.z + unlike.w;
    counts.y += countOneBits(spins) + countOneBits(near.spins.z);
    if (PERIODIC == 0u) {
      counts.z += countOneBits(spins ^ ownSeen[at]) + countOneBits(near.spins.z ^ otherSeen[at]);
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
  let at = (params.offset + group) * 3u * LANES + lane;
  partials[at] = counts.x;
  partials[at + LANES] = counts.y;
  partials[at + 2u * LANES] = counts.z;
}
