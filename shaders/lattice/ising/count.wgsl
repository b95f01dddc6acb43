// Counts a strip's unlike pairs, black sites, and sites that differ from a second picture. Every pair has one site of
// colour 0, so only that colour is visited.

var<storage, read> ownCompared: array<u32>;
var<storage, read> otherCompared: array<u32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  let toggle = rowMasksToggle(strip.column);
  var masks = rowMasks(strip.first - 1u, strip.column);
  var counted = vec2u(0u);
  var differing = 0u;
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    masks ^= toggle;
    let neighbours = neighboursOf(row, strip.column, masks);
    let spins = own[at];
    counted += countWord(spins, neighbours.spins, vec4u(neighbours.sites) & ~neighbours.missing);
    if (PERIODIC == 0u) {
      differing += countOneBits(spins ^ ownCompared[at]) + countOneBits(neighbours.spins.z ^ otherCompared[at]);
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
  addCounts(group, vec3u(counted.x, counted.y, differing));
}
